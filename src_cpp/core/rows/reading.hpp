// Reading a View as doubles.
#pragma once

#include "sparselse/types.hpp"

namespace sparselse::core {

inline constexpr double kFloatPrecision = 0x1p-23;

/// Relative rounding of the entries, where that is coarser than a double's; else 0.
inline double precision_of(const View& view) {
  return view.dtype == Dtype::f32 || view.dtype == Dtype::c64 ? kFloatPrecision : 0.0;
}
Index item_size(const View& view);

inline bool holds_aligned_doubles(const View& view) {
  return view.dtype == Dtype::f64 &&
         (uintptr_t(view.data) | view.row_stride | view.col_stride) % 8 == 0;
}

/// e -= A x for such a view, unless neither its rows nor its columns are contiguous.
bool subtract_product(const View& A, const double* x, double* e);

/// Writes column j to `to + j * stride`; if `as_complex`, its real and imaginary parts become
/// columns 2j and 2j + 1. A complex view must be read as complex.
void copy_columns(const View& view, double* to, Index stride, bool as_complex);
/// Writes one row as consecutive doubles, or (re, im) pairs.
void copy_row(const View& view, Index row, double* to, bool as_complex);

}  // namespace sparselse::core
