// Estimates from rows that keep arriving.
#pragma once

#include "sparselse/fit.hpp"

namespace sparselse {

/// What a Stream and a Tracker have in common. A call that throws changes nothing. `step`, and
/// `update` on one thread, allocate nothing. Not for two threads at once.
///
/// With several outputs, their coefficients come one set after another.
template <class Scalar, class Core>
class Online {
 public:
  /// What `run` returns, with a row for each step.
  struct History {
    MatrixOf<Scalar> coef, intercept;
    MatrixOf<Scalar> error;  ///< y less its prediction by the model before that step
  };

  Online(const Online& other)
      : core_(other.core_->copy()), coef_(other.coef_), intercept_(other.intercept_) {}
  Online(Online&&) = default;
  Online& operator=(Online other) {
    core_.swap(other.core_), coef_.swap(other.coef_), intercept_.swap(other.intercept_);
    return *this;
  }

  /// Adds the rows of A (N x n) and y (N x m), with N x 1 weights or none.
  void update(const Input& A, const Input& y, const Input& weights = {}, int threads = 1) {
    core_->update({fitting(A), fitting(y), weights}, threads);
  }
  /// Adds one row, 1 x n and 1 x m, and returns the coefficients.
  const VectorOf<Scalar>& step(const Input& a, const Input& y, double weight = 1) {
    if (a.rows != 1) throw std::invalid_argument("step takes one row; transpose a column vector");
    update(a, y, weight == 1 ? View{} : View(weight));
    return coefficients();
  }
  /// `step` for each row.
  History run(const Input& A, const Input& y, const Input& weights = {}) {
    using Table = MatrixOf<Scalar>;
    const Index outputs = intercept_.size();
    History history{Table(A.rows, coef_.size()), Table(A.rows, outputs), Table(A.rows, outputs)};
    core_->run({fitting(A), fitting(y), weights}, detail::doubles(history.coef.data()),
               detail::doubles(history.intercept.data()), detail::doubles(history.error.data()));
    return history;
  }

  void reset() { core_->reset(); }

  const Shape& shape() const { return core_->shape(); }
  bool ready() { return core_->ready(); }
  Index samples() { return core_->samples(); }
  /// The current estimate; zeros until `ready`.
  const VectorOf<Scalar>& coefficients() { return filled(coef_, core_->coefficients()); }
  const VectorOf<Scalar>& intercept() { return filled(intercept_, core_->intercept()); }

  /// The current model's outputs for each row of A, into a matrix that is reused.
  void predict(const Input& A, MatrixOf<Scalar>& y) {
    y.resize(A.rows, intercept_.size());
    core_->predict(fitting(A), detail::doubles(y.data()));
  }
  MatrixOf<Scalar> predict(const Input& A) {
    MatrixOf<Scalar> y;
    predict(A, y);
    return y;
  }

  /// The whole fit of one output. Refuses until `ready`.
  void fit(BasicFit<Scalar>& result, Index output = 0) {
    detail::read_one(shape(), output, result,
                     [&](detail::Results results) { core_->fit(results); });
  }
  BasicFit<Scalar> fit(Index output = 0) {
    BasicFit<Scalar> result;
    fit(result, output);
    return result;
  }

 protected:
  explicit Online(std::unique_ptr<Core> core)
      : core_(std::move(core)),
        coef_(shape().outputs * shape().columns),
        intercept_(shape().outputs) {}

  std::unique_ptr<Core> core_;

 private:
  static const View& fitting(const View& view) {
    if (!view.complex() || detail::kIsComplex<Scalar>) return view;
    throw std::invalid_argument("the data is complex; use a ComplexStream");
  }
  static const VectorOf<Scalar>& filled(VectorOf<Scalar>& to, const double* from) {
    return to = VectorOf<Scalar>::Map(reinterpret_cast<const Scalar*>(from), to.size());
  }

  VectorOf<Scalar> coef_, intercept_;
};

/// Gives the same answer as `fit` on the rows that it remembers.
template <class Scalar>
class BasicStream : public Online<Scalar, detail::StreamCore> {
 public:
  /// `window` is the number of latest rows to remember, or 0 for all.
  explicit BasicStream(const Shape& shape, const Options& options = {}, Index window = 0)
      : BasicStream::Online(detail::StreamCore::make(
            detail::require_scalar<Scalar>(
                {shape.columns, shape.outputs, shape.complex || detail::kIsComplex<Scalar>}),
            options, window)) {}

  /// Adds the rows of `other`, as if they came after these. Refuses windows, and streams that
  /// differ in shape, intercept or forgetting.
  void merge(BasicStream& other) { this->core_->merge(*other.core_); }
};

using Stream = BasicStream<double>;
using ComplexStream = BasicStream<Complex>;

}  // namespace sparselse
