// What is done to rows before they are factored: ageing, weighing, centering and scaling.
#pragma once

#include "core/factor/builder.hpp"
#include "core/factor/row_factors.hpp"

namespace sparselse::core {

/// Column j of the real form is multiplied by `scale()[j]`, a power of two that keeps its squares
/// in range. With an intercept the rows are centered, and the means are kept as unrounded sums of
/// two doubles. Rows have times, their numbers in the record, and age from the latest sample.
///
/// Each call takes the factor `held` of the earlier rows, to age and rescale it in step.
class Preparation {
 public:
  Preparation(const Shape& shape, bool intercept, double forgetting);
  /// From stored state: `table` has the four rows of `table()`.
  Preparation(const Shape& shape, bool intercept, double forgetting,
              const Eigen::Ref<const Matrix>& table, const Counts& counts);

  void clear();

  /// Prepares and counts the loaded block, whose row 0 has that time. Returns its padded number of
  /// real rows: 0 if it has no sample, and -1 if a value is not finite.
  Index prepare_block(Block& block, RowFactors& factors, Index time, Factor& held);
  /// Counts samples of weight 1 that needed no centering or scaling, up to that time, with the
  /// `squares` of each column. Returns false if they did need scaling.
  bool count_unprepared(Index samples, Index time, const double* squares);

  /// For when all the rows held were centered on that mean of column j beforehand.
  void set_mean(Index j, Mean mean);
  /// As `prepare_block`, for one valid row, later than all others, but not yet scaled. Writes
  /// parts() real rows to x, padded(shape().width()) apart.
  void prepare_row(const double* values, double weight, Index time, double* x, Factor& held);
  /// Counts the rows of `other`, delayed and weighted, and returns the factor for them.
  /// With an intercept and `with_means`, writes the parts() real rows that carry the distance
  /// between the means, columns `stride` apart.
  double prepare_merge(const Preparation& other, Index delay, double weight, bool with_means,
                       double* x, Index stride, Factor& held);

  /// Scales `count` new values of column j, whose sum of squares is `squares`, first choosing
  /// another scale if needed, and adds them to its energy. False if one is not finite.
  bool scale_values(Index j, double* x, Index count, double squares, Factor& held) {
    if (scale()[j] != 1 || !in_range(energy()[j] + squares))
      return rescale_values(j, x, count, squares, held);
    table_(kEnergy, j) += squares;
    return true;
  }
  /// The same for a finite row. Returns whether the rows held are as they were.
  bool scale_row(double* x, Factor& held);

  /// The same for a column that is whole. Updates `squares` and returns the scale; 0 for false.
  static double scale_alone(double* x, Index count, double& squares);

  /// Adds a real number to each column of A, in all the rows. It needs an intercept.
  void shift_columns(const double* shift);
  void set_precision(double precision) { counts_.precision = precision; }
  Preparation as_complex() const;

  const Shape& shape() const { return shape_; }
  bool intercept() const { return intercept_; }
  double forgetting() const { return forgetting_; }
  double root_forgetting() const { return root_forgetting_; }
  const Counts& counts() const { return counts_; }
  // Padded, and by column of the real form, so that output k is at unknowns() + k:
  const double* energy() const { return row(kEnergy); }  ///< squared norms, centered and scaled
  const double* scale() const { return row(kScale); }
  // By position in a row of [A y], and not scaled:
  const double* mean_high() const { return row(kMeanHigh); }
  const double* mean_low() const { return row(kMeanLow); }
  /// Those four, as rows.
  auto table() const { return table_.leftCols(shape_.width()); }

  /// Below this energy, a column that forgetting has starved of data is cleared.
  static constexpr double kSpentEnergy = 0x1p-400;

 private:
  enum { kEnergy, kScale, kMeanHigh, kMeanLow };
  // The shares of the held and the new rows in their joint weight.
  struct Blend {
    double held, added;
  };

  // A column keeps its scale while its energy stays in this range.
  static bool in_range(double energy) { return (energy >= 0x1p-200) & (energy <= 0x1p200); }

  const double* row(Index i) const { return table_.data() + i * table_.cols(); }
  double advance_to(Index time, Factor& held);
  Blend add_counts(const Counts& added, double root);
  double move_mean(Index j, Mean added, Blend blend);
  bool rescale_values(Index j, double* x, Index count, double squares, Factor& held);
  void rescale(Index j, double largest, Factor& held);

  Shape shape_;
  Index n_, width_;  // columns of A, and of [A y], in the real form
  bool intercept_;
  double forgetting_, root_forgetting_;
  Matrix table_;
  Counts counts_;
};

}  // namespace sparselse::core
