// Samples that are errors of the record, and say nothing of the plant.
#pragma once

#include "core/sysid/candidates.hpp"
#include "core/sysid/series.hpp"

namespace sparselse::core {

/// Whether the largest value is far beyond the mean size.
bool has_far_values(const Spread& spread);

/// Overwrites the spikes in any signal with NaN, and returns their times. `errors` are those of the
/// candidates' one-step fit.
Indices remove_spikes(const detail::Signals& signals, const double* weights,
                      const Candidates& candidates, const Vector& errors, const Spread& spread);

}  // namespace sparselse::core
