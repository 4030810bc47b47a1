#include "core/spectral/pursuit.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/spectral/periodogram.hpp"

namespace sparselse::core {
namespace {

// Rounds that may pass without a better hypothesis, since lines can hide each other.
constexpr int kPatience = 3;
// The apparent gain of a peak, over the price of a line, from which it is tried alone, and with
// others.
constexpr double kWorthTrying = 0.65, kClear = 1.3;
// A peak that holds this share of the residual is tried even if it does not stand out.
constexpr double kLargeShare = 0.15;
// In bins: how far outside the band lines are modelled, and floors measured; and when tones are
// neighbours.
constexpr double kMargin = 3, kFloorMargin = 20, kNeighbour = 2.5;
// A tone whose gain is this many times its price needs no closer look.
constexpr double kBeyondDoubt = 10;

// A share of a line's power.
constexpr double kStrongAlias = 0.2;

struct Peak {
  double frequency, gain, power;
};

class Pursuit {
 public:
  Pursuit(const Hypotheses& hypotheses, const Territory& territory)
      : hypotheses_(hypotheses),
        samples_(hypotheses.samples()),
        territory_(territory),
        scan_(samples_, scanned_band(samples_, territory)),
        bin_(samples_.bin()),
        price_(hypotheses.prices().family),
        has_aliases_(has_aliases()) {}

  Hypothesis run() {
    Hypothesis now = hypotheses_.fit({}, {}), best = now;
    for (int idle = 0; idle < kPatience;) {
      const Proposals proposals = propose(now);
      if (proposals.alone.empty()) break;
      std::optional<Hypothesis> next;
      if (!has_aliases_) next = add_together(now, proposals.together);
      if (!next) next = add_one(now, proposals.alone);
      if (next) now = std::move(*next);
      const bool better = next && hypotheses_.lead(now, best) > 0;
      if (better) best = now;
      idle = better ? 0 : idle + 1;
    }
    best = pruned(std::move(best));
    return has_aliases_ ? with_best_aliases(std::move(best)) : best;
  }

 private:
  struct Proposals {
    std::vector<double> alone, together;
  };

  // Whether times, gaps or weights that follow a rhythm give each line other strong peaks.
  bool has_aliases() {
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

  // A line that was chosen early may be an alias, which only shows when the others are known.
  Hypothesis with_best_aliases(Hypothesis best) {
    for (size_t i = 0; i < best.families.size();) {
      Families others = best.families;
      others.erase(others.begin() + Index(i));
      const Hypothesis fewer = hypotheses_.fit(std::move(others), best.phi);
      std::vector<double> peaks = propose(fewer).together;
      peaks.resize(std::min<size_t>(peaks.size(), 3));
      std::optional<Hypothesis> next = add_one(fewer, peaks);
      if (next) next = pruned(std::move(*next));
      const bool better = next && hypotheses_.lead(*next, best) > 1;
      if (better) best = std::move(*next);
      i = better ? 0 : i + 1;
    }
    return best;
  }

  // The families that a peak may belong to.
  Families explanations(double peak) const {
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

  bool is_open(double f) const {
    const double lowest = samples_.folded(f);
    if (std::abs(lowest - f) > bin_ && !explanations(lowest).empty()) return false;
    const auto near = [&](double other) { return std::abs(other - f) < bin_ / 2; };
    return std::none_of(refused_.begin(), refused_.end(), near) && !explanations(f).empty();
  }

  // The best first. A parabola places each between the frequencies of the scan.
  std::vector<Peak> peaks_of(const Vector& power, const Vector& floor, double least) const {
    std::vector<Peak> peaks;
    for (Index i = 1; i + 1 < power.size(); ++i) {
      if (2.5 * power[i] < least * floor[i] ||
          !(power[i] > power[i - 1] && power[i] >= power[i + 1]))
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
  Proposals propose(const Hypothesis& now) {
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

  std::optional<Hypothesis> add_together(const Hypothesis& now,
                                         const std::vector<double>& peaks) const {
    Families families = now.families;
    for (size_t i = 0; territory_.harmonics == 1 && i < peaks.size(); ++i) {
      const Families found = explanations(peaks[i]);
      if (found.size() == 1) families.push_back(found[0]);
      if (!hypotheses_.has_room(families)) families.pop_back();
    }
    if (families.size() < now.families.size() + 2) return {};
    for (const Autoregression& phi : filters_to_try(now)) {
      Hypothesis next = without_weak(hypotheses_.fit(families, phi), 1);
      if (next.families.size() > now.families.size() && hypotheses_.lead(next, now) > 0)
        return next;
    }
    return {};
  }

  // The best hypothesis with one more family, even if that does not pay.
  std::optional<Hypothesis> add_one(const Hypothesis& now, const std::vector<double>& peaks) {
    std::optional<Hypothesis> best;
    for (double peak : peaks) {
      bool usable = false;
      for (const Family& family : explanations(peak)) {
        Families families = now.families;
        families.push_back(family);
        if (!hypotheses_.has_room(families)) continue;
        for (const Autoregression& phi : filters_to_try(now)) {
          Hypothesis next = without_weak(hypotheses_.fit(families, phi), 0);
          if (next.families.size() < families.size() && !(hypotheses_.lead(next, now) > 1))
            continue;
          usable = true;
          const bool pays = hypotheses_.lead(next, now) > 0;
          if (!best || hypotheses_.lead(next, *best) > 1) best = std::move(next);
          if (pays) break;
        }
      }
      if (!usable) refused_.push_back(peak);
    }
    if (best && has_aliases_ && !best->families.empty()) return on_best_fringe(std::move(*best));
    return best;
  }

  // A long gap gives a peak fringes a bin apart, whose heights the scan cannot tell apart. This is
  // for the latest family.
  Hypothesis on_best_fringe(Hypothesis best) const {
    for (const double step : {bin_, -bin_}) {
      for (;;) {
        Families families = best.families;
        families.back().frequency += step;
        Hypothesis next = hypotheses_.fit(std::move(families), best.phi);
        if (!(hypotheses_.lead(next, best) > 1)) break;
        best = std::move(next);
      }
    }
    return best;
  }

  // The present filter may have a notch at the new line.
  static std::vector<Autoregression> filters_to_try(const Hypothesis& now) {
    if (now.phi.empty()) return {now.phi};
    return {Autoregression(), now.phi};
  }

  double price_of(const Families& families, size_t i) const {
    return families[i].tones.size() == 1 ? hypotheses_.price(families, i)
                                         : hypotheses_.prices().tone;
  }

  bool has_neighbour(const Families& families, size_t i) const {
    return std::any_of(families.begin(), families.end(), [&](const Family& other) {
      return &other != &families[i] &&
             std::abs(other.frequency - families[i].frequency) < kNeighbour * bin_;
    });
  }

  // Drops tones that are not resolved or do not pay. A family that has a neighbour needs a closer
  // look, and a lone one has to pay only `share` of its price.
  Hypothesis without_weak(Hypothesis given, double share) const {
    for (;;) {
      Families families = given.families;
      for (size_t i = families.size(); i-- > 0;) {
        const Family& family = given.families[i];
        const double paid = family.tones.size() > 1            ? 1
                            : has_neighbour(given.families, i) ? 0
                                                               : share;
        const double least = std::max(paid * price_of(given.families, i), share * kVagueGain);
        const bool widowed = has_neighbour(given.families, i) && !has_neighbour(families, i);
        for (size_t k = family.tones.size(); k-- > 0 && !widowed;) {
          if (!(family.tones[k].gain > least)) erase_tone(families, i, k);
        }
      }
      if (count_tones(families) == count_tones(given.families)) return given;
      given = hypotheses_.fit(std::move(families), given.phi);
    }
  }

  // A line also has to pay when the noise, or its neighbour, may take its place.
  std::optional<Hypothesis> with_one_fewer(const Hypothesis& given) const {
    for (size_t i = given.families.size(); i-- > 0;) {
      const Family& family = given.families[i];
      const bool crowded = has_neighbour(given.families, i);
      for (size_t k = 0; k < family.tones.size(); ++k) {
        if (family.tones[k].gain > kBeyondDoubt * price_of(given.families, i) ||
            (given.phi.empty() && !crowded))
          continue;
        const Hypothesis rough = hypotheses_.without(given, i, k);
        if (!crowded && hypotheses_.lead(given, rough) > 0) continue;
        Hypothesis fewer = hypotheses_.fit(rough.families, rough.phi);
        if (!crowded || !(hypotheses_.lead(given, fewer) > 0)) return fewer;
      }
    }
    return {};
  }

  Hypothesis pruned(Hypothesis given) const {
    for (;;) {
      given = without_weak(std::move(given), 1);
      std::optional<Hypothesis> fewer = with_one_fewer(given);
      if (!fewer) return given;
      given = std::move(*fewer);
    }
  }

  const Hypotheses& hypotheses_;
  const Samples& samples_;
  const Territory& territory_;
  Periodogram scan_;
  double bin_, price_;
  bool has_aliases_;
  std::vector<double> refused_;
};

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

// Between the bins, noise has about four times as many chances as at them.
Prices prices_for(double bins, Index harmonics, double alpha) {
  return {2 * std::log(4 * std::max(bins, 1.0) * double(harmonics) / alpha),
          2 * std::log(2 * kHighestOvertone / alpha), 2 * std::log(double(harmonics) / alpha)};
}

Hypothesis pursue(const Hypotheses& hypotheses, const Territory& territory) {
  return Pursuit(hypotheses, territory).run();
}

}  // namespace sparselse::core
