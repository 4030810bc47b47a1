#include "core/spectral/periodogram.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/errors.hpp"
#include "core/base/interrupt.hpp"
#include "core/spectral/waves.hpp"

namespace sparselse::core {
namespace {

double most_cells(const Samples& samples) { return std::max(0x1p22, 16.0 * double(samples.count)); }

double spreading_step(Band band) { return 0.5 / (band.high - band.low); }

bool has_own_grid(const Samples& samples, Band band) {
  return samples.on_grid && 8 * samples.step > spreading_step(band);
}

double cells_needed(const Samples& samples, Band band) {
  return 2 * samples.span() / (has_own_grid(samples, band) ? samples.step : spreading_step(band)) +
         8;
}

Index fast_length(double least) {
  Index power = 4;
  while (double(8 * power) < least) power *= 2;
  for (Index factor : {4, 5, 6}) {
    if (double(factor * power) >= least) return factor * power;
  }
  return 8 * power;
}

}  // namespace

bool Periodogram::can_scan(const Samples& samples, Band band) {
  return cells_needed(samples, band) <= most_cells(samples);
}

Band Periodogram::whole_band(const Samples& samples) {
  double top = 0.5 / samples.step;
  if (!samples.even) top = std::min(top, most_cells(samples) / (10 * samples.span()));
  return {samples.complex() ? -top : 0, top};
}

Periodogram::Periodogram(const Samples& samples, Band band)
    : samples_(samples),
      exact_(has_own_grid(samples, band)),
      center_(exact_ ? 0 : (band.low + band.high) / 2),
      step_(exact_ ? samples.step : spreading_step(band)) {
  if (!can_scan(samples, band)) {
    refuse("scanning ", band.low, " to ", band.high, " over a record that lasts ", samples.span(),
           " takes more than the limit of ", most_cells(samples),
           " frequencies; give a narrower band, or check t for a stray time");
  }
  cells_ = fast_length(cells_needed(samples, band));
  spacing_ = 1 / (double(cells_) * step_);
  first_ = Index(std::floor((band.low - center_) / spacing_));
  count_ = Index(std::min(std::ceil((band.high - band.low) / spacing_) + 2, 2.0 * double(cells_)));
  spectrum_.resize(size_t(cells_));
}

void Periodogram::spread(const Series& x) {
  const Vector& t = samples_.t;
  Series carrier = Series::Zero(exact_ ? 0 : t.size(), 2);
  if (!exact_) add_waves((t.array() - t[0]).matrix(), {{-center_, 1}}, 1, carrier);
  grid_.assign(size_t(cells_), 0);
  for (Index i = 0; i < t.size(); ++i) {
    const double place = (t[i] - t[0]) / step_;
    Complex value(x(i, 0), x.cols() == 2 ? x(i, 1) : 0);
    if (exact_) {
      grid_[size_t(place + 0.5)] += value;
      continue;
    }
    value *= Complex(carrier(i, 0), carrier(i, 1)) / 6.0;
    Complex* cell = &grid_[size_t(place)];
    const double u = place - std::floor(place), v = 1 - u;
    cell[0] += value * (v * v * v);
    cell[1] += value * (4 - 3 * u * u * (1 + v));
    cell[2] += value * (4 - 3 * v * v * (1 + u));
    cell[3] += value * (u * u * u);
  }
}

Vector Periodogram::power(const Series& x) {
  checkpoint(100.0 * double(cells_));
  if (exact_ && x.cols() == 1) {
    Vector grid = Vector::Zero(cells_);
    for (Index i = 0; i < x.rows(); ++i)
      grid[Index((samples_.t[i] - samples_.t[0]) / step_ + 0.5)] += x(i, 0);
    fft_.fwd(spectrum_.data(), grid.data(), cells_);
  } else {
    spread(x);
    fft_.fwd(spectrum_.data(), grid_.data(), cells_);
  }
  Vector result(count_);
  for (Index i = 0, cell = (first_ % cells_ + cells_) % cells_; i < count_; ++i) {
    result[i] = std::norm(spectrum_[cell]);
    if (++cell == cells_) cell = 0;
  }
  for (Index i = 0; !exact_ && i < count_; ++i) {  // the splines have multiplied it by sinc(x)^8
    const double xx = std::pow(EIGEN_PI * double(first_ + i) / double(cells_), 2);
    const double sinc = 1 - xx / 6 * (1 - xx / 20), fourth = (sinc * sinc) * (sinc * sinc);
    result[i] /= fourth * fourth;
  }
  return result;
}

// Stretches are short near frequency 0, where red noise is steep.
Vector Periodogram::floor(const Vector& power) const {
  // Long gaps make a peak wider than a bin.
  const double width =
      samples_.even ? 1 / (double(samples_.count) * samples_.step) : samples_.bin();
  const double bin = width / spacing_, longest = std::max(40 * bin, double(count_) / 100);
  Vector result(count_), values;
  Index done = 0;
  double level = 0;
  for (Index first = 0, size; first < count_; first += size) {
    size = Index(std::clamp(std::abs(frequency(double(first))) / spacing_ / 2, 16 * bin, longest));
    if (first + size + size / 2 > count_) size = count_ - first;
    values = power(Eigen::seqN(first, (size + 1) / 2, 2));
    const auto median = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), median, values.end());
    const double next = *median / std::log(2.0) + 1e-300;
    const Index middle = first + size / 2;
    result.segment(done, middle - done).setLinSpaced(first ? level : next, next);
    done = middle;
    level = next;
  }
  result.tail(count_ - done).setConstant(level);
  return result;
}

}  // namespace sparselse::core
