#include "core/kernels/householder.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.hpp"
#include "core/kernels/vectors.hpp"

namespace sparselse::kernels {
namespace {

using namespace simd;

constexpr int kPanel = 4;
// A narrower block has too few trailing sweeps to fetch all of the next one, so its panels help.
constexpr Index kLeastWidthToPrefetchLate = 18;
// Columns are scaled to norms near 1, so a smaller square is rounding error of rounding error.
constexpr double kNegligible = 1e-200;
// A row that outweighs the factor by more than this is rotated in the plain way.
constexpr double kMostGrowth = 1e8;

// The reflection of (alpha, v) onto (alpha + growth, 0). For another column (r, x), with d = v . x,
// x -= multiple(r, d) v and r = updated(r, d). Adding an increment to r, rather than forming it
// anew, keeps the rounding error of a long run of updates unbiased.
struct Reflector {
  double inverse_norm = 0, gamma = 0, growth = 0;

  Reflector() = default;
  SPARSELSE_INLINE Reflector(double alpha, double vv) {
    const double squared = alpha * alpha + vv;
    if (squared < kNegligible) return;
    const double norm = std::sqrt(squared);
    gamma = 1 / (alpha * norm + squared);
    inverse_norm = gamma * (alpha + norm);
    growth = vv * norm * gamma;
  }
  template <class T>
  SPARSELSE_INLINE T multiple(T r, T d) const {
    return r * inverse_norm + d * gamma;
  }
  template <class T>
  SPARSELSE_INLINE T updated(T r, T d) const {
    return r + (d - r * growth) * inverse_norm;
  }
};

// K successive reflectors, whose vectors are K adjacent columns of the block.
template <int K>
class Panel {
 public:
  // Sweep k applies the earlier reflectors to column k alone, and takes its products with all K.
  SPARSELSE_INLINE Panel(double* R, Index r_stride, double* v, Index stride, Index rows,
                         Prefetcher& prefetcher, bool prefetch)
      : v_(v), stride_(stride), rows_(rows) {
    Quad w[K];
    unroll<K>([&](auto step) SPARSELSE_INLINE {
      constexpr int k = step;
      const auto run = prefetcher.take(prefetch);
      Vec partial[4] = {}, factor[K];
      unroll<k>([&](auto l) SPARSELSE_INLINE { factor[l] = splat(w[l][k]); });
      for (Index i = 0; i < rows; i += kLanes) {
        run(i);
        Vec x[K];
        unroll<K>([&](auto c) SPARSELSE_INLINE { x[c] = held(load(v + c * stride + i)); });
        unroll<k>([&](auto l) SPARSELSE_INLINE { x[k] -= factor[l] * x[l]; });
        if constexpr (k > 0) store(v + k * stride + i, x[k]);
        unroll<K>([&](auto c) SPARSELSE_INLINE { partial[c] += x[k] * x[c]; });
      }
      double* row = R + k * r_stride;
      reflectors_[k] = Reflector(row[k], simd::sum(partial[k]));
      row[k] += reflectors_[k].growth;
      cross_[k] = sums(partial[0], partial[1], partial[2], partial[3]);
      reflect_row<k, k + 1, K>(row, cross_[k], w);
    });
  }

  // Applies all K to C columns: one sweep of products, a triangular correction, one of updates.
  template <int C>
  SPARSELSE_INLINE void apply(double* R, Index r_stride, double* x, Prefetcher& prefetcher) const {
    const double* v = v_;
    const Index stride = stride_, rows = rows_;
    Quad d[K], w[K];
    products<K, C>(v, x, stride, rows, d, prefetcher.take());
    unroll<K>([&](auto k) SPARSELSE_INLINE { reflect_row<k, 0, C>(R + k * r_stride, d[k], w); });
    Vec factor[K][C];
    unroll<K>([&](auto k) SPARSELSE_INLINE {
      unroll<C>([&](auto c) SPARSELSE_INLINE { factor[k][c] = splat(w[k][int(c)]); });
    });
    const auto run = prefetcher.take();
    for (Index i = 0; i < rows; i += kLanes) {
      run(i);
      Vec y[C];
      unroll<C>([&](auto c) SPARSELSE_INLINE { y[c] = load(x + c * stride + i); });
      unroll<K>([&](auto k) SPARSELSE_INLINE {
        const Vec left = held(load(v + k * stride + i));
        unroll<C>([&](auto c) SPARSELSE_INLINE { y[c] -= factor[k][c] * left; });
      });
      unroll<C>([&](auto c) SPARSELSE_INLINE { store(x + c * stride + i, y[c]); });
    }
  }

 private:
  // Updates entries [First, Last) of reflector k's row of R, and sets w[k], the multiples of v_k to
  // subtract. d holds the products of v_k with those columns as they were before the panel.
  template <int k, int First, int Last>
  SPARSELSE_INLINE void reflect_row(double* row, Quad d, Quad (&w)[K]) const {
    Quad r{};
    if constexpr (Last - First == 4) {
      r = *reinterpret_cast<const LooseQuad*>(row);
    } else {
      unroll<Last - First>([&](auto c) SPARSELSE_INLINE { r[First + c] = row[First + c]; });
    }
    unroll<k>([&](auto l) SPARSELSE_INLINE { d -= cross_[k][int(l)] * w[l]; });
    w[k] = reflectors_[k].multiple(r, d);
    r = reflectors_[k].updated(r, d);
    unroll<Last - First>([&](auto c) SPARSELSE_INLINE { row[First + c] = r[First + c]; });
  }

  const double* v_;
  Index stride_, rows_;
  Reflector reflectors_[K];
  Quad cross_[K];  // cross_[k][l] = v_k . v_l, for l < k
};

}  // namespace

void absorb_block(double* R, Index stride, Index n, Index width, const Columns& block,
                  const Upcoming& upcoming) {
  double* data = block.data;
  const Index step = block.stride, rows = block.rows, lead = block.lead;
  Prefetcher prefetcher(upcoming, rows);
  const bool narrow = width < kLeastWidthToPrefetchLate;
  in_groups<kPanel>(0, n, [&](Index j, auto size) {
    const Index reach = std::min(rows, padded(lead + j + size));
    if (reach <= 0) return;
    core::checkpoint_square(width);
    double* top = R + j * stride;
    const Panel<size> panel(top + j, stride, data + j * step, step, reach, prefetcher, narrow);
    in_groups<kTile>(j + size, width, [&](Index c, auto columns) SPARSELSE_INLINE {
      panel.template apply<columns>(top + c, stride, data + c * step, prefetcher);
    });
  });
}

// x is left sqrt(growth) times too long. Then the next pivot waits for neither a root nor a
// quotient, as in Gentleman's form of the rotations.
void absorb_row(double* R, Index stride, Index n, Index width, double* x, double* rotations) {
  const Index extent = padded(width);
  double b = x[0], growth = 1, shrink = 1;  // shrink = 1 / sqrt(growth)
  const auto shorten = [&](Index first) {
    for (Index i = first & -kLanes; i < extent; i += kLanes) store(x + i, load(x + i) * shrink);
    b *= shrink;
    growth = shrink = 1;
  };
  for (Index j = 0; j < n; ++j, R += stride, rotations += 2) {
    const double a = R[j], t = b * (1 / a), grown = growth + t * t;
    if (grown < kMostGrowth && a * a > kNegligible) {
      const double next = 1 / std::sqrt(grown), c = growth * shrink * next, s = t * next,
                   share = s * shrink;
      b = x[j + 1] - t * R[j + 1];
      for (Index i = j & -kLanes; i < extent; i += kLanes) {
        const Vec own = load(R + i), other = load(x + i);
        store(R + i, c * own + share * other);
        store(x + i, other - t * own);
      }
      rotations[0] = c, rotations[1] = s;
      growth = grown, shrink = next;
      continue;
    }
    shorten(j);
    rotations[0] = 1, rotations[1] = 0;
    if (const double squared = a * a + b * b; squared >= kNegligible) {
      const double inverse = 1 / std::sqrt(squared);
      rotate(rotations[0] = a * inverse, rotations[1] = b * inverse, R, x, j, extent);
    }
    b = x[j + 1];
  }
  shorten(n);
}

}  // namespace sparselse::kernels
