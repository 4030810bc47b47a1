#include <cmath>

#include "core/factor/builder.hpp"

namespace sparselse::core {

namespace {

struct HouseholderBuilder : Builder {
  explicit HouseholderBuilder(bool with_gram) : with_gram_(with_gram) {}
  bool allows_gram() const override { return with_gram_; }

  void absorb(Factor& factor, Block& block, Index rows, Index lead) const override {
    kernels::absorb_block(factor.row(0), factor.table.cols(), factor.n, factor.width,
                          {block.column(0), block.stride(), rows, lead}, block.upcoming);
    for (Index j = factor.n; j < factor.width; ++j)
      factor.row(factor.n)[j] += kernels::squared_norm(block.column(j), rows);
  }
  double error_bound(double samples, double updates) const override {
    return 0x1p-52 * (16 * std::sqrt(samples) + updates / 8);
  }

 private:
  bool with_gram_;
};

}  // namespace

const Builder& householder_builder() {
  static const HouseholderBuilder builder(false);
  return builder;
}

const Builder& fastest_builder() {
  static const HouseholderBuilder builder(true);
  return builder;
}

}  // namespace sparselse::core
