// The tuned builder against Eigen's QR, at sizes around the vector and block edges.
#include "check.hpp"
#include "core/factor/triangle.hpp"
#include "core/rows/arrays.hpp"

using namespace sparselse;
using namespace sparselse::core;

// Absorbs the rows in two parts, and merges those.
static Matrix table(const Builder& builder, const ArrayRows& rows, bool intercept,
                    double forgetting) {
  Triangle first(rows.shape, intercept, forgetting, builder), second = first;
  Scratch scratch(rows.shape, Block::best_capacity(rows.shape));
  first.absorb(rows, 0, rows.count / 2, scratch);
  second.absorb(rows, rows.count / 2, rows.count, scratch);
  first.merge(second, scratch);
  return first.table();
}

static void builders_agree(const ArrayRows& rows, bool intercept, double forgetting) {
  const Matrix tuned = table(householder_builder(), rows, intercept, forgetting);
  const Matrix plain = table(eigen_builder(), rows, intercept, forgetting);
  CHECK(((tuned - plain).colwise().norm().array() <= 1e-12 * plain.colwise().norm().array()).all());
}

int main() {
  for (Index n : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70}) {
    for (Index count : {4 * n + 7, Index{767}, Index{1026}}) {
      const Matrix A = gaussian(count, n, 0.9), Y = gaussian(count, 1 + n % 5);
      const Vector weights = gaussian(count, 1).cwiseAbs();
      const Eigen::MatrixXcd Z = A + Complex(0, 1) * gaussian(count, n);
      builders_agree(ArrayRows({A, Y, {}}), false, 1);
      builders_agree(ArrayRows({A, Y, weights}), true, 0.999);
      builders_agree(ArrayRows({Z, Y, {}}), n % 2, 1);
    }
  }
}
