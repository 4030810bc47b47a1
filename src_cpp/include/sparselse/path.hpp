// The exact solution path of step 2, with the refit at each breakpoint.
#pragma once

#include "sparselse/fit.hpp"

namespace sparselse {

/// Row i of each member belongs to `thresholds[i]`. They fall from the first, where only forced
/// terms remain, to 0.
template <class Scalar>
struct BasicPath {
  Eigen::VectorXd thresholds, rss;
  MatrixOf<Scalar> coef_lp, coef;
  VectorOf<Scalar> intercept;
};

using Path = BasicPath<double>;

/// For one output. If `standardize`, thresholds are in standard errors of x_ls: a term's magnitude
/// is then the root of its gain over the noise variance. The rule is not used.
template <class Scalar = double>
BasicPath<Scalar> path(const Input& A, const Input& y, const Options& options = {},
                       bool standardize = false, const Input& weights = {}) {
  detail::require_scalar<Scalar>(detail::shape_of({A, y, weights}));
  const detail::FlatPath flat = detail::trace_path({A, y, weights}, options, standardize);
  const Index points = Index(flat.thresholds.size());
  const auto table = [&](const std::vector<double>& values, Index columns) {
    return MatrixOf<Scalar>::Map(reinterpret_cast<const Scalar*>(values.data()), points, columns);
  };
  return {Eigen::VectorXd::Map(flat.thresholds.data(), points),
          Eigen::VectorXd::Map(flat.rss.data(), points), table(flat.coef_lp, A.cols),
          table(flat.coef, A.cols), table(flat.intercept, 1)};
}

}  // namespace sparselse
