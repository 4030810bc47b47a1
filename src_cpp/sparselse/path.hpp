// The exact solution path of step 2, with the refit at each breakpoint.
#pragma once

#include "sparselse/fitter.hpp"

namespace sparselse {

/// Row i of each member belongs to `thresholds[i]`. They fall from the first, where only forced
/// terms remain, to 0. Coefficients are in the real form.
struct Path {
  Vector thresholds, rss;
  Matrix coef_lp, coef, intercept;
  Mask aliased;
};

/// For rows of one output. If `standardize`, thresholds are in standard errors of x_ls: a term's
/// magnitude is then the root of its gain over the noise variance. The rule is not used.
Path trace_path(const Rows& rows, const Options& options, bool standardize, int threads = 0);

}  // namespace sparselse
