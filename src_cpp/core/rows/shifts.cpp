#include "core/rows/shifts.hpp"

#include <algorithm>

#include "core/kernels/filters.hpp"

namespace sparselse::core {

Indices starts_of_runs(const std::vector<Lagged>& columns) {
  Indices starts;
  for (size_t j = 0; j < columns.size(); ++j) {
    if (j == 0 || columns[j].signal != columns[j - 1].signal ||
        columns[j].lag != columns[j - 1].lag + 1)
      starts.push_back(Index(j));
  }
  starts.push_back(Index(columns.size()));
  return starts;
}

void subtract_shifted(const Eigen::Ref<const Matrix>& signals, const std::vector<Lagged>& columns,
                      const Indices& starts, const double* coef, Index time, Index size,
                      double* e) {
  const auto column = [&](Index j) {
    return signals.row(columns[j].signal).data() + time - columns[j].lag;
  };
  for (size_t run = 0; run + 1 < starts.size(); ++run) {
    const Index first = starts[run], count = starts[run + 1] - first;
    Index zeros = 0;
    for (Index j = first; j < first + count; ++j) zeros += coef[j] == 0;
    const bool dense = count >= 4 && 2 * zeros < count;
    const Index done =
        dense ? kernels::subtract_convolution(coef + first, count, column(first), size, e, e) : 0;
    for (Index j = first; done < size && j < first + count; ++j) {
      if (coef[j] != 0)
        Vector::Map(e + done, size - done) -= coef[j] * Vector::Map(column(j) + done, size - done);
    }
  }
}

}  // namespace sparselse::core
