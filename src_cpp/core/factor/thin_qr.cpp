#include "core/factor/thin_qr.hpp"

#include <Eigen/QR>
#include <algorithm>

#include "core/base/interrupt.hpp"

namespace sparselse::core {
namespace {

// Eigen does the work, a panel of columns at a time, so that no step is too long to interrupt.
// From this many on, it applies reflections as matrix products.
constexpr Index kPanelColumns = 48;

template <class Reflections>
void reflect(const Reflections& reflections, ColumnsRef X) {
  for (Index j = 0; j < X.cols(); j += 4 * kPanelColumns) {
    X.middleCols(j, std::min(4 * kPanelColumns, X.cols() - j)).applyOnTheLeft(reflections);
    checkpoint(double(X.size()));
  }
}

// Returns the factors of the reflections, whose vectors it leaves below R.
Vector triangularize(ColumnsRef A) {
  Vector factors(A.cols());
  for (Index j = 0; j < A.cols(); j += kPanelColumns) {
    const Index rows = A.rows() - j, width = std::min(kPanelColumns, A.cols() - j);
    ColumnsRef panel = A.block(j, j, rows, width);
    const Eigen::HouseholderQR<ColumnsRef> qr(panel);
    factors.segment(j, width) = qr.hCoeffs();
    reflect(qr.householderQ().transpose(), A.bottomRightCorner(rows, A.cols() - j - width));
    checkpoint(double(panel.size()));
  }
  return factors;
}

// X = Q X, where X is upper triangular.
void apply_q(ColumnsRef A, const Vector& factors, ColumnsRef X) {
  for (Index j = (A.cols() - 1) / kPanelColumns * kPanelColumns; j >= 0; j -= kPanelColumns) {
    const Index rows = A.rows() - j, width = std::min(kPanelColumns, A.cols() - j);
    const ColumnsRef panel = A.block(j, j, rows, width);
    const Vector own = factors.segment(j, width);
    reflect(Eigen::householderSequence(panel, own), X.bottomRightCorner(rows, X.cols() - j));
  }
}

}  // namespace

// Slabs of rows are factored alone, and then their stacked triangles.
void thin_qr(ColumnsRef A, ColumnsRef Q) {
  const Index n = A.cols(), slabs = A.rows() / std::max<Index>(2048, 16 * n);
  if (slabs < 2) {
    Q.setIdentity();
    return apply_q(A, triangularize(A), Q);
  }
  const auto slab = [&](ColumnsRef X, Index k) -> ColumnsRef {
    const Index first = k * X.rows() / slabs;
    return X.middleRows(first, (k + 1) * X.rows() / slabs - first);
  };
  Eigen::MatrixXd stacked(slabs * n, n), stacked_q = Eigen::MatrixXd::Zero(slabs * n, n);
  std::vector<Vector> factors;
  for (Index k = 0; k < slabs; ++k) {
    factors.push_back(triangularize(slab(A, k)));
    slab(stacked, k) = slab(A, k).topRows(n).triangularView<Eigen::Upper>();
  }
  thin_qr(stacked, stacked_q);
  for (Index k = 0; k < slabs; ++k) {
    slab(Q, k).setZero().topRows(n) = slab(stacked_q, k);
    apply_q(slab(A, k), factors[k], slab(Q, k));
  }
  A.topRows(n) = stacked.topRows(n);
}

}  // namespace sparselse::core
