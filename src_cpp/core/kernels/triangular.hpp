// Sweeps over the small row-major matrices of a subset. Their rows are `stride` apart, and `width`
// long, padded.
#pragma once

#include "core/base/interrupt.hpp"
#include "core/kernels/vectors.hpp"

namespace sparselse::kernels {

/// L = the transposed inverse of the n x n upper triangle R, and the squared norms of its columns.
/// `inverse` holds the reciprocals of R's diagonal.
inline void invert_triangle(const double* R, Index r_stride, const double* inverse, Index n,
                            Index stride, double* L, double* norms) {
  using namespace simd;
  // Row j of L is (e_j - sum_i R_ij L_i) / R_jj. Four rows of a strip of a few vectors go together.
  in_groups<kTile>(0, padded(n) / kLanes, [&](Index number, auto vectors) SPARSELSE_INLINE {
    constexpr int V = vectors;
    const Index strip = number * kLanes;
    core::checkpoint_square(n);
    for (Index j = 0; j < strip; ++j)
      unroll<V>([&](auto v)
                    SPARSELSE_INLINE { store(L + j * stride + strip + v * kLanes, Vec{}); });
    Vec squares[V] = {};
    in_groups<4>(strip, n, [&](Index j, auto count) SPARSELSE_INLINE {
      constexpr int Q = count;
      Vec x[Q][V];
      unroll<Q>([&](auto q) SPARSELSE_INLINE {
        unroll<V>([&](auto v) SPARSELSE_INLINE {
          x[q][v] = lane_numbers() == double(j + q - strip - v * kLanes) ? splat(1) : Vec{};
        });
      });
      for (Index i = strip; i < j; ++i) {
        unroll<V>([&](auto v) SPARSELSE_INLINE {
          const Vec above = held(load(L + i * stride + strip + v * kLanes));
          unroll<Q>([&](auto q) SPARSELSE_INLINE { x[q][v] -= R[i * r_stride + j + q] * above; });
        });
      }
      unroll<Q>([&](auto step) SPARSELSE_INLINE {
        constexpr int q = step;
        unroll<V>([&](auto v) SPARSELSE_INLINE {
          unroll<q>([&](auto p)
                        SPARSELSE_INLINE { x[q][v] -= R[(j + p) * r_stride + j + q] * x[p][v]; });
          x[q][v] *= inverse[j + q];
          squares[v] += x[q][v] * x[q][v];
          store(L + (j + q) * stride + strip + v * kLanes, x[q][v]);
        });
      });
    });
    unroll<V>([&](auto v) SPARSELSE_INLINE { store(norms + strip + v * kLanes, squares[v]); });
  });
}

/// Updates that L and its `norms` for the rotations that took a row into R, after L was multiplied
/// by `factor`.
inline void rotate_inverse(const double* rotations, double factor, Index n, Index stride, double* L,
                           double* norms) {
  using namespace simd;
  in_groups<8>(0, padded(n) / kLanes, [&](Index strip, auto count) SPARSELSE_INLINE {
    const Index at = strip * kLanes;
    Vec spare[count] = {}, squares[count] = {};
    down_from_diagonal<count>(at, n, [&](Index j, auto vectors) SPARSELSE_INLINE {
      const double c = rotations[2 * j], s = rotations[2 * j + 1];
      unroll<vectors>([&](auto q) SPARSELSE_INLINE {
        double* own = L + j * stride + at + q * kLanes;
        const Vec before = load(own) * factor, after = c * before + s * spare[q];
        spare[q] = c * spare[q] - s * before;
        squares[q] += after * after;
        store(own, after);
      });
    });
    unroll<count>([&](auto q) SPARSELSE_INLINE { store(norms + at + q * kLanes, squares[q]); });
  });
}

/// Row k of L = (e_column - sum over i < k of W(i, column) L_i) * inverse.
inline void extend_inverse(const double* W, Index k, Index column, double inverse, Index width,
                           Index stride, double* L) {
  using namespace simd;
  in_groups<4>(0, width / kLanes, [&](Index first, auto count) SPARSELSE_INLINE {
    const Index at = first * kLanes;
    Vec x[count];
    unroll<count>([&](auto s) SPARSELSE_INLINE {
      x[s] = lane_numbers() == double(column - at - s * kLanes) ? splat(1) : Vec{};
    });
    for (Index i = 0; i < k; ++i) {
      unroll<count>([&](auto s) SPARSELSE_INLINE {
        x[s] -= W[i * stride + column] * load(L + i * stride + at + s * kLanes);
      });
    }
    unroll<count>(
        [&](auto s) SPARSELSE_INLINE { store(L + k * stride + at + s * kLanes, x[s] * inverse); });
  });
}

/// f = L a and g = L' f, for `count` rows of L. Returns f . f.
inline double through_root(const double* L, Index count, Index width, const double* a, double* f,
                           double* g) {
  using namespace simd;
  double squares = 0;
  for (Index j = 0; j < width; j += kLanes) store(g + j, Vec{});
  in_groups<4>(0, count, [&](Index i, auto size) SPARSELSE_INLINE {
    Quad products_with_a[1];
    const double* rows = L + i * width;
    products<1, size>(a, rows, width, width, products_with_a, [](Index) {});
    const Quad own = products_with_a[0];
    unroll<size>([&](auto k) SPARSELSE_INLINE {
      f[i + k] = own[int(k)], squares += own[int(k)] * own[int(k)];
    });
    for (Index j = 0; j < width; j += kLanes) {
      Vec sum = load(g + j);
      unroll<size>([&](auto k)
                       SPARSELSE_INLINE { sum += own[int(k)] * load(rows + k * width + j); });
      store(g + j, sum);
    }
  });
  return squares;
}

/// gains = (L' z)^2 / norms, for that L.
inline void project_inverse(const double* L, Index n, Index stride, const double* z,
                            const double* norms, double* gains) {
  using namespace simd;
  in_groups<8>(0, padded(n) / kLanes, [&](Index strip, auto count) SPARSELSE_INLINE {
    const Index at = strip * kLanes;
    Vec product[count] = {};
    down_from_diagonal<count>(at, n, [&](Index i, auto vectors) SPARSELSE_INLINE {
      unroll<vectors>([&](auto s) SPARSELSE_INLINE {
        product[s] += z[i] * load(L + i * stride + at + s * kLanes);
      });
    });
    unroll<count>([&](auto s) SPARSELSE_INLINE {
      store(gains + at + s * kLanes,
            product[s] * product[s] / (load(norms + at + s * kLanes) + 1e-300));
    });
  });
}

/// The sum of the squares of x[first, last).
SPARSELSE_INLINE inline double squares_between(const double* x, Index first, Index last) {
  using namespace simd;
  Vec squares{};
  for (Index i = first & -kLanes; i < last; i += kLanes) {
    const Vec value = between(load(x + i), first - i, last - i);
    squares += value * value;
  }
  return simd::sum(squares);
}

/// x -= gamma v v' x, where v is `head` at `first`, as given from there to `last`, and else 0.
SPARSELSE_INLINE inline void reflect_vector(double head, const double* v, double gamma, Index first,
                                            Index last, double* x) {
  using namespace simd;
  const auto tail = [=](Index i) { return between(load(v + i), first + 1 - i, last - i); };
  const Index start = first & -kLanes;
  Vec products{};
  for (Index i = start; i < last; i += kLanes)
    products += between(load(v + i) * load(x + i), first + 1 - i, last - i);
  const double d = (simd::sum(products) + head * x[first]) * gamma;
  store(x + start, load(x + start) -
                       d * (lane_numbers() == double(first - start) ? splat(head) : tail(start)));
  for (Index i = start + kLanes; i < last; i += kLanes) store(x + i, load(x + i) - d * tail(i));
}

/// gains = (R' x)^2 * factors, for the n x n upper triangle R.
inline void weighted_products(const double* R, Index stride, Index n, const double* x,
                              const double* factors, double* gains) {
  using namespace simd;
  in_groups<8>(0, padded(n) / kLanes, [&](Index strip, auto count) SPARSELSE_INLINE {
    const Index at = strip * kLanes;
    Vec product[count] = {};
    unroll<count>(
        [&](auto step) SPARSELSE_INLINE {  // each step leaves out one more vector of zeros
          constexpr int first = step, rest = decltype(count)::value - first;
          for (Index i = first ? at + first * kLanes : 0;
               i < std::min(n, at + (first + 1) * kLanes); ++i)
            unroll<rest>([&](auto s) SPARSELSE_INLINE {
              product[first + s] += x[i] * load(R + i * stride + at + (first + s) * kLanes);
            });
        });
    unroll<count>([&](auto s) SPARSELSE_INLINE {
      store(gains + at + s * kLanes, product[s] * product[s] * load(factors + at + s * kLanes));
    });
  });
}

/// W -= gamma v v' W, on rows [first, last).
inline void reflect_rows(const double* v, double gamma, Index first, Index last, Index width,
                         Index stride, double* W) {
  using namespace simd;
  in_groups<4>(0, width / kLanes, [&](Index number, auto count) SPARSELSE_INLINE {
    double* strip = W + number * kLanes;
    Vec d[count] = {};
    for (Index i = last - 1; i >= first; --i) {
      unroll<count>([&](auto s)
                        SPARSELSE_INLINE { d[s] += v[i] * load(strip + i * stride + s * kLanes); });
    }
    unroll<count>([&](auto s) SPARSELSE_INLINE { d[s] *= gamma; });
    for (Index i = first; i < last; ++i) {
      const double factor = v[i];
      unroll<count>([&](auto s) SPARSELSE_INLINE {
        double* at = strip + i * stride + s * kLanes;
        store(at, load(at) - factor * d[s]);
      });
    }
  });
}

/// For each column m of rows [first, last): gains = (m . z)^2 / (m . m), and norms = m . m unless
/// they are null. Unless `ends` is null it ascends, and row i is zero after column ends[i].
inline void project_columns(const double* rows, const double* z, Index first, Index last,
                            Index width, Index stride, const Index* ends, double* gains,
                            double* norms) {
  using namespace simd;
  in_groups<4>(0, width / kLanes, [&](Index strip, auto count) SPARSELSE_INLINE {
    const Index at = strip * kLanes;
    Vec product[count] = {}, square[count] = {};
    while (ends && first < last && ends[first] < at) ++first;
    for (Index i = first; i < last; ++i) {
      unroll<count>([&](auto s) SPARSELSE_INLINE {
        const Vec x = load(rows + i * stride + at + s * kLanes);
        product[s] += x * z[i];
        square[s] += x * x;
      });
    }
    unroll<count>([&](auto s) SPARSELSE_INLINE {
      store(gains + at + s * kLanes, product[s] * product[s] / (square[s] + 1e-300));
      if (norms) store(norms + at + s * kLanes, square[s]);
    });
  });
}

}  // namespace sparselse::kernels
