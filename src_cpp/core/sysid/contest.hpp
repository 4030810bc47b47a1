// Several fits of the same terms compete, by their free run on samples that they have not seen.
#pragma once

#include "core/sysid/gauss_newton.hpp"

namespace sparselse::core {

struct Entrant {
  size_t setting = 0;  ///< the number of its candidates
  sysid::Method method = sysid::Method::one_step;
  Noise noise = Noise::white;  ///< of a one-step fit
  Vector coef;
  NoiseModel noise_model;
  /// Root mean squares of the free run: on all samples, and on the last ones when fitted without
  /// them.
  double training = HUGE_VAL, held_out = HUGE_VAL;
  double score = HUGE_VAL;  ///< as `penalized_misfit`
};

/// Fits the entrants of each set of candidates, and returns the winner. If `one_step` names a model
/// of the noise, only one-step fits under it take part.
Entrant hold_contest(const std::vector<Candidates>& settings, const Recording& recording,
                     std::optional<Noise> one_step, bool closed_loop);

}  // namespace sparselse::core
