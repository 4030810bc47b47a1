// A QR factorization that keeps its Q.
#pragma once

#include "core/base/arrays.hpp"

namespace sparselse::core {

using ColumnsRef = Eigen::Ref<Eigen::MatrixXd>;

/// Factors the tall matrix A = Q R by Householder reflections. Q has A's shape. R overwrites the
/// top of A, and scratch values the rest.
void thin_qr(ColumnsRef A, ColumnsRef Q);

}  // namespace sparselse::core
