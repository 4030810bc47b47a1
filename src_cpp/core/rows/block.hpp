// The packed, cache-sized piece of [A y] that all work on rows goes through.
#pragma once

#include "core/base/arrays.hpp"
#include "core/kernels/householder.hpp"
#include "core/kernels/vectors.hpp"

namespace sparselse::core {

using kernels::padded;

/// Rewrites `rows` complex rows, stored as columns of real and imaginary parts `stride` apart from
/// `top`, as twice as many real ones: [re -im | re y] at `top` and [im re | im y] at `bottom`.
void real_form(const Shape& shape, double* top, double* bottom, Index stride, Index rows = 1);

/// Entry j of the top (part 0) or bottom (part 1) real row that stands for `row` of A.
inline double real_form_entry(const Shape& shape, const double* row, Index part, Index j) {
  if (part == 1) return row[j ^ 1];
  return shape.complex && (j & 1) ? -row[j] : row[j];
}

/// Column-major scratch space, which a source of rows fills.
class Block {
 public:
  /// Holds `capacity` rows, and `slack` more that a source may use while it loads.
  Block(const Shape& shape, Index capacity, Index slack = 0);

  /// The capacity at which rows are absorbed fastest.
  static Index best_capacity(const Shape& shape);

  /// An odd number of cache lines, so that columns that far apart spread over all cache sets, and
  /// not next to a multiple of 2 kB, where the processor takes their loads and stores for a clash.
  static Index stride_for(Index rows) {
    const Index lines = ((rows + 7) / 8) | 1;
    return 8 * (lines > 1 && (lines + 1) % 32 <= 2 ? lines + 6 : lines);
  }

  const Shape& shape() const { return shape_; }
  Index capacity() const { return capacity_; }
  Index slack() const { return slack_; }
  Index stride() const { return data_.cols(); }
  double* column(Index j) { return data_.data() + j * stride(); }
  const double* column(Index j) const { return data_.data() + j * stride(); }
  /// They count only if `weighted`.
  double* weights() { return column(shape_.width()); }
  const double* weights() const { return column(shape_.width()); }

  /// Gives weight 0 to the rows that are all zero, which without an intercept are no samples.
  void exclude_silence();

  Index rows = 0;
  bool weighted = false;
  /// Where the next block's data lies, for prefetching.
  kernels::Upcoming upcoming;

 private:
  Shape shape_;
  Index capacity_, slack_;
  Matrix data_;  // each row of it is one column of the block
};

}  // namespace sparselse::core
