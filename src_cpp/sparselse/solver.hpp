// Estimates for a fixed A and one y after another.
#pragma once

#include "sparselse/estimator.hpp"

namespace sparselse {

/// Keeps the thin Householder Q of A. Only the constructors allocate. Not for two threads at once.
class Solver {
 public:
  /// Copies what it needs of A and `weights` (N x 1 or empty). `options.forgetting` is not used.
  Solver(const View& A, const Options& options = {}, const View& weights = {});

  /// The solver for complex y and the same, real, A.
  Solver as_complex() const;

  /// For each column of y (N x m), writes shape().unknowns() coefficients and shape().parts()
  /// values of the intercept. Throws BadEntry before it writes the bad column's result.
  void solve(const View& y, double* coef, double* intercept);
  /// Writes a Record for each column of y.
  void fit(const View& y, double* records);

  const Shape& shape() const { return triangle_.shape(); }
  Index rows() const { return rows_; }

 private:
  static constexpr Index kBatch = 8;

  Solver(const Options& options, Index rows, Triangle triangle);
  template <class F>
  void for_each_output(const View& y, F read);
  [[noreturn]] void reject(const View& y, Index column);
  void project(Index count);

  Options options_;
  Index rows_, half_;  // half_: padded rows; complex data has twice as many real ones
  Estimator estimator_;
  Triangle triangle_;    // of A, and of the y at hand
  Block weighing_;       // holds the row factors; no columns
  Matrix q_, y_, z_;     // a row of each is a column of Q, of a batch of y, and of Z
  Indices zero_rows_;    // no samples where y is zero too
  Indices unused_rows_;  // those of weight 0
  Index samples_ = 0;    // with none of them left out
  Index factored_samples_ = -1;
  bool backwards_ = false;
};

}  // namespace sparselse
