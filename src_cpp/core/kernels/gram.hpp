// The Gram matrix of a block, and its Cholesky factor. Matrices are row-major with padded rows.
#pragma once

#include "core/kernels/householder.hpp"

namespace sparselse::kernels {

/// G(i, j) += (column i) . (column j), for i < n and i <= j < width. Some entries just below the
/// diagonal change too. Products among the first n columns take only `own_rows` rows.
void add_products(const Columns& block, Index n, Index width, Index own_rows, double* G,
                  Index stride, Prefetcher& prefetcher);

/// e -= (the first n columns) x. Adds each column's sum to `sums`.
void subtract_prediction(const Columns& block, Index n, const double* x, double* e, double* sums,
                         Prefetcher& prefetcher);

/// Rows of n doubles, `stride` apart. Up to padded(n) of each are read.
struct RowBlock {
  const double* data;
  Index stride, rows, n;
};

/// G(i, j) += (column i) . (column j), for j <= i: the lower triangle wastes less on the padding.
/// What lies above it ends undefined. It prefetches as many rows again.
void add_row_products(const RowBlock& block, double* G, Index stride);

/// e -= (the rows) x, for a padded x. Then adds the columns' products with e, and with the vector
/// `offset` on from it, to two rows of `sums`.
void subtract_row_prediction(const RowBlock& block, const double* x, double* e, Index offset,
                             double* sums, Index stride);

/// Overwrites the n rows of G with the upper-trapezoidal U for which U'U = G + R'R in those rows.
/// R may be null. Returns false if that is not positive definite.
bool cholesky(double* G, const double* R, Index n, Index stride);

}  // namespace sparselse::kernels
