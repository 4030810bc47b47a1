// The search for lines: peaks of the residual are proposed, and likelihood decides.
#pragma once

#include "core/spectral/proposals.hpp"

namespace sparselse::core {

/// The prices at which noise alone gives a line with the chance `alpha`, among that many bins.
Prices prices_for(double bins, Index harmonics, double alpha);

/// The best hypothesis that the search finds. Polishing may take a line out of the territory.
Hypothesis pursue(const Hypotheses& hypotheses, const Territory& territory);

}  // namespace sparselse::core
