#include "core/factor/correlations.hpp"

#include <algorithm>

#include "core/base/interrupt.hpp"
#include "core/kernels/filters.hpp"

namespace sparselse::core {
namespace {

constexpr Index kStretch = 2048;

class Correlations {
 public:
  // With an intercept, the signals are first moved near 0.
  Correlations(Shifts shifts, bool intercept)
      : columns_(std::move(shifts.columns)),
        n_(Index(columns_.size())),
        first_(shifts.memory),
        rows_(shifts.signals.cols() - first_),
        intercept_(intercept),
        pivots_(shifts.signals.rowwise().mean() * double(intercept)),
        signals_(shifts.signals.rows(), shifts.signals.cols() + padded(1)),
        sums_(n_) {
    signals_.leftCols(first_ + rows_) = shifts.signals.colwise() - pivots_;
    signals_.rightCols(padded(1)).setZero();
    for (Index j = 0; j < n_; ++j) {
      const bool follows = j > 0 && columns_[j].signal == columns_[j - 1].signal &&
                           columns_[j].lag == columns_[j - 1].lag + 1;
      if (!follows) starts_.push_back(j);
      sums_[j] = follows ? sums_[j - 1] + column(j)[0] - column(j)[rows_]
                         : Vector::Map(column(j), rows_).sum();
    }
    starts_.push_back(n_);
  }

  // Within two runs of lags, a step down the diagonal adds one product at the start and drops one
  // at the end.
  Matrix among_columns() const {
    Matrix G = Matrix::Zero(n_ + 1, padded(n_ + 1));
    for (size_t a = 0; a + 1 < starts_.size(); ++a) {
      for (size_t b = a; b + 1 < starts_.size(); ++b) {
        const Index top = starts_[a], left = starts_[b], width = starts_[b + 1] - left;
        G.row(top).segment(left, width) = with_run(column(top), b);
        if (b > a) G.col(left).segment(top, starts_[a + 1] - top) = with_run(column(left), a);
        for (Index i = top + 1; i < starts_[a + 1]; ++i) {
          const double *x = column(i), *y = column(left);
          for (Index j = std::max(i, left + 1); j < left + width; ++j)
            G(i, j) = G(i - 1, j - 1) + (x[0] * y[left - j] - x[rows_] * y[rows_ + left - j]);
        }
      }
    }
    for (Index i = 0; intercept_ && i < n_; ++i)
      G.row(i).segment(i, n_ - i) -= sums_[i] / double(rows_) * sums_.tail(n_ - i);
    return G;
  }

  // Completes G with the residuals under `coef`. Returns their mean.
  double add_residuals(const Vector& coef, Matrix& G) const {
    Vector e = signals_.row(0).segment(first_, rows_);
    for (Index at = 0; at < rows_; at += kStretch / 4) {
      checkpoint(double(kStretch / 4 * n_));
      subtract_shifted(signals_, columns_, coef.data(), first_ + at,
                       std::min(kStretch / 4, rows_ - at), &e[at]);
    }
    const double mean = intercept_ ? e.mean() : 0;
    e.array() -= mean;
    for (size_t b = 0; b + 1 < starts_.size(); ++b)
      G.col(n_).segment(starts_[b], starts_[b + 1] - starts_[b]) = with_run(e.data(), b);
    G(n_, n_) = e.squaredNorm();
    return mean;
  }

  // As Preparation's table.
  Matrix table(const Matrix& G, double output_mean) const {
    Matrix table = Matrix::Ones(4, n_ + 1);
    table.row(0) = G.diagonal();
    for (Index j = 0; j < n_; ++j)
      table.col(j).tail<2>() =
          split(pivots_[columns_[j].signal], intercept_ ? sums_[j] / double(rows_) : 0);
    table.col(n_).tail<2>() = split(pivots_[0], output_mean);
    return table;
  }

  // The steps lose digits if a column has little of its signal's energy: the rest lies at the ends,
  // or in its mean.
  bool keeps_digits(const Matrix& G) const {
    const Vector whole = signals_.rowwise().squaredNorm();
    for (Index j = 0; j < n_; ++j) {
      if (!(4 * G(j, j) > whole[columns_[j].signal])) return false;
    }
    return true;
  }

  Index rows() const { return rows_; }

 private:
  static Eigen::Vector2d split(double a, double b) {
    const double sum = a + b, part = sum - a;
    return {sum, (a - (sum - part)) + (b - part)};
  }

  const double* column(Index j) const {
    return &signals_(columns_[j].signal, first_ - columns_[j].lag);
  }

  // The products of x with the columns of one run.
  Vector with_run(const double* x, size_t run) const {
    std::vector<Complex> sums(size_t(starts_[run + 1] - starts_[run]));
    Eigen::Matrix<double, kStretch, 1> last;
    for (Index at = 0; at < rows_; at += kStretch) {
      const Index size = std::min(kStretch, rows_ - at);
      checkpoint(double(size) * double(sums.size()));
      if (size < kStretch) last.setZero().head(size) = Vector::Map(x + at, size);
      kernels::correlate(size < kStretch ? last.data() : x + at, column(starts_[run]) + at,
                         padded(size), 1, sums);
    }
    return Eigen::VectorXcd::Map(sums.data(), Index(sums.size())).real();
  }

  std::vector<Lagged> columns_;
  Index n_, first_, rows_;
  bool intercept_;
  Vector pivots_;
  Matrix signals_;
  Vector sums_;     // of each column
  Indices starts_;  // of the runs of columns whose lags follow each other
};

}  // namespace

std::optional<Triangle> triangle_of_shifts(Shifts shifts, bool intercept, GramBuilder& gram) {
  const Shape shape{Index(shifts.columns.size())};
  const Index n = shape.columns;
  const Correlations correlations(std::move(shifts), intercept);
  Matrix G = correlations.among_columns();
  Vector coef = Vector::Zero(n);
  const double mean = correlations.add_residuals(coef, G);
  const Matrix table = correlations.table(G, mean);
  if (!(table.row(0).array() > 0x1p-200 && table.row(0).array() < 0x1p200).all()) return {};
  if (!correlations.keeps_digits(G)) return {};

  // The first round finds a fit. If that leaves little of y, its residuals take the place of y.
  Factor factor(n, 1);
  const double squares = G(n, n);
  G(n, n) = 2 * squares;
  if (!gram.factor_whole(G, coef, table.data(), factor)) return {};
  if (!(squares <= GramBuilder::kMostExcess * (factor.table(n, n) -= squares))) {
    coef = factor.table.topLeftCorner(n, n).triangularView<Eigen::Upper>().solve(
        factor.table.col(n).head(n));
    correlations.add_residuals(coef, G);
    if (!gram.factor_whole(G, coef, table.data(), factor)) return {};
  }
  const double rows = double(correlations.rows());
  const Counts counts{correlations.rows(),  correlations.rows() - 1, rows, rows, rows,
                      std::ceil(rows / 256)};
  return Triangle({shape, intercept, 1, table, counts}, std::move(factor));
}

}  // namespace sparselse::core
