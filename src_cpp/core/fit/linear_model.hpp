// Coefficients and a constant, and what they predict.
#pragma once

#include "core/factor/triangle.hpp"

namespace sparselse::core {

/// One output's model in the real form. It owns nothing.
struct LinearModel {
  const double* coef;
  const double* level;  ///< the constant, for the rows as the core is given them

  /// One part of the prediction for the entries of a row of A, without the constant.
  double combine(const Shape& shape, const double* row, Index part) const {
    double sum = 0;
    for (Index j = 0; j < shape.unknowns(); ++j)
      sum += real_form_entry(shape, row, part, j) * coef[j];
    return sum;
  }

  /// The weighted sum of squared residuals on the rows of a triangle's output k, times `scale`
  /// squared. `x` is scratch space for unknowns() values.
  double squared_error(const Triangle& rows, Index k, double scale, Vector& x) const {
    const Shape& shape = rows.shape();
    const Preparation& prepared = rows.preparation();
    const Output y = rows.output(k);
    const Index n = shape.unknowns();
    for (Index j = 0; j < n; ++j) x[j] = coef[j] * y.scale / prepared.scale()[j];
    double sum = y.rss;
    for (Index i = 0; i < n; ++i) {
      sum += std::pow(
          y.z[i * y.stride] - Vector::Map(rows.factor().row(i) + i, n - i).dot(x.tail(n - i)), 2);
    }
    sum = sum * (scale / y.scale) * (scale / y.scale);
    for (Index part = 0; rows.intercept() && part < shape.parts(); ++part) {
      const double high =
          y.mean[part].pivot - level[part] - combine(shape, prepared.mean_high(), part);
      const double low = y.mean[part].offset - combine(shape, prepared.mean_low(), part);
      sum += std::pow((high + low) * scale * std::sqrt(y.counts.sum_fv), 2);
    }
    return sum;
  }

  /// One part of y less its prediction, for each row of a loaded block of one output.
  void residuals(const Block& block, Index part, double* values) const {
    const Shape& shape = block.shape();
    const auto column = [&](Index j) { return Eigen::ArrayXd::Map(block.column(j), block.rows); };
    auto e = Eigen::ArrayXd::Map(values, block.rows);
    e = column(shape.unknowns() + part) - level[part];
    for (Index j = 0; j < shape.unknowns(); ++j) {
      if (const double factor = real_form_entry(shape, coef, part, j); factor != 0)
        e -= factor * column(j);
    }
  }
};

}  // namespace sparselse::core
