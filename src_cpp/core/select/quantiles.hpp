// Critical values for the gain of a term that is only noise.
#pragma once

#include <array>
#include <cmath>

#include "sparselse/types.hpp"

namespace sparselse::core {

/// Remembers recent results, since a loop asks for the same few again and again.
class Quantiles {
 public:
  /// Tests at level alpha / terms; alpha = 0 stands for the default, 0.5 samples^-1.1.
  void set_level(double alpha, double samples, Index terms);

  /// The critical gain of `size` columns, over the RSS of the model that includes them, which has
  /// `df` degrees of freedom: size F(size, df) / df.
  double ratio(Index size, double df) {
    Entry& entry = entries_[size_t(Index(df) + 11 * size) % entries_.size()];
    if (entry.df != df || entry.size != size || entry.level != level_.log) {
      entry = {size, df, level_.log, compute(size, df, level_)};
    }
    return entry.ratio;
  }

  /// The critical gain over a known noise variance: the chi-squared quantile.
  double known(Index size) { return kManyDegrees * ratio(size, kManyDegrees); }

  /// As `ratio` and `known`, at the level alpha / tests.
  double ratio_among(Index tests, Index size, double df) const {
    return compute(size, df, Level(level_.log - log_terms_ + std::log(double(tests))));
  }
  double known_among(Index tests, Index size) const {
    return kManyDegrees * ratio_among(tests, size, kManyDegrees);
  }

  /// The ratio that is exceeded with probability exp(-level), by iteration.
  static double exact(Index size, double df, double level);

  static constexpr double kManyDegrees = 1e7;

 private:
  struct Level {
    explicit Level(double value);
    double log;     // L = ln(tests / alpha)
    double normal;  // the squared normal quantile
  };
  struct Entry {
    Index size = 0;
    double df = 0, level = 0, ratio = 0;
  };

  static double compute(Index size, double df, Level at);

  double alpha_ = -1, samples_ = 0, log_terms_ = 0;
  Index terms_ = 0;
  Level level_{0};
  std::array<Entry, 64> entries_;
};

}  // namespace sparselse::core
