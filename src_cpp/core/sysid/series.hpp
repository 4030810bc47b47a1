// What a series of errors says of itself. In all of them a NaN is a gap.
#pragma once

#include "core/rows/recording.hpp"

namespace sparselse::core {

/// Sums over the values of a series, in a `unit` that keeps their squares in range.
struct Spread {
  explicit Spread(const Eigen::Ref<const Vector>& series);
  double rms() const { return unit * std::sqrt(squares / count); }

  double unit, count, squares, sizes;  // the unit is the largest size, or 1 if all are 0
};

/// The root mean square of the weighted output, about its mean if `centered`.
double deviation_of_output(const Recording& recording, bool centered);

/// e[t] = phi[0] e[t-1] + phi[1] e[t-2] + ... + white noise of that deviation.
struct NoiseModel {
  Vector phi;
  double deviation = HUGE_VAL;
  double price_of_starts = 0;  ///< from FreeRun::errors, for the errors of a free run
};

/// As `fit_burg`.
NoiseModel model_noise(const Vector& errors);
/// The white noise that is left of the errors.
Vector innovations(const Vector& errors, const Vector& phi);

/// The Ljung-Box test, on 20 lags at the level 0.001.
bool is_white(const Vector& errors, const Spread& spread);
/// Whether white errors are unrelated to the inputs at lags 1 to `lags`, at the same level.
bool is_independent_of_inputs(const Vector& errors, const Recording& recording, Index lags);

}  // namespace sparselse::core
