#include "core/spectral/waves.hpp"

#include <cmath>

#include "core/base/interrupt.hpp"
#include "core/kernels/trigonometry.hpp"

namespace sparselse::core {

void add_waves(const Eigen::Ref<const Vector>& t, const std::vector<Wave>& waves, double sign,
               Series& sum) {
  constexpr Index kChunk = 512;
  Eigen::Matrix<double, kChunk, 1> times, c, s;
  for (Index first = 0; first < t.size(); first += kChunk) {
    const Index size = std::min(kChunk, t.size() - first);
    checkpoint(double(size) * double(waves.size()));
    times.head(padded(size)).setZero().head(size) = t.segment(first, size);
    for (const Wave& wave : waves) {
      const double re = sign * wave.amplitude.real(), im = sign * wave.amplitude.imag();
      kernels::cos_sin(wave.frequency, times.data(), padded(size), c.data(), s.data());
      sum.col(0).segment(first, size) += re * c.head(size) - im * s.head(size);
      if (sum.cols() == 2) sum.col(1).segment(first, size) += re * s.head(size) + im * c.head(size);
    }
  }
}

void remove_trend(const Vector& t, double middle, const double* slope, Series& series) {
  for (Index part = 0; part < series.cols(); ++part)
    series.col(part).array() -= slope[part] * (t.array() - middle);
}

WaveFit::WaveFit(Record record, const Shape& shape)
    : record_(record), sign_(shape.complex ? 1 : -1), places_(size_t(shape.unknowns())), side_(0) {
  for (Index j = 0; j < shape.unknowns(); ++j) places_[j] = record.support()[j] ? side_++ : -1;
  side_ += shape.parts();
}

Vector WaveFit::root(Index j) const {
  if (places_[j] < 0) return Vector::Zero(side_);
  return Matrix::Map(record_.covariance_root().data(), side_, side_).col(places_[j]);
}

double WaveFit::gain(Index k) const {
  double gain = 0, x = record_.coef()[2 * k + 1];
  const Vector first = root(2 * k);
  Vector second = root(2 * k + 1);
  if (const double norm = first.stableNorm(); norm > 0) {
    const double score = record_.coef()[2 * k] / norm, along = second.dot(first / norm);
    gain = score * score;
    x -= along * score;
    second -= along * (first / norm);
  } else if (record_.coef()[2 * k] != 0) {
    return HUGE_VAL;
  }
  return x == 0 ? gain : gain + std::pow(x / second.stableNorm(), 2);
}

WaveErrors WaveFit::errors(Index k, Index shift, double multiple, double origin) const {
  const double size = std::abs(amplitude(k));
  if (size == 0) return {};
  const Complex unit = amplitude(k) / size;
  const Vector re = root(2 * k) / size, im = root(2 * k + 1) * (sign_ / size),
               frequency = multiple * root(shift);
  return {size * (unit.real() * re + unit.imag() * im).norm(),
          (unit.real() * im - unit.imag() * re + kernels::kTurn * origin * frequency).norm(),
          frequency.norm()};
}

}  // namespace sparselse::core
