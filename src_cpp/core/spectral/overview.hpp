// A record's periodogram, for people to look at.
#pragma once

#include <vector>

#include "core/spectral/samples.hpp"
#include "core/spectral/waves.hpp"

namespace sparselse::core {

/// Rows of frequency, the amplitude that a line there would get, and the mean of that for the
/// noise. The noise is what the waves leave. `slope` has as many parts as the samples.
Matrix overview(const Samples& samples, Band band, const std::vector<Wave>& waves,
                const double* slope);

}  // namespace sparselse::core
