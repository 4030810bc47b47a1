// Sines and cosines of many angles.
#pragma once

#include "core/kernels/simd.hpp"

namespace sparselse::kernels {

inline constexpr double kTurn = 6.283185307179586476925;

/// cos and sin of 2 pi f t, for padded arrays. Working in turns makes the range reduction exact, so
/// that a Taylor series on an eighth of a turn is right to the last place, and it vectorizes.
inline void cos_sin(double f, const double* t, Index count, double* cosine, double* sine) {
  using namespace simd;
  const auto nearest = [](Vec x) { return (x + 0x1.8p52) - 0x1.8p52; };
  for (Index i = 0; i < count; i += kLanes) {
    const Vec turns = held(f * load(t + i)), part = turns - nearest(turns);
    const Vec quarter = nearest(4 * part), x = kTurn * (part - 0.25 * quarter), xx = x * x;
    Vec c = splat(1), s = splat(1);
    unroll<8>([&](auto step) SPARSELSE_INLINE {
      constexpr int k = 2 * (8 - step);
      c = 1 - xx * (1.0 / (k * (k - 1))) * c;
      s = 1 - xx * (1.0 / (k * (k + 1))) * s;
    });
    s *= x;
    // cos and sin of the whole quarters, -2 to 2
    const Vec size = quarter < 0 ? -quarter : quarter, a = 1 - size, b = quarter * (2 - size);
    store(cosine + i, a * c - b * s);
    store(sine + i, a * s + b * c);
  }
}

}  // namespace sparselse::kernels
