// Estimates for a fixed A and one y after another.
#pragma once

#include "sparselse/fit.hpp"

namespace sparselse {

/// Factors A once. With one column of y at a time, nothing allocates after the first call.
/// Not for two threads at once.
template <class Scalar>
class BasicSolver {
 public:
  /// Copies what it needs of A and `weights`.
  explicit BasicSolver(const Input& A, const Options& options = {}, const Input& weights = {})
      : core_(detail::SolverCore::make(A, options, weights)), coef_(A.cols), intercept_(1) {}

  /// The coefficients for each column of y, one set after another. They last until the next call.
  const VectorOf<Scalar>& solve(const Input& y) {
    const Shape shape = detail::require_scalar<Scalar>(core_->shape_for(y));
    coef_.resize(shape.outputs * shape.columns);
    intercept_.resize(shape.outputs);
    core_->solve(y, detail::doubles(coef_.data()), detail::doubles(intercept_.data()));
    return coef_;
  }
  /// The intercept for each column of the latest `solve`.
  const VectorOf<Scalar>& intercept() const { return intercept_; }

  /// The whole fit for one column.
  void fit(const Input& y, BasicFit<Scalar>& result) {
    detail::read_one(detail::require_one_output(core_->shape_for(y)), 0, result,
                     [&](detail::Results results) { core_->fit(y, results); });
  }
  BasicFit<Scalar> fit(const Input& y) {
    BasicFit<Scalar> result;
    fit(y, result);
    return result;
  }

 private:
  std::unique_ptr<detail::SolverCore> core_;
  VectorOf<Scalar> coef_, intercept_;
};

using Solver = BasicSolver<double>;
using ComplexSolver = BasicSolver<Complex>;

}  // namespace sparselse
