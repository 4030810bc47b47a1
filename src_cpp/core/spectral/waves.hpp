// Sinusoids, and how they are read from a fit.
#pragma once

#include <vector>

#include "core/base/arrays.hpp"
#include "core/fit/report.hpp"

namespace sparselse::core {

/// amplitude exp(2 pi i frequency t), or the real part of that.
struct Wave {
  double frequency;
  Complex amplitude;
};

/// Adds `sign` times the waves at those times to `sum`.
void add_waves(const Eigen::Ref<const Vector>& t, const std::vector<Wave>& waves, double sign,
               Series& sum);

/// Subtracts slope (t - middle), where `slope` has as many parts as the series.
void remove_trend(const Vector& t, double middle, const double* slope, Series& series);

struct WaveErrors {
  double amplitude = 0, phase = 0, frequency = 0;
};

/// A fit of SinusoidRows. It lasts as long as the record does not change.
class WaveFit {
 public:
  WaveFit(Record record, const Shape& shape);

  bool kept(Index k) const { return record_.support()[2 * k] || record_.support()[2 * k + 1]; }
  /// How many of its two real columns are.
  int aliased(Index k) const {
    return int(record_.aliased()[2 * k] + record_.aliased()[2 * k + 1]);
  }
  Complex amplitude(Index k) const {
    return {record_.coef()[2 * k], sign_ * record_.coef()[2 * k + 1] + 0.0};
  }
  /// By how many noise variances the squared error would grow without the wave.
  double gain(Index k) const;
  /// The wave's frequency is `multiple` times the coefficient of real column `shift`, plus a
  /// constant. The phase is that at the time `origin`.
  WaveErrors errors(Index k, Index shift = 0, double multiple = 0, double origin = 0) const;

 private:
  /// The column of the covariance root for a real column of the fit; zeros if that is not kept.
  Vector root(Index j) const;

  Record record_;
  double sign_;  // a cos + b sin is the real part of (a - ib) exp(i ...)
  Indices places_;
  Index side_;
};

}  // namespace sparselse::core
