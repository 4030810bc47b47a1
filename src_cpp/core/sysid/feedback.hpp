// Whether an input reacts to the output at the same sample.
#pragma once

#include "core/rows/recording.hpp"
#include "sparselse/options.hpp"

namespace sparselse::core {

/// Either the output depends on the present input, or that on the present output. With all lags the
/// two readings fit alike, so the sparser one is believed.
sysid::Loop read_loop(const Recording& recording, Index input, Index lags, int threads);

}  // namespace sparselse::core
