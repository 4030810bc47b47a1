// Choosing among rules by cross-validation.
#pragma once

#include "sparselse/fit.hpp"

namespace sparselse {

template <class Scalar>
struct BasicCrossValidation {
  Index best = 0;           ///< the rule of least mean error; of equals, the first
  MatrixOf<double> errors;  ///< the weighted mean squared error on held-out rows, rule by fold
  BasicFit<Scalar> fit;     ///< the winner's, on all rows
};

using CrossValidation = BasicCrossValidation<double>;

/// For one output, over `folds` contiguous blocks of rows, which are read once.
template <class Scalar = double>
BasicCrossValidation<Scalar> cross_validate(const Input& A, const Input& y,
                                            const std::vector<std::shared_ptr<const Rule>>& rules,
                                            Index folds = 5, const Options& options = {},
                                            const Input& weights = {}) {
  const detail::Problem problem{A, y, weights};
  const detail::Folds split = detail::contiguous_folds(A.rows, folds);
  BasicCrossValidation<Scalar> result;
  result.errors.resize(Index(rules.size()), folds);
  detail::read_one(
      detail::require_one_output(detail::shape_of(problem)), 0, result.fit, [&](double* record) {
        result.best =
            detail::cross_validate(problem, split, rules, options, result.errors.data(), record);
      });
  return result;
}

}  // namespace sparselse
