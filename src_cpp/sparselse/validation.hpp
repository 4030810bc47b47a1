// Cross-validation of rules, from one triangle for each fold.
#pragma once

#include "sparselse/estimator.hpp"

namespace sparselse {

/// Fold k is the rows order[bounds[k]], ..., order[bounds[k + 1] - 1]. A null order is 0, 1, ...
struct Folds {
  Indices bounds;
  const Index* order = nullptr;
};

/// Sets `errors` (rule by fold) to the weighted mean squared error on each fold, averaged over the
/// outputs, of the fit on all other folds. Writes the records of the fit on all rows by the rule of
/// least mean error, the first of equals, and returns its number.
Index cross_validate(const Data& data, const Folds& folds,
                     const std::vector<std::shared_ptr<const Rule>>& rules, Options options,
                     Matrix& errors, double* records, int threads = 0);

}  // namespace sparselse
