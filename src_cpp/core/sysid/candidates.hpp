// The candidate terms of a model, and their one-step fit.
#pragma once

#include "core/fit/fitter.hpp"
#include "core/fit/owned_fit.hpp"
#include "core/rows/lagged.hpp"

namespace sparselse::core {

/// Coefficients of candidates are a Vector with an entry for each term, and then the constant.
inline Index kept_terms(const Vector& coef) {
  return (coef.head(coef.size() - 1).array() != 0).count();
}

/// Terms, with the options under which they are selected: the linear ones first.
struct Candidates {
  Candidates(std::vector<Term> listed, Index signals, Options given);

  /// The terms for whose numbers `wanted` is true, and those that the options keep. `places` gets
  /// their numbers here. The rule must not refer to positions.
  Candidates subset(const std::function<bool(Index)>& wanted, Indices& places) const;
  /// The coefficients of such a subset, as ours.
  Vector widened(const Vector& coef, const Indices& places) const {
    Vector all = Vector::Unit(count() + 1, count()) * coef[coef.size() - 1];
    for (size_t i = 0; i < places.size(); ++i) all[places[i]] = coef[Index(i)];
    return all;
  }
  OwnedFit one_step(const Recording& recording, Noise noise = Noise::white) const;
  /// The weighted one-step errors at all times; NaN where there is no row.
  Vector errors(const Vector& coef, const Recording& recording) const;
  /// Whether the recording has that many rows for each term, and a few more.
  bool has_rows(const Recording& recording, double per_term) const {
    return double(LaggedRows(monomials, recording).usable()) >= per_term * double(count()) + 10;
  }
  Index count() const { return monomials.count(); }

  std::vector<Term> terms;
  Monomials monomials;
  Options options;
};

/// The lags `first` to `last`.
inline Indices lag_range(Index first, Index last) {
  Indices lags;
  while (first <= last) lags.push_back(first++);
  return lags;
}

/// The linear terms of those lags, under the default rule and with a constant.
inline Candidates linear_candidates(const std::vector<Indices>& lags, int threads) {
  Options options{nullptr, true};
  options.threads = threads;
  return {detail::candidate_terms(lags, 1), Index(lags.size()), options};
}

}  // namespace sparselse::core
