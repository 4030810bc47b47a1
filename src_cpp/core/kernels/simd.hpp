// The vector type that every kernel is written over, and the loops that several of them share.
// Only kernels use it. Lengths are multiples of kLanes; pointers need no alignment.
#pragma once

#include <type_traits>
#include <utility>

#include "sparselse/types.hpp"

#define SPARSELSE_INLINE __attribute__((always_inline))

namespace sparselse::kernels::simd {

/// Doubles in one vector register.
#if defined(__AVX512F__)
inline constexpr Index kLanes = 8;
#elif defined(__AVX2__)
inline constexpr Index kLanes = 4;
#else
inline constexpr Index kLanes = 2;
#endif

using Vec = double __attribute__((vector_size(8 * kLanes)));
using Pair = double __attribute__((vector_size(16)));
using Quad = double __attribute__((vector_size(32)));

// Unlike memcpy, these alias doubles only, so a store does not make the compiler reload pointers.
// Clang honours the lower alignment only in a typedef.
typedef double LooseVec __attribute__((vector_size(8 * kLanes), aligned(8)));
typedef double LooseQuad __attribute__((vector_size(32), aligned(8)));

inline Vec load(const double* from) { return *reinterpret_cast<const LooseVec*>(from); }
inline void store(double* to, Vec value) { *reinterpret_cast<LooseVec*>(to) = value; }
inline Vec splat(double value) { return value - Vec{}; }

inline Vec root(Vec value) {
  for (int i = 0; i < kLanes; ++i) value[i] = __builtin_sqrt(value[i]);
  return value;
}

/// Makes the compiler hold `value` in a register instead of reading it again at each use.
inline Vec held(Vec value) {
#if defined(__x86_64__)
  asm("" : "+v"(value));
#endif
  return value;
}

// evens(a, b) = (a0, b0, a2, b2, ...) and odds(a, b) = (a1, b1, a3, b3, ...).
// delayed(a, b) = (the last of a, b0, b1, ...).
// sums(a, b, c, d) holds the sum of each argument's lanes. join(f) = (f(0), f(1), ...), in pairs.
#if defined(__AVX512F__)
inline Vec evens(Vec a, Vec b) { return __builtin_shufflevector(a, b, 0, 8, 2, 10, 4, 12, 6, 14); }
inline Vec odds(Vec a, Vec b) { return __builtin_shufflevector(a, b, 1, 9, 3, 11, 5, 13, 7, 15); }
inline Vec delayed(Vec a, Vec b) {
  return __builtin_shufflevector(a, b, 7, 8, 9, 10, 11, 12, 13, 14);
}
inline Quad halved(Vec a) {
  return __builtin_shufflevector(a, a, 0, 1, 2, 3) + __builtin_shufflevector(a, a, 4, 5, 6, 7);
}
template <class F>
inline Vec join(F f) {
  return __builtin_shufflevector(__builtin_shufflevector(f(0), f(1), 0, 1, 2, 3),
                                 __builtin_shufflevector(f(2), f(3), 0, 1, 2, 3), 0, 1, 2, 3, 4, 5,
                                 6, 7);
}
#elif defined(__AVX2__)
inline Vec evens(Vec a, Vec b) { return __builtin_shufflevector(a, b, 0, 4, 2, 6); }
inline Vec odds(Vec a, Vec b) { return __builtin_shufflevector(a, b, 1, 5, 3, 7); }
inline Vec delayed(Vec a, Vec b) { return __builtin_shufflevector(a, b, 3, 4, 5, 6); }
inline Quad halved(Vec a) { return a; }
template <class F>
inline Vec join(F f) {
  return __builtin_shufflevector(f(0), f(1), 0, 1, 2, 3);
}
#else
inline Vec evens(Vec a, Vec b) { return __builtin_shufflevector(a, b, 0, 2); }
inline Vec odds(Vec a, Vec b) { return __builtin_shufflevector(a, b, 1, 3); }
inline Vec delayed(Vec a, Vec b) { return __builtin_shufflevector(a, b, 1, 2); }
template <class F>
inline Vec join(F f) {
  return f(0);
}
#endif

#if defined(__AVX2__)
inline double sum(Vec a) {
  const Quad q = halved(a);
  const Pair p = __builtin_shufflevector(q, q, 0, 1) + __builtin_shufflevector(q, q, 2, 3);
  return p[0] + p[1];
}
inline Quad sums(Vec a, Vec b, Vec c, Vec d) {
  const Quad ab = halved(evens(a, b) + odds(a, b)), cd = halved(evens(c, d) + odds(c, d));
  return __builtin_shufflevector(ab, cd, 0, 1, 6, 7) + __builtin_shufflevector(ab, cd, 2, 3, 4, 5);
}
#else
inline double sum(Vec a) { return a[0] + a[1]; }
inline Quad sums(Vec a, Vec b, Vec c, Vec d) {
  return __builtin_shufflevector(evens(a, b) + odds(a, b), evens(c, d) + odds(c, d), 0, 1, 2, 3);
}
#endif

/// (0, 1, ..., kLanes - 1)
inline Vec lane_numbers() {
  return join([](Index i) { return Pair{2.0 * double(i), 2.0 * double(i) + 1}; });
}

/// Lanes [first, last) of `value`, and zeros in the others.
inline Vec between(Vec value, Index first, Index last) {
  const Vec lanes = lane_numbers();
  return ((lanes >= double(first)) & (lanes < double(last))) ? value : Vec{};
}

template <int N>
using Constant = std::integral_constant<int, N>;

template <class F, int... I>
SPARSELSE_INLINE inline void unroll(F&& f, std::integer_sequence<int, I...>) {
  (f(Constant<I>{}), ...);
}

/// Calls f(0), ..., f(N - 1) with compile-time constants.
template <int N, class F>
SPARSELSE_INLINE inline void unroll(F&& f) {
  unroll(f, std::make_integer_sequence<int, N>{});
}

/// Covers [first, last) with calls f(start, size): size is the constant N, then what remains.
template <int N, class F>
SPARSELSE_INLINE inline void in_groups(Index first, Index last, F&& f) {
  for (; first + N <= last; first += N) f(first, Constant<N>{});
  unroll<N - 1>([&](auto rest) SPARSELSE_INLINE {
    if (last - first == rest + 1) f(first, Constant<rest + 1>{});
  });
}

/// For a strip of V vectors from column `at`, calls f(i, Constant<v>) for its rows i in [at, n),
/// where v counts the vectors that reach the diagonal or lie left of it.
template <int V, class F>
SPARSELSE_INLINE inline void down_from_diagonal(Index at, Index n, F f) {
  unroll<V>([&](auto step) SPARSELSE_INLINE {
    const Index end = step + 1 < V ? at + (step + 1) * kLanes : n;
    for (Index i = at + step * kLanes; i < end; ++i) f(i, Constant<step + 1>{});
  });
}

/// The sum of term(i) over i = 0, kLanes, ... below `count`, in four independent chains.
template <class F>
SPARSELSE_INLINE inline double total(Index count, F term) {
  Vec a{}, b{}, c{}, d{};
  Index i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    a += term(i);
    b += term(i + kLanes);
    c += term(i + 2 * kLanes);
    d += term(i + 3 * kLanes);
  }
  for (; i < count; i += kLanes) a += term(i);
  return sum((a + b) + (c + d));
}

/// Columns of a tile of four by kTile sums: as many as the registers hold.
inline constexpr int kTile = kLanes == 8 ? 4 : kLanes == 4 ? 3 : 2;

/// out[k][c] = (column k of v) . (column c of x), for K, C <= 4. Calls each(i) at every step.
template <int K, int C, class F>
SPARSELSE_INLINE inline void products(const double* v, const double* x, Index stride, Index rows,
                                      Quad (&out)[K], F each) {
  Vec partial[K][4] = {};
  for (Index i = 0; i < rows; i += kLanes) {
    each(i);
    Vec right[C];
    unroll<C>([&](auto c) SPARSELSE_INLINE { right[c] = held(load(x + c * stride + i)); });
    unroll<K>([&](auto k) SPARSELSE_INLINE {
      const Vec left = held(load(v + k * stride + i));
      unroll<C>([&](auto c) SPARSELSE_INLINE { partial[k][c] += left * right[c]; });
    });
  }
  unroll<K>([&](auto k) SPARSELSE_INLINE {
    out[k] = sums(partial[k][0], partial[k][1], partial[k][2], partial[k][3]);
  });
}

}  // namespace sparselse::kernels::simd
