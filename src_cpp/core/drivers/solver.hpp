// Estimates for a fixed A and one y after another.
#pragma once

#include "core/fit/report.hpp"

namespace sparselse::core {

/// Keeps the thin Q of A. Only the constructor and the first complex y of a real A allocate.
class Solver final : public detail::SolverCore {
 public:
  /// Copies what it needs of A and `weights` (N x 1 or empty).
  Solver(const View& A, const Options& options, const View& weights)
      : Solver(factored(A, options.intercept, weights), options) {}

  Shape shape_for(const View& y) const override {
    return {shape().columns, y.cols, shape().complex || y.complex()};
  }
  void solve(const View& y, double* coef, double* intercept) override;
  void fit(const View& y, Results results) override;

 private:
  static constexpr Index kBatch = 8;

  // All that is kept of A.
  struct Factored {
    Triangle triangle;  // with no outputs
    Matrix q;           // a row of it is a column of Q
    RowFactors factors;
    Index rows;
    Indices unused_rows;  // those of weight 0
    Indices zero_rows;    // without an intercept they are no samples where y is zero too
  };

  static Factored factored(const View& A, bool intercept, const View& weights);
  Solver(Factored factored, const Options& options);

  const Shape& shape() const { return A_.triangle.shape(); }
  Solver& for_complex_y();
  Output prepare(const View& y, Index column, double* values);
  template <class F>
  void for_each_output(const View& y, bool with_thresholds, F read);

  Factored A_;
  Options options_;
  Estimator estimator_;
  Matrix y_, z_;  // a row of each is a column of a batch of y, and of Z
  Output outputs_[kBatch];
  bool backwards_ = false;
  std::unique_ptr<Solver> complex_;
};

}  // namespace sparselse::core
