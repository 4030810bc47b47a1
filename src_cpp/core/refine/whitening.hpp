// Fitting rows whose noise is an autoregression.
#pragma once

#include "core/refine/loop.hpp"

namespace sparselse::core {

/// For rows of one output.
void fit_whitened(const Rows& rows, Fitter& fitter, int threads, Record record);

}  // namespace sparselse::core
