// Predictions, and what intervals need beyond the fields of a fit.
#include <cmath>

#include "core/base/interrupt.hpp"
#include "core/rows/reading.hpp"
#include "core/select/quantiles.hpp"

namespace sparselse::detail {

using namespace core;

double student_quantile(double level, double df) {
  if (!(level > 0 && level < 1)) refuse("level is ", level, "; it must be in (0, 1), such as 0.95");
  df = std::min(df, Quantiles::kManyDegrees);
  thread_local double last_level = 0, last_df = 0, last = 0;  // a loop asks again and again
  if (level != last_level || df != last_df)
    last = std::sqrt(df * Quantiles::exact(1, df, -std::log1p(-level)));
  last_level = level, last_df = df;
  return last;
}

bool predict(const double* coef, double level, const View& A, double* y) {
  const bool forward = A.row_stride > 0 || (A.rows == 1 && A.row_stride == 0);
  if (!holds_aligned_doubles(A) || A.col_stride != 8 || !forward) return false;
  const Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> rows(
      reinterpret_cast<const double*>(A.data), A.rows, A.cols,
      Eigen::OuterStride<>(A.row_stride / 8));
  auto result = Eigen::VectorXd::Map(y, A.rows);
  result.setConstant(level).noalias() += rows * Eigen::VectorXd::Map(coef, A.cols);
  return result.allFinite();
}

bool prediction_bounds(const Uncertainty& fit, const View& A, const View& weights, double coverage,
                       double* low, double* high) {
  const Shape& shape = fit.shape;
  if (A.cols != shape.columns)
    refuse("A has ", A.cols, " columns but the model has ", shape.columns);
  if (A.complex() && !shape.complex) refuse("A is complex but the model is real");
  if (weights.data && (weights.rows != A.rows || weights.complex()))
    refuse("weights must be real, with one for each row of A");
  const double quantile = student_quantile(coverage, fit.df);
  Indices kept;
  kept.reserve(size_t(shape.unknowns()));
  for (Index j = 0; j < shape.unknowns(); ++j) {
    if (fit.support[j]) kept.push_back(j);
  }
  const Index size = Index(kept.size()),
              side = Index(std::lround(std::sqrt(double(fit.root_size))));
  if (side * side != fit.root_size || (side != size && side != size + shape.parts()))
    refuse("the fit's covariance does not match its support");
  // In units of the noise, whose square may be out of range.
  const double unit = fit.residual_std > 0 ? fit.residual_std : 1, noise = fit.residual_std / unit;
  const Matrix root = Matrix::Map(fit.covariance_root, side, side) / unit;
  const Index n = shape.unknowns(), parts = shape.parts();
  constexpr Index kRows = 64;
  using Values = Eigen::Array<double, kRows, 1>;
  Eigen::Array<double, kRows, Eigen::Dynamic> columns(kRows, n + 1);
  columns.col(n).setOnes();
  bool finite = true;
  for (Index first = 0; first < A.rows; first += kRows) {
    const Index count = std::min(kRows, A.rows - first);
    checkpoint(double(kRows * (side * side + n)));
    if (count < kRows) columns.leftCols(n).setZero();
    copy_columns(A.middle_rows(first, count), columns.data(), kRows, shape.complex);
    if (weights.data) copy_columns(weights.middle_rows(first, count), &columns(0, n), 0, false);
    for (Index i = 0; weights.data && i < count; ++i) {
      if (!(columns(i, n) >= 0))
        throw BadEntry(BadEntry::Argument::weights, first + i, 0, columns(i, n));
    }
    for (Index part = 0; part < parts; ++part) {
      // Column j of the real form is this sign times column j ^ part.
      const auto sign = [&](Index j) { return shape.complex && part == 0 && (j & 1) ? -1.0 : 1.0; };
      Values middle = Values::Constant(fit.level[part]),
             squares = Values::Constant(noise / double(parts));
      for (Index j = 0; j < n; ++j) middle += sign(j) * fit.coef[j] * columns.col(j ^ part);
      finite &= middle.allFinite();
      if (weights.data) squares /= columns.col(n);
      for (Index i = 0; i < side; ++i) {
        Values product = Values::Constant(side > size ? root(i, size + part) : 0);
        for (Index c = 0; c < size; ++c) {
          const Index j = kept[c];
          if (root(i, c) != 0)
            product += sign(j) * root(i, c) * (columns.col(j ^ part) - fit.center[j ^ part]);
        }
        squares += product.square();
      }
      for (Index i = 0; i < count; ++i) {
        const double half = quantile * unit * std::sqrt(squares[i]);
        low[(first + i) * parts + part] = middle[i] - half;
        high[(first + i) * parts + part] = middle[i] + half;
      }
    }
  }
  return finite;
}

}  // namespace sparselse::detail
