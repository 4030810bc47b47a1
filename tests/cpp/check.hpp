// The little that the C++ tests share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <random>

#include "sparselse/sparselse.hpp"

#define CHECK(condition)                                                   \
  do {                                                                     \
    if (!(condition)) {                                                    \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
      std::exit(1);                                                        \
    }                                                                      \
  } while (false)

using Table = sparselse::MatrixOf<double>;

/// Gaussian rows with correlation rho^|i-j|.
inline Table gaussian(sparselse::Index rows, sparselse::Index n, double rho = 0) {
  static std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  Table A(rows, n);
  for (sparselse::Index i = 0; i < rows; ++i) {
    for (sparselse::Index j = 0; j < n; ++j) {
      A(i, j) = j ? rho * A(i, j - 1) + std::sqrt(1 - rho * rho) * normal(engine) : normal(engine);
    }
  }
  return A;
}
