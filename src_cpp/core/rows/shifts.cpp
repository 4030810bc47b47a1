#include "core/rows/shifts.hpp"

#include <algorithm>

#include "core/kernels/filters.hpp"

namespace sparselse::core {

Index end_of_run(const std::vector<Lagged>& columns, Index j) {
  while (++j < Index(columns.size()) && columns[j].signal == columns[j - 1].signal &&
         columns[j].lag == columns[j - 1].lag + 1) {
  }
  return j;
}

void subtract_shifted(const Eigen::Ref<const Matrix>& signals, const std::vector<Lagged>& columns,
                      const double* coef, Index time, Index size, double* e) {
  const auto column = [&](Index j) {
    return signals.row(columns[j].signal).data() + time - columns[j].lag;
  };
  for (Index j = 0; j < Index(columns.size());) {
    const Index end = end_of_run(columns, j), zeros = std::count(coef + j, coef + end, 0.0);
    const bool dense = end - j >= 4 && 2 * zeros < end - j;
    const Index done =
        dense ? kernels::subtract_convolution(coef + j, end - j, column(j), size, e) : 0;
    for (; j < end; ++j) {
      if (coef[j] != 0 && done < size)
        Vector::Map(e + done, size - done) -= coef[j] * Vector::Map(column(j) + done, size - done);
    }
  }
}

}  // namespace sparselse::core
