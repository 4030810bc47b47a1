// Builders: the algorithms that turn prepared rows into a triangular factor.
#pragma once

#include "core/rows/block.hpp"

namespace sparselse::core {

/// Sums over the residuals that blocks left as they were absorbed. Each block's are those of the
/// full fit up to then, so they tell roughly, and almost for free, whether the noise is unusual.
struct Moments {
  double sum = 0, squares = 0, lagged = 0, fourth = 0;

  /// Those of residuals that are `factor` times as large.
  Moments operator*(double factor) const {
    const double f = factor * factor;
    return {sum * factor, squares * f, lagged * f, fourth > 1e-250 ? fourth * f * f : 0};
  }
  void operator+=(const Moments& other) {
    sum += other.sum, squares += other.squares, lagged += other.lagged, fourth += other.fourth;
  }
};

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
    for (Moments& own : moments) own = own * root;
  }
  void scale_column(Index j, double factor) {
    table.col(j) *= factor;
    table(n, j) *= factor;
    if (j >= n && !moments.empty()) moments[j - n] = moments[j - n] * factor;
  }

  Index n, width;
  Matrix table;
  std::vector<Moments> moments;  ///< by output; empty if they are not gathered
};

/// A builder has no state, so triangles and threads share one.
class Builder {
 public:
  virtual ~Builder() = default;

  /// Absorbs the first `rows` (padded) rows of `block`, which it may overwrite. Column j is zero
  /// below row `lead + j`. R's diagonal must stay at 0 or above, and the outputs' columns must
  /// end as their residuals.
  virtual void absorb(Factor& factor, Block& block, Index rows, Index lead) const = 0;
  /// Whether long runs of well-conditioned rows may go to a GramBuilder instead.
  virtual bool allows_gram() const { return false; }

  /// A bound on the error in a column of the factor, relative to its norm.
  virtual double error_bound(double samples, double updates) const = 0;
};

/// Blocked Householder reflections, in the tuned kernel.
const Builder& householder_builder();
/// The same, but for runs of rows that a GramBuilder can take.
const Builder& fastest_builder();

/// The same by Eigen's own QR. It is slower and allocates: the oracle and baseline for the others.
const Builder& eigen_builder();

}  // namespace sparselse::core
