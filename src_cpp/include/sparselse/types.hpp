// Shapes, limits, errors, and views of a caller's arrays.
#pragma once

#include <complex>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace sparselse {

using Index = std::ptrdiff_t;
using Indices = std::vector<Index>;
using Complex = std::complex<double>;

/// Most real columns in one problem; a complex column counts twice.
inline constexpr Index kMaxColumns = 5000;
/// Most bytes that a window, or the folds of a cross-validation, may hold.
inline constexpr double kMaxStateBytes = 8e9;
/// Largest magnitude accepted in the data.
inline constexpr double kMaxValue = 1e300;

/// The form of a problem, apart from its number of rows.
struct Shape {
  Index columns = 0;
  Index outputs = 1;
  bool complex = false;

  /// Doubles in one entry.
  Index parts() const { return complex ? 2 : 1; }
  /// Columns of A in the real form, where a complex coefficient is the pair (re, im).
  Index unknowns() const { return columns * parts(); }
  /// Doubles in one row of [A y].
  Index width() const { return (columns + outputs) * parts(); }

  bool operator==(const Shape& other) const {
    return columns == other.columns && outputs == other.outputs && complex == other.complex;
  }
};

/// An entry of the data that cannot be used. Other bad input is a plain std::invalid_argument.
class BadEntry : public std::invalid_argument {
 public:
  enum class Argument { A, y, weights };

  /// `place` is printed after the argument's name.
  BadEntry(Argument argument, Index row, Index column, double value, const std::string& place = "");

  Argument argument;
  Index row;
  Index column;
  double value;
};

enum class Dtype { f64, f32, c128, c64, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

/// A caller's array, read in place. It owns no data, so it cannot be made from a temporary that
/// does. The data needs no alignment. Strides are in bytes and may be negative.
struct View {
  const char* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  Dtype dtype = Dtype::f64;

  View() = default;

  /// Any Eigen matrix, map or block of double, float or their complex types.
  template <class M, class = decltype(std::declval<const M&>().data()), class = typename M::Scalar>
  View(const M& matrix)
      : data(reinterpret_cast<const char*>(matrix.data())),
        rows(matrix.rows()),
        cols(matrix.cols()),
        row_stride(matrix.rowStride() * Index(sizeof(typename M::Scalar))),
        col_stride(matrix.colStride() * Index(sizeof(typename M::Scalar))),
        dtype(dtype_of(matrix.data())) {}
  template <class M, class = std::enable_if_t<std::is_same_v<M, typename M::PlainObject>>>
  View(const M&& temporary) = delete;

  /// One number, as a 1 x 1 matrix.
  View(const double& value) : data(reinterpret_cast<const char*>(&value)), rows(1), cols(1) {}
  View(const Complex& value)
      : data(reinterpret_cast<const char*>(&value)), rows(1), cols(1), dtype(Dtype::c128) {}
  View(const double&& temporary) = delete;
  View(const Complex&& temporary) = delete;

  bool complex() const { return dtype == Dtype::c128 || dtype == Dtype::c64; }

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

 private:
  static Dtype dtype_of(const double*) { return Dtype::f64; }
  static Dtype dtype_of(const float*) { return Dtype::f32; }
  static Dtype dtype_of(const Complex*) { return Dtype::c128; }
  static Dtype dtype_of(const std::complex<float>*) { return Dtype::c64; }
};

/// The type of an argument: a View that may also be of a temporary, which outlives the call.
/// An expression such as `A * x` has no data to view; call `.eval()` on it.
struct Input : View {
  Input() = default;
  template <class T, class = std::enable_if_t<std::is_convertible_v<const T&, View>>>
  Input(const T& value) : View(value) {}
  Input(const double& value) : View(value) {}
  Input(const Input&) = delete;
};

}  // namespace sparselse
