// Samples that are errors of the record, and say nothing of the plant.
#pragma once

#include "core/sysid/candidates.hpp"
#include "core/sysid/series.hpp"

namespace sparselse::core {

/// Whether the largest value is far beyond the mean size.
bool has_far_values(const Spread& spread);

struct Spike {
  Index signal, time;
};

/// The samples that are spikes, given the one-step errors of a fit with all of them.
std::vector<Spike> find_spikes(const Recording& recording, const Candidates& candidates,
                               const Vector& errors, const Spread& spread);

}  // namespace sparselse::core
