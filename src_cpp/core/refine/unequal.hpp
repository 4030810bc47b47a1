// Standard errors that allow each row its own noise variance: the sandwich estimate HC3.
#pragma once

#include "core/fit/fitter.hpp"

namespace sparselse::core {

/// Improves `record`, which is the white fit of these rows that `fitter` has just made. The default
/// rule also drops the terms that fail its cut with the new errors.
void allow_unequal_noise(const Rows& rows, Fitter& fitter, Record record);

}  // namespace sparselse::core
