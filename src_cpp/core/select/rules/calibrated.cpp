// The default rule.
#include "core/select/search.hpp"

namespace sparselse {

using namespace core;

namespace {

// With tiers, a model that adds more terms than this must halve the RSS again for each so many.
constexpr double kTermsPerHalving = 10;

// Where sparsity is refuted, a term need only pass the floor.
struct FloorOnly final : Significance {
  explicit FloorOnly(const Significance& test) : Significance(test) {}
  double cut(Index, Index, double) const override { return floor(); }
};

// The magnitude at which each term's gain in the full model would equal the cut.
void write_thresholds(const FullModel& full, const Criterion& test, Vector& threshold) {
  const Terms& terms = full.terms();
  const Subset& all = full.subset();
  double bar = 0;
  for (Index t = 0, size = 0; t < terms.count(); ++t) {
    if (!terms.open(t)) continue;
    if (terms.size(t) != size) bar = test.cut(size = terms.size(t), all.size(), all.rss());
    const Index j = *terms.columns(t);
    const double gain = size > 1 ? full.gain(all, t, true) : 0;
    threshold[t] = gain > 0 ? full.magnitude(t) * std::sqrt(bar / gain)
                            : std::sqrt(bar * all.variance()[j]) * full.unit(j);
  }
}

// Where many terms matter, each hides in the noise that the others leave, and none passes.
void consider_dense(const FullModel& full, const Significance& test, Workspace& space, Index limit,
                    Mask& chosen) {
  const FloorOnly lenient(test);
  Search search(full, lenient, space, limit);
  full.refit(space.kept, chosen);
  if (!test.refutes(space.kept, search.unforced(chosen))) return;
  space.trial.assign_for_pruning(full.subset());
  search.prune(space.trial, space.rival = space.pool);
  if (2 * space.trial.rss() < space.kept.rss()) chosen = space.rival;
}

void select_by_tiers(const FullModel& full, const Criterion& test, Search& search, Workspace& space,
                     Mask& chosen) {
  Subset& model = space.trial;
  full.refit(model, search.open_tiers(0));
  model.score_members();
  search.select(model, chosen, true);
  full.refit(model, chosen);
  for (Index tier = 1; tier < full.terms().tiers; ++tier) {
    search.open_tiers(tier);
    search.extend(model, chosen);
  }
  search.prune(model, chosen);

  // That added one term at a time, so it missed any that help only together.
  const Subset& all = full.subset();
  const double rss = model.rss();
  if (!(2 * all.rss() < rss) || test.explains(model, all.size(), all.rss())) return;
  search.select(all, space.rival = chosen, false);
  full.refit(space.kept, space.rival);
  const double added = double(search.unforced(space.rival) - search.unforced(chosen));
  if (std::exp2(std::max(1.0, added / kTermsPerHalving)) * space.kept.rss() < rss)
    chosen = space.rival;
}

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

void Calibrated::select(const FullModel& full, Workspace& space, Selection& selection) const {
  const Significance test(full, settings_, space);
  const Index limit = settings_.max_terms.value_or(full.terms().count());
  Search search(full, test, space, limit);
  selection.known_std = settings_.noise_std.value_or(0);
  if (selection.threshold_wanted) write_thresholds(full, test, selection.threshold);
  if (full.terms().tiers > 1) {
    select_by_tiers(full, test, search, space, selection.chosen);
    selection.refined = true;
  } else if (search.select(full.subset(), selection.chosen, true)) {
    consider_dense(full, test, space, limit, selection.chosen);
    selection.refined = true;
  }
}

}  // namespace sparselse
