// What intervals need beyond the fields of a fit.
#include <cmath>

#include "core/rows/rows.hpp"
#include "core/select/quantiles.hpp"

namespace sparselse::detail {

using namespace core;

double student_quantile(double level, double df) {
  if (!(level > 0 && level < 1)) refuse("level is ", level, "; it must be in (0, 1), such as 0.95");
  df = std::min(df, Quantiles::kManyDegrees);
  return std::sqrt(df * Quantiles::exact(1, df, -std::log1p(-level)));
}

void prediction_errors(const Uncertainty& fit, const View& A, const View& weights, double* errors) {
  const Shape& shape = fit.shape;
  if (A.cols != shape.columns)
    refuse("A has ", A.cols, " columns but the model has ", shape.columns);
  if (A.complex() && !shape.complex) refuse("A is complex but the model is real");
  if (weights.data && (weights.rows != A.rows || weights.complex()))
    refuse("weights must be real, with one for each row of A");
  Indices kept;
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
  Vector row(shape.unknowns()), a(side), product(side);
  for (Index i = 0; i < A.rows; ++i) {
    checkpoint(double(side * side + A.cols));
    double weight = 1;
    if (weights.data) copy_row(weights, i, &weight, false);
    if (!(weight >= 0)) throw BadEntry(BadEntry::Argument::weights, i, 0, weight);
    copy_row(A, i, row.data(), shape.complex);
    row -= Vector::Map(fit.center, row.size());
    for (Index part = 0; part < shape.parts(); ++part) {
      for (Index c = 0; c < side; ++c)
        a[c] = c < size ? real_form_entry(shape, row.data(), part, kept[c]) : c - size == part;
      product.noalias() = root.lazyProduct(a);
      *errors++ = unit * std::sqrt(noise / weight / double(shape.parts()) + product.squaredNorm());
    }
  }
}

}  // namespace sparselse::detail
