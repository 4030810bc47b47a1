// The tuned builder against Eigen's QR, at sizes around the vector and block edges.
#include <Eigen/QR>
#include <numeric>

#include "check.hpp"
#include "core/factor/triangle.hpp"
#include "core/fit/owned_fit.hpp"
#include "core/rows/arrays.hpp"
#include "core/rows/lagged.hpp"

using namespace sparselse;
using namespace sparselse::core;

// Absorbs the rows in two parts, and merges those.
static Matrix table(const Builder& builder, const ArrayRows& rows, bool intercept,
                    double forgetting) {
  Triangle first(rows.shape, intercept, forgetting, builder), second = first;
  Scratch scratch(rows.shape, Block::best_capacity(rows.shape));
  first.absorb(rows, 0, rows.count / 2, scratch);
  second.absorb(rows, rows.count / 2, rows.count, scratch);
  first.merge(second, scratch);
  return first.table();
}

static void builders_agree(const ArrayRows& rows, bool intercept, double forgetting) {
  const Matrix tuned = table(householder_builder(), rows, intercept, forgetting);
  const Matrix plain = table(eigen_builder(), rows, intercept, forgetting);
  CHECK(((tuned - plain).colwise().norm().array() <= 1e-12 * plain.colwise().norm().array()).all());
}

static void fits_as_householder(const Triangle& triangle, const Rows& rows, bool noisy) {
  Triangle plain(rows.shape, triangle.intercept(), triangle.preparation().forgetting(),
                 householder_builder());
  Scratch scratch(rows.shape, Block::best_capacity(rows.shape));
  plain.absorb(rows, 0, rows.count, scratch);
  Estimator estimator(rows.shape, {});
  OwnedFit ours(rows.shape), theirs(rows.shape);
  write_records(estimator, triangle, ours.record());
  write_records(estimator, plain, theirs.record());
  const Record a = ours.record(), b = theirs.record();
  const Index n = rows.shape.unknowns();
  // Where Householder's own errors are larger, two of its runs differ by as much.
  const Vector diagonal = plain.factor().table.diagonal().head(n).cwiseQuotient(
      Vector::Map(plain.preparation().energy(), n).cwiseSqrt());
  const double limit = std::max(1e-11, 1e-13 / diagonal.minCoeff());
  const auto close = [&](const double* x, const double* y, Index size) {
    return (Vector::Map(x, size) - Vector::Map(y, size)).norm() <=
           limit * Vector::Map(y, size).norm();
  };
  CHECK(std::equal(a.support(), a.support() + n, b.support()));
  CHECK(std::equal(a.aliased(), a.aliased() + n, b.aliased()) && a.n_samples() == b.n_samples());
  CHECK(close(a.coef(), b.coef(), n) && close(a.coef_lse(), b.coef_lse(), n) &&
        std::abs(a.r2() - b.r2()) <= limit);
  if (noisy) {  // otherwise these are rounding errors
    CHECK(close(a.standard_error(), b.standard_error(), n) &&
          close(a.standard_error_lse(), b.standard_error_lse(), n));
    CHECK(close(&a.rss(), &b.rss(), 1));
  }
}

static void gram_is_as_good(const Problem& problem, bool intercept, bool noisy,
                            double forgetting = 1) {
  const ArrayRows rows(problem);
  Triangle triangle(rows.shape, intercept, forgetting);
  Scratch scratch(rows.shape, Block::best_capacity(rows.shape));
  triangle.absorb(rows, 0, rows.count, scratch);
  fits_as_householder(triangle, rows, noisy);
}

// The condition may hold from the start, or set in part way with much larger rows.
static void sweep(Index n, double condition, double noise, bool late) {
  const Index count = 3001;
  const Eigen::MatrixXd turn = Eigen::MatrixXd(gaussian(n, n)).householderQr().householderQ();
  const Vector sizes = (Eigen::ArrayXd::LinSpaced(n, 0, -std::log(condition))).exp();
  Matrix A = gaussian(count, n);
  auto changed = A.bottomRows(late ? count / 2 : count);
  changed = changed * sizes.asDiagonal() * turn * (late ? condition : 1);
  const Vector y = 2 * A.col(0) - A.col(n / 2) + noise * A.col(0).norm() / 55 * gaussian(count, 1),
               weights = gaussian(count, 1).cwiseAbs();
  const Eigen::MatrixXd by_column = A;
  const Eigen::MatrixXcd Z = A + Complex(0, 1) * A.colwise().reverse();
  const Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> pairs = Z;
  const Eigen::VectorXcd z = y + Complex(0, 1) * y.reverse();
  gram_is_as_good({A, y, {}}, false, noise > 0);
  gram_is_as_good({by_column, y, {}}, false, noise > 0);
  gram_is_as_good({A, y, weights}, true, noise > 0);
  gram_is_as_good({Z, z, {}}, n % 2, noise > 0);
  if (n < 30) gram_is_as_good({pairs, z, {}}, false, noise > 0);
  if (condition > 1e6) return;  // once the early rows are forgotten, few digits are left to compare
  gram_is_as_good({A, y, weights}, n % 2, noise > 0, 1 - 0.04 / double(n));
  gram_is_as_good({Z, z, {}}, false, noise > 0, 0.9995);
}

static void correlations_are_as_good(double colour, double noise, double offset, bool intercept) {
  Matrix signals = gaussian(3, 2500, colour);
  signals.row(0) *= noise;
  signals.row(0).tail(2495) += signals.row(1).head(2495) - 2 * signals.row(2).tail(2495);
  signals.array() += offset;
  const Recording recording(detail::Signals{signals.data(), 3, 2500});
  const auto lags = [](Index first, Index last) {
    Indices all(size_t(last - first));
    std::iota(all.begin(), all.end(), first);
    return all;
  };
  const Monomials terms(detail::candidate_terms({{1, 2, 3}, lags(3, 24), lags(0, 10)}, 1), 3, 23);
  const LaggedRows rows(terms, recording);
  Triangle triangle(rows.shape, intercept, 1);
  const bool found = triangle.absorb_shifts(rows);
  CHECK(found || colour > 0 || noise < 0.1 || !intercept);
  if (found) fits_as_householder(triangle, rows, noise > 0);
}

int main() {
  for (double condition : {1.0, 30.0, 100.0, 300.0, 1e3, 1e4, 1e6, 1e9, 1e12}) {
    for (double noise : {0.0, 1e-3, 1.0, 100.0}) {
      for (Index n : {7, 20, 61})
        sweep(n, condition, noise, false), sweep(n, condition, noise, true);
    }
  }
  for (double colour : {0.0, 0.9, 0.999}) {
    for (double noise : {0.0, 0.03, 1.0}) {
      correlations_are_as_good(colour, noise, 0, false);
      correlations_are_as_good(colour, noise, 1e3, true);
    }
  }
  for (Index n : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70}) {
    for (Index count : {4 * n + 7, Index{767}, Index{1026}}) {
      const Matrix A = gaussian(count, n, 0.9), Y = gaussian(count, 1 + n % 5);
      const Vector weights = gaussian(count, 1).cwiseAbs();
      const Eigen::MatrixXcd Z = A + Complex(0, 1) * gaussian(count, n);
      builders_agree(ArrayRows({A, Y, {}}), false, 1);
      builders_agree(ArrayRows({A, Y, weights}), true, 0.999);
      builders_agree(ArrayRows({Z, Y, {}}), n % 2, 1);
    }
  }
}
