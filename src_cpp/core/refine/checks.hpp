// Whether a white fit's residuals are the noise that it assumed.
#pragma once

#include "core/fit/fitter.hpp"

namespace sparselse::core {

/// Whether the moments of output k leave room for doubt. If not, `check_noise` would find nothing.
bool looks_unusual(const Triangle& triangle, Index k);
/// The same for the moments of `count` residuals of one fit.
bool looks_unusual(const Moments& residuals, double count);
/// The residuals' mean in its standard errors, from the same moments.
double mean_score(const Triangle& triangle, Index k);

/// Reads a bounded sample of `rows`, which are output k of the fit that `fitter` has just made.
/// Sets the record's `noise_finding`, `noise_evidence` and `outliers_suspected`.
void check_noise(const Rows& rows, Fitter& fitter, Index k, Record record);

}  // namespace sparselse::core
