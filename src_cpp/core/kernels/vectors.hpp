// Operations on padded arrays of doubles.
#pragma once

#include "core/kernels/simd.hpp"

namespace sparselse::kernels {

/// The length to which the kernels read and write an array of `count` values.
constexpr Index padded(Index count) { return (count + simd::kLanes - 1) & -simd::kLanes; }

// Each `extent` is a padded length.

inline double sum(const double* x, Index extent) {
  return simd::total(extent, [=](Index i) { return simd::load(x + i); });
}

SPARSELSE_INLINE inline double dot(const double* x, const double* y, Index extent) {
  return simd::total(extent, [=](Index i) { return simd::load(x + i) * simd::load(y + i); });
}

SPARSELSE_INLINE inline double squared_norm(const double* x, Index extent) {
  return dot(x, x, extent);
}

/// x . a and x . b, over `count` entries. It reads up to padded(count), but ignores the rest.
inline std::pair<double, double> two_dots(const double* x, const double* a, const double* b,
                                          Index count) {
  using namespace simd;
  Vec first{}, second{};
  for (Index i = 0; i < count; i += kLanes) {
    const auto counts = lane_numbers() < double(count - i);
    first = counts ? first + load(x + i) * load(a + i) : first;
    second = counts ? second + load(x + i) * load(b + i) : second;
  }
  const Quad both = sums(first, second, first, second);
  return {both[0], both[1]};
}

/// e[i] -= (row i) . x, for rows of n values without padding. False if they are too short for that.
inline bool subtract_row_dots(const double* rows, Index stride, Index count, Index n,
                              const double* x, double* e) {
  using namespace simd;
  if (n < kLanes) return false;
  // The last vector of a row overlaps the one before it.
  const Index last = n - kLanes;
  const Vec end = between(load(x + last), padded(last) - last, kLanes);
  in_groups<4>(0, count, [&](Index i, auto size) SPARSELSE_INLINE {
    Vec partial[4] = {};
    unroll<size>([&](auto k) SPARSELSE_INLINE {
      const double* row = rows + (i + k) * stride;
      partial[k] = end * load(row + last);
      for (Index j = 0; j < last; j += kLanes) {
        __builtin_prefetch(row + 64 * stride + j);
        partial[k] += load(x + j) * load(row + j);
      }
      __builtin_prefetch(row + 64 * stride + last);
    });
    const Quad dots = sums(partial[0], partial[1], partial[2], partial[3]);
    unroll<size>([&](auto k) SPARSELSE_INLINE { e[i + k] -= dots[int(k)]; });
  });
  return true;
}

/// The sum of a b^2.
inline double weighted_squares(const double* a, const double* b, Index extent) {
  using namespace simd;
  return total(extent, [=](Index i) { return load(a + i) * load(b + i) * load(b + i); });
}

/// The sum of sqrt(a b) c.
inline double dot_with_roots(const double* a, const double* b, const double* c, Index extent) {
  using namespace simd;
  return total(extent, [=](Index i) { return root(load(a + i) * load(b + i)) * load(c + i); });
}

/// x = a sqrt(squares), and y = b sqrt(squares).
inline void scaled_roots(const double* squares, double a, double* x, double b, double* y,
                         Index extent) {
  using namespace simd;
  for (Index i = 0; i < extent; i += kLanes) {
    const Vec norm = root(load(squares + i));
    store(x + i, a * norm);
    store(y + i, b * norm);
  }
}

/// The sums of x, x^2, x[i] x[i - 1] and x^4.
inline simd::Quad moments(const double* x, Index extent) {
  using namespace simd;
  Vec first[2] = {}, second[2] = {}, lagged[2] = {}, fourth[2] = {}, before{};
  in_groups<2>(0, extent / kLanes, [&](Index at, auto count) SPARSELSE_INLINE {
    unroll<count>([&](auto k) SPARSELSE_INLINE {
      const Vec value = load(x + (at + k) * kLanes), square = value * value;
      first[k] += value;
      second[k] += square;
      lagged[k] += value * delayed(before, value);
      fourth[k] += square * square;
      before = value;
    });
  });
  return sums(first[0] + first[1], second[0] + second[1], lagged[0] + lagged[1],
              fourth[0] + fourth[1]);
}

inline void copy(const double* from, double* to, Index extent) {
  using namespace simd;
  for (Index i = 0; i < extent; i += kLanes) store(to + i, held(load(from + i)));
}

/// y += a x
inline void add_multiple(double a, const double* x, double* y, Index extent) {
  using namespace simd;
  for (Index i = 0; i < extent; i += kLanes) store(y + i, load(y + i) + a * load(x + i));
}

/// (x, y) = (c x + s y, c y - s x), from entry `first`, or a little before it, on.
inline void rotate(double c, double s, double* x, double* y, Index first, Index extent) {
  using namespace simd;
  for (Index i = first & -kLanes; i < extent; i += kLanes) {
    const Vec a = load(x + i), b = load(y + i);
    store(x + i, c * a + s * b);
    store(y + i, c * b - s * a);
  }
}

/// x *= factor in the same range. Values go to 0 long before they would be denormal.
inline void fade(double factor, double* x, Index first, Index extent) {
  using namespace simd;
  for (Index i = first & -kLanes; i < extent; i += kLanes) {
    const Vec value = load(x + i) * factor;
    store(x + i, (value < 0 ? -value : value) < 0x1p-500 ? Vec{} : value);
  }
}

/// Sets the padding after `count` values to zero.
inline void clear_padding(double* x, Index count) {
  using namespace simd;
  const Index whole = count & -kLanes;
  if (whole < count)
    store(x + whole, lane_numbers() < double(count - whole) ? load(x + whole) : Vec{});
}

/// Sets at least the padding to zero, before the values are written.
inline void clear_last(double* x, Index extent) {
  simd::store(x + extent - simd::kLanes, simd::Vec{});
}

/// The sum of term(i) over `count` entries, the padding left out.
template <class F>
SPARSELSE_INLINE inline double unpadded_total(Index count, F term) {
  using namespace simd;
  const Index whole = count & -kLanes;
  const auto as_it_is = [](Vec value) { return value; };
  const auto masked = [=](Vec value) {
    return lane_numbers() < double(count - whole) ? value : Vec{};
  };
  const double most = total(whole, [=](Index i) { return term(i, as_it_is); });
  return whole < count ? most + simd::sum(term(whole, masked)) : most;
}

/// The mean of x - pivot, weighted by `shares` unless they are null.
inline double mean_offset(const double* x, double pivot, const double* shares, Index count) {
  using namespace simd;
  if (shares)
    return total(padded(count), [=](Index i) { return (load(x + i) - pivot) * load(shares + i); });
  return unpadded_total(count, [=](Index i, auto mask) { return mask(load(x + i) - pivot); }) /
         double(count);
}

/// x = (x - pivot - offset) factors, which may be null for ones. Returns the new sum of squares.
inline double center(double* x, double pivot, double offset, const double* factors, Index count) {
  using namespace simd;
  const auto centered = [=](Index i) { return (load(x + i) - pivot) - offset; };
  const auto put = [=](Index i, Vec value) { return store(x + i, value), value * value; };
  if (factors)
    return total(padded(count), [=](Index i) { return put(i, centered(i) * load(factors + i)); });
  return unpadded_total(count, [=](Index i, auto mask) { return put(i, mask(centered(i))); });
}

}  // namespace sparselse::kernels
