// Correlations and filters along a padded column.
#pragma once

#include <algorithm>

#include "core/base/interrupt.hpp"
#include "core/kernels/vectors.hpp"

namespace sparselse::kernels {

/// sums[lag] += factor * (the sum of a[t] b[t - lag])
inline void correlate(const double* a, const double* b, Index extent, Complex factor,
                      std::vector<Complex>& sums) {
  using namespace simd;
  // Lags a whole vector apart read the same vectors of b one step later, so these are carried.
  const Index lags = Index(sums.size());
  for (Index shift = 0; shift < std::min(kLanes, lags); ++shift) {
    in_groups<kLanes == 8 ? 8 : 6>(
        0, padded(lags - shift) / kLanes, [&](Index first, auto size) SPARSELSE_INLINE {
          const Index least = shift + first * kLanes;
          Vec partial[size] = {}, past[size];
          unroll<size - 1>([&](auto k)
                               SPARSELSE_INLINE { past[k] = load(b - least - (k + 1) * kLanes); });
          for (Index i = 0; i < extent; i += kLanes) {
            constexpr int last = decltype(size)::value - 1;
            unroll<last>([&](auto k) SPARSELSE_INLINE { past[last - k] = past[last - k - 1]; });
            past[0] = load(b - least + i);
            const Vec now = load(a + i);
            unroll<last + 1>([&](auto k) SPARSELSE_INLINE { partial[k] += now * past[k]; });
          }
          unroll<size>([&](auto k) SPARSELSE_INLINE {
            sums[least + k * kLanes] += factor * simd::sum(partial[k]);
          });
        });
  }
}

/// to[i] = from[i] - taps[0] x[i] - taps[1] x[i - 1] - ..., for as many i below `size` as it
/// returns. It takes the real parts of the taps. `to` may be `from`, or x - count + 1.
template <class Tap>
Index subtract_convolution(const Tap* taps, Index count, const double* x, Index size,
                           const double* from, double* to) {
  using namespace simd;
  // Taps a whole vector apart read the same vectors of x, each for another vector of e.
  constexpr int kVectors = kLanes == 8 ? 16 : 8;
  Index at = 0;
  for (; at + kVectors * kLanes <= size; at += kVectors * kLanes) {
    core::checkpoint(double(count * kVectors));
    Vec rest[kVectors];
    unroll<kVectors>([&](auto s) SPARSELSE_INLINE { rest[s] = load(from + at + s * kLanes); });
    for (Index shift = 0; shift < std::min(kLanes, count); ++shift) {
      in_groups<4>(0, padded(count - shift) / kLanes,
                   [&](Index first, auto group) SPARSELSE_INLINE {
                     constexpr int K = group;
                     const Index lag = shift + first * kLanes;
                     Vec factor[K];
                     unroll<K>([&](auto k) SPARSELSE_INLINE {
                       factor[k] = splat(std::real(taps[lag + k * kLanes]));
                     });
                     unroll<kVectors + K - 1>([&](auto step) SPARSELSE_INLINE {
                       constexpr int first_use = step - (K - 1);
                       const Vec value = held(load(x + at - lag + first_use * kLanes));
                       unroll<K>([&](auto k) SPARSELSE_INLINE {
                         if constexpr (first_use + k >= 0 && first_use + k < kVectors)
                           rest[first_use + k] -= factor[k] * value;
                       });
                     });
                   });
    }
    unroll<kVectors>([&](auto s) SPARSELSE_INLINE { store(to + at + s * kLanes, rest[s]); });
  }
  return at;
}

/// x[i] = x[i + order] - phi[0] x[i + order - 1] - ..., in place, with the real parts of phi.
inline void filter(const Complex* phi, Index order, double* x, Index extent) {
  using namespace simd;
  const Index done =
      order < 4 ? 0 : subtract_convolution(phi, order, x + order - 1, extent, x + order, x);
  in_groups<4>(done / kLanes, extent / kLanes, [&](Index at, auto vectors) SPARSELSE_INLINE {
    double* strip = x + at * kLanes;
    Vec a[vectors];
    unroll<vectors>([&](auto s) SPARSELSE_INLINE { a[s] = load(strip + s * kLanes + order); });
    for (Index k = 0; k < order; ++k) {
      unroll<vectors>([&](auto s) SPARSELSE_INLINE {
        a[s] -= phi[k].real() * load(strip + s * kLanes + order - 1 - k);
      });
    }
    unroll<vectors>([&](auto s) SPARSELSE_INLINE { store(strip + s * kLanes, a[s]); });
  });
}

/// The same for a complex column.
inline void filter(const Complex* phi, Index order, double* re, double* im, Index extent) {
  using namespace simd;
  for (Index i = 0; i < extent; i += kLanes) {
    Vec a = load(re + i + order), b = load(im + i + order);
    for (Index k = 0; k < order; ++k) {
      const Vec c = load(re + i + order - 1 - k), d = load(im + i + order - 1 - k);
      a -= phi[k].real() * c - phi[k].imag() * d;
      b -= phi[k].real() * d + phi[k].imag() * c;
    }
    store(re + i, a);
    store(im + i, b);
  }
}

/// to[i] = x[i] + factors[0] x[i - step] + factors[1] x[i - 2 step] + ... It may work in place if
/// `step` is at least the extent.
SPARSELSE_INLINE inline void add_earlier(const double* factors, Index count, Index step,
                                         const double* x, double* to, Index extent) {
  using namespace simd;
  in_groups<4>(0, extent / kLanes, [&](Index at, auto vectors) SPARSELSE_INLINE {
    const double* strip = x + at * kLanes;
    Vec a[vectors];
    unroll<vectors>([&](auto s) SPARSELSE_INLINE { a[s] = load(strip + s * kLanes); });
    for (Index k = count; k > 0; --k) {
      unroll<vectors>([&](auto s) SPARSELSE_INLINE {
        a[s] += factors[k - 1] * load(strip + s * kLanes - k * step);
      });
    }
    unroll<vectors>([&](auto s) SPARSELSE_INLINE { store(to + (at + s) * kLanes, a[s]); });
  });
}

}  // namespace sparselse::kernels
