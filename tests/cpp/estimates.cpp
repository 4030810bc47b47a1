// The public interface on planted answers, at sizes around the vector and block edges, so that the
// sanitizers see each path.
#include "check.hpp"

using namespace sparselse;
using Eigen::VectorXd;

// A view may be of a variable or of a part of one, and an argument also of a temporary.
static_assert(std::is_constructible_v<View, const Table&>);
static_assert(std::is_constructible_v<View, Table::RowXpr>);
static_assert(!std::is_constructible_v<View, Table>);
static_assert(!std::is_constructible_v<View, const VectorXd>);
static_assert(!std::is_constructible_v<View, double>);
static_assert(std::is_constructible_v<Input, Table> && std::is_constructible_v<Input, int>);

template <class Entry, class Scalar>
static void every_entry_point(Index rows, Index n, bool intercept) {
  MatrixOf<Entry> A = gaussian(rows, n, 0.9).cast<Entry>();
  if constexpr (std::is_same_v<Entry, Complex>) A.imag() = gaussian(rows, n);
  const VectorOf<Entry> y = Entry(2) * A.col(n / 2) + (1e-3 * gaussian(rows, 1)).cast<Entry>();
  const VectorXd weights = gaussian(rows, 1).cwiseAbs().array() + 0.5;
  const auto rule = std::make_shared<Calibrated>(Calibrated::Settings{{}, 1e-2});
  Options options{rule, intercept};
  const auto right = [&](const VectorOf<Scalar>& x) {
    return (x - Scalar(2) * VectorOf<Scalar>::Unit(n, n / 2)).norm() < 1e-2;
  };

  for (Noise noise : {Noise::autoregressive, Noise::white}) {
    options.noise = noise;
    const BasicFit<Scalar> result = fit<Scalar>(A, y, options, weights);
    CHECK(right(result.coef) && result.support.count() == 1 && result.support[n / 2]);
    CHECK(result.noise_std == 1e-2 && result.standard_error[n / 2] > 0);
    CHECK((result.predict(A) - y.template cast<Scalar>()).cwiseAbs().maxCoeff() < 1e-2);
  }
  BasicSolver<Scalar> solver(A, options, weights);
  CHECK(right(solver.solve(y)) && right(solver.fit(y).coef));
  CHECK(right(path<Scalar>(A, y, options, true, weights).coef.row(1)));
  const auto chosen =
      cross_validate<Scalar>(A, y, {std::make_shared<Largest>(0), rule}, 2, options);
  CHECK(chosen.best == 1 && chosen.errors(0, 0) > chosen.errors(1, 0) && right(chosen.fit.coef));
  CHECK(right(fit_outputs<Scalar>(A, y.replicate(1, 2).eval(), options)[1].coef));
  CHECK(right(fit_stack<Scalar>(A.topRows(rows & -2), y.head(rows & -2), 2, options)[1].coef));

  for (Index window : {Index{0}, 2 * n + 37}) {
    BasicStream<Scalar> stream({n}, options, window);
    stream.update(A, y, weights);
    for (Index i = 0; i < std::min<Index>(rows, 70); ++i) stream.step(A.row(i), y.row(i));
    if (!window) stream.merge(stream);
    BasicStream<Scalar> copy = stream;
    CHECK(right(copy.run(A.topRows(3), y.head(3)).coef.row(2)));
    CHECK(right(stream.coefficients()) && right(stream.fit().coef));
    CHECK(std::abs(stream.predict(A.row(0))(0) - Scalar(y[0])) < 1e-2);
  }
}

static void lagged_signals() {
  const VectorXd u = gaussian(1001, 1);
  VectorXd y = 1e-3 * gaussian(1001, 1);
  for (Index t = 1; t < 1001; ++t) y[t] += 0.5 * y[t - 1] + u[t] * u[t - 1];
  const sysid::Model model = sysid::identify(u, y, {{1, 2}, {0, 1, 2}}, 2);
  CHECK(model.terms.size() == 2 && model.terms[1].size() == 2 && model.max_lag == 2);
  CHECK((model.simulate(u, y.head(2)) - y).cwiseAbs().maxCoeff() < 0.01);
  CHECK((model.predict(u, y) - y).cwiseAbs().maxCoeff() < 0.01);
}

static void a_raw_log() {
  VectorXd u = gaussian(1500, 1), y = VectorXd::Zero(1500);
  for (Index t = 3; t < 1500; ++t) y[t] = 1.2 * y[t - 1] - 0.5 * y[t - 2] + u[t - 3];
  y += 0.1 * gaussian(1500, 1);
  y[700] += 50;
  y[200] = u[900] = u[905] = std::nan("");
  const sysid::Model model = sysid::identify(u, y);
  CHECK(model.terms.size() == 3 && model.method == sysid::Method::box_jenkins);
  CHECK((model.coef - Eigen::Vector3d(1.2, -0.5, 1)).norm() < 0.02 &&
        model.outliers == Indices{700});
  CHECK(model.validation_error < 0.12 && (model.predict(u, y, 5) - y).tail(400).norm() < 3);
}

static void lines_in_coloured_noise() {
  const VectorXd t = VectorXd::LinSpaced(777, 0, 776), frequencies = Eigen::Vector3d(0.3, 0.1, 0.2);
  VectorXd y = 0.01 * gaussian(1, 777, 0.9).transpose();
  y.array() += 2 * (0.4 * double(EIGEN_PI) * t.array() + 1).cos();
  Options options;
  options.noise = Noise::autoregressive;
  const spectral::Lines found = spectral::lines(y, frequencies, t, {true}, options);
  CHECK(found.fit.noise_order == 1 && found.lines.size() == 1 && found.lines[0].candidate == 2);
  CHECK(std::abs(found.lines[0].amplitude - 2) < 0.01 && std::abs(found.lines[0].phase - 1) < 0.01);
  const spectral::Lines searched = spectral::lines(y);
  CHECK(searched.lines.size() == 1 &&
        std::abs(searched.lines[0].frequency - 0.2) < 4 * searched.lines[0].frequency_stderr);
}

template <class F>
static bool refuses(F call) {
  try {
    call();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

static void mismatched_shapes_throw() {
  const Table A = gaussian(50, 3), wide = gaussian(50, 40), y = A.col(0);
  const Eigen::MatrixXcd Z = A;
  Stream stream({3});
  Solver solver(A);
  CHECK(refuses([&] { fit(A, y.topRows(49)); }));
  CHECK(refuses([&] { fit(A, A); }));
  CHECK(refuses([&] { fit(A, y, {}, y.topRows(3)); }));
  CHECK(refuses([&] { fit(Z, y); }));
  CHECK(refuses([&] { fit(A, y).predict(wide); }));
  CHECK(refuses([&] { fit_stack(A, y, 3); }));
  CHECK(refuses([&] { solver.solve(y.topRows(49)); }));
  CHECK(refuses([&] { solver.solve(Z); }));
  CHECK(refuses([&] { stream.update(wide, y); }));
  CHECK(refuses([&] { stream.update(Z, y); }));
  CHECK(refuses([&] { stream.step(A.row(0).transpose(), 1.0); }));
  CHECK(refuses([&] { stream.predict(wide); }));
  CHECK(refuses([&] { stream.fit(); }));
  CHECK(refuses([&] { sysid::identify(A, y, {{1}, {1}}); }));

  Fit reused = fit(A, y);
  fit(wide, wide.col(7), reused);
  CHECK(reused.coef.size() == 40 && reused.support[7]);
}

static void a_bad_entry_is_located() {
  Table A = gaussian(50, 3);
  const VectorXd y = A.col(0);
  A(41, 2) = std::nan("");
  Stream stream({3});
  try {
    stream.update(A, y);
    CHECK(false);
  } catch (const BadEntry& bad) {
    CHECK(bad.row == 41 && bad.column == 2 && stream.samples() == 0);
  }
}

int main() {
  for (Index n : {1, 2, 3, 4, 5, 7, 8, 9, 17, 33}) {
    for (Index rows : {3 * n + 20, Index{385}, Index{1024}}) {
      every_entry_point<double, double>(rows, n, rows % 2);
      every_entry_point<float, double>(rows, n, n % 2);
      every_entry_point<Complex, Complex>(rows, n, n % 2);
    }
  }
  every_entry_point<double, double>(40'001, 10, true);
  lagged_signals();
  a_raw_log();
  lines_in_coloured_noise();
  mismatched_shapes_throw();
  a_bad_entry_is_located();
}
