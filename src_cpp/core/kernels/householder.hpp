// The Q-less QR updates: rows go into an upper-trapezoidal [R Z], which keeps R's diagonal >= 0.
#pragma once

#include "core/kernels/prefetch.hpp"
#include "sparselse/types.hpp"

namespace sparselse::kernels {

/// Column-major values with a padded number of rows. Column j is zero below row `lead + j`.
struct Columns {
  double* data;
  Index stride, rows, lead;
};

/// Absorbs `width` columns into the n rows of `R`, by Householder reflections that each touch one
/// row of R and the block. Afterwards columns n and up of the block hold the residuals.
void absorb_block(double* R, Index stride, Index n, Index width, const Columns& block,
                  const Upcoming& upcoming);

/// The same for one padded row `x`, by Givens rotations. They leave rounding errors, not zeros,
/// below the diagonal. Writes each one's cosine and sine to `rotations`.
void absorb_row(double* R, Index stride, Index n, Index width, double* x, double* rotations);

}  // namespace sparselse::kernels
