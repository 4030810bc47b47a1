#include "core/factor/condition.hpp"

#include <cstdint>

namespace sparselse::core {
namespace {

// Errors are about 2^-52 times the squared condition.
constexpr double kMostSquaredCondition = 5e3;

// Row i of R, from the diagonal on.
auto row_of(const Matrix& table, Index i) {
  return Vector::Map(table.data() + i * table.cols() + i, table.rows() - 1 - i);
}

}  // namespace

void back_substitute(const Matrix& table, double* x) {
  for (Index n = table.rows() - 1, i = n - 1; i >= 0; --i) {
    // The latest entries are read singly, since a vector would wait for them to reach the cache.
    const double* row = table.data() + i * table.cols();
    const Index far = i + 1 + (n - i > 24 ? 8 : n - i - 1);
    double even = x[i] - Vector::Map(row + far, n - far).dot(Vector::Map(x + far, n - far)),
           odd = 0;
    Index k = far - 1;
    for (; k > i + 1; k -= 2) even -= row[k] * x[k], odd -= row[k - 1] * x[k - 1];
    if (k > i) even -= row[k] * x[k];
    x[i] = (even + odd) * (1 / row[i]);
  }
}

void forward_substitute(const Matrix& table, double* x) {
  for (Index n = table.rows() - 1, i = 0; i < n; ++i) {
    const auto row = row_of(table, i);
    const double solved = x[i] * (1 / row[0]);
    Vector::Map(x + i, n - i) -= solved * row;
    x[i] = solved;
  }
}

// A few steps of the power method for each end of the spectrum.
bool Condition::is_moderate(const Matrix& table, const double* energy, double discount) {
  const Index n = v_.size();
  norms_ = Vector::Map(energy, n).cwiseSqrt();
  const auto extreme = [&](auto apply) {
    for (Index j = 0; j < n; ++j)
      v_[j] = double((uint32_t(j + 1) * uint32_t(j + 7) * 2654435761u) >> 16) - 3e4;
    for (int step = 0; step < 2; ++step) {
      v_ *= 1 / v_.norm();
      apply();
    }
    return v_.norm();
  };
  const double inverse_least = discount * extreme([&] {
                                 v_.array() *= norms_.array();
                                 forward_substitute(table, v_.data());
                                 back_substitute(table, v_.data());
                                 v_.array() *= norms_.array();
                               });
  if (inverse_least * double(n) < kMostSquaredCondition) return true;  // the largest is at most n
  const double largest = extreme([&] {
    w_ = v_.cwiseQuotient(norms_);
    v_.setZero();
    for (Index i = 0; i < n; ++i)
      v_.tail(n - i) += row_of(table, i).dot(w_.tail(n - i)) * row_of(table, i);
    v_.array() /= norms_.array();
  });
  return inverse_least * largest < kMostSquaredCondition;
}

}  // namespace sparselse::core
