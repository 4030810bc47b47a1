#include "sparselse/path.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse {
namespace {

// The triangle of those columns, in that order, and of the output. Its leading parts are the
// triangles of the leading columns, so one factorization serves every refit.
Triangle reordered(const Triangle& triangle, const Indices& columns) {
  const Index n = triangle.shape().unknowns(), size = Index(columns.size());
  Matrix rows = Matrix::Zero(n + 1, size + 1);
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < size; ++k) rows(i, k) = triangle.row(i)[columns[k]];
    rows(i, size) = triangle.row(i)[n];
  }
  rows(n, size) = std::sqrt(triangle.rss()[n]);
  const Data data(rows.leftCols(size), rows.col(size));
  Triangle result(data.shape, false, 1);
  Block block(data.shape, std::min(Block::best_capacity(data.shape), data.count));
  result.fold(data, 0, data.count, block);
  return result;
}

}  // namespace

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
            Matrix::Zero(points, n),
            Matrix(points, shape.parts()),
            Mask(size_t(n), 1)};
  for (Index i = 0; i < problem.full.size(); ++i) path.aliased[problem.full.members()[i]] = 0;
  Indices columns, sizes;  // the columns in the order in which they enter; how many, by point
  const auto enter = [&](Index t) {
    columns.insert(columns.end(), terms.columns(t), terms.columns(t) + terms.size(t));
  };
  for (Index t = 0; t < terms.count(); ++t) {
    if (terms.forced[t]) enter(t);
  }
  auto next = order.begin();
  for (const double level : levels) {
    for (; next != order.end() && magnitude[*next] > level; ++next) enter(*next);
    sizes.push_back(Index(columns.size()));
  }

  const Index size = Index(columns.size());
  const Triangle triangle = reordered(problem.triangle(), columns);
  Subset nested(size, 1);
  nested.assign_all(triangle);
  nested.load(triangle.row(0) + size, triangle.stride(), triangle.rss()[size]);
  const double own_scale = triangle.scale()[size], *lse = problem.lse();
  const double y_scale = problem.triangle().scale()[problem.target()];
  Vector x = Vector::Zero(padded(size)), gains = Vector::Zero(points);
  for (Index point = 0, k = 0; point < points; ++point) {
    checkpoint(10.0 * double(n));
    for (; k < sizes[point]; ++k) gains[point] += nested.add_share(k, x.data());
    for (Index i = 0; i < k; ++i) {
      const Index j = columns[i], t = terms.term_of[j];
      path.coef(point, j) = x[i] * (triangle.scale()[i] / own_scale) * problem.unit(j);
      path.coef_lp(point, j) =
          terms.forced[t] ? lse[j] : (magnitude[t] - levels[point]) * (lse[j] / magnitude[t]);
    }
    double* constant = &path.intercept(point, 0);
    estimator.find_level(&path.coef(point, 0), constant);
    estimator.find_intercept(&path.coef(point, 0), constant, constant);
  }
  double rss = nested.rss();
  for (Index point = points - 1; point >= 0; rss += gains[point--]) {
    path.rss[point] = rss / own_scale / own_scale / y_scale / y_scale;
  }
  return path;
}

}  // namespace sparselse
