// A QR factorization that keeps its Q.
#pragma once

#include "sparselse/types.hpp"

namespace sparselse {

using ColumnsRef = Eigen::Ref<Eigen::MatrixXd>;

/// Factors the tall matrix A = Q R by Householder reflections. Q has A's shape. R overwrites the
/// top of A, and scratch values the rest.
void thin_qr(ColumnsRef A, ColumnsRef Q);

}  // namespace sparselse
