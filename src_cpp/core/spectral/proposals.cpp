#include "core/spectral/proposals.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {
namespace {

// The apparent gain of a peak, over the price of a line, from which it is tried alone, and with
// others.
constexpr double kWorthTrying = 0.65, kClear = 1.3;
// A peak that holds this share of the residual is tried even if it does not stand out.
constexpr double kLargeShare = 0.15;
// In bins: how far outside the band lines are modelled, and floors measured.
constexpr double kMargin = 3, kFloorMargin = 20;
// An alias is strong if it has this share of its line's power.
constexpr double kStrongAlias = 0.2;

}  // namespace

Band scanned_band(const Samples& samples, const Territory& territory) {
  const auto [low, high] = territory.band;
  const double multiple = double(territory.harmonics), margin = kFloorMargin * samples.bin();
  const double limit =
      std::max({-low, high, samples.even ? 0.5 / samples.step : HUGE_VAL}) + samples.bin();
  return {std::max(std::min(low, low * multiple) - margin, samples.complex() ? -limit : 0),
          std::min(std::max(high, high * multiple) + margin, limit)};
}

Family whole_family(const Samples& samples, double frequency, Index harmonics) {
  Family family{frequency, {{1}}};
  for (Index multiple = 2; multiple <= harmonics; ++multiple) {
    if (samples.even && std::abs(frequency) * double(multiple) * samples.step >= 0.5) break;
    family.tones.push_back({multiple});
  }
  return family;
}

bool Proposer::has_aliases() {
  if (samples_.even && samples_.weights.size() == 0) return false;
  const double f = scan_.frequency(0.41 * double(scan_.size()));
  Series wave = Series::Zero(samples_.rows(), samples_.y.cols());
  add_waves((samples_.t.array() - samples_.middle()).matrix(), {{f, 1}}, 1, wave);
  samples_.weigh(wave, 1);
  const Vector power = scan_.power(wave);
  const double strong = kStrongAlias * power.maxCoeff();
  for (Index i = 0; i < power.size(); ++i) {
    if (power[i] > strong && std::abs(scan_.frequency(double(i)) - f) > kNeighbour * bin_)
      return true;
  }
  return false;
}

Families Proposer::explanations(double peak) const {
  Families found;
  const Band band = territory_.band;
  for (Index multiple = 1; multiple <= territory_.harmonics; ++multiple) {
    const double f = peak / double(multiple), margin = kMargin * bin_ / double(multiple);
    if (std::abs(f) < bin_ / 2 || f < band.low - margin || f > band.high + margin) continue;
    if (territory_.admits && !territory_.admits(f)) continue;
    found.push_back(whole_family(samples_, f, territory_.harmonics));
  }
  // Only one phase can be seen at the Nyquist frequency, so no polishing leads there.
  const double nyquist = 0.5 / samples_.step;
  if (!found.empty() && samples_.on_grid && !samples_.complex() &&
      std::abs(peak - nyquist) < bin_ / 2)
    found.push_back({nyquist, {{1}}, false});
  return found;
}

bool Proposer::is_open(double f) const {
  const double lowest = samples_.folded(f);
  if (std::abs(lowest - f) > bin_ && !explanations(lowest).empty()) return false;
  const auto near = [&](double other) { return std::abs(other - f) < bin_ / 2; };
  return std::none_of(refused_.begin(), refused_.end(), near) && !explanations(f).empty();
}

// The best first. A parabola places each between the frequencies of the scan.
std::vector<Proposer::Peak> Proposer::peaks_of(const Vector& power, const Vector& floor,
                                               double least) const {
  std::vector<Peak> peaks;
  for (Index i = 1; i + 1 < power.size(); ++i) {
    if (2.5 * power[i] < least * floor[i] || !(power[i] > power[i - 1] && power[i] >= power[i + 1]))
      continue;
    const double left = std::sqrt(power[i - 1]), middle = std::sqrt(power[i]),
                 right = std::sqrt(power[i + 1]);
    const double shift = (right - left) / (2 * (2 * middle - left - right) + 1e-300),
                 top = std::pow(middle + (right - left) * shift / 4, 2);
    const Peak peak{scan_.frequency(double(i) + shift), 2 * top / floor[i], top};
    if (peak.gain >= least && is_open(peak.frequency)) peaks.push_back(peak);
  }
  std::sort(peaks.begin(), peaks.end(),
            [](const Peak& a, const Peak& b) { return a.gain > b.gain; });
  return peaks;
}

// The whitened residual shows weak lines best. A filter can swallow strong ones, so the residual
// itself is scanned too, under a taper.
Proposer::Proposals Proposer::propose(const Hypothesis& now) {
  Series series = now.innovations;
  samples_.weigh(series, 0.5);
  Vector power = scan_.power(series);
  const auto level = [&](double value) { return Vector::Constant(scan_.size(), value); };
  const double noise = hypotheses_.variance(now) * samples_.total_weight();
  std::vector<Peak> peaks = peaks_of(power, level(noise), kWorthTrying * price_);
  Proposals proposals;
  const auto offer = [&](const std::vector<Peak>& some) {
    const auto same = [&](double f) { return std::abs(f - some[0].frequency) < bin_ / 2; };
    if (!some.empty() && std::none_of(proposals.alone.begin(), proposals.alone.end(), same))
      proposals.alone.push_back(some[0].frequency);
  };
  offer(peaks);

  double squares = noise * double(samples_.count);
  if (!now.phi.empty()) {
    Series taper = Series::Ones(samples_.rows(), 1);
    add_waves(Vector::LinSpaced(samples_.rows(), -0.5, 0.5), {{1, 1}}, 1, taper);
    series = now.residual;
    samples_.weigh(series, 1);
    squares = series.cwiseProduct(now.residual).sum() * samples_.total_weight();
    power = scan_.power(series.array().colwise() * taper.col(0).array());
    peaks = peaks_of(power, scan_.floor(power), price_);
    offer(peaks);
  }
  offer(peaks_of(power, level(squares * double(series.cols())), kLargeShare));

  double strongest = 0;
  for (const Peak& peak : peaks) strongest = std::max(strongest, peak.power);
  const double least_power = strongest * (samples_.even ? 1e-4 : 0.03);
  std::vector<double>& together = proposals.together;
  for (const Peak& peak : peaks) {
    const auto near = [&](double f) {
      return std::abs(f - peak.frequency) < (kNeighbour + 1) * bin_;
    };
    if (peak.gain < kClear * price_ || together.size() >= 8 + now.families.size()) break;
    if (peak.power >= least_power && std::none_of(together.begin(), together.end(), near))
      together.push_back(peak.frequency);
  }
  return proposals;
}

}  // namespace sparselse::core
