// An autoregression for a series that is held whole.
#pragma once

#include "core/base/arrays.hpp"
#include "core/rows/whitened.hpp"

namespace sparselse::core {

struct BurgFit {
  Autoregression phi;
  std::vector<Complex> reflections;
  double variance = 1;  ///< of the white noise that is left, as a share of the series' own
};

/// By Burg's method, which stays accurate for very smooth series and short stretches. BIC chooses
/// the order. `known` is 0 at gaps and 1 elsewhere, or empty if there are none.
BurgFit fit_burg(Series forward, Eigen::ArrayXd known);

/// Completes an autocovariance from r[0], as the fit implies it.
void write_autocovariance(const BurgFit& fit, std::vector<Complex>& r);

}  // namespace sparselse::core
