#include "core/spectral/pursuit.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace sparselse::core {
namespace {

// Rounds that may pass without a better hypothesis, since lines can hide each other.
constexpr int kPatience = 3;
// A tone whose gain is this many times its price needs no closer look.
constexpr double kBeyondDoubt = 10;

class Pursuit {
 public:
  Pursuit(const Hypotheses& hypotheses, const Territory& territory)
      : hypotheses_(hypotheses),
        samples_(hypotheses.samples()),
        territory_(territory),
        proposer_(hypotheses, territory),
        bin_(samples_.bin()),
        price_(hypotheses.prices().family),
        has_aliases_(proposer_.has_aliases()) {}

  Hypothesis run() {
    Hypothesis now = hypotheses_.fit({}, {}), best = now;
    for (int idle = 0; idle < kPatience;) {
      const Proposer::Proposals proposals = proposer_.propose(now);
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
  // A line that was chosen early may be an alias, which only shows when the others are known.
  Hypothesis with_best_aliases(Hypothesis best) {
    for (size_t i = 0; i < best.families.size();) {
      Families others = best.families;
      others.erase(others.begin() + Index(i));
      const Hypothesis fewer = hypotheses_.fit(std::move(others), best.phi);
      std::vector<double> peaks = proposer_.propose(fewer).together;
      peaks.resize(std::min<size_t>(peaks.size(), 3));
      std::optional<Hypothesis> next = add_one(fewer, peaks);
      if (next) next = pruned(std::move(*next));
      const bool better = next && hypotheses_.lead(*next, best) > 1;
      if (better) best = std::move(*next);
      i = better ? 0 : i + 1;
    }
    return best;
  }

  std::optional<Hypothesis> add_together(const Hypothesis& now,
                                         const std::vector<double>& peaks) const {
    Families families = now.families;
    for (size_t i = 0; territory_.harmonics == 1 && i < peaks.size(); ++i) {
      const Families found = proposer_.explanations(peaks[i]);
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
      for (const Family& family : proposer_.explanations(peak)) {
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
      if (!usable) proposer_.refuse(peak);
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
  Proposer proposer_;
  double bin_, price_;
  bool has_aliases_;
};

}  // namespace

// Between the bins, noise has about four times as many chances as at them.
Prices prices_for(double bins, Index harmonics, double alpha) {
  return {2 * std::log(4 * std::max(bins, 1.0) * double(harmonics) / alpha),
          2 * std::log(2 * kHighestOvertone / alpha), 2 * std::log(double(harmonics) / alpha)};
}

Hypothesis pursue(const Hypotheses& hypotheses, const Territory& territory) {
  return Pursuit(hypotheses, territory).run();
}

}  // namespace sparselse::core
