#include <Eigen/QR>

#include "core/factor/builder.hpp"

namespace sparselse::core {

const Builder& eigen_builder() {
  static const struct : Builder {
    void absorb(Factor& factor, Block& block, Index rows, Index) const override {
      const Index n = factor.n, width = factor.width;
      using Columns = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
      Eigen::MatrixXd stacked(n + rows, width);
      stacked.topRows(n) = factor.table.topLeftCorner(n, width).triangularView<Eigen::Upper>();
      stacked.bottomRows(rows) = Columns(block.column(0), rows, width, block.stride());
      Eigen::Ref<Eigen::MatrixXd> A = stacked.leftCols(n), y = stacked.rightCols(width - n);
      const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> qr(A);
      y.applyOnTheLeft(qr.householderQ().transpose());
      for (Index i = 0; i < n; ++i) {
        const double sign = stacked(i, i) < 0 ? -1 : 1;
        factor.table.row(i).segment(i, width - i) = sign * stacked.row(i).tail(width - i);
      }
      Columns(block.column(n), rows, width - n, block.stride()) = y.bottomRows(rows);
      factor.table.row(n).segment(n, width - n) += y.bottomRows(rows).colwise().squaredNorm();
    }
    double error_bound(double samples, double updates) const override {
      return householder_builder().error_bound(samples, updates);
    }
  } builder;
  return builder;
}

}  // namespace sparselse::core
