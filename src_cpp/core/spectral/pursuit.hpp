// The search for lines: peaks of the residual are proposed, and likelihood decides.
#pragma once

#include <functional>

#include "core/spectral/hypothesis.hpp"

namespace sparselse::core {

/// Where to look.
struct Territory {
  Band band;  ///< of the fundamentals
  Index harmonics = 1;
  /// Whether a family at that frequency is wanted. If empty, all in the band are.
  std::function<bool(double)> admits = {};
};

/// The band that has to be scanned for a territory.
Band scanned_band(const Samples& samples, const Territory& territory);

/// A family with all its tones up to the Nyquist frequency.
Family whole_family(const Samples& samples, double frequency, Index harmonics);

/// The prices at which noise alone gives a line with the chance `alpha`, among that many bins.
Prices prices_for(double bins, Index harmonics, double alpha);

/// The best hypothesis that the search finds. Polishing may take a line out of the territory.
Hypothesis pursue(const Hypotheses& hypotheses, const Territory& territory);

}  // namespace sparselse::core
