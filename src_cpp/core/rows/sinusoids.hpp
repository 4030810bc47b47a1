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

  /// t ascends, and `weights` may be empty. The arguments' data must outlive this.
  SinusoidRows(const Values& t, Vector frequencies, bool trend, const Series& y,
               const Vector& weights)
      : t_(t),
        frequencies_(std::move(frequencies)),
        trend_(trend),
        y_(y),
        weights_(weights.size() ? View(weights) : View()) {
    shape = {frequencies_.size() * (3 - y.cols()) + trend, 1, y.cols() == 2};
    count = y.rows();
    slack = padded(1);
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
      for (Index i = 0; i < size; ++i) block.column(2 * pairs)[i] = t[i] - middle();
      if (shape.complex) std::fill_n(block.column(2 * pairs + 1), size, 0.0);
    }
    for (Index part = 0; part < y_.cols(); ++part)
      std::copy_n(&y_(first, part), size, t + part * block.stride());
    load_weights(weights_, first, size, block);
  }

  /// How far rounding of the phases can move an entry: Structure::resolution.
  double resolution() const {
    if (frequencies_.size() == 0) return 0;
    return 0x1p-51 * kernels::kTurn *
           (1 + std::max(-t_[0], t_[count - 1]) * frequencies_.cwiseAbs().maxCoeff());
  }

  double middle() const { return (t_[0] + t_[count - 1]) / 2; }

 protected:
  Values t_;

 private:
  Vector frequencies_;
  bool trend_;
  const Series& y_;
  View weights_;
};

}  // namespace sparselse::core
