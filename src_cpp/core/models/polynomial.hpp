// Polynomial models of lagged signals: their fit, predictions and simulation.
#pragma once

#include "core/rows/lagged.hpp"

namespace sparselse::core {

class Polynomial final : public detail::TermsCore {
 public:
  using Signals = detail::Signals;

  explicit Polynomial(Monomials terms) : terms_(std::move(terms)) {}

  void fit(const Signals& signals, const Indices& joins, const Options& options,
           Results results) const override;
  void predict(const Signals& signals, const double* coef, double constant,
               double* y) const override;
  Index simulate(const Signals& signals, Index start, const double* coef,
                 double constant) const override;

  const Monomials& terms() const { return terms_; }

 private:
  Eigen::Map<Matrix> as_matrix(const Signals& signals) const;

  Monomials terms_;
};

}  // namespace sparselse::core
