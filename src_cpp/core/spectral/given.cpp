#include "core/spectral/given.hpp"

#include <algorithm>
#include <cmath>

#include "core/spectral/catalogue.hpp"
#include "core/spectral/periodogram.hpp"
#include "core/spectral/pursuit.hpp"
#include "core/spectral/surroundings.hpp"

namespace sparselse::core {
namespace {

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
        catalogue_(samples, given, harmonics_, options),
        prices_(prices_for(catalogue_.bins_in_reach(), harmonics_, false_alarm_chance(options))),
        searched_(catalogue_.open) {}

  Spectrum run() {
    const Rule* rule = options_.rule.get();
    const Index columns = given_.size() * harmonics_ * 2;
    const bool too_many =
        columns + 3 > samples_.count * samples_.y.cols() || columns >= kMaxColumns;
    const bool by_default = !rule || dynamic_cast<const Calibrated*>(rule);
    if (too_many || by_default) catalogue_.mark_crowded(too_many ? HUGE_VAL : kCrowded * bin_);
    const Mask without_grids = catalogue_.crowded;
    if (by_default &&
        Periodogram::can_scan(samples_, scanned_band(samples_, catalogue_.territory())))
      catalogue_.mark_grids();
    const bool has_grid = catalogue_.crowded != without_grids;
    JointFit joint = select(by_default);
    // Lines in most places of a grid look like coloured noise to the search.
    if (has_grid && joint.fit.record().noise_order() > 0) {
      const Mask with_grids = std::exchange(catalogue_.crowded, without_grids);
      JointFit all = fit_jointly({}, {});
      if (!has_huge_line(all) && misfit(all, 1) < misfit(joint, 1)) {
        joint = std::move(all);
      } else {
        catalogue_.crowded = with_grids;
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
      catalogue_.mark_crowded(HUGE_VAL);
      joint = fit_jointly({}, {});
    }

    // A strong line that is off hides the weak ones.
    catalogue_.open = catalogue_.crowded;
    bool must_search = std::count(catalogue_.open.begin(), catalogue_.open.end(), 1) > 0;
    for (int round = 0; round < 2; ++round) {
      if (!(request_.refine && open_suspects(joint, must_search)) && !must_search) break;
      if (!must_search &&
          !Periodogram::can_scan(samples_, scanned_band(samples_, catalogue_.territory())))
        break;
      std::optional<JointFit> next = search(joint);
      if (!next || !(must_search || misfit(*next, 0) < misfit(joint, 0))) break;
      joint = std::move(*next);
      must_search = false;
    }
    return joint;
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
    Mask done = catalogue_.crowded;
    for (size_t i = 0; i < found.size(); ++i) {
      Family family = found[i];
      const auto is_beside = [&](size_t k) {
        return owners[k] >= 0 && (found[k].free || catalogue_.crowded[owners[k]]) &&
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
    Mask kept(catalogue_.open.size()), suspect = kept;
    for (Index i = 0; i < gains.size(); ++i) {
      if (const Index candidate = joint.entries[i].candidate; candidate >= 0) {
        kept[candidate / harmonics_] |= waves.kept(i);
        suspect[candidate / harmonics_] |= gains[i] > 0.6 * prices_.family;
      }
    }
    catalogue_.for_each_chain([&](auto first, auto last) {
      if (std::any_of(first, last, [&](Index k) { return suspect[k]; }))
        std::for_each(first, last, [&](Index k) { suspect[k] = 1; });
    });
    bool news = false;
    for (size_t k = 0; k < catalogue_.open.size(); ++k) {
      news |= suspect[k] && !searched_[k];
      searched_[k] |= suspect[k];
    }
    for (size_t k = 0; (news || anyway) && k < catalogue_.open.size(); ++k)
      catalogue_.open[k] |= suspect[k] || !kept[k];
    return news;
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
      return entry.candidate >= 0 && !catalogue_.open[entry.candidate / harmonics_];
    };
    const Territory where = catalogue_.territory();
    const double highest = double(harmonics_) * std::max(-where.band.low, where.band.high);
    const Hypotheses narrow(samples_, joint.residual(samples_, held), request_.trend, options_,
                            prices_, highest);
    const Hypothesis found = pursue(narrow, where);
    Families families = found.families;
    const Indices owners = catalogue_.owners_of(families);

    const bool owns_crowded = std::any_of(owners.begin(), owners.end(),
                                          [&](Index k) { return k >= 0 && catalogue_.crowded[k]; });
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
    Mask absent = catalogue_.crowded;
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
  Catalogue catalogue_;
  Prices prices_;
  Mask searched_;  // by candidate: whether it has been a reason to search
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
