#include "core/spectral/catalogue.hpp"

#include <algorithm>
#include <numeric>

#include "core/spectral/surroundings.hpp"

namespace sparselse::core {
namespace {

// So many candidates in a row that leak into each other are a grid.
constexpr Index kShortestGrid = 8;

}  // namespace

Catalogue::Catalogue(const Samples& samples, const Vector& given, Index harmonics,
                     const Options& options)
    : crowded(size_t(given.size())),
      open(crowded),
      samples_(samples),
      given_(given),
      options_(options),
      harmonics_(harmonics),
      bin_(samples.bin()),
      rising_(open.size()) {
  std::iota(rising_.begin(), rising_.end(), 0);
  std::sort(rising_.begin(), rising_.end(), [&](Index a, Index b) { return given[a] < given[b]; });
}

double Catalogue::bins_in_reach() const {
  double bins = 0, covered = -HUGE_VAL;
  for (Index k : rising_) {
    const double reach = reach_of(samples_, given_[k]);
    bins += (given_[k] + reach - std::max(covered, given_[k] - reach)) / bin_;
    covered = given_[k] + reach;
  }
  return bins;
}

void Catalogue::mark_grids() {
  for_each_chain([&](auto first, auto last) {
    if (last - first >= kShortestGrid) std::for_each(first, last, [&](Index k) { crowded[k] = 1; });
  });
  unmark_forced();
}

void Catalogue::mark_crowded(double distance) {
  std::vector<std::pair<double, Index>> folded;
  for (Index k = 0; k < given_.size(); ++k) folded.emplace_back(samples_.folded(given_[k]), k);
  std::sort(folded.begin(), folded.end());
  const auto close = [&](double apart, double limit) {
    return apart > 1e-6 * bin_ && apart < limit;
  };
  for (size_t i = 0; i < folded.size(); ++i) {
    const auto [f, k] = folded[i];
    crowded[k] |= distance == HUGE_VAL || close(std::abs(f), kUnresolved * bin_);
    if (i > 0 && close(f - folded[i - 1].first, distance))
      crowded[k] = crowded[folded[i - 1].second] = 1;
  }
  unmark_forced();
}

void Catalogue::unmark_forced() {
  const Index count = given_.size() * harmonics_;
  for (const Indices& forced :
       {options_.structure.keep, options_.rule ? options_.rule->forced() : Indices()}) {
    for (Index i : forced) {
      if (i >= -count && i < count) crowded[(i + count) % count / harmonics_] = 0;
    }
  }
}

// The nearest open candidate within reach that is not `taken`; or -1.
Index Catalogue::owner_of(double frequency, const Indices& taken) const {
  double least = reach_of(samples_, frequency);
  Index best = -1;
  auto at = std::lower_bound(rising_.begin(), rising_.end(), frequency - least,
                             [&](Index k, double f) { return given_[k] < f; });
  for (; at != rising_.end() && given_[*at] < frequency + least; ++at) {
    const double distance = std::abs(given_[*at] - frequency);
    if (!open[*at] || distance >= least || std::count(taken.begin(), taken.end(), *at)) continue;
    least = distance;
    best = *at;
  }
  return best;
}

// The families that are nearest to a candidate choose first.
Indices Catalogue::owners_of(const Families& families) const {
  std::vector<std::pair<double, size_t>> turns;
  for (size_t i = 0; i < families.size(); ++i) {
    const Index k = owner_of(families[i].frequency, {});
    if (k >= 0) turns.emplace_back(std::abs(given_[k] - families[i].frequency), i);
  }
  std::sort(turns.begin(), turns.end());
  Indices owners(families.size(), -1);
  for (const auto& [distance, i] : turns) owners[i] = owner_of(families[i].frequency, owners);
  return owners;
}

Territory Catalogue::territory() const {
  const double low = given_[rising_.front()], high = given_[rising_.back()];
  return {{low - reach_of(samples_, low), high + reach_of(samples_, high)},
          harmonics_,
          [this](double f) { return owner_of(f, {}) >= 0; }};
}

}  // namespace sparselse::core
