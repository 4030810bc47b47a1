#include "core/spectral/given.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/spectral/periodogram.hpp"
#include "core/spectral/pursuit.hpp"
#include "core/spectral/surroundings.hpp"

namespace sparselse::core {
namespace {

// In bins: candidates closer than the first are not fitted together, and those within the second of
// a line, or of frequency 0, cannot be told from it. Within the third they leak into each other.
constexpr double kCrowded = 0.75, kUnresolved = 0.35, kLeaking = 2.5;
// So many candidates in a row that leak into each other are a grid.
constexpr Index kShortestGrid = 8;

class Selecting {
 public:
  Selecting(const Samples& samples, const Vector& given, const spectral::Request& request,
            const Options& options)
      : samples_(samples),
        given_(given),
        request_(request),
        options_(options),
        harmonics_(request.harmonics),
        bin_(samples.bin()),
        rising_(size_t(given.size())),
        crowded_(rising_.size()),
        open_(crowded_) {
    std::iota(rising_.begin(), rising_.end(), 0);
    std::sort(rising_.begin(), rising_.end(),
              [&](Index a, Index b) { return given[a] < given[b]; });
    double bins = 0, covered = -HUGE_VAL;
    for (Index k : rising_) {
      const double reach = reach_of(samples, given[k]);
      bins += (given[k] + reach - std::max(covered, given[k] - reach)) / bin_;
      covered = given[k] + reach;
    }
    prices_ = prices_for(bins, harmonics_, false_alarm_chance(options));
  }

  Spectrum run() {
    const Rule* rule = options_.rule.get();
    const Index columns = given_.size() * harmonics_ * 2;
    const bool too_many =
        columns + 3 > samples_.count * samples_.y.cols() || columns >= kMaxColumns;
    const bool by_default = !rule || dynamic_cast<const Calibrated*>(rule);
    if (too_many || by_default) mark_crowded(too_many ? HUGE_VAL : kCrowded * bin_);
    const Mask without_grids = crowded_;
    if (by_default && Periodogram::can_scan(samples_, scanned_band(samples_, territory())))
      mark_grids();
    const bool has_grid = crowded_ != without_grids;
    JointFit joint = select(by_default);
    // Lines in most places of a grid look like coloured noise to the search.
    if (has_grid && joint.fit.record().noise_order() > 0) {
      const Mask with_grids = std::exchange(crowded_, without_grids);
      JointFit all = fit_jointly({}, {});
      if (!has_huge_line(all) && misfit(all, 1) < misfit(joint, 1)) {
        joint = std::move(all);
      } else {
        crowded_ = with_grids;
      }
    }

    Spectrum result{std::move(joint), Vector(given_.size() * harmonics_)};
    for (Index i = 0; i < result.candidates.size(); ++i)
      result.candidates[i] = given_[i / harmonics_] * double(i % harmonics_ + 1);
    result.unresolved = unresolved(result.joint);
    return result;
  }

 private:
  JointFit select(bool by_default) {
    JointFit joint = fit_jointly({}, {});
    // Whitening is rough at uneven times, and only the search allows for that.
    if (has_huge_line(joint) ||
        (by_default && !samples_.even && joint.fit.record().noise_order() > 0)) {
      mark_crowded(HUGE_VAL);
      joint = fit_jointly({}, {});
    }

    // A strong line that is off hides the weak ones.
    open_ = crowded_;
    bool must_search = std::count(open_.begin(), open_.end(), 1) > 0;
    for (int round = 0; round < 2; ++round) {
      if (!(request_.refine && open_suspects(joint, must_search)) && !must_search) break;
      if (!must_search && !Periodogram::can_scan(samples_, scanned_band(samples_, territory())))
        break;
      std::optional<JointFit> next = search(joint);
      if (!next || !(must_search || misfit(*next, 0) < misfit(joint, 0))) break;
      joint = std::move(*next);
      must_search = false;
    }
    return joint;
  }

  // Calls visit(first, last) for each run of `rising_` whose neighbours leak into each other.
  template <class F>
  void for_each_chain(F visit) const {
    for (auto first = rising_.begin(), last = first; first != rising_.end(); first = last) {
      do ++last;
      while (last != rising_.end() && given_[*last] - given_[last[-1]] < kLeaking * bin_);
      visit(first, last);
    }
  }

  void mark_grids() {
    for_each_chain([&](auto first, auto last) {
      if (last - first >= kShortestGrid)
        std::for_each(first, last, [&](Index k) { crowded_[k] = 1; });
    });
    unmark_forced();
  }

  // Exact aliases are left to the rank test.
  void mark_crowded(double distance) {
    std::vector<std::pair<double, Index>> folded;
    for (Index k = 0; k < given_.size(); ++k) folded.emplace_back(samples_.folded(given_[k]), k);
    std::sort(folded.begin(), folded.end());
    const auto close = [&](double apart, double limit) {
      return apart > 1e-6 * bin_ && apart < limit;
    };
    for (size_t i = 0; i < folded.size(); ++i) {
      const auto [f, k] = folded[i];
      crowded_[k] |= distance == HUGE_VAL || close(std::abs(f), kUnresolved * bin_);
      if (i > 0 && close(f - folded[i - 1].first, distance))
        crowded_[k] = crowded_[folded[i - 1].second] = 1;
    }
    unmark_forced();
  }

  void unmark_forced() {
    const Index count = given_.size() * harmonics_;
    for (const Indices& forced :
         {options_.structure.keep, options_.rule ? options_.rule->forced() : Indices()}) {
      for (Index i : forced) {
        if (i >= -count && i < count) crowded_[(i + count) % count / harmonics_] = 0;
      }
    }
  }

  bool has_huge_line(JointFit& joint) const {
    const WaveFit waves = joint.waves();
    double largest = 0;
    for (Index k = 0; k < Index(joint.entries.size()); ++k)
      largest = std::max(largest, std::abs(waves.amplitude(k)));
    return largest > 3 * samples_.extent();
  }

  // Fits the families that have owners, any others that would leak into those, and the remaining
  // candidates that are not crowded.
  JointFit fit_jointly(const Families& found, const Indices& owners, double unit = 1) const {
    std::vector<Entry> entries;
    Mask done = crowded_;
    for (size_t i = 0; i < found.size(); ++i) {
      Family family = found[i];
      const auto is_beside = [&](size_t k) {
        return owners[k] >= 0 && (found[k].free || crowded_[owners[k]]) &&
               std::abs(found[k].frequency - family.frequency) < kLeaking * bin_;
      };
      bool needed = owners[i] >= 0;
      for (size_t k = 0; k < found.size(); ++k) needed |= is_beside(k);
      if (!needed) continue;
      if (owners[i] >= 0) {
        done[owners[i]] = 1;
        family.tones = whole_family(samples_, family.frequency, harmonics_).tones;
        for (const Tone& tone : found[i].tones) {
          if (tone.multiple <= Index(family.tones.size())) family.tones[tone.multiple - 1] = tone;
        }
      }
      add_entries(family, owners[i] < 0 ? -1 : owners[i] * harmonics_, unit, entries);
    }
    for (Index k = 0; k < given_.size(); ++k) {
      if (!done[k])
        add_entries(whole_family(samples_, given_[k], harmonics_), k * harmonics_, unit, entries);
    }
    return {samples_, std::move(entries), given_.size() * harmonics_, request_.trend, options_};
  }

  // Opens the candidates that are not kept, and the kept ones that may be off. Returns whether
  // there is a new reason to search.
  bool open_suspects(JointFit& joint, bool anyway) {
    if (joint.entries.empty()) return false;
    const Vector gains = gains_nearby(samples_, joint, harmonics_);
    const WaveFit waves = joint.waves();
    Mask kept(open_.size()), suspect = kept;
    for (Index i = 0; i < gains.size(); ++i) {
      if (const Index candidate = joint.entries[i].candidate; candidate >= 0) {
        kept[candidate / harmonics_] |= waves.kept(i);
        suspect[candidate / harmonics_] |= gains[i] > 0.6 * prices_.family;
      }
    }
    for_each_chain([&](auto first, auto last) {
      if (std::any_of(first, last, [&](Index k) { return suspect[k]; }))
        std::for_each(first, last, [&](Index k) { suspect[k] = 1; });
    });
    bool news = false;
    for (size_t k = 0; k < open_.size(); ++k) {
      news |= suspect[k] && !searched_[k];
      searched_[k] |= suspect[k];
    }
    for (size_t k = 0; (news || anyway) && k < open_.size(); ++k)
      open_[k] |= suspect[k] || !kept[k];
    return news;
  }

  // The nearest open candidate within reach that is not `taken`; or -1.
  Index owner_of(double frequency, const Indices& taken) const {
    double least = reach_of(samples_, frequency);
    Index best = -1;
    auto at = std::lower_bound(rising_.begin(), rising_.end(), frequency - least,
                               [&](Index k, double f) { return given_[k] < f; });
    for (; at != rising_.end() && given_[*at] < frequency + least; ++at) {
      const double distance = std::abs(given_[*at] - frequency);
      if (!open_[*at] || distance >= least || std::count(taken.begin(), taken.end(), *at)) continue;
      least = distance;
      best = *at;
    }
    return best;
  }

  // The families that are nearest to a candidate choose first.
  Indices owners_of(const Families& families) const {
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

  Territory territory() const {
    const double low = given_[rising_.front()], high = given_[rising_.back()];
    return {{low - reach_of(samples_, low), high + reach_of(samples_, high)},
            harmonics_,
            [this](double f) { return owner_of(f, {}) >= 0; }};
  }

  // Fixes the families that are not clearly off at their owners' frequencies. Returns whether any
  // stays free.
  bool snap(Families& families, const Indices& owners) const {
    bool any = false;
    for (size_t i = 0; i < owners.size(); ++i) {
      Family& family = families[i];
      if (owners[i] < 0) continue;
      const double error = family.tones[0].errors.frequency / double(family.tones[0].multiple),
                   offset = family.frequency - given_[owners[i]];
      family.free &= request_.refine &&
                     std::abs(offset) > std::max(std::sqrt(shift_price()) * error, 1e-9 * bin_);
      if (!family.free) family.frequency = given_[owners[i]];
      any |= family.free;
    }
    return any;
  }

  // Searches near the open candidates, while the other lines are held. Returns nothing if that
  // changes nothing.
  std::optional<JointFit> search(JointFit& joint) const {
    const auto held = [&](const Entry& entry) {
      return entry.candidate >= 0 && !open_[entry.candidate / harmonics_];
    };
    const Territory where = territory();
    const double highest = double(harmonics_) * std::max(-where.band.low, where.band.high);
    const Hypotheses narrow(samples_, joint.residual(samples_, held), request_.trend, options_,
                            prices_, highest);
    const Hypothesis found = pursue(narrow, where);
    Families families = found.families;
    const Indices owners = owners_of(families);

    const bool owns_crowded =
        std::any_of(owners.begin(), owners.end(), [&](Index k) { return k >= 0 && crowded_[k]; });
    if (!snap(families, owners)) {
      if (!owns_crowded) return {};
      return fit_jointly(families, owners, narrow.unit());
    }
    // A move has to hold beside all the other lines, which were fitted while this one was off.
    const WaveFit waves = joint.waves();
    for (Index k = 0; k < Index(joint.entries.size()); ++k) {
      const Entry& entry = joint.entries[k];
      const auto near = [&](const Family& family) {
        return std::abs(family.frequency - entry.frequency) < kLeaking * bin_;
      };
      const bool matters =
          waves.kept(k) || std::any_of(found.families.begin(), found.families.end(), near);
      if (matters && entry.candidate >= 0 &&
          !std::count(owners.begin(), owners.end(), entry.candidate / harmonics_))
        families.push_back({entry.frequency, {{1}}, false});
    }
    const Hypotheses whole(samples_, samples_.y, request_.trend, options_, prices_, highest);
    if (whole.has_room(families)) families = whole.fit(std::move(families), found.phi).families;
    families.resize(owners.size());
    if (!snap(families, owners) && !owns_crowded) return {};
    return fit_jointly(families, owners, whole.unit());
  }

  // About the critical gain of one column among the candidates.
  double shift_price() const {
    return 2 * std::log(double(given_.size()) / false_alarm_chance(options_));
  }

  // Twice the negative log-likelihood, plus prices. A line at its given frequency pays `share` of
  // one.
  double misfit(JointFit& joint, double share) const {
    const Record record = joint.fit.record();
    const WaveFit waves = joint.waves();
    const double rows = double(samples_.count), parts = double(samples_.y.cols());
    double sum = parts * (2 * rows * std::log(record.noise_std() + 1e-300) +
                          record.noise_order() * std::log(rows));
    for (Index k = 0; k < Index(joint.entries.size()); ++k)
      sum += waves.kept(k) * shift_price() *
             (share + joint.entries[k].errors.has_value() / double(harmonics_));
    return sum;
  }

  Indices unresolved(JointFit& joint) const {
    const WaveFit waves = joint.waves();
    Mask absent = crowded_;
    std::vector<double> lines{0};
    for (Index k = 0; k < Index(joint.entries.size()); ++k) {
      if (!waves.kept(k)) continue;
      lines.push_back(samples_.folded(joint.entries[k].frequency));
      if (joint.entries[k].candidate >= 0) absent[joint.entries[k].candidate / harmonics_] = 0;
    }
    Indices found;
    for (Index k = 0; k < given_.size(); ++k) {
      const auto near = [&](double f) {
        return std::abs(samples_.folded(given_[k]) - f) < kUnresolved * bin_;
      };
      if (absent[k] && std::any_of(lines.begin(), lines.end(), near))
        found.push_back(k * harmonics_);
    }
    return found;
  }

  const Samples& samples_;
  const Vector& given_;
  const spectral::Request& request_;
  const Options& options_;
  Index harmonics_;
  double bin_;
  Prices prices_;
  Indices rising_;  // the candidates by frequency
  // By candidate: whether it takes part only if the search finds it, may own a line of the search,
  // and has been a reason to search.
  Mask crowded_, open_, searched_ = open_;
};

}  // namespace

double false_alarm_chance(const Options& options) {
  const auto* rule = dynamic_cast<const Calibrated*>(options.rule.get());
  return rule && rule->settings().alpha ? *rule->settings().alpha : 1e-3;
}

Spectrum select_among(const Samples& samples, const Vector& given, const spectral::Request& request,
                      const Options& options) {
  return Selecting(samples, given, request, options).run();
}

}  // namespace sparselse::core
