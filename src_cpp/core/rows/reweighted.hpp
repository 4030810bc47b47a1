// Rows with a further weight each.
#pragma once

#include <utility>

#include "core/rows/rows.hpp"

namespace sparselse::core {

class ReweightedRows : public Rows {
 public:
  /// Both must outlive this. `factors` has an entry for each row, and may change between passes.
  ReweightedRows(const Rows& source, const double* factors)
      : Rows(source), source_(source), factors_(factors) {}

  void load(Index first, Index size, Block& block) const override {
    source_.load(first, size, block);
    auto weights = Eigen::ArrayXd::Map(block.weights(), size);
    if (!std::exchange(block.weighted, true)) weights.setOnes();
    weights *= Eigen::ArrayXd::Map(factors_ + first, size);
  }
  void locate(Index first, Index size, Block& block) const override {
    source_.locate(first, size, block);
  }
  Index number_of(Index row) const override { return source_.number_of(row); }

 private:
  const Rows& source_;
  const double* factors_;
};

}  // namespace sparselse::core
