// The estimate from all rows at once. `detail::fit` and `detail::fit_stack` take arrays.
#pragma once

#include "core/fit/fitter.hpp"

namespace sparselse::core {

/// Writes the Record of any rows of one output, under the noise model of `options`.
void fit_rows(const Rows& rows, const Options& options, Results results);

}  // namespace sparselse::core
