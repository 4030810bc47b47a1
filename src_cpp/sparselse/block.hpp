// The packed, cache-sized piece of [A y] that the fold works on.
#pragma once

#include "sparselse/types.hpp"

namespace sparselse {

/// Rewrites `rows` complex rows, stored as columns of real and imaginary parts `stride` apart from
/// `top`, as twice as many real ones: [re -im | re y] at `top` and [im re | im y] at `bottom`.
void real_form(const Shape& shape, double* top, double* bottom, Index stride, Index rows = 1);

/// Entry j of the top (part 0) or bottom (part 1) real row that stands for `row` of A.
inline double real_form_entry(const Shape& shape, const double* row, Index part, Index j) {
  if (part == 1) return row[j ^ 1];
  return shape.complex && (j & 1) ? -row[j] : row[j];
}

/// Column-major scratch space. A source of rows fills it; a triangle then consumes it.
///
/// Call order: set `rows` and `weighted`, fill the columns (and `weights`), `weigh`, then for each
/// column `center` or `apply_weights`, then `to_real_form`.
class Block {
 public:
  /// Holds `capacity` rows, and `slack` more that a source may use while it loads.
  Block(const Shape& shape, Index capacity, Index slack = 0);

  /// The capacity at which the fold runs fastest.
  static Index best_capacity(const Shape& shape);

  /// An odd number of cache lines, so that columns that far apart spread over all cache sets, and
  /// not next to a multiple of 2 kB, where the processor takes their loads and stores for a clash.
  static Index stride_for(Index rows) {
    const Index lines = ((rows + 7) / 8) | 1;
    return 8 * (lines > 1 && (lines + 1) % 32 <= 2 ? lines + 6 : lines);
  }

  Index width() const { return shape_.width(); }
  Index capacity() const { return capacity_; }
  Index stride() const { return data_.cols(); }
  double* column(Index j) { return data_.data() + j * stride(); }
  const double* column(Index j) const { return data_.data() + j * stride(); }
  double* weights() { return data_.data() + shape_.width() * stride(); }

  /// What the rows add to the counts of a triangle. f is a row's forgetting weight, v its own.
  struct Tally {
    Index samples = 0;
    Index last = 0;  ///< the last row that is a sample; it has f = 1
    double sum_f = 0, sum_f2 = 0, sum_fv = 0;
  };

  /// Gives weight 0 to the rows that are all zero, which without an intercept are no samples.
  void exclude_silence();

  /// Counts the samples and prepares the row factors sqrt(f v).
  Tally weigh(double forgetting, bool intercept);

  /// A weighted mean, as the unrounded sum pivot + offset.
  struct Mean {
    double pivot, offset;
  };
  Mean mean(const double* x) const;
  /// x = (x - pivot - offset) sqrt(f v). Returns the new sum of squares.
  double center(double* x, Mean about) const;
  /// x = x sqrt(f v). Returns the new sum of squares.
  double apply_weights(double* x) const;

  /// Applies `real_form` if the rows are complex. Returns the padded number of real rows.
  Index to_real_form();

  Index rows = 0;
  bool weighted = false;
  /// Where the next block's data lies, for prefetching: runs of `run_bytes` each.
  std::vector<const char*> ahead;
  Index run_bytes = 0;

 private:
  void tabulate_decay(double forgetting);
  double* roots() { return column(shape_.width() + 1); }
  const double* roots() const { return column(shape_.width() + 1); }
  double* shares() { return column(shape_.width() + 2); }
  const double* shares() const { return column(shape_.width() + 2); }
  double* decay() { return column(shape_.width() + 3); }

  Shape shape_;
  Index capacity_;
  Matrix data_;  // each row of it is one column of the block
  Index heaviest_ = 0;
  bool uniform_ = true;
  double tabulated_ = 0;
};

}  // namespace sparselse
