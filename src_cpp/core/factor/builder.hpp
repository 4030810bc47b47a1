// Builders: the algorithms that turn prepared rows into a triangular factor.
#pragma once

#include "core/rows/block.hpp"

namespace sparselse::core {

/// [R Z], and in one more row each output's residual sum of squares. Rows are padded.
struct Factor {
  Factor(Index unknowns, Index outputs)
      : n(unknowns), width(unknowns + outputs), table(Matrix::Zero(n + 1, padded(width))) {}

  double* row(Index i) { return table.data() + i * table.cols(); }
  const double* row(Index i) const { return table.data() + i * table.cols(); }

  /// Multiplies all the rows that it stands for by `root`.
  void fade(double root) {
    for (Index i = 0; i < n; ++i) kernels::fade(root, row(i), i, table.cols());
    kernels::fade(root * root, row(n), n, table.cols());
  }
  void scale_column(Index j, double factor) {
    table.col(j) *= factor;
    table(n, j) *= factor;
  }

  Index n, width;
  Matrix table;
};

/// A builder has no state, so triangles and threads share one.
class Builder {
 public:
  virtual ~Builder() = default;

  /// Absorbs the first `rows` (padded) rows of `block`, which it may overwrite. Column j is zero
  /// below row `lead + j`. R's diagonal must stay at 0 or above.
  virtual void absorb(Factor& factor, Block& block, Index rows, Index lead) const = 0;
  /// A bound on the error in a column of the factor, relative to its norm.
  virtual double error_bound(double samples, double updates) const = 0;
};

/// Blocked Householder reflections, in the tuned kernel.
const Builder& householder_builder();
/// The same by Eigen's own QR. It is slower and allocates: the oracle and baseline for the others.
const Builder& eigen_builder();

}  // namespace sparselse::core
