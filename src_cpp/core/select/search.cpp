#include "core/select/search.hpp"

#include <cstdint>
#include <cstring>
#include <limits>

namespace sparselse::core {
namespace {

// Scores this close count as equal, so that rounding does not decide between equivalent models.
constexpr double kTie = 1e-8;
// With fewer spare rows than this, the cut is too high for the terms of a dense model.
constexpr double kFewSpareRows = 5;

}  // namespace

Search::Search(const FullModel& full, const Criterion& criterion, Workspace& workspace, Index limit)
    : full_(full),
      terms_(full.terms()),
      criterion_(criterion),
      space_(workspace),
      count_(terms_.count()),
      limit_(limit) {
  open_tiers(terms_.tiers);
}

const Mask& Search::open_tiers(Index tier) {
  int *playing = space_.in_play.data(), *pool = space_.pool.data();
  for (Index t = 0; t < count_; ++t) {
    playing[t] = int(terms_.open(t)) & int(terms_.tier[t] <= tier);
    pool[t] = playing[t] | terms_.forced[t];
  }
  return space_.pool;
}

// The scan of `extreme` where each term is one column. A gain's bits order as it does, so with
// the column's number in the lowest ones this is one integer minimum, which vectorizes.
template <bool kMember>
Index Search::extreme_column(const double* gain, const Mask& in, Index spared) const {
  constexpr std::int64_t number = 0x1fff, none = std::numeric_limits<std::int64_t>::max();
  static_assert(kMaxColumns < number);
  const int *member = in.data(), *playing = space_.in_play.data();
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
Search::Candidate Search::extreme(Subset& model, const Mask& in, Index spared) const {
  kMember ? model.score_members() : model.score_others();
  const auto beats = [](double a, double b) { return kMember ? a < b : a > b; };
  const double rss = model.rss();
  Candidate best{-1, 0};
  Index leader = -1, size = 0;
  double gain = 0;
  const auto close_run = [&] {
    if (leader < 0) return;
    const double strength =
        gain / (kMember ? criterion_.cut(size, model.size(), rss)
                        : criterion_.cut(size, model.size() + size, rss - gain));
    if (best.term < 0 || beats(strength, best.strength)) best = {leader, strength};
    leader = -1;
  };
  if (terms_.largest == 1) {
    size = 1;
    leader = extreme_column<kMember>(model.gain(), in, spared);
    if (leader >= 0) gain = model.gain()[leader];
  }
  for (Index t = 0; terms_.largest > 1 && t < count_; ++t) {
    if (bool(in[t]) != kMember || !space_.in_play[t] || t == spared) continue;
    if (terms_.size(t) != size) close_run();
    size = terms_.size(t);
    const double own = full_.gain(model, t, kMember);
    if (leader < 0 || beats(own, gain)) leader = t, gain = own;
  }
  close_run();
  return best;
}

Index Search::unforced(const Mask& in) const {
  Index sum = 0;
  for (Index t = 0; t < count_; ++t) sum += in[t] && terms_.open(t);
  return sum;
}

void Search::add(Subset& model, Mask& in, Index term) const {
  for (Index i = 0; i < terms_.size(term); ++i) model.add(terms_.columns(term)[i]);
  in[term] = 1;
}

bool Search::prune(Subset& model, Mask& in, Index spared) const {
  for (bool dropped = false;; dropped = true) {
    const auto [term, strength] = extreme<true>(model, in, spared);
    if (term < 0 || (strength > 1 && !too_many(in))) return dropped;
    for (Index i = terms_.size(term) - 1; i >= 0; --i) model.drop(terms_.columns(term)[i]);
    in[term] = 0;
  }
}

void Search::extend(Subset& model, Mask& in) const {
  for (;;) {
    const auto [term, strength] = extreme<false>(model, in);
    if (term < 0 || !(strength > 1)) return;
    add(model, in, term);
  }
}

// Adds the strongest outside term and prunes, while that lowers the score, which it returns.
// The new term is pruned last: one that gains little may yet stand in for several others.
double Search::climb(Subset& model, Mask& in) const {
  Mask& next = space_.next_step;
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

double Search::score(double rss, const Mask& in) const {
  double sum = criterion_.misfit(rss), price = 0;
  for (Index t = 0, size = 0; t < count_; ++t) {
    if (!in[t] || !terms_.open(t)) continue;
    if (terms_.size(t) != size) price = criterion_.price(size = terms_.size(t));
    sum += price;
  }
  return sum;
}

bool Search::acceptable(Subset& model, const Mask& in, const Subset& all) const {
  if (!criterion_.explains(model, all.size(), all.rss()) || too_many(in)) return false;
  return all_pass(model, in) &&
         (others_surely_fail(model, in, all) || !(extreme<false>(model, in).strength > 1));
}

// Two bounds on the gains of the terms outside, which usually save computing those. No term has
// a lower cut than one of a single column.
bool Search::others_surely_fail(Subset& model, const Mask& in, const Subset& all) const {
  const double rss = model.rss();
  const auto fails = [&](double gain) {
    return gain < criterion_.cut(1, model.size() + 1, rss - gain);
  };
  if (model.size() == all.size() || fails(rss - all.rss())) return true;
  if (terms_.largest > 1 || !model.bound_others(full_.subset().variance())) return false;
  const Index strongest = extreme_column<false>(model.gain(), in, -1);
  return strongest < 0 || fails(std::min(model.gain()[strongest], rss - all.rss()));
}

bool Search::all_pass(Subset& model, const Mask& in) const {
  const Candidate weakest = extreme<true>(model, in);
  return weakest.term < 0 || weakest.strength > 1;
}

bool Search::select(const Subset& all, Mask& chosen, bool may_keep_all) {
  const Index columns = all.size();
  const double rss = all.rss();
  double bar = 0;
  if (terms_.largest == 1) {  // the same as below, in a form that vectorizes
    bar = criterion_.cut(1, columns, rss);
    const double* gain = all.gain();
    const int* playing = space_.in_play.data();
    int* in = chosen.data();
    for (Index t = 0, count = count_; t < count; ++t)
      in[t] = (playing[t] & (gain[t] > bar)) | (~playing[t] & in[t]);
  }
  for (Index t = 0, size = 0; terms_.largest > 1 && t < count_; ++t) {
    if (!space_.in_play[t]) continue;
    if (terms_.size(t) != size) bar = criterion_.cut(size = terms_.size(t), columns, rss);
    chosen[t] = full_.gain(all, t, true) > bar;
  }
  full_.refit(space_.kept, chosen);
  if (acceptable(space_.kept, chosen, all)) return false;

  Subset& model = space_.trial;
  if (&all != &model) model.assign_for_pruning(all);
  prune(model, chosen = space_.pool);
  // A fresh factorization: the pruned one carries the rounding errors of all the columns.
  full_.refit(model, chosen);
  double best = climb(model, chosen);

  const auto offer = [&](const Mask& mask, double value) {
    if (value < best - kTie) best = value, chosen = mask;
  };
  full_.refit(model, space_.from_empty = terms_.forced);
  offer(space_.from_empty, climb(model, space_.from_empty));
  if (may_keep_all && full_.df(columns) + full_.intercept() < kFewSpareRows &&
      !too_many(space_.pool)) {
    offer(space_.pool, score(rss, space_.pool));
  }
  return true;
}

}  // namespace sparselse::core
