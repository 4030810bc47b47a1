#include "core/sysid/gauss_newton.hpp"

#include <Eigen/QR>

#include "core/rows/arrays.hpp"

namespace sparselse::core {
namespace {

using Eigen::MatrixXd;

constexpr int kMostSelections = 6, kMostToSimplify = 7, kMostJointSteps = 30;
constexpr double kLeastGain = 0.02;  // that a step must promise, in noise variances

MatrixXd upper_factor(const Triangle& triangle) {
  const Index n = triangle.shape().columns;
  MatrixXd R = MatrixXd::Zero(n, n + 1);
  for (Index i = 0; i < n; ++i)
    std::copy(triangle.factor().row(i) + i, triangle.factor().row(i) + n + 1, R.row(i).begin() + i);
  return R;  // its last column is the output's
}

auto scale_of(const Triangle& triangle) {
  return Vector::Map(triangle.preparation().scale(), triangle.shape().columns);
}

void absorb_rows(const Eigen::Ref<const Matrix>& rows, Triangle& triangle, Scratch& scratch) {
  const View all(rows);
  const Index n = rows.cols() - 1;
  triangle.absorb(ArrayRows({all.middle_cols(0, n), all.middle_cols(n, 1), {}}), 0, rows.rows(),
                  scratch);
}

bool same_terms(const Vector& a, const Vector& b) {
  return a.size() == b.size() && ((a.array() != 0) == (b.array() != 0)).head(a.size() - 1).all();
}

// The filter that undoes `phi`, cut off where it has died down.
Vector inverse_filter(const Vector& phi, Index longest) {
  Vector response = Vector::Unit(longest + 1, 0);
  Index end = 0;
  for (Index t = 1; t <= longest && t <= end + phi.size(); ++t) {
    for (Index k = 1; k <= std::min(t, phi.size()); ++k)
      response[t] += phi[k - 1] * response[t - k];
    if (std::abs(response[t]) > 0.01) end = t;
  }
  return -response.segment(1, end);
}

}  // namespace

// The constant comes first, so that the rest of the factor is that of centered columns.
Indices GaussNewton::kept_columns(const Vector& coef, const Measure& measure) const {
  Indices columns(candidates_.options.intercept, candidates_.count());
  for (Index j = 0; j < candidates_.count(); ++j) {
    if (coef[j] != 0) columns.push_back(j);
  }
  for (Index lag = 1; measure.free_filter && lag <= measure.phi.size(); ++lag)
    columns.push_back(candidates_.count() + lag);
  return columns;
}

// The regression of the latest run's errors on its derivatives, which gives a step; or, if that
// run's `coef` is given, the regression that gives the coefficients after the step.
//
// A simulated output obeys its own equation, so some derivatives are exact combinations of others.
// A trace of damping keeps those from being aliased, and so leaves the choice among them to the
// rule.
std::optional<Triangle> GaussNewton::factor(const Indices& columns, const Measure& measure,
                                            const Vector& coef) const {
  const Shape shape{Index(columns.size())};
  const Index n = shape.columns;
  Triangle triangle(shape, false, 1);
  Scratch scratch(shape, 128);
  const auto absorb = [&](Eigen::Ref<Matrix> rows) {
    for (Index c = 0; c < n && coef.size() > 0; ++c) {
      if (coef[columns[c]] != 0) rows.col(n) += coef[columns[c]] * rows.col(c);
    }
    absorb_rows(rows, triangle, scratch);
  };
  try {
    run_.linearize(columns, measure, [&](FreeRun::Piece piece) { absorb(piece.rows); });
    if (!triangle.ready()) return {};
    Matrix damping = Matrix::Zero(n, n + 1);
    for (Index c = 0; c < n; ++c)
      damping(c, c) = 1e-10 * std::sqrt(triangle.preparation().energy()[c]) / scale_of(triangle)[c];
    absorb(damping);
  } catch (const BadEntry&) {  // the derivatives have overflowed
    return {};
  }
  return triangle;
}

Vector GaussNewton::polish(Vector coef, Measure measure, int steps) {
  descend(coef, measure, steps);
  return coef;
}

void GaussNewton::descend(Vector& coef, Measure& measure, int steps) {
  const Indices columns = kept_columns(coef, measure);
  const Index n = Index(columns.size()), constant = candidates_.options.intercept;
  double cost = run_.cost(coef, measure), damping = 1e-8;
  for (int step = 0; step < steps && n > 0 && std::isfinite(cost); ++step) {
    const std::optional<Triangle> triangle = factor(columns, measure);
    if (!triangle) break;
    const Output output = triangle->output(0);
    MatrixXd stacked = MatrixXd::Zero(2 * n, n + 1);
    stacked.topRows(n) = upper_factor(*triangle);
    if (stacked.col(n).squaredNorm() < kLeastGain * output.rss / output.counts.effective()) break;
    const Vector sizes = stacked.middleRows(constant, n - constant).leftCols(n).colwise().norm();
    const double before = cost;
    for (int attempt = 0; attempt < 12 && cost == before; ++attempt) {
      stacked.bottomLeftCorner(n, n).diagonal() = std::sqrt(damping) * sizes;
      const Vector x = MatrixXd(stacked.leftCols(n)).householderQr().solve(Vector(stacked.col(n)));
      Vector trial = (Vector(coef.size() + measure.phi.size()) << coef, measure.phi).finished();
      for (Index c = 0; c < n; ++c)
        trial[columns[c]] += x[c] * (scale_of(*triangle)[c] / output.scale);
      Measure own = measure;
      own.phi = trial.tail(own.phi.size());
      if (const double now = run_.cost(trial.head(coef.size()), own); now < cost) {
        cost = now;
        coef = trial.head(coef.size());
        measure = own;
      }
      damping *= cost < before ? 0.1 : 10;
    }
    if (cost > before * (1 - (measure.free_start ? 1e-5 : 1e-3))) break;  // whitened costs say more
  }
}

Scored GaussNewton::scored(const Vector& coef) {
  Scored result{coef, {}};
  if (!run_.run(coef)) return result;
  double price = 0;
  const Vector errors = run_.errors({{}, true}, &price);
  if (!std::isfinite(Spread(errors).rms())) return result;
  result.noise = model_noise(errors);
  result.noise.price_of_starts = price;
  result.score = penalized_misfit(result.noise, kept_terms(coef), recording_.known());
  return result;
}

// The constant is a forced column, after the terms.
std::optional<Vector> GaussNewton::select(const Scored& current) {
  const Index count = candidates_.count();
  Options options = candidates_.options;
  Indices columns = lag_range(0, count - 1);
  if (std::exchange(options.intercept, false)) {
    Indices owners = columns;
    owners.push_back(-1);
    if (auto rule = options.rule ? options.rule->spread(owners, count) : nullptr)
      options.rule = rule;
    options.structure.keep.push_back(count);
    options.structure.tiers.push_back(0);
    options.structure.mask_length = 0;
    columns.push_back(count);
  }
  const std::optional<Triangle> triangle = factor(columns, {current.noise.phi, true}, current.coef);
  if (!triangle) return {};
  Vector coef = Vector::Zero(count + 1);
  Estimator(triangle->shape(), options)
      .for_each_output(*triangle, false, [&](Index, const Estimate& estimate) {
        double level;
        write_model(estimate.full, estimate.kept, coef.data(), &level);
      });
  return coef;
}

Vector GaussNewton::one_step_on_terms_of(const Vector& coef) const {
  if (kept_terms(coef) == 0) return coef;
  Indices places;
  Candidates fixed = candidates_.subset([&](Index j) { return coef[j] != 0; }, places);
  fixed.options.rule = std::make_shared<Threshold>(0);
  return candidates_.widened(fixed.one_step(recording_).coef(), places);
}

Scored GaussNewton::reselect(const Vector& start, const Scored& known) {
  Scored current = scored(start), best = current;
  for (int round = 0; round < kMostSelections && std::isfinite(current.score); ++round) {
    std::optional<Vector> coef = select(current);
    if (!coef) break;
    if (same_terms(*coef, known.coef)) return best.score < known.score ? best : known;
    if (!run_.run(*coef)) coef = one_step_on_terms_of(*coef);
    const Scored next = scored(polish(*coef, {current.noise.phi, true}, 4));
    const bool settled = same_terms(next.coef, current.coef) && best.score - next.score < 1;
    current = next;
    if (current.score < best.score) best = current;
    if (settled) break;
  }
  return best;
}

Scored GaussNewton::settle(const Scored& model) {
  Vector coef = model.coef;
  Measure measure{model.noise.phi, true, false, true};
  descend(coef, measure, kMostJointSteps);
  const Scored next = scored(coef);
  return next.score < model.score + 2 ? next : model;
}

// A pole and a zero that nearly cancel each look significant to the linearization.
Scored GaussNewton::simplify(Scored model) {
  const Indices& keep = candidates_.options.structure.keep;
  while (kept_terms(model.coef) > 2 && kept_terms(model.coef) <= kMostToSimplify) {
    Scored best;
    for (Index j = 0; j < candidates_.count(); ++j) {
      if (model.coef[j] == 0 || std::count(keep.begin(), keep.end(), j)) continue;
      Vector fewer = model.coef;
      fewer[j] = 0;
      const Scored trial = scored(polish(one_step_on_terms_of(fewer), {model.noise.phi, true}, 4));
      if (trial.score < best.score) best = trial;
    }
    if (!std::isfinite(best.score)) break;
    best = reselect(best.coef, model);
    if (!(best.score < model.score - 1)) break;
    model = best;
  }
  return model;
}

// With J the derivatives, the covariance is sigma^2 (J'J)^-1 M (J'J)^-1, where M is J'J again if
// the noise is white, and otherwise that of J coloured as the noise is.
OwnedFit GaussNewton::report(const Vector& coef, const Measure& measure) {
  const Indices columns = kept_columns(coef, measure);
  const Index all = Index(columns.size()), n = Index(kept_columns(coef, {}).size()),
              count = candidates_.count(), constant = candidates_.options.intercept;
  const Scored model = scored(coef);
  const bool whitened = measure.free_start;
  const Vector phi = whitened ? measure.phi : model.noise.phi;
  const Spread left(run_.errors({phi, true})), plain(run_.errors({{}, true}));
  const double df = std::max(left.count - double(all), 1.0),
               sigma = left.rms() * std::sqrt(left.count / df);

  MatrixXd root = MatrixXd::Constant(n, n, NAN);
  const std::optional<Triangle> own = n > 0 ? factor(columns, measure) : std::nullopt;
  const std::optional<Triangle> coloured =
      whitened || !own
          ? own
          : factor(columns,
                   {inverse_filter(phi, std::min<Index>(recording_.length(), 500)), false, true});
  if (own && coloured) {
    const MatrixXd inverse = upper_factor(*own).leftCols(all).triangularView<Eigen::Upper>().solve(
        MatrixXd::Identity(all, all));
    root = upper_factor(*coloured).leftCols(all) *
           scale_of(*own).cwiseQuotient(scale_of(*coloured)).asDiagonal();
    root = MatrixXd(root * inverse) * inverse.transpose();
    root *= (sigma * scale_of(*own)).asDiagonal();
    if (all > n)
      root = MatrixXd(MatrixXd(root.leftCols(n))
                          .householderQr()
                          .matrixQR()
                          .topRows(n)
                          .triangularView<Eigen::Upper>());
  }

  OwnedFit fit({count});
  const Record record = fit.record();
  std::fill_n(record.standard_error_lse(), count, NAN);
  auto stored = Matrix::Map(record.covariance_root().assign(n * n), n, n);
  for (Index c = constant; c < n; ++c) {
    const Index j = columns[c];
    record.coef()[j] = record.coef_lse()[j] = record.coef_lp()[j] = coef[j];
    record.support()[j] = 1;
    record.standard_error()[j] = record.standard_error_lse()[j] = root.col(c).stableNorm();
    stored.col(c - constant) = root.col(c);
  }
  if (constant) {
    stored.col(n - 1) = root.col(0);
    *record.intercept() = *record.level() = *record.level_lse() = coef[count];
    record.intercept_stderr() = record.intercept_stderr_lse() = root.col(0).stableNorm();
  }
  std::copy_n(phi.data(), phi.size(), record.noise_filter().assign(phi.size()));
  record.noise_order() = double(phi.size());
  record.noise_std() = sigma;
  record.residual_std() = plain.rms();
  record.rss() = std::pow(left.rms(), 2) * left.count;
  record.r2() = 1 - std::pow(plain.rms() / deviation_of_output(recording_, constant), 2);
  record.df() = record.df_lse() = df;
  record.n_samples() = record.n_effective() = left.count;
  record.refined() = 1;
  return fit;
}

}  // namespace sparselse::core
