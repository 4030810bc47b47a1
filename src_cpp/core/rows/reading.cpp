#include "core/rows/reading.hpp"

#include <cstdint>

#include "core/kernels/pack.hpp"
#include "core/kernels/vectors.hpp"

namespace sparselse::core {
namespace {

// Any nonzero byte is true, which reading it as bool would not honour.
struct Flag {
  std::uint8_t byte;
  explicit operator double() const { return byte != 0; }
};

// Calls f with a value of the type of an entry, or of one part of a complex entry.
template <class F>
[[gnu::always_inline]] inline void with_type(Dtype dtype, F f) {
  switch (dtype) {
    case Dtype::f64:
    case Dtype::c128: return f(double{});
    case Dtype::f32:
    case Dtype::c64: return f(float{});
    case Dtype::i8: return f(std::int8_t{});
    case Dtype::i16: return f(std::int16_t{});
    case Dtype::i32: return f(std::int32_t{});
    case Dtype::i64: return f(std::int64_t{});
    case Dtype::u8: return f(std::uint8_t{});
    case Dtype::u16: return f(std::uint16_t{});
    case Dtype::u32: return f(std::uint32_t{});
    case Dtype::u64: return f(std::uint64_t{});
    case Dtype::boolean: return f(Flag{});
  }
}

}  // namespace

Index item_size(const View& view) {
  Index size = 0;
  with_type(view.dtype, [&](auto value) { size = sizeof value; });
  return view.complex() ? 2 * size : size;
}

void copy_columns(const View& view, double* to, Index stride, bool as_complex) {
  with_type(view.dtype, [&](auto value) {
    constexpr Index size = sizeof value;
    const auto pack = [&](Index offset, Index cols, Index col_stride, double* first, Index step) {
      kernels::pack<decltype(value)>(view.data + offset, view.rows, cols, view.row_stride,
                                     col_stride, first, step);
    };
    if (!as_complex) return pack(0, view.cols, view.col_stride, to, stride);
    if (view.complex() && view.col_stride == 2 * size)
      return pack(0, 2 * view.cols, size, to, stride);
    pack(0, view.cols, view.col_stride, to, 2 * stride);
    if (view.complex()) return pack(size, view.cols, view.col_stride, to + stride, 2 * stride);
    for (Index j = 0; j < view.cols; ++j) std::fill_n(to + (2 * j + 1) * stride, view.rows, 0.0);
  });
}

bool subtract_product(const View& A, const double* x, double* e) {
  const double* data = reinterpret_cast<const double*>(A.data);
  if (A.row_stride == 8) {
    for (Index j = 0; j < A.cols; ++j) {
      if (x[j] != 0)
        Eigen::VectorXd::Map(e, A.rows) -=
            x[j] * Eigen::VectorXd::Map(data + j * A.col_stride / 8, A.rows);
    }
    return true;
  }
  return A.col_stride == 8 &&
         kernels::subtract_row_dots(data, A.row_stride / 8, A.rows, A.cols, x, e);
}

void copy_row(const View& view, Index row, double* to, bool as_complex) {
  if (as_complex) return copy_columns(view.middle_rows(row, 1), to, 1, true);
  with_type(view.dtype, [&](auto value) {
    kernels::convert<decltype(value)>(view.data + row * view.row_stride, view.col_stride, view.cols,
                                      to);
  });
}

}  // namespace sparselse::core
