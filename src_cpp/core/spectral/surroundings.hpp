// A quick look at what a fit has left near its candidates.
#pragma once

#include "core/spectral/joint_fit.hpp"

namespace sparselse::core {

/// How far from a candidate the line that it stands for may be.
double reach_of(const Samples& samples, double frequency);

/// For each entry, the apparent gain of the highest peak of the residual within its reach. It takes
/// one pass over the samples, and no FFT.
Vector gains_nearby(const Samples& samples, JointFit& joint, Index harmonics);

/// The factor by which the record's filter multiplies a wave's amplitude.
double filter_gain(const Samples& samples, const double* phi, Index order, double frequency);

}  // namespace sparselse::core
