// Line spectra. `detail::fit_lines` finds the lines.
#pragma once

#include "core/rows/sinusoids.hpp"

namespace sparselse::core {

/// The sum over the frequencies of amplitude exp(i (2 pi f t + phase)), as rows (re, im).
Matrix synthesize(const SinusoidRows::Values& t, const SinusoidRows::Values& frequencies,
                  const SinusoidRows::Values& amplitudes, const SinusoidRows::Values& phases);

}  // namespace sparselse::core
