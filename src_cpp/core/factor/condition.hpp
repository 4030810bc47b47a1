// When a factor may come from a Gram matrix. Tables are laid out as a Factor's.
#pragma once

#include "core/base/arrays.hpp"
#include "sparselse/types.hpp"

namespace sparselse::core {

/// x = R^-1 x
void back_substitute(const Matrix& table, double* x);
/// x = R'^-1 x
void forward_substitute(const Matrix& table, double* x);

/// Whether `rss` is accurate, if it was found by subtracting from the `squares` of some residuals.
/// `energy` is that of the output.
inline bool keeps_digits_of_rss(double squares, double rss, double energy) {
  constexpr double kMostExcess = 300;
  constexpr double kOnlyRounding = 1e-20;  // the errors of such small residuals do not matter
  return squares <= kMostExcess * rss || squares <= kOnlyRounding * energy;
}

/// Estimates the condition of a triangle's equilibrated columns. Only `reserve` allocates.
class Condition {
 public:
  void reserve(Index n) {
    for (Vector* each : {&norms_, &v_, &w_}) each->resize(n);
  }
  /// Whether the squared condition, times `discount`, is small enough. `energy` holds the columns'
  /// squared norms.
  bool is_moderate(const Matrix& table, const double* energy, double discount = 1);

 private:
  Vector norms_, v_, w_;
};

}  // namespace sparselse::core
