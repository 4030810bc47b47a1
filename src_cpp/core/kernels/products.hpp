// Inner products of long columns.
#pragma once

#include <algorithm>

#include "core/kernels/simd.hpp"

namespace sparselse::kernels {

/// Z(k, j) = Y_k . Q_j, for `count` columns Y and n columns Q that lie `stride` apart. If
/// `backwards`, it starts with the last columns of Q.
inline void cross_products(const double* Y, Index count, const double* Q, Index n, Index stride,
                           Index extent, bool backwards, double* Z, Index z_stride) {
  using namespace simd;
  for (Index turn = 0; turn < n; turn += 4) {
    const Index first = backwards ? ((n - 1) & -4) - turn : turn;
    in_groups<4>(first, std::min(first + 4, n), [&](Index j, auto size) SPARSELSE_INLINE {
      in_groups<kTile>(0, count, [&](Index k, auto columns) SPARSELSE_INLINE {
        Quad d[columns];
        products<columns, size>(Y + k * stride, Q + j * stride, stride, extent, d, [](Index) {});
        unroll<columns>([&](auto c) SPARSELSE_INLINE {
          unroll<size>([&](auto i)
                           SPARSELSE_INLINE { Z[(k + c) * z_stride + j + i] = d[c][int(i)]; });
        });
      });
    });
  }
}

}  // namespace sparselse::kernels
