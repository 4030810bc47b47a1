// Rows whose noise is coloured, filtered until it is white.
#pragma once

#include <numeric>

#include "core/kernels/filters.hpp"
#include "core/rows/rows.hpp"

namespace sparselse::core {

/// The coefficients phi of e[t] = phi[0] e[t-1] + phi[1] e[t-2] + ... + white noise.
using Autoregression = std::vector<Complex>;

/// Raises the order of `phi` by one, with that reflection coefficient: a step of Levinson's
/// recursion.
inline void extend(Autoregression& phi, Complex reflection) {
  const double re = reflection.real(), im = reflection.imag();
  double *low = reinterpret_cast<double*>(phi.data()), *high = low + 2 * phi.size();
  for (; low < high; low += 2) {
    high -= 2;
    const double a = low[0], b = low[1], c = high[0], d = high[1];
    low[0] = a - (re * c + im * d), low[1] = b - (im * c - re * d);
    high[0] = c - (re * a + im * b), high[1] = d - (im * a - re * b);
  }
  phi.push_back(reflection);
}

/// Row i is row i + order of `source`, filtered. It has weight 0 if it draws on a gap.
class WhitenedRows : public Rows {
 public:
  /// `source` must outlive this. Without an intercept, its all-zero rows are gaps.
  WhitenedRows(const Rows& source, Autoregression phi, bool intercept)
      : Rows(source), source_(source), phi_(std::move(phi)), intercept_(intercept) {
    filtering = {1.0 - std::accumulate(phi_.begin(), phi_.end(), Complex{}), Index(phi_.size()),
                 phi_.data()};
    count -= filtering.order;
    slack += filtering.order + padded(1);
  }

  WhitenedRows(const WhitenedRows&) = delete;

  // In place: output row i needs only input rows i and later.
  void load(Index first, Index size, Block& block) const override {
    const Index order = filtering.order, extent = padded(size);
    source_.load(first, size + order, block);
    if (!intercept_) block.exclude_silence();
    block.rows = size;
    for (Index j = 0; j < shape.width(); ++j)
      std::fill_n(block.column(j) + size + order, extent - size, 0.0);
    for (Index j = 0; j < shape.width(); j += shape.parts()) {
      if (shape.complex) {
        kernels::filter(phi_.data(), order, block.column(j), block.column(j + 1), extent);
      } else {
        kernels::filter(phi_.data(), order, block.column(j), extent);
      }
    }
    if (!block.weighted) return;
    double* v = block.weights();
    for (Index i = 0, run = 0; i < size + order; ++i) {
      run = v[i] > 0 ? run + 1 : 0;
      if (i >= order) v[i - order] = run > order ? v[i] : 0;
    }
  }

  // Filtering commutes with the lags.
  std::optional<Shifts> shifts(bool intercept) const override {
    std::optional<Shifts> found = source_.shifts(intercept);
    if (!found) return {};
    found->length -= filtering.order;
    for (Index s = 0; s < found->signals.rows(); ++s)
      kernels::filter(phi_.data(), filtering.order, &found->signals(s, 0), padded(found->length));
    return found;
  }

  void locate(Index first, Index size, Block& block) const override {
    source_.locate(first + filtering.order, size, block);
  }

 private:
  const Rows& source_;
  Autoregression phi_;
  bool intercept_;
};

}  // namespace sparselse::core
