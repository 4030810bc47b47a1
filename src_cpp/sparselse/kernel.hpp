// The Q-less QR updates: rows go into an upper-trapezoidal [R Z], which keeps R's diagonal >= 0.
#pragma once

#include "sparselse/block.hpp"

namespace sparselse::kernel {

/// Folds the first `rows` (padded) rows and `width` columns of `block` into the n rows of `R`, by
/// Householder reflections that each touch one row of R and the block. Afterwards columns n and up
/// of the block hold the residuals. Column j must be zero below row `lead + j`.
void fold_block(double* R, Index stride, Index n, Index width, Block& block, Index rows,
                Index lead);

/// The same for one padded row `x`, by Givens rotations. They leave rounding errors, not zeros,
/// below the diagonal.
void fold_row(double* R, Index stride, Index n, Index width, double* x);

}  // namespace sparselse::kernel
