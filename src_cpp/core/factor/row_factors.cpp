#include "core/factor/row_factors.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {

// f for rows 0 to `last`, cut off long before it would be denormal.
const double* RowFactors::forgetting_weights(double forgetting, Index last) {
  double* table = &data_(2, 0);
  if (tabulated_ != forgetting) {
    tabulated_ = forgetting;
    double f = 1;
    for (Index i = data_.cols() - 1; i >= 0; --i) {
      table[i] = f;
      f = f > 1e-150 ? f * forgetting : 0;
    }
  }
  return table + (data_.cols() - 1 - last);
}

Counts RowFactors::assign(const double* weights, Index rows, double forgetting, bool intercept) {
  rows_ = rows;
  pivot_row_ = 0;
  uniform_ = !weights && forgetting == 1;
  Counts counts{rows, rows - 1, double(rows), double(rows), double(rows), 1};
  if (uniform_) return counts;

  const Index extent = padded(rows);
  double *root = &data_(0, 0), *fv = &data_(1, 0);
  std::fill(weights ? std::copy_n(weights, rows, fv) : std::fill_n(fv, rows, 1.0), fv + extent,
            0.0);
  Index samples = 0, last = rows - 1;
  for (Index i = 0; i < rows; ++i) samples += fv[i] != 0;
  if (samples == 0) return {};
  while (fv[last] == 0) --last;
  counts = {samples, last, double(samples), double(samples), 0, 1};

  if (forgetting != 1) {
    const double* f = forgetting_weights(forgetting, last);
    for (Index i = 0; i <= last; ++i) root[i] = fv[i] != 0 ? f[i] : 0;
    std::fill(root + last + 1, root + extent, 0.0);
    counts.sum_f = kernels::sum(root, extent);
    counts.sum_f2 = kernels::squared_norm(root, extent);
    for (Index i = 0; i < extent; ++i) fv[i] *= root[i];
  }
  counts.sum_fv = kernels::sum(fv, extent);
  for (Index i = 0; i < extent; ++i) root[i] = std::sqrt(fv[i]);
  if (intercept) {
    const double inverse = 1 / counts.sum_fv;
    for (Index i = 0; i < extent; ++i) fv[i] *= inverse;
    // Any row of at least half the average weight lies near enough to the mean to serve as pivot.
    pivot_row_ = last;
    while (pivot_row_ > 0 && fv[pivot_row_] * double(rows) < 0.5) --pivot_row_;
  }
  return counts;
}

}  // namespace sparselse::core
