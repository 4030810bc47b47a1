#include "sparselse/rules/calibrated.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "sparselse/problem.hpp"

namespace sparselse {
namespace {

// Scores this close count as equal, so that rounding does not decide between equivalent models.
constexpr double kTie = 1e-8;

// One run of the rule. A model is a Subset together with the Mask of its terms.
class Selection {
 public:
  Selection(Problem& problem, const Calibrated::Settings& settings)
      : p_(problem),
        terms_(problem.terms),
        count_(terms_.count()),
        limit_(settings.max_terms.value_or(count_)) {
    const Triangle& triangle = p_.triangle();
    p_.quantiles.set_level(settings.alpha.value_or(0), triangle.effective_samples(), count_);
    p_.full.score_members();
    floor_ = rounding_ = p_.rounding_floor() + std::numeric_limits<double>::min();
    if (settings.min_effect > 0) {
      p_.refit(p_.trial, terms_.forced);
      floor_ = std::max(floor_, settings.min_effect * settings.min_effect * p_.trial.rss());
    }
    if (settings.noise_std) {
      p_.known_std = *settings.noise_std;
      const double scaled = p_.known_std * triangle.scale()[p_.target()];
      variance_ = std::clamp(scaled * scaled * triangle.counts.sum_f2 / triangle.counts.sum_f /
                                 double(terms_.shape.parts()),
                             1e-280, 1e280);
    }
  }

  void run() {
    if (p_.report) report_thresholds();
    admit(0);
    if (terms_.tiers == 1) {
      select_among(p_.full, true);
      if (p_.refined) consider_dense();
      return;
    }

    Mask& lowest = p_.masks[0];
    for (Index t = 0; t < count_; ++t) lowest[t] = terms_.forced[t] || terms_.tier[t] == 0;
    p_.refit(p_.trial, lowest);
    p_.trial.score_members();
    select_among(p_.trial, true);
    p_.refit(p_.trial, p_.chosen);
    for (Index tier = 1; tier < terms_.tiers; ++tier) {
      admit(tier);
      extend(p_.trial, p_.chosen);
    }
    prune(p_.trial, p_.chosen);
    p_.refined = true;
    consider_without_tiers(p_.trial.size(), p_.trial.rss());
  }

 private:
  struct Candidate {
    Index term = -1;
    double strength;  // gain over cut: the term passes if this exceeds 1
  };

  bool in_play(Index t) const { return p_.masks[3][t]; }

  // Puts the open terms up to that tier in play.
  void admit(Index tier) const {
    int* playing = p_.masks[3].data();
    for (Index t = 0; t < count_; ++t)
      playing[t] = int(terms_.open(t)) & int(terms_.tier[t] <= tier);
  }

  // What a term of `size` columns must gain in a model that includes it.
  double cut(Index size, Index columns, double rss) const {
    if (refuted_) return floor_;
    return std::max(floor_, variance_ > 0 ? p_.quantiles.known(size) * variance_
                                          : p_.quantiles.ratio(size, p_.df(columns)) * rss);
  }

  // The scan of `extreme` where each term is one column. A gain's bits order as it does, so with
  // the column's number in the lowest ones this is one integer minimum, which vectorizes.
  template <bool kMember>
  Index extreme_column(const double* gain, const Mask& in, Index spared) const {
    constexpr std::int64_t number = 0x1fff, none = std::numeric_limits<std::int64_t>::max();
    static_assert(kMaxColumns < number);
    const int *member = in.data(), *playing = p_.masks[3].data();
    std::int64_t least = none;
    for (Index t = 0; t < count_; ++t) {
      std::int64_t bits;
      std::memcpy(&bits, gain + t, sizeof bits);
      bits &= none;  // a NaN may have its sign set
      const std::int64_t key = ((kMember ? bits : none - bits) & ~number) | t;
      const std::int64_t skip = (member[t] != kMember) | !playing[t] | (t == spared);
      least = std::min(least, key | (-skip & none));
    }
    return least == none ? -1 : least & number;
  }

  // The weakest of the model's terms, or the strongest of the others. Among terms of one size the
  // gains decide, so the cut is needed once for each run of equal sizes.
  template <bool kMember>
  Candidate extreme(Subset& model, const Mask& in, Index spared = -1) const {
    kMember ? model.score_members() : model.score_others();
    const auto beats = [](double a, double b) { return kMember ? a < b : a > b; };
    const double rss = model.rss();
    Candidate best{-1, 0};
    Index leader = -1, size = 0;
    double gain = 0;
    const auto close_run = [&] {
      if (leader < 0) return;
      const double strength = gain / (kMember ? cut(size, model.size(), rss)
                                              : cut(size, model.size() + size, rss - gain));
      if (best.term < 0 || beats(strength, best.strength)) best = {leader, strength};
      leader = -1;
    };
    if (terms_.largest == 1) {
      size = 1;
      leader = extreme_column<kMember>(model.gain(), in, spared);
      if (leader >= 0) gain = model.gain()[leader];
    }
    for (Index t = 0; terms_.largest > 1 && t < count_; ++t) {
      if (bool(in[t]) != kMember || !in_play(t) || t == spared) continue;
      if (terms_.size(t) != size) close_run();
      size = terms_.size(t);
      const double own = p_.gain(model, t, kMember);
      if (leader < 0 || beats(own, gain)) leader = t, gain = own;
    }
    close_run();
    return best;
  }

  Index unforced(const Mask& in) const {
    Index sum = 0;
    for (Index t = 0; t < count_; ++t) sum += in[t] && terms_.open(t);
    return sum;
  }
  bool too_many(const Mask& in) const { return limit_ < count_ && unforced(in) > limit_; }

  void add(Subset& model, Mask& in, Index term) const {
    for (Index i = 0; i < terms_.size(term); ++i) model.add(terms_.columns(term)[i]);
    in[term] = 1;
  }

  // Drops the weakest term, other than `spared`, while it fails. Returns whether any went.
  bool prune(Subset& model, Mask& in, Index spared = -1) const {
    for (bool dropped = false;; dropped = true) {
      const auto [term, strength] = extreme<true>(model, in, spared);
      if (term < 0 || (strength > 1 && !too_many(in))) return dropped;
      for (Index i = terms_.size(term) - 1; i >= 0; --i) model.drop(terms_.columns(term)[i]);
      in[term] = 0;
    }
  }

  // Adds the strongest outside term while it passes.
  void extend(Subset& model, Mask& in) const {
    for (;;) {
      const auto [term, strength] = extreme<false>(model, in);
      if (term < 0 || !(strength > 1)) return;
      add(model, in, term);
    }
  }

  // Adds the strongest outside term and prunes, while that lowers the score, which it returns.
  // The new term is pruned last: one that gains little may yet stand in for several others.
  double climb(Subset& model, Mask& in) const {
    Mask& next = p_.masks[2];
    for (double best = score(model.rss(), in);; in = next) {
      const auto [term, strength] = extreme<false>(model, in);
      if (term < 0) return best;
      add(model, next = in, term);
      if (prune(model, next, term) || too_many(next)) {
        prune(model, next);
      } else if (!(strength > 1)) {
        return best;
      }
      const double value = score(model.rss(), next);
      if (!(value < best - kTie)) return best;
      best = value;
    }
  }

  // Lower is better.
  double score(double rss, const Mask& in) const {
    const double rows = p_.df(0) + double(p_.triangle().intercept() * terms_.shape.parts());
    double sum =
        variance_ > 0 ? std::max(rss, rounding_) / variance_ : std::log(std::max(rss, rounding_));
    double price = 0;
    for (Index t = 0, size = 0; t < count_; ++t) {
      if (!in[t] || !terms_.open(t)) continue;
      if (terms_.size(t) != size) {
        size = terms_.size(t);
        price = variance_ > 0 ? 0.7 * p_.quantiles.known(size)
                              : std::log1p(0.7 * p_.quantiles.ratio(size, rows));
      }
      sum += price;
    }
    return sum;
  }

  // The three steps among the terms of `all`, which is scored, and the search if they fall short.
  void select_among(Subset& all, bool may_keep_all) {
    const Index columns = all.size();
    const double rss = all.rss();
    double bar = 0;
    for (Index t = 0, size = 0; t < count_; ++t) {
      if (!in_play(t)) continue;
      if (terms_.size(t) != size) bar = cut(size = terms_.size(t), columns, rss);
      p_.chosen[t] = p_.gain(all, t, true) > bar;
    }
    p_.refit(p_.kept, p_.chosen);
    if (!acceptable(p_.kept, p_.chosen, columns, rss)) search(all, may_keep_all);
  }

  double noise_variance(Index columns, double rss) const {
    return variance_ > 0 ? variance_ : rss / p_.df(columns);
  }

  // Whether the columns that a model drops cost, together, about what noise would.
  bool passes_joint_test(Index columns, double rss, Index all_columns, double all_rss) const {
    const double dropped = double(all_columns - columns);
    const double allowed =
        (dropped + 4 * std::sqrt(dropped) + 4) * noise_variance(all_columns, all_rss);
    return rss - all_rss <= std::max(floor_, allowed);
  }

  // Tiers add one term at a time, so they miss terms that help only together.
  void consider_without_tiers(Index columns, double rss) {
    const double full_rss = p_.full.rss();
    if (!(2 * full_rss < rss) || passes_joint_test(columns, rss, p_.full.size(), full_rss)) return;
    Mask& tiered = p_.masks[4] = p_.chosen;
    select_among(p_.full, false);
    p_.refit(p_.kept, p_.chosen);
    const double halvings = std::max(1.0, double(unforced(p_.chosen) - unforced(tiered)) / 10);
    if (!(std::exp2(halvings) * p_.kept.rss() < rss)) p_.chosen = tiered;
  }

  // Where many terms matter, each hides in the noise that the others leave, and none passes.
  void consider_dense() {
    p_.refit(p_.kept, p_.chosen);
    const Index columns = p_.full.size(), dropped = columns - p_.kept.size();
    const double rss = p_.kept.rss(), full_rss = p_.full.rss(), df = p_.df(columns);
    if (!(rss / p_.df(p_.kept.size()) > 2 * full_rss / df)) return;
    const Index tests = 1 + unforced(p_.chosen);
    const double critical = variance_ > 0 ? p_.quantiles.known_among(tests, dropped) * variance_
                                          : p_.quantiles.ratio_among(tests, dropped, df) * full_rss;
    if (!(rss - full_rss > std::max(floor_, critical))) return;

    Mask& dense = p_.masks[0];
    for (Index t = 0; t < count_; ++t) dense[t] = terms_.forced[t] || terms_.open(t);
    refuted_ = true;
    p_.trial.assign_for_pruning(p_.full);
    prune(p_.trial, dense);
    if (2 * p_.trial.rss() < rss) p_.chosen = dense;
  }

  bool acceptable(Subset& model, const Mask& in, Index all_columns, double all_rss) const {
    if (!passes_joint_test(model.size(), model.rss(), all_columns, all_rss) || too_many(in)) {
      return false;
    }
    const Candidate weakest = extreme<true>(model, in);
    if (weakest.term >= 0 && !(weakest.strength > 1)) return false;
    return !(extreme<false>(model, in).strength > 1);
  }

  void search(const Subset& all, bool may_keep_all) {
    p_.refined = true;
    Subset& model = p_.trial;
    Mask &everything = p_.masks[0], &in = p_.masks[1];
    for (Index t = 0; t < count_; ++t) everything[t] = terms_.forced[t] || in_play(t);
    const double all_rss = all.rss();
    const bool cramped = may_keep_all && p_.df(all.size()) + p_.triangle().intercept() < 5;

    if (&all != &model) model.assign_for_pruning(all);
    prune(model, p_.chosen = everything);
    // A fresh factorization: the pruned one carries the rounding errors of all the columns.
    p_.refit(model, p_.chosen);
    double best = climb(model, p_.chosen);

    const auto offer = [&](const Mask& mask, double value) {
      if (value < best - kTie) best = value, p_.chosen = mask;
    };
    p_.refit(model, in = terms_.forced);
    offer(in, climb(model, in));
    if (cramped && !too_many(everything)) offer(everything, score(all_rss, everything));
  }

  // The magnitude at which a term's gain in the full model would equal the cut.
  void report_thresholds() const {
    const double rss = p_.full.rss();
    double bar = 0;
    for (Index t = 0, size = 0; t < count_; ++t) {
      if (!terms_.open(t)) continue;
      if (terms_.size(t) != size) bar = cut(size = terms_.size(t), p_.full.size(), rss);
      const Index j = *terms_.columns(t);
      const double gain = size > 1 ? p_.gain(p_.full, t, true) : 0;
      p_.threshold[t] = gain > 0 ? p_.magnitude(t) * std::sqrt(bar / gain)
                                 : std::sqrt(bar * p_.full.variance()[j]) * p_.unit(j);
    }
  }

  Problem& p_;
  const Terms& terms_;
  const Index count_, limit_;
  double rounding_, floor_;
  double variance_ = 0;   // of the noise, scaled; 0 if unknown
  bool refuted_ = false;  // the model is not sparse, so a term need only pass the floor
};

}  // namespace

Calibrated::Calibrated(const Settings& settings) : settings_(settings) {
  const auto& [alpha, noise_std, min_effect, max_terms] = settings;
  if (alpha && !(*alpha > 0 && *alpha < 1)) refuse("alpha is ", *alpha, "; it must be in (0, 1)");
  if (noise_std && !(*noise_std > 0 && std::isfinite(*noise_std))) {
    refuse("noise_std is ", *noise_std, "; it must be positive and finite");
  }
  if (!(min_effect >= 0 && min_effect < 1)) {
    refuse("min_effect is ", min_effect, "; it must be in [0, 1)");
  }
  if (max_terms && *max_terms < 0) refuse("max_terms is ", *max_terms, "; it must be 0 or more");
}

void Calibrated::select(Problem& problem) const { Selection(problem, settings_).run(); }

}  // namespace sparselse
