#include "sparselse/path.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse {

Path trace_path(const Rows& rows, const Options& options, bool standardize, int threads) {
  const Shape& shape = rows.shape;
  if (shape.outputs != 1) refuse("y has ", shape.outputs, " columns; a path is for one output");
  Fitter fitter(shape, options, rows.count, rows.slack);
  Estimator& estimator = fitter.estimator();
  estimator.factor(fitter.fold(rows, threads));
  Problem& problem = estimator.problem();
  const Terms& terms = problem.terms;
  problem.load(0);
  problem.full.score_members();
  const double variance = std::max({problem.full.rss(), problem.rounding_floor(), 1e-300}) /
                          problem.df(problem.full.size());

  Vector magnitude(terms.count());
  Indices order;
  std::vector<double> levels{0};
  for (Index t = 0; t < terms.count(); ++t) {
    if (!terms.open(t)) continue;
    magnitude[t] = standardize ? std::sqrt(problem.gain(problem.full, t, true) / variance)
                               : problem.magnitude(t);
    order.push_back(t);
    levels.push_back(magnitude[t]);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return magnitude[a] > magnitude[b]; });
  std::sort(levels.rbegin(), levels.rend());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());

  const Index points = Index(levels.size()), n = shape.unknowns();
  Path path{Eigen::Map<Vector>(levels.data(), points),
            Vector(points),
            Matrix::Zero(points, n),
            Matrix(points, n),
            Matrix(points, shape.parts()),
            Mask(size_t(n), 1)};
  for (Index i = 0; i < problem.full.size(); ++i) path.aliased[problem.full.members()[i]] = 0;
  const double y_scale = problem.triangle().scale()[problem.target()], *lse = problem.lse();
  Subset& model = problem.kept;
  problem.refit(model, terms.forced);
  auto next = order.begin();
  for (Index point = 0; point < points; ++point) {
    const double level = levels[point];
    for (; next != order.end() && magnitude[*next] > level; ++next) {
      for (Index i = 0; i < terms.size(*next); ++i) model.add(terms.columns(*next)[i]);
    }
    estimator.coefficients(model, &path.coef(point, 0), &path.intercept(point, 0));
    path.rss[point] = model.rss() / y_scale / y_scale;
    for (Index i = 0; i < model.size(); ++i) {
      const Index j = model.members()[i], t = terms.term_of[j];
      path.coef_lp(point, j) =
          terms.forced[t] ? lse[j] : (magnitude[t] - level) * (lse[j] / magnitude[t]);
    }
  }
  return path;
}

}  // namespace sparselse
