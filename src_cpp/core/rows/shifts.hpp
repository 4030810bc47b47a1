// Rows whose columns are delayed copies of a few signals.
#pragma once

#include <vector>

#include "core/base/arrays.hpp"
#include "sparselse/detail.hpp"

namespace sparselse::core {

/// Row i has the values at time i + memory, less their lags. The output is signal 0.
struct Shifts {
  Matrix signals;  ///< `length` samples of each, and a vector's length of working space
  Index length, memory;
  std::vector<Lagged> columns;
  Indices starts;  ///< of the runs of columns whose lags follow each other, and the end of the last
};

/// As Shifts::starts.
Indices starts_of_runs(const std::vector<Lagged>& columns);

/// e -= the columns at times [time, time + size), times `coef`.
void subtract_shifted(const Eigen::Ref<const Matrix>& signals, const std::vector<Lagged>& columns,
                      const Indices& starts, const double* coef, Index time, Index size, double* e);

}  // namespace sparselse::core
