// The models of the noise, and what a fit says of its own uncertainty, on planted answers.
#include "check.hpp"

using namespace sparselse;
using Eigen::VectorXd;

static bool keeps_only_the_first(const Fit::Flags& support) {
  return support[0] && support.count() == 1;
}

static void colour_is_found(Index rows) {
  const Table A = gaussian(6, rows, 0.9).transpose();
  const VectorXd y = 3 * A.col(0) + gaussian(1, rows, 0.9).transpose();
  const Fit result = fit(A, y);
  CHECK(result.noise() == Noise::autoregressive && keeps_only_the_first(result.support));
  CHECK(std::abs(result.noise_filter[0] - 0.9) < 0.15);
  const Table frequency = stability(A, y, {}, 20);
  CHECK(frequency(0, 0) == 1 && frequency.sum() < 1.5);
}

template <class Scalar>
static void unequal_noise_widens_the_errors(Index rows, bool intercept) {
  const MatrixOf<Scalar> A = gaussian(rows, 5).cast<Scalar>();
  const VectorOf<Scalar> y =
      3 * A.col(0) + A.col(0).cwiseAbs2().cwiseProduct(gaussian(rows, 1)).template cast<Scalar>();
  Options options{nullptr, intercept};
  const BasicFit<Scalar> checked = fit<Scalar>(A, y, options);
  options.noise = Noise::white;
  CHECK(checked.noise() == Noise::unequal && checked.support[0]);
  CHECK(checked.standard_error[0] > 1.3 * fit<Scalar>(A, y, options).standard_error[0]);
}

template <class Scalar>
static void outliers_are_left_out(Index rows) {
  MatrixOf<Scalar> A = gaussian(rows, 5).cast<Scalar>();
  VectorOf<Scalar> y = 3 * A.col(0) + gaussian(rows, 1).cast<Scalar>();
  y[7] += 1000;
  A(rows - 1, 0) = 1e4;
  Options options;
  options.robust = true;
  const BasicFit<Scalar> result = fit<Scalar>(A, y, options);
  CHECK(keeps_only_the_first(result.support) && std::abs(result.coef[0] - 3.0) < 0.3);
  CHECK(std::count(result.outliers.begin(), result.outliers.end(), 7) == 1);
  CHECK(result.outliers.back() == rows - 1 && Index(result.outliers.size()) < rows / 20);
}

static void intervals_cover() {
  Options options{nullptr, true};
  const VectorXd x = Eigen::Vector4d(3, 0, 0.1, 0);
  double coefficients = 0, predictions = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const Table A = gaussian(104, 4, 0.5);
    const VectorXd y = (A * x + gaussian(104, 1)).array() + 5;
    const Fit result = fit(A.topRows(100), y.head(100), options);
    const auto share_within = [](const Eigen::MatrixX2d& bounds, const Eigen::ArrayXd& values) {
      return (bounds.col(0).array() < values && values < bounds.col(1).array())
          .cast<double>()
          .mean();
    };
    coefficients += share_within(result.conf_int(), x) / 500;
    predictions += share_within(result.predict_interval(A.bottomRows(4)), y.tail(4)) / 500;
  }
  CHECK(std::abs(coefficients - 0.95) < 0.02 && std::abs(predictions - 0.95) < 0.02);
}

int main() {
  for (Index rows : {385, 1024, 20'001}) {
    colour_is_found(rows);
    unequal_noise_widens_the_errors<double>(rows, rows % 2);
    unequal_noise_widens_the_errors<Complex>(rows, rows > 1000);
    outliers_are_left_out<double>(rows);
    outliers_are_left_out<Complex>(rows);
  }
  intervals_cover();
}
