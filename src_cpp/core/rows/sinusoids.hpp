// Sinusoids of given frequencies, as the rows of a regression.
#pragma once

#include <algorithm>

#include "core/kernels/trigonometry.hpp"
#include "core/rows/rows.hpp"

namespace sparselse::core {

/// The columns are cos and sin of 2 pi f t for each frequency, or exp(2 pi i f t) if y is complex,
/// and last, if `trend`, the time from the middle of the record. Built block by block.
class SinusoidRows : public Rows {
 public:
  using Values = Eigen::Ref<const Vector>;

  /// y is N x 1 and `weights` N x 1 or empty. The arguments' data must outlive this.
  SinusoidRows(const Values& t, const Values& frequencies, bool trend, const View& y,
               const View& weights = {})
      : t_(t), frequencies_(frequencies), trend_(trend), y_(y), weights_(weights) {
    if (y.rows != t.size()) refuse("y has ", y.rows, " samples but t has ", t.size());
    if (weights.data && (weights.rows != y.rows || weights.complex())) {
      refuse("weights must be real, with one for each of the ", y.rows, " samples");
    }
    shape = {frequencies.size() * (y.complex() ? 1 : 2) + trend, 1, y.complex()};
    count = y.rows;
    slack = padded(1);
    middle_ = count > 0 ? (t.minCoeff() + t.maxCoeff()) / 2 : 0;
    if (resolution() > 1e-2) {
      refuse("frequency times t is too large to give a phase; measure t from the record's start");
    }
  }

  void load(Index first, Index size, Block& block) const override {
    block.rows = size;
    double* t = block.column(shape.unknowns());  // y's column, until y needs it
    std::fill(std::copy_n(t_.data() + first, size, t), t + padded(size), 0.0);
    const Index pairs = frequencies_.size();
    for (Index k = 0; k < pairs; ++k) {
      kernels::cos_sin(frequencies_[k], t, padded(size), block.column(2 * k),
                       block.column(2 * k + 1));
    }
    if (trend_) {
      for (Index i = 0; i < size; ++i) block.column(2 * pairs)[i] = t[i] - middle_;
      if (shape.complex) std::fill_n(block.column(2 * pairs + 1), size, 0.0);
    }
    copy_columns(y_.middle_rows(first, size), t, block.stride(), shape.complex);
    load_weights(weights_, first, size, block);
  }

  /// How far rounding of the phases can move an entry: Structure::resolution.
  double resolution() const {
    if (count == 0 || frequencies_.size() == 0) return 0;
    return 0x1p-51 * kernels::kTurn *
           (1 + t_.cwiseAbs().maxCoeff() * frequencies_.cwiseAbs().maxCoeff());
  }

  double middle() const { return middle_; }

 private:
  Values t_, frequencies_;
  bool trend_;
  View y_, weights_;
  double middle_;
};

}  // namespace sparselse::core
