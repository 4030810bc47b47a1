#pragma once

#include <cmath>

#include "sparselse/problem.hpp"

namespace sparselse {

/// The paper's rule: keeps |x_ls| > noise_std sqrt(2n / N^(1 - epsilon)).
class DaiPelckmans : public Rule {
 public:
  explicit DaiPelckmans(double epsilon = 1.0 / 3, double noise_std = 1)
      : epsilon_(epsilon), noise_std_(noise_std) {
    if (!(epsilon > 0 && epsilon < 1)) refuse("epsilon is ", epsilon, "; it must be in (0, 1)");
    if (!(noise_std > 0 && std::isfinite(noise_std))) {
      refuse("noise_std is ", noise_std, "; it must be positive and finite");
    }
  }

  void select(Problem& problem) const override {
    const double n = double(problem.terms.shape.columns);
    const double N = problem.triangle().effective_samples();
    problem.threshold.setConstant(noise_std_ * std::sqrt(2 * n / std::pow(N, 1 - epsilon_)));
    problem.apply_threshold();
  }

 private:
  double epsilon_, noise_std_;
};

}  // namespace sparselse
