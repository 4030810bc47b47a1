// The exact solution path of step 2, with the refit at each breakpoint.
#include <algorithm>
#include <cmath>

#include "core/fit/fitter.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::detail {
namespace {

using namespace core;

// The triangle of those columns, in that order, and of the output. Its leading parts are the
// triangles of the leading columns, so one factorization serves every refit.
Triangle reordered(const Factor& factor, const Indices& columns) {
  const Index n = factor.n, size = Index(columns.size());
  Matrix rows(n + 1, size + 1);
  rows.leftCols(size) = factor.table(Eigen::seqN(0, n + 1), columns);
  rows.col(size) = factor.table.col(n);
  rows(n, size) = std::sqrt(rows(n, size));
  const ArrayRows source({rows.leftCols(size), rows.col(size), {}});
  Triangle result(source.shape, false, 1);
  Scratch scratch(source.shape, std::min(Block::best_capacity(source.shape), source.count));
  result.absorb(source, 0, source.count, scratch);
  return result;
}

// Each open term's magnitude, in the caller's units or in standard errors.
Vector magnitudes_of(const FullModel& full, bool standardize) {
  const Subset& all = full.subset();
  const double variance =
      std::max({all.rss(), full.rounding_floor(), 1e-300}) / full.df(all.size());
  Vector magnitudes = Vector::Zero(full.terms().count());
  for (Index t = 0; t < magnitudes.size(); ++t) {
    if (full.terms().open(t))
      magnitudes[t] =
          standardize ? std::sqrt(full.gain(all, t, true) / variance) : full.magnitude(t);
  }
  return magnitudes;
}

}  // namespace

FlatPath trace_path(const Problem& problem, const Options& options, bool standardize) {
  const ArrayRows rows(problem, options.drop_missing);
  const Shape& shape = rows.shape;
  if (shape.outputs != 1) refuse("y has ", shape.outputs, " columns; a path is for one output");
  Fitter fitter(shape, options, rows.count);
  const Triangle& whole = fitter.absorb(rows, options.threads);
  const Output y = whole.output(0);
  const FullModel full = fitter.estimator().design().assign(whole).fit(y);
  const Terms& terms = full.terms();
  const Vector magnitude = magnitudes_of(full, standardize);

  FlatPath path;
  std::vector<double>& levels = path.thresholds = {magnitude.begin(), magnitude.end()};
  levels.push_back(0);
  std::sort(levels.rbegin(), levels.rend());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());

  // A column enters once the threshold is below its priority.
  const auto priority = [&](Index j) {
    return terms.forced[terms.term_of[j]] ? HUGE_VAL : magnitude[terms.term_of[j]];
  };
  Indices columns(full.subset().members(), full.subset().members() + full.subset().size());
  std::stable_sort(columns.begin(), columns.end(),
                   [&](Index a, Index b) { return priority(a) > priority(b); });
  const Index points = Index(levels.size()), n = shape.unknowns(), size = Index(columns.size());
  path.aliased.assign(size_t(n), 1);
  for (Index j : columns) path.aliased[j] = 0;

  const Triangle triangle = reordered(whole.factor(), columns);
  const Output output = triangle.output(0);
  Subset nested(size, 1);
  nested.assign_all(triangle.factor());
  nested.load(output.z, output.stride, output.rss);
  path.coef.resize(size_t(points * n));
  path.coef_lp.resize(path.coef.size());
  path.intercept.resize(size_t(points * shape.parts()));
  Vector x = Vector::Zero(padded(size));
  for (Index point = 0, k = 0; point < points; ++point) {
    checkpoint(10.0 * double(n));
    for (; k < size && priority(columns[k]) > levels[point]; ++k) nested.add_share(k, x.data());
    double *coef = &path.coef[point * n], *constant = &path.intercept[point * shape.parts()];
    for (Index i = 0; i < k; ++i) {
      const Index j = columns[i];
      const double lse = full.lse()[j];
      coef[j] = x[i] * (triangle.preparation().scale()[i] / output.scale) * full.unit(j);
      path.coef_lp[point * n + j] =
          priority(j) == HUGE_VAL ? lse : soft_threshold(lse, priority(j), levels[point]);
    }
    write_level(full, coef, constant);
    write_intercept(terms, {coef, constant}, constant);
    path.rss.push_back(nested.rss(k) / output.scale / output.scale / y.scale / y.scale);
  }
  return path;
}

}  // namespace sparselse::detail
