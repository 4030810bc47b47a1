// The array types of the core.
#pragma once

#include <Eigen/Core>

#include "sparselse/types.hpp"

namespace sparselse::core {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
/// A series in time: one column, or two for its real and imaginary parts.
using Series = Eigen::MatrixXd;
/// One flag for each term. Not char, whose stores make the compiler reload every pointer.
using Mask = std::vector<int>;

}  // namespace sparselse::core
