#include "sparselse/view.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "sparselse/simd.hpp"

namespace sparselse {
namespace {

// Any nonzero byte is true, which reading it as bool would not honour.
struct Flag {
  std::uint8_t byte;
  explicit operator double() const { return byte != 0; }
};

// Calls f with a value of the type of an entry, or of one part of a complex entry.
template <class F>
SPARSELSE_INLINE inline void with_type(Dtype dtype, F f) {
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

template <class T>
T read(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void convert(const char* __restrict from, Index step, Index count, double* __restrict to) {
  constexpr Index size = sizeof(T);
  if (step == size) {
    for (Index i = 0; i < count; ++i) to[i] = static_cast<double>(read<T>(from + i * size));
  } else {
    for (Index i = 0; i < count; ++i) to[i] = static_cast<double>(read<T>(from + i * step));
  }
}

// Turns kLanes rows of adjacent doubles into one vector for each column.
SPARSELSE_INLINE inline void transpose(const char* from, Index step, Index cols, double* to,
                                       Index stride) {
  using namespace simd;
  for (; cols >= 2; cols -= 2, from += 16, to += 2 * stride) {
    const Vec a = join([=](Index i) { return read<Pair>(from + 2 * i * step); });
    const Vec b = join([=](Index i) { return read<Pair>(from + (2 * i + 1) * step); });
    store(to, evens(a, b));
    store(to + stride, odds(a, b));
  }
  if (cols == 1) {
    store(to, join([=](Index i) {
            return Pair{read<double>(from + 2 * i * step), read<double>(from + (2 * i + 1) * step)};
          }));
  }
}

template <class T>
void pack(const char* from, Index rows, Index cols, Index row_step, Index col_step, double* to,
          Index stride) {
  constexpr Index size = sizeof(T), room = 1024;
  if (cols == 1 || std::abs(row_step) <= std::abs(col_step) || rows < kLanes) {
    for (Index j = 0; j < cols; ++j) {
      convert<T>(from + j * col_step, row_step, rows, to + j * stride);
    }
    return;
  }
  const bool direct = std::is_same_v<T, double> && col_step == size;
  const bool flat = row_step == cols * col_step && cols * kLanes <= room;
  const Index height = flat && !direct ? (room / cols) & -kLanes : kLanes;
  for (Index next = 0; next < rows;) {
    // The last rows overlap those before them instead of taking a scalar loop.
    const Index i = std::min(next, rows - kLanes), count = std::min(height, (rows - i) & -kLanes);
    const char* source = from + i * row_step;
    next = i + count;
    if (direct) {
      transpose(source, row_step, cols, to + i, stride);
      continue;
    }
    alignas(64) double tile[room];
    for (Index j = 0; j < cols; j += room / kLanes) {
      const Index width = std::min(room / kLanes, cols - j);
      if (flat) {
        convert<T>(source, col_step, count * cols, tile);
      } else {
        for (Index k = 0; k < count; ++k) {
          convert<T>(source + k * row_step + j * col_step, col_step, width, tile + k * width);
        }
      }
      for (Index k = 0; k < count; k += kLanes) {
        transpose(reinterpret_cast<const char*>(tile + k * width), 8 * width, width,
                  to + j * stride + i + k, stride);
      }
    }
  }
}

}  // namespace

Index View::item_size() const {
  Index size = 0;
  with_type(dtype, [&](auto value) { size = sizeof value; });
  return complex() ? 2 * size : size;
}

void View::copy_columns(double* to, Index stride, bool as_complex) const {
  with_type(dtype, [&](auto value) {
    using T = decltype(value);
    constexpr Index size = sizeof(T);
    if (!as_complex) return pack<T>(data, rows, cols, row_stride, col_stride, to, stride);
    if (complex() && col_stride == 2 * size) {
      return pack<T>(data, rows, 2 * cols, row_stride, size, to, stride);
    }
    pack<T>(data, rows, cols, row_stride, col_stride, to, 2 * stride);
    if (complex()) {
      return pack<T>(data + size, rows, cols, row_stride, col_stride, to + stride, 2 * stride);
    }
    for (Index j = 0; j < cols; ++j) std::fill_n(to + (2 * j + 1) * stride, rows, 0.0);
  });
}

void View::copy_row(Index row, double* to, bool as_complex) const {
  if (as_complex) return middle_rows(row, 1).copy_columns(to, 1, true);
  with_type(dtype, [&](auto value) {
    convert<decltype(value)>(data + row * row_stride, col_stride, cols, to);
  });
}

}  // namespace sparselse
