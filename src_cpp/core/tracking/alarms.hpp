// Tests that tell from prediction errors when a plant has changed.
#pragma once

#include <optional>

#include "core/tracking/archive.hpp"

namespace sparselse::core {

struct Alarm {
  Index rows;     ///< the latest rows, the present one included, that belong to the changed plant
  bool all_rows;  ///< whether those that were taken for outliers count after all
};

/// Only the constructor allocates.
class Alarms {
 public:
  /// Errors are in standard deviations. Beyond this a row is an outlier, unless an alarm follows.
  static constexpr double kOutlier = 6;

  explicit Alarms(Index columns);

  void clear();
  /// Takes the columns' means and spreads from a triangle.
  void calibrate(const Triangle& triangle);
  double mean(Index column) const { return table_(kMean, column); }
  /// The reciprocal of the spread.
  double unit(Index column) const { return table_(kUnit, column); }

  /// Takes the next row, and its error under the model `coef` of `kept` columns. `miss` is the same
  /// in the units of y. `may_calm` is false if the noise is only rounding error.
  std::optional<Alarm> test(const double* row, double error, double miss, const Vector& coef,
                            Index kept, bool may_calm);

  void archive(Archive& state);

 private:
  // Page's cumulative sum, and for how many rows it has been above 0.
  struct Cusum {
    void add(double value) {
      sum = std::max(0.0, sum + value);
      rows = sum > 0 ? rows + 1 : 0;
    }
    double sum = 0;
    Index rows = 0;
  };
  enum {
    kMean,
    kUnit,
    kLatest,
    kLatestUsual,
    kJumps,
    kScore,
    kPower,
    kFastScore,
    kFastPower,
    kSlowScore,
    kSlowPower,
    kTableRows
  };

  auto line(Index i) { return table_.row(i).array(); }
  bool drifts();
  void add_scores(const double* row, double error, bool outlier);
  bool answers_a_jump(const double* row, double error, const Vector& coef) const;

  Index columns_;
  Matrix table_;  // an entry for each column, and one for the constant
  Cusum louder_, calmer_;
  // The rows of the present rise from its first large error on, and from its first outlier on; or
  // 0.
  Index since_large_ = 0, since_outlier_ = 0;
  Index outliers_in_a_row_ = 0, steps_ = 0;
  double outlier_share_ = 0;
};

}  // namespace sparselse::core
