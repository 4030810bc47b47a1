// Resampling: choosing among rules by cross-validation, and how stable a selection is.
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
  detail::read_one(detail::require_one_output(detail::shape_of(problem)), 0, result.fit,
                   [&](detail::Results results) {
                     result.best = detail::cross_validate(problem, split, rules, options,
                                                          result.errors.data(), results);
                   });
  return result;
}

/// How often each column is kept when the rows are resampled: a row for each output.
inline MatrixOf<double> stability(const Input& A, const Input& y, const Options& options = {},
                                  Index resamples = 200, Index seed = 0,
                                  const Input& weights = {}) {
  const Shape shape = detail::shape_of({A, y, weights});
  MatrixOf<double> frequency(shape.outputs, shape.columns);
  detail::stability({A, y, weights}, options, resamples, seed, frequency.data());
  return frequency;
}

}  // namespace sparselse
