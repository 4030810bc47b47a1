#include "core/kernels/gram.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.hpp"
#include "core/kernels/vectors.hpp"

namespace sparselse::kernels {
namespace {

using namespace simd;

constexpr int kHeight = kLanes == 8 ? 8 : 4, kOuterWidth = kLanes == 8 ? 3 : 2;

// Entry k of row i is at data[i * row_step + k * step].
struct Strided {
  const double* data;
  Index row_step, step;
};

// The first K rows of G += sign a' b, in vectors [first, last) of each. `ahead` moves on as it is
// used.
template <int K, int kMostVectors = kOuterWidth>
SPARSELSE_INLINE inline void add_outer_products(double sign, Strided a, const double* b,
                                                Index b_stride, Index count, Index first,
                                                Index last, double* G, Index stride,
                                                Prefetcher::Run& ahead) {
  in_groups<kMostVectors>(first, last, [&](Index number, auto vectors) SPARSELSE_INLINE {
    constexpr int V = vectors;
    const Index at = number * kLanes;
    const Prefetcher::Run run = ahead;
    Vec sum[K][V] = {};
    for (Index i = 0; i < count; ++i) {
      run(i);
      Vec right[V];
      unroll<V>([&](auto v) SPARSELSE_INLINE {
        right[v] = held(load(b + i * b_stride + at + v * kLanes));
      });
      unroll<K>([&](auto k) SPARSELSE_INLINE {
        const Vec left = splat(a.data[i * a.row_step + k * a.step]);
        unroll<V>([&](auto v) SPARSELSE_INLINE { sum[k][v] += left * right[v]; });
      });
    }
    ahead.start += count * run.bytes_per_row;
    unroll<K>([&](auto k) SPARSELSE_INLINE {
      unroll<V>([&](auto v) SPARSELSE_INLINE {
        double* to = G + k * stride + at + v * kLanes;
        store(to, load(to) + sign * sum[k][v]);
      });
    });
  });
}

}  // namespace

void add_row_products(const RowBlock& block, double* G, Index stride) {
  const auto [data, step, rows, n] = block;

  Index tiles = 0;
  for (Index i = 0; i < n; i += kHeight)
    tiles += (padded(std::min(i + kHeight, block.n)) / kLanes + kOuterWidth - 1) / kOuterWidth;
  Prefetcher::Run ahead{reinterpret_cast<const char*>(data + rows * step),
                        (8 * n + tiles - 1) / tiles};
  in_groups<kHeight>(0, n, [&](Index i, auto size) {
    core::checkpoint_square(block.n);
    add_outer_products<size>(1, {block.data + i, block.stride, 1}, block.data, block.stride,
                             block.rows, 0, padded(i + size) / kLanes, G + i * stride, stride,
                             ahead);
  });
}

void subtract_row_prediction(const RowBlock& block, const double* x, double* e, Index offset,
                             double* sums, Index stride) {
  const Index width = padded(block.n);
  for (Index i = 0; i < block.rows; i += 4) {
    Quad predictions[1];
    products<1, 4>(x, block.data + i * block.stride, block.stride, width, predictions,
                   [](Index) {});
    *reinterpret_cast<LooseQuad*>(e + i) -= predictions[0];
  }
  Prefetcher::Run none{reinterpret_cast<const char*>(x), 0};
  add_outer_products<2, 4>(1, {e, 1, offset}, block.data, block.stride, block.rows, 0,
                           width / kLanes, sums, stride, none);
}

void add_products(const Columns& block, Index n, Index width, Index own_rows, double* G,
                  Index stride, Prefetcher& prefetcher) {
  const double* data = block.data;
  const Index step = block.stride;
  in_groups<4>(0, n, [&](Index i, auto size) {
    constexpr int K = size;
    core::checkpoint_square(width);
    const auto sweep = [&](Index first, Index last, Index rows) {
      in_groups<kTile>(first, last, [&](Index j, auto columns) SPARSELSE_INLINE {
        constexpr int C = columns;
        Quad d[K];
        products<K, C>(data + i * step, data + j * step, step, rows, d, prefetcher.take());
        unroll<K>([&](auto k) SPARSELSE_INLINE {
          double* to = G + (i + k) * stride + j;
          if constexpr (C == 4) {
            *reinterpret_cast<LooseQuad*>(to) += d[k];
          } else {
            unroll<C>([&](auto c) SPARSELSE_INLINE { to[c] += d[k][int(c)]; });
          }
        });
      });
    };
    const Index split = own_rows < block.rows ? n : width;
    sweep(i, split, own_rows);
    sweep(split, width, block.rows);
  });
}

void subtract_prediction(const Columns& block, Index n, const double* x, double* e, double* sums,
                         Prefetcher& prefetcher) {
  const Index step = block.stride, rows = block.rows;
  in_groups<8>(0, n, [&](Index j, auto size) SPARSELSE_INLINE {
    constexpr int K = size;
    const double* columns = block.data + j * step;
    const auto run = prefetcher.take(), other = prefetcher.take();
    Vec factor[K], total[K] = {};
    unroll<K>([&](auto k) SPARSELSE_INLINE { factor[k] = splat(x[j + k]); });
    for (Index i = 0; i < rows; i += kLanes) {
      run(i), other(i);
      Vec rest = load(e + i);
      unroll<K>([&](auto k) SPARSELSE_INLINE {
        const Vec value = held(load(columns + k * step + i));
        rest -= factor[k] * value;
        total[k] += value;
      });
      store(e + i, rest);
    }
    unroll<K>([&](auto k) SPARSELSE_INLINE { sums[j + k] += simd::sum(total[k]); });
  });
}

bool cholesky(double* G, const double* R, Index n, Index stride) {
  bool positive = true;
  in_groups<kHeight>(0, n, [&](Index j, auto size) {
    if (!positive) return;
    core::checkpoint_square(n);
    Prefetcher::Run none{reinterpret_cast<const char*>(G), 0};
    for (const double* from : {R, static_cast<const double*>(G)}) {
      if (!from) continue;
      add_outer_products<size>(from == R ? 1 : -1, {from + j, stride, 1}, from, stride,
                               from == R ? j + size : j, j / kLanes, stride / kLanes,
                               G + j * stride, stride, none);
    }
    for (Index i = j; i < j + size; ++i) {
      double* row = G + i * stride;
      const Index from = i & -kLanes;
      for (Index k = j; k < i; ++k)
        add_multiple(-G[k * stride + i], G + k * stride + from, row + from, stride - from);
      positive &= row[i] > 0;
      std::fill(row, row + i, 0.0);
      fade(1 / std::sqrt(row[i]), row, i, stride);
    }
  });
  return positive;
}

}  // namespace sparselse::kernels
