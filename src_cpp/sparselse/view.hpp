// A caller's array, read in place whatever its element type and strides.
#pragma once

#include <complex>

#include "sparselse/types.hpp"

namespace sparselse {

enum class Dtype { f64, f32, c128, c64, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

inline constexpr double kFloatPrecision = 0x1p-23;

/// Does not own its data, which needs no alignment. Strides are in bytes and may be negative.
struct View {
  const char* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  Dtype dtype = Dtype::f64;

  View() = default;

  /// Any Eigen matrix, map or block of double, float or their complex types.
  template <class Derived>
  View(const Eigen::DenseBase<Derived>& matrix)
      : data(reinterpret_cast<const char*>(matrix.derived().data())),
        rows(matrix.rows()),
        cols(matrix.cols()),
        row_stride(matrix.derived().rowStride() * Index(sizeof(typename Derived::Scalar))),
        col_stride(matrix.derived().colStride() * Index(sizeof(typename Derived::Scalar))),
        dtype(dtype_of(matrix.derived().data())) {}

  /// One number, as a 1 x 1 matrix.
  View(const double& value) : data(reinterpret_cast<const char*>(&value)), rows(1), cols(1) {}

  bool complex() const { return dtype == Dtype::c128 || dtype == Dtype::c64; }
  /// Relative rounding of the entries, where that is coarser than a double's; else 0.
  double precision() const {
    return dtype == Dtype::f32 || dtype == Dtype::c64 ? kFloatPrecision : 0.0;
  }
  Index item_size() const;

  View transposed() const {
    View view = *this;
    std::swap(view.rows, view.cols);
    std::swap(view.row_stride, view.col_stride);
    return view;
  }
  View middle_rows(Index first, Index count) const {
    View view = *this;
    view.data += first * row_stride;
    view.rows = count;
    return view;
  }
  View middle_cols(Index first, Index count) const {
    return transposed().middle_rows(first, count).transposed();
  }

  /// Writes column j to `to + j * stride`; if `as_complex`, its real and imaginary parts become
  /// columns 2j and 2j + 1. A complex view must be read as complex.
  void copy_columns(double* to, Index stride, bool as_complex) const;
  /// Writes one row as consecutive doubles, or (re, im) pairs.
  void copy_row(Index row, double* to, bool as_complex) const;

 private:
  static Dtype dtype_of(const double*) { return Dtype::f64; }
  static Dtype dtype_of(const float*) { return Dtype::f32; }
  static Dtype dtype_of(const std::complex<double>*) { return Dtype::c128; }
  static Dtype dtype_of(const std::complex<float>*) { return Dtype::c64; }
};

}  // namespace sparselse
