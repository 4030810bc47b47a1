// Copying a caller's array, of any type and layout, into columns of doubles.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/kernels/simd.hpp"

namespace sparselse::kernels {

template <class T>
T read(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Reads `count` values of type T, `step` bytes apart.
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

/// Writes column j of a matrix of T to `to + j * stride`. Its steps are in bytes.
template <class T>
void pack(const char* from, Index rows, Index cols, Index row_step, Index col_step, double* to,
          Index stride) {
  using simd::kLanes;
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

}  // namespace sparselse::kernels
