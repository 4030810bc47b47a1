// Finding the rows that do not belong to the model.
#pragma once

#include "core/refine/loop.hpp"

namespace sparselse::core {

/// Improves `record`, which is the white fit of these rows that `fitter` has just made. Returns a
/// factor for each row's weight: 0 for the outliers, which the new fit leaves out, and else 1.
Vector leave_out_outliers(const Rows& rows, Fitter& fitter, int threads, Record record);

}  // namespace sparselse::core
