// The QR factor of [A y]: all that an estimate needs to know of the rows.
#pragma once

#include "sparselse/rows.hpp"

namespace sparselse {

/// Holds [R Z] and each output's residual sum of squares, for the real form of the weighted rows.
///
/// Column j is stored times `scale()[j]`, a power of two that keeps its squares in range. With an
/// intercept the rows are centered, and the means are kept apart as unrounded sums of two doubles.
/// Rows have times, their numbers in the record, and forgetting is counted from the latest sample.
///
/// Only the constructors allocate. After an exception the contents are undefined.
class Triangle {
 public:
  Triangle(const Shape& shape, bool intercept, double forgetting);

  void clear();

  /// Folds in rows [first, last) of `source`. Row i has the time `epoch + i`, which may be earlier
  /// than those already folded. Throws BadEntry.
  void fold(const Rows& source, Index first, Index last, Block& scratch, Index epoch = 0);

  /// Folds in one validated row of `shape().width()` values, later than all others. It is faster
  /// than a block of one, but its errors add up, so it is for short runs. `scratch` holds
  /// 2 * padded(width) doubles.
  void fold_row(const double* values, double weight, Index time, double* scratch);

  /// Folds in the rows of `other`, their times moved by `delay`.
  void merge(const Triangle& other, Block& scratch, Index delay = 0);

  /// The first half of `fold`: weighs, centers and scales the loaded `block`, whose row 0 has that
  /// time, and counts it. Returns its padded real rows: 0 if it has no sample, -1 if a bad entry.
  Index admit(Block& block, Index time);

  /// Adds a real number to each column of A, in all the rows. It needs an intercept.
  void shift_columns(const double* shift);

  /// Whether that many rows could have given the contents. For checking stored state.
  bool plausible(Index rows) const;

  /// The triangle of the same rows, read as complex numbers.
  Triangle as_complex() const;

  const Shape& shape() const { return shape_; }
  bool intercept() const { return intercept_; }
  double forgetting() const { return forgetting_; }
  /// N of the rules: the count of samples, or (sum f)^2 / sum f^2 under forgetting.
  double effective_samples() const {
    if (forgetting_ == 1 || counts.samples == 0) return double(counts.samples);
    return counts.sum_f * counts.sum_f / counts.sum_f2;
  }
  /// Whether there are enough samples for an estimate.
  bool ready() const { return effective_samples() >= double(shape_.columns + intercept_ + 1); }

  Index stride() const { return data_.cols(); }
  double* row(Index i) { return data_.data() + i * stride(); }
  const double* row(Index i) const { return data_.data() + i * stride(); }
  // By column of the real form, so that output k is at unknowns() + k:
  double* rss() { return row(n_); }
  const double* rss() const { return row(n_); }
  double* energy() { return row(n_ + 1); }  ///< squared norms, centered and scaled
  const double* energy() const { return row(n_ + 1); }
  double* scale() { return row(n_ + 2); }
  const double* scale() const { return row(n_ + 2); }
  // By position in a row of [A y], and not scaled:
  double* mean_high() { return row(n_ + 3); }
  const double* mean_high() const { return row(n_ + 3); }
  double* mean_low() { return row(n_ + 4); }
  const double* mean_low() const { return row(n_ + 4); }

  /// All of the above, as unknowns() + 5 rows of shape().width(), for saving and restoring.
  auto table() { return data_.leftCols(shape_.width()); }
  auto table() const { return data_.leftCols(shape_.width()); }

  struct Counts {
    Index samples = 0;
    Index time = 0;  ///< of the latest sample
    double sum_f = 0, sum_f2 = 0, sum_fv = 0;
    double folds = 0;      ///< how often the remembered rows were rounded
    double precision = 0;  ///< the coarsest View::precision among the rows
  } counts;

  /// Scales the `count` new values `x` of column j, first choosing another scale if needed, and
  /// adds them to its energy. `squares` is their sum of squares. False if one is not finite.
  bool take_column(Index j, double* x, Index count, double squares) {
    if (scale()[j] != 1 || !in_range(energy()[j] + squares))
      return take_scaled(j, x, count, squares);
    energy()[j] += squares;
    return true;
  }

 private:
  // The shares of the held and the new rows in their joint weight.
  struct Blend {
    double held, added;
  };

  // A column keeps its scale while its energy stays in this range.
  static bool in_range(double energy) { return (energy >= 0x1p-200) & (energy <= 0x1p200); }

  bool take_scaled(Index j, double* x, Index count, double squares);
  double meet(Index time);
  void decay(double root);
  Blend add_counts(const Counts& added, double root);
  double move_mean(Index j, Block::Mean added, Blend blend);
  void rescale(Index j, double largest);
  void reflect(Block& block, Index rows, Index lead);

  Shape shape_;
  Index n_, width_;  // columns of A, and of [A y], in the real form
  bool intercept_;
  double forgetting_, root_forgetting_;
  Matrix data_;
};

}  // namespace sparselse
