// Coefficients and a constant, and what they predict.
#pragma once

#include "core/rows/block.hpp"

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
