// The regressors of a polynomial model, one sample at a time.
#pragma once

#include <cmath>

#include "core/rows/lagged.hpp"

namespace sparselse::core {

class LiveRegressors {
 public:
  explicit LiveRegressors(Monomials terms)
      : terms_(std::move(terms)), buffer_(terms_.signals(), 2 * terms_.memory() + 64) {}

  /// Takes the value of each signal, the output first. Once memory() samples came before, writes
  /// the regressors for that output and returns true. A NaN is a gap, after which they fill anew.
  bool push(const double* sample, double* row) {
    for (Index s = 0; s < terms_.signals(); ++s) {
      if (!(std::abs(sample[s]) > kMaxValue)) continue;
      refuse(s == 0 ? "y" : "u", " has the value ", sample[s], "; samples must be finite");
    }
    if (std::any_of(sample, sample + terms_.signals(), [](double x) { return std::isnan(x); })) {
      filled_ = 0;
      return false;
    }
    const Index memory = terms_.memory();
    if (filled_ == buffer_.cols()) {
      buffer_.leftCols(memory) = buffer_.rightCols(memory);
      filled_ = memory;
    }
    const Index time = filled_++;
    buffer_.col(time) = Eigen::Map<const Vector>(sample, terms_.signals());
    if (time < memory) return false;
    const Monomials::Signals signals(buffer_);
    for (Index j = 0; j < terms_.count(); ++j) terms_.evaluate(j, signals, time, 1, row + j);
    return true;
  }

  const Monomials& terms() const { return terms_; }
  /// The latest samples, at most memory() of them.
  auto recent() const {
    const Index count = std::min(filled_, terms_.memory());
    return buffer_.middleCols(filled_ - count, count);
  }

 private:
  Monomials terms_;
  Matrix buffer_;
  Index filled_ = 0;
};

}  // namespace sparselse::core
