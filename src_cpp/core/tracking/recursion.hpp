// Recursive least squares on the kept columns, between one selection and the next.
#pragma once

#include "core/fit/estimator.hpp"
#include "core/kernels/triangular.hpp"
#include "core/tracking/archive.hpp"

namespace sparselse::core {

/// It updates a square root of the covariance, after Potter. With an intercept the columns are
/// centered, and the constant is the last unknown. Only the constructor allocates.
class Recursion {
 public:
  Recursion(Index columns, bool intercept)
      : intercept_(intercept),
        members_(size_t(columns)),
        root_((columns + 1) * padded(columns + 1)),
        center_(columns),
        x_(padded(columns + 1)),
        a_(x_.size()),
        f_(x_.size()),
        g_(x_.size()) {
    clear();
  }

  void clear() {
    size_ = 0;
    x_.setZero();
    root_.head(padded(1)).setZero();
  }

  /// `coef` are the estimate's coefficients.
  void start(const Estimate& estimate, const double* coef) {
    const auto& [full, selection, kept] = estimate;
    size_ = kept.size();
    auto L = root().setZero();
    x_.setZero();
    for (Index c = 0; c < size_; ++c) {
      const Index j = members_[c] = kept.members()[c];
      center_[c] = intercept_ ? full.mean_high()[j] + full.mean_low()[j] : 0;
      x_[c] = coef[j];
      for (Index i = c; i < size_; ++i) L(i, c) = kept.inverse(i, j) * full.scale()[j];
    }
    if (!intercept_) return;
    x_[size_] = full.output().mean[0].pivot + full.output().mean[0].offset;
    L(size_, size_) = 1 / std::sqrt(full.counts().sum_fv);
  }

  struct Surprise {
    double error;     ///< of the prediction, times the root of the weight
    double variance;  ///< of that, over the noise's
  };

  /// Compares a row [a y] with the model. `accept` then learns from it.
  Surprise look(const double* row, double y, double root_weight) {
    const Index width = padded(unknowns());
    if (width > 0) kernels::clear_last(a_.data(), width);
    double error = intercept_ ? y - x_[size_] : y;
    for (Index c = 0; c < size_; ++c) {
      const double a = row[members_[c]] - center_[c];
      error -= a * x_[c];
      a_[c] = a * root_weight;
    }
    if (intercept_) a_[size_] = root_weight;
    return {error * root_weight, 1 + kernels::through_root(root_.data(), unknowns(), width,
                                                           a_.data(), f_.data(), g_.data())};
  }

  void accept(Surprise surprise) {
    const Index width = padded(unknowns());
    const double gamma = 1 / (surprise.variance + std::sqrt(surprise.variance));
    kernels::add_multiple(surprise.error / surprise.variance, g_.data(), x_.data(), width);
    for (Index i = 0; i < unknowns(); ++i)
      kernels::add_multiple(-gamma * f_[i], g_.data(), root_.data() + i * width, width);
  }

  /// Writes the kept coefficients at their columns, and returns the constant.
  double write(double* coef) const {
    double level = intercept_ ? x_[size_] : 0;
    for (Index c = 0; c < size_; ++c) level -= center_[c] * (coef[members_[c]] = x_[c]);
    return level;
  }

  void archive(Archive& state) {
    state.count("kept", size_, center_.size());
    state.counts("members", members_, size_, center_.size() - 1);
    state.table("center", center_.head(size_));
    state.table("solution", x_.head(unknowns()));
    root().rightCols(padded(unknowns()) - unknowns()).setZero();
    state.table("covariance root", root().leftCols(unknowns()));
  }

  Index size() const { return size_; }

 private:
  Index unknowns() const { return size_ + intercept_; }
  Eigen::Map<Matrix> root() { return {root_.data(), unknowns(), padded(unknowns())}; }

  bool intercept_;
  Index size_;
  Indices members_;
  Vector root_, center_, x_;
  Vector a_, f_, g_;  // of the row that was looked at last
};

}  // namespace sparselse::core
