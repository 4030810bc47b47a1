#include <cmath>

#include "core/factor/builder.hpp"

namespace sparselse::core {

const Builder& householder_builder() {
  static const struct : Builder {
    void absorb(Factor& factor, Block& block, Index rows, Index lead) const override {
      kernels::absorb_block(factor.row(0), factor.table.cols(), factor.n, factor.width,
                            {block.column(0), block.stride(), rows, lead}, block.upcoming);
      for (Index j = factor.n; j < factor.width; ++j)
        factor.row(factor.n)[j] += kernels::squared_norm(block.column(j), rows);
    }
    double error_bound(double samples, double updates) const override {
      return 0x1p-52 * (16 * std::sqrt(samples) + updates / 8);
    }
  } builder;
  return builder;
}

}  // namespace sparselse::core
