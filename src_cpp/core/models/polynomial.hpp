// Polynomial models of lagged signals: their predictions and simulation.
#pragma once

#include "core/rows/lagged.hpp"

namespace sparselse::core {

class Polynomial final : public detail::TermsCore {
 public:
  using Signals = detail::Signals;

  explicit Polynomial(Monomials terms) : terms_(std::move(terms)) {}

  Index predict(const Signals& signals, const detail::Predictor& model, Index steps,
                double* y) const override;
  Index simulate(const Signals& signals, Index start, const double* coef,
                 double constant) const override;

  const Monomials& terms() const { return terms_; }

 private:
  /// Refuses the wrong number of signals. Returns the coefficients, and then the constant.
  Vector checked_coef(const Signals& signals, const double* coef, double constant) const;

  Monomials terms_;
};

}  // namespace sparselse::core
