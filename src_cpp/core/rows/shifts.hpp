// Rows whose columns are delayed copies of a few signals.
#pragma once

#include <vector>

#include "core/base/arrays.hpp"
#include "sparselse/detail.hpp"

namespace sparselse::core {

/// Row i has the values at time i + memory, less their lags. The output is signal 0.
struct Shifts {
  Matrix signals;
  std::vector<Lagged> columns;
  Index memory;
};

/// e -= the columns at times [time, time + size), times `coef`.
inline void subtract_shifted(const Eigen::Ref<const Matrix>& signals,
                             const std::vector<Lagged>& columns, const double* coef, Index time,
                             Index size, double* e) {
  const auto column = [&](size_t j) {
    return Vector::Map(signals.row(columns[j].signal).data() + time - columns[j].lag, size);
  };
  auto rest = Vector::Map(e, size);
  size_t group[4], count = 0;
  for (size_t j = 0; j < columns.size(); ++j) {
    if (coef[j] != 0) group[count++] = j;
    if (count < 4) continue;
    const auto [a, b, c, d] = group;
    rest -= coef[a] * column(a) + coef[b] * column(b) + coef[c] * column(c) + coef[d] * column(d);
    count = 0;
  }
  while (count-- > 0) rest -= coef[group[count]] * column(group[count]);
}

}  // namespace sparselse::core
