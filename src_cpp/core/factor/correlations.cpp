#include "core/factor/correlations.hpp"

#include <algorithm>

#include "core/base/interrupt.hpp"
#include "core/factor/condition.hpp"
#include "core/kernels/filters.hpp"
#include "core/kernels/gram.hpp"

namespace sparselse::core {
namespace {

constexpr Index kStretch = 2048;

class Correlations {
 public:
  // With an intercept, the signals are first moved near 0.
  Correlations(Shifts shifts, bool intercept)
      : columns_(std::move(shifts.columns)),
        starts_(std::move(shifts.starts)),
        n_(Index(columns_.size())),
        first_(shifts.memory),
        rows_(shifts.length - first_),
        intercept_(intercept),
        signals_(std::move(shifts.signals)),
        pivots_(Vector::Zero(signals_.rows())),
        sums_(Vector::Zero(n_)) {
    signals_.rightCols(signals_.cols() - shifts.length).setZero();
    if (!intercept) return;
    for (Index s = 0; s < signals_.rows(); ++s) {
      auto signal = signals_.row(s).head(shifts.length);
      signal.array() -= pivots_[s] = signal.mean();
    }
    for (size_t run = 0; run + 1 < starts_.size(); ++run) {
      sums_[starts_[run]] = Vector::Map(column(starts_[run]), rows_).sum();
      for (Index j = starts_[run] + 1; j < starts_[run + 1]; ++j)
        sums_[j] = sums_[j - 1] + column(j)[0] - column(j)[rows_];
    }
  }

  // Within two runs of lags, a step down the diagonal adds one product at the start and drops one
  // at the end.
  void write_products(Matrix& G) const {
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
  }

  // Writes the columns' products with the residuals under `coef`, and then the squares of those.
  // Returns their mean.
  double correlate_residuals(const Vector& coef, Vector& products) const {
    Vector e = signals_.row(0).segment(first_, rows_);
    subtract_shifted(signals_, columns_, starts_, coef.data(), first_, rows_, e.data());
    const double mean = intercept_ ? e.mean() : 0;
    e.array() -= mean;
    for (size_t b = 0; b + 1 < starts_.size(); ++b)
      products.segment(starts_[b], starts_[b + 1] - starts_[b]) = with_run(e.data(), b);
    products[n_] = e.squaredNorm();
    return mean;
  }

  void write_means(double output_mean, Preparation& preparation) const {
    for (Index j = 0; j < n_; ++j)
      preparation.set_mean(j, {pivots_[columns_[j].signal], sums_[j] / double(rows_)});
    preparation.set_mean(n_, {pivots_[0], output_mean});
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
  Indices starts_;
  Index n_, first_, rows_;
  bool intercept_;
  Matrix signals_;
  Vector pivots_;
  Vector sums_;  // of each column
};

}  // namespace

bool factor_shifts(Shifts shifts, Preparation& preparation, Factor& factor) {
  const Index n = factor.n;
  const Correlations correlations(std::move(shifts), preparation.intercept());
  Matrix& table = factor.table;
  correlations.write_products(table);
  Vector coef = Vector::Zero(n), z(n + 1);
  correlations.write_means(correlations.correlate_residuals(coef, z), preparation);
  table(n, n) = z[n];
  const Vector energy = table.diagonal();
  if (!preparation.count_unprepared(correlations.rows(), correlations.rows() - 1, energy.data()) ||
      !correlations.keeps_digits(table) ||
      !kernels::cholesky(table.data(), nullptr, n, table.cols()))
    return false;
  Condition condition;
  condition.reserve(n);
  if (!condition.is_moderate(table, energy.data())) return false;

  // The first round finds a fit. If that leaves little of y, its residuals take the place of y.
  for (int round = 0;; ++round) {
    forward_substitute(table, z.data());
    table.col(n).head(n) += z.head(n);
    const double rss = z[n] - z.head(n).squaredNorm();
    table(n, n) = std::max(rss, 0.0);
    if (keeps_digits_of_rss(z[n], rss, energy[n])) return true;
    if (round == 1) return false;
    back_substitute(table, (coef = z.head(n)).data());
    correlations.correlate_residuals(coef, z);
  }
}

}  // namespace sparselse::core
