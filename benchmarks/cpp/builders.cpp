// Times the tuned Householder kernel beside Eigen's QR, on the same prepared blocks and one thread.
#include <chrono>
#include <cstdio>

#include "core/factor/triangle.hpp"
#include "core/rows/arrays.hpp"

using namespace sparselse;
using namespace sparselse::core;

static double microseconds(const Builder& builder, const ArrayRows& rows) {
  using Clock = std::chrono::steady_clock;
  Triangle triangle(rows.shape, false, 1, builder);
  Scratch scratch(rows.shape, Block::best_capacity(rows.shape));
  auto best = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::milliseconds(100); Clock::now() < end;) {
    const auto start = Clock::now();
    triangle.clear();
    triangle.absorb(rows, 0, rows.count, scratch);
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double, std::micro>(best).count();
}

int main() {
  std::printf("| N x n | kernel, us | Eigen, us | times faster |\n|---|---|---|---|\n");
  const std::pair<long, long> shapes[] = {
      {75, 8}, {2000, 20}, {10'000, 50}, {500'000, 4}, {5000, 300}};
  for (const auto& [count, n] : shapes) {
    const Matrix A = Matrix::Random(count, n), y = Matrix::Random(count, 1);
    const ArrayRows rows({A, y, {}});
    double tuned = HUGE_VAL, plain = HUGE_VAL;
    for (int turn = 0; turn < 3; ++turn) {
      tuned = std::min(tuned, microseconds(householder_builder(), rows));
      plain = std::min(plain, microseconds(eigen_builder(), rows));
    }
    std::printf("| %ld x %ld | %.1f | %.1f | %.1f |\n", count, n, tuned, plain, plain / tuned);
  }
}
