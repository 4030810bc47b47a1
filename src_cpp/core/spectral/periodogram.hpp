// The power of a series at all frequencies of a band, by one FFT.
#pragma once

#include <unsupported/Eigen/FFT>
#include <vector>

#include "core/spectral/samples.hpp"

namespace sparselse::core {

/// It has at least two frequencies for each bin. Times that lie on no grid are spread onto one by
/// cubic splines, which is right to a percent.
class Periodogram {
 public:
  /// Refuses a band that is too wide for the record. `samples` must outlive this.
  Periodogram(const Samples& samples, Band band);

  static bool can_scan(const Samples& samples, Band band);
  /// Up to half the usual rate of sampling, if that can be scanned.
  static Band whole_band(const Samples& samples);

  Index size() const { return count_; }
  double frequency(double i) const { return center_ + (double(first_) + i) * spacing_; }

  /// |sum of x exp(-2 pi i f t)|^2
  Vector power(const Series& x);
  /// The mean that `power` would have without its peaks, from medians, which a line cannot raise.
  Vector floor(const Vector& power) const;

 private:
  void spread(const Series& x);

  const Samples& samples_;
  bool exact_;  // whether the grid is the samples' own
  double center_, step_, spacing_;
  Index cells_, first_, count_;
  Eigen::FFT<double> fft_;
  std::vector<Complex> grid_, spectrum_;
};

}  // namespace sparselse::core
