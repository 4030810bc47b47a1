// Lines among given candidates, which may be off, too many, or too close.
#pragma once

#include "core/spectral/joint_fit.hpp"

namespace sparselse::core {

struct Spectrum {
  JointFit joint;
  Vector candidates;  ///< with their harmonics
  /// Those that the record cannot tell from a line that was found, or from the mean.
  Indices unresolved = {};
};

/// The chance that noise alone gives a line.
double false_alarm_chance(const Options& options);

Spectrum select_among(const Samples& samples, const Vector& given, const spectral::Request& request,
                      const Options& options);

}  // namespace sparselse::core
