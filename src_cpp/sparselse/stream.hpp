// Estimates from rows that keep arriving.
#pragma once

#include "sparselse/estimator.hpp"
#include "sparselse/history.hpp"

namespace sparselse {

/// Gives the same answer as a batch fit of the rows that it remembers. A call that throws changes
/// nothing. After construction nothing allocates, but `update` with threads, and saving.
/// Not for two threads at once.
///
/// Coefficients are shape().unknowns() doubles for each output, and intercepts shape().parts().
class Stream {
 public:
  /// `window` is the number of latest rows to remember, or 0 for all.
  explicit Stream(const Shape& shape, const Options& options = {}, Index window = 0);

  /// Copies the rows and options, and none of the scratch space.
  Stream(const Stream& other);
  Stream(Stream&&) = default;
  Stream& operator=(Stream&&) = default;

  /// The same stream, able to take complex rows.
  Stream as_complex() const;

  /// Adds the rows of A (N x n) and y (N x m), with N x 1 weights or none.
  void update(const View& A, const View& y, const View& weights = {}, int threads = 1);
  /// Adds one row, 1 x n and 1 x m, and returns the coefficients.
  const Vector& step(const View& a, const View& y, double weight = 1) {
    update(a, y, weight == 1 ? View{} : View(weight));
    return coefficients();
  }
  /// `step` for each row. Writes each step's coefficients and intercepts, and the errors of the
  /// predictions made before it.
  void run(const View& A, const View& y, const View& weights, double* coef, double* intercept,
           double* error);

  /// Adds the rows of `other`, as if they came after these. Refuses windows, and streams that
  /// differ in shape, intercept or forgetting.
  void merge(Stream& other);
  void reset();
  /// Selects from now on with the rule and structure of `options`. The rows stay.
  void configure(const Options& options);

  bool ready() { return history_.current().ready(); }
  Index samples() { return history_.current().counts.samples; }
  /// The current estimate; zeros until `ready`.
  const Vector& coefficients();
  const Vector& intercept() { return coefficients(), intercept_; }
  /// Writes the current model's outputs for each row of A.
  void predict(const View& A, double* y);
  /// Writes a Record for each output. Refuses until `ready`.
  void fit(double* records);

  const Shape& shape() const { return history_.shape(); }
  const Options& options() const { return options_; }
  Index time() const { return history_.time(); }
  Index window() const { return history_.window(); }
  History::State state() const { return history_.state(); }
  void restore(const History::State& state);

 private:
  Data checked_rows(const View& A, const View& y, const View& weights) const;
  void check_columns(const View& A) const;
  void predict_row(const View& A, Index i, double* y);

  Options options_;
  Estimator estimator_;
  History history_;
  Vector coef_, level_, intercept_, row_;
  bool stale_ = true;
};

}  // namespace sparselse
