// Kernels for several problems of one size at once, with one in each lane of a vector.
#pragma once

#include <algorithm>

#include "core/kernels/simd.hpp"

namespace sparselse::kernels {

/// One number of each problem.
using Abreast = simd::Vec;
inline constexpr Index kAbreast = simd::kLanes;
using simd::root;
using simd::splat;

/// Column-major numbers.
struct AbreastColumns {
  Abreast* data;
  Index stride, rows, count;

  Abreast* column(Index j) const { return data + j * stride; }
};

/// Modified Gram-Schmidt, with each of the first n columns as a pivot where `used` is 1, not 0.
/// Writes n + 1 rows of `A.count` to T. The first n are [R Z], but with the reciprocals on the
/// diagonal; the last has the products of what is left of column n with that of each from there on.
/// On the way it prefetches from `ahead` to `ahead_end`.
inline void orthogonalize(const AbreastColumns& A, Index n, const Abreast* used, Abreast* T,
                          const char* ahead = nullptr, const char* ahead_end = nullptr) {
  using namespace simd;
  const Index rows = A.rows, stride = A.stride;
  // One sweep takes pivot j - 1 out of the columns, and finds their products with column j.
  for (Index j = 0; j <= n; ++j) {
    Vec* row = T + j * A.count;
    const Vec *pivot = A.column(std::max<Index>(j - 1, 0)), *next = A.column(j);
    in_groups<kLanes == 8 ? 8 : 4>(j, A.count, [&](Index first, auto size) SPARSELSE_INLINE {
      Vec* x = A.column(first);
      Vec multiple[size], product[size] = {};
      unroll<size>([&](auto c) SPARSELSE_INLINE {
        multiple[c] = j > 0 ? row[first + c - A.count] * row[j - 1 - A.count] : Vec{};
      });
      for (Index i = 0; i < rows; ++i) {
        if (ahead < ahead_end) __builtin_prefetch(ahead, 0, 2), ahead += 64;
        const Vec own = pivot[i];
        Vec value[size];
        unroll<size>([&](auto c)
                         SPARSELSE_INLINE { value[c] = x[c * stride + i] - multiple[c] * own; });
        const Vec partner = first == j ? value[0] : next[i];
        unroll<size>([&](auto c) SPARSELSE_INLINE {
          if (j > 0) x[c * stride + i] = value[c];
          product[c] += value[c] * partner;
        });
      }
      unroll<size>([&](auto c) SPARSELSE_INLINE { row[first + c] = product[c]; });
    });
    if (j == n) return;
    row[j] = used[j] / root(row[j]);
    for (Index c = j + 1; c < A.count; ++c) row[c] *= row[j];
  }
}

/// The sum of term(i) over i below `count`.
template <class F>
SPARSELSE_INLINE inline Abreast sum_abreast(Index count, F term) {
  Abreast partial[4] = {};
  simd::in_groups<4>(0, count, [&](Index i, auto size) SPARSELSE_INLINE {
    simd::unroll<size>([&](auto k) SPARSELSE_INLINE { partial[k] += term(i + k); });
  });
  return (partial[0] + partial[1]) + (partial[2] + partial[3]);
}

}  // namespace sparselse::kernels
