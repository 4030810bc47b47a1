#include "core/refine/unequal.hpp"

#include <Eigen/Cholesky>
#include <optional>

#include "core/refine/residuals.hpp"
#include "core/select/search.hpp"

namespace sparselse::core {
namespace {

using Eigen::MatrixXd;

Indices sorted_members(const Subset& model) {
  Indices columns(model.members(), model.members() + model.size());
  std::sort(columns.begin(), columns.end());
  return columns;
}

// A root S of the covariance S'S, in scaled units, of the model's coefficients in the order of
// their columns, and then of the constant at the center.
Matrix sandwich_root(Residuals& residuals, const FullModel& full, const Subset& model,
                     LinearModel fitted) {
  const Indices columns = sorted_members(model);
  const Index size = model.size(), side = root_side(full, size);
  if (side == 0) return {};
  MatrixXd inverse = MatrixXd::Identity(side, side) / std::sqrt(full.counts().sum_fv);
  for (Index c = 0; c < size; ++c) {
    for (Index i = 0; i < size; ++i) inverse(i, c) = model.inverse(i, columns[c]);
  }
  const double sigma = std::sqrt(model.rss() / full.df(size));
  MatrixXd X, U, middle = MatrixXd::Zero(side, side);
  Eigen::ArrayXd spare;
  residuals.for_each_block(fitted, 0, residuals.end(), true, [&](Index) {
    const auto roots = residuals.roots();
    for (Index part = 0; part < full.terms().shape.parts(); ++part) {
      checkpoint(double(side * side));
      X.setZero(roots.size(), side);
      for (Index c = 0; c < size; ++c)
        X.col(c) =
            residuals.column(columns[c], part, full.mean_high()) * roots * full.scale()[columns[c]];
      if (full.intercept()) X.col(size + part) = roots;
      U.noalias() = X * inverse.transpose();
      // A row that a column fits by itself says nothing of its noise, and gets the average.
      spare = 1 - U.rowwise().squaredNorm().array();
      spare = (spare > 1e-8).select(residuals.values(part) / spare, sigma);
      U.array().colwise() *= spare;
      middle.selfadjointView<Eigen::Lower>().rankUpdate(U.transpose());
    }
  });
  const Eigen::LDLT<MatrixXd> factors(middle);
  inverse = factors.transpositionsP() * inverse;
  return factors.vectorD().cwiseMax(0).cwiseSqrt().asDiagonal() *
         (MatrixXd(factors.matrixU()) * inverse);
}

// Drops the weakest quarter of the kept terms whose Wald statistic fails the test. Returns whether
// any do.
bool drop_failing(const FullModel& full, const Significance& test, const Subset& kept,
                  const Matrix& root, const double* coef, Mask& chosen) {
  const Terms& terms = full.terms();
  const Indices columns = sorted_members(kept);
  const double variance = test.noise_variance(kept.size(), kept.rss());
  std::vector<std::pair<double, Index>> failing;
  for (Index t = 0; t < terms.count(); ++t) {
    if (!chosen[t] || !terms.open(t)) continue;
    MatrixXd own(root.rows(), terms.size(t));
    Vector x(terms.size(t));
    for (Index i = 0; i < x.size(); ++i) {
      const Index j = terms.columns(t)[i];
      own.col(i) = root.col(std::lower_bound(columns.begin(), columns.end(), j) - columns.begin());
      x[i] = coef[j] / full.unit(j);
    }
    const double wald = x.dot(MatrixXd(own.transpose() * own).ldlt().solve(x));
    const double cut = test.cut(x.size(), kept.size(), kept.rss());
    if (wald > 0 && wald * variance < cut) failing.emplace_back(wald / cut, t);
  }
  std::sort(failing.begin(), failing.end());
  for (size_t i = 0; i < (failing.size() + 3) / 4; ++i) chosen[failing[i].second] = 0;
  return !failing.empty();
}

}  // namespace

void allow_unequal_noise(const Rows& rows, Fitter& fitter, Record record) {
  Estimator& estimator = fitter.estimator();
  const FullModel full = fitter.full_model(0);
  const Estimate white = estimator.estimate(full, true);
  Selection selection = white.selection;
  Subset& kept = white.kept;
  Residuals residuals(rows, fitter.triangle());
  std::optional<Significance> test;
  if (estimator.calibrated() && kept.rss() > full.rounding_floor()) {
    test.emplace(full, *estimator.calibrated(), estimator.workspace());
    // The terms of a dense model were not kept for passing the white test, so none need pass
    // another.
    if (!Search(full, *test, estimator.workspace(), full.terms().count())
             .all_pass(kept, selection.chosen))
      test.reset();
  }
  Matrix root;
  for (;;) {
    root = sandwich_root(residuals, full, kept, model_of(record));
    if (!test || !drop_failing(full, *test, kept, root, record.coef(), selection.chosen)) break;
    selection.refined = true;
    full.refit(kept, selection.chosen);
    write_record({full, selection, kept}, record);
  }
  std::copy_n(root.data(), root.size(), record.covariance_root().data());
  finish_errors(full, record, 1);

  root = sandwich_root(residuals, full, full.subset(), full_model_of(record));
  Index column = 0;
  for (Index j : sorted_members(full.subset()))
    record.standard_error_lse()[j] = root.col(column++).norm() * full.unit(j);
  record.intercept_stderr_lse() =
      intercept_error(full, record, root.data(), record.aliased(), 0, 1);
  record.unequal() = 1;
}

}  // namespace sparselse::core
