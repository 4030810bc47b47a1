// The triangle of delayed signals from their correlations, in O(N n) and not O(N n^2).
#pragma once

#include "core/factor/preparation.hpp"
#include "core/rows/shifts.hpp"

namespace sparselse::core {

/// Fills an empty preparation and factor. Returns false, and leaves them undefined, if the rows are
/// too ill-conditioned for a Gram matrix, or need scaling.
bool factor_shifts(Shifts shifts, Preparation& preparation, Factor& factor);

}  // namespace sparselse::core
