// Fitting rows whose noise is an autoregression.
#pragma once

#include "core/refine/loop.hpp"

namespace sparselse::core {

/// Improves `record`, which is the white fit of these rows that `fitter` has just made.
void whiten(const Rows& rows, Fitter& fitter, int threads, Record record);

}  // namespace sparselse::core
