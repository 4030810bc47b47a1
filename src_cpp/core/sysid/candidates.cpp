#include "core/sysid/candidates.hpp"

#include "core/drivers/batch.hpp"
#include "core/models/equation.hpp"

namespace sparselse::core {
namespace {

Index longest_lag(const std::vector<Term>& terms) {
  Index longest = 0;
  for (const Term& term : terms) {
    for (const Lagged& factor : term) longest = std::max(longest, factor.lag);
  }
  return longest;
}

}  // namespace

Candidates::Candidates(std::vector<Term> listed, Index signals, Options given)
    : terms(std::move(listed)),
      monomials(terms, signals, longest_lag(terms)),
      options(std::move(given)) {
  options.robust = false;
  options.structure.tiers.clear();
  for (const Term& term : terms) options.structure.tiers.push_back(term.size() > 1);
}

Candidates Candidates::subset(const std::function<bool(Index)>& wanted, Indices& places) const {
  const Indices& keep = options.structure.keep;
  Options own = options;
  own.structure = {};
  std::vector<Term> chosen;
  places.clear();
  for (Index j = 0; j < count(); ++j) {
    const bool forced = std::find(keep.begin(), keep.end(), j) != keep.end();
    if (forced) own.structure.keep.push_back(Index(chosen.size()));
    if (!forced && !wanted(j)) continue;
    chosen.push_back(terms[j]);
    places.push_back(j);
  }
  return {std::move(chosen), monomials.signals(), std::move(own)};
}

OwnedFit Candidates::one_step(const Recording& recording, Noise noise) const {
  Options own = options;
  own.noise = noise;
  OwnedFit fit({count()});
  fit_rows(LaggedRows(monomials, recording), own, fit.record());
  return fit;
}

Vector Candidates::errors(const Vector& coef, const Recording& recording) const {
  const LaggedRows rows(monomials, recording);
  const Index first = recording.length() - rows.count;
  Vector all(recording.length());
  all.head(first).setConstant(NAN);
  Eigen::Array<double, kEvaluatedAtOnce, 1> space;
  evaluate_all(monomials, coef, recording.signals(), all.data(), [&](Index time, Index size) {
    const auto weights = space.head(size);
    auto e = all.segment(time, size).array();
    e = Eigen::ArrayXd::Map(recording.output() + time, size) - e;
    if (rows.weigh(time, size, space.data())) e = (weights > 0).select(e * weights.sqrt(), NAN);
  });
  return all;
}

}  // namespace sparselse::core
