// Fitting and selecting by the errors of the free run, through its linearization.
#pragma once

#include "core/sysid/candidates.hpp"
#include "core/sysid/free_run.hpp"
#include "core/sysid/series.hpp"

namespace sparselse::core {

/// A model whose noise adds to its free run.
struct Scored {
  Vector coef;
  NoiseModel noise;
  double score = HUGE_VAL;
};

/// Twice the negative log-likelihood of so many samples, plus the price of the terms and the
/// filter.
inline double penalized_misfit(const NoiseModel& noise, Index terms, Index samples) {
  return noise.price_of_starts + 2 * double(samples) * std::log(noise.deviation + 1e-300) +
         double(2 * terms + noise.phi.size()) * std::log(double(samples));
}

class GaussNewton {
 public:
  /// The arguments must outlive this.
  GaussNewton(const Candidates& candidates, const Recording& recording)
      : candidates_(candidates), recording_(recording), run_(candidates.monomials, recording) {}

  FreeRun& free_run() { return run_; }

  /// Lowers the free run's cost by Levenberg-Marquardt steps. The terms stay.
  Vector polish(Vector coef, Measure measure, int steps);
  /// The Box-Jenkins fit: selects again on the whitened linearization until that settles, or
  /// arrives at the terms of `known`.
  Scored reselect(const Vector& start, const Scored& known = {});
  /// Selects again from the best model that has one term fewer, for as long as that helps.
  Scored simplify(Scored model);
  /// Fits the plant and the noise's filter together. In a closed loop, each can stand in for the
  /// other.
  Scored settle(const Scored& model);

  Scored scored(const Vector& coef);

  /// The record of a model that is best under `measure`. Its standard errors allow for any colour
  /// that the measure leaves in the noise.
  OwnedFit report(const Vector& coef, const Measure& measure);

 private:
  Indices kept_columns(const Vector& coef, const Measure& measure) const;
  /// As `polish`, in place, and for a free filter too.
  void descend(Vector& coef, Measure& measure, int steps);
  std::optional<Triangle> factor(const Indices& columns, const Measure& measure,
                                 const Vector& coef = {}) const;
  std::optional<Vector> select(const Scored& current);
  Vector one_step_on_terms_of(const Vector& coef) const;

  const Candidates& candidates_;
  const Recording& recording_;
  FreeRun run_;
};

}  // namespace sparselse::core
