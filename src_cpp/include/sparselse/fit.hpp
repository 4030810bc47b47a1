// The estimate from all rows at once, and its result.
#pragma once

#include <Eigen/Core>

#include "sparselse/detail.hpp"

namespace sparselse {

template <class Scalar>
using VectorOf = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
template <class Scalar>
using MatrixOf = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// One output's estimate. Its members are listed, with their meanings, in fields.hpp.
template <class Scalar>
struct BasicFit {
  using Number = Scalar;
  using Real = double;
  using Count = Index;
  using Flag = bool;
  using List = std::vector<double>;
  using Rows = Indices;
  using Numbers = VectorOf<Scalar>;
  using Reals = Eigen::VectorXd;
  using Errors = Eigen::VectorXd;
  using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

#define SPARSELSE_MEMBER(kind, name, initial, meaning) kind name{};
  SPARSELSE_FIELDS(SPARSELSE_MEMBER)
#undef SPARSELSE_MEMBER

  /// The model's outputs for the rows of A.
  template <class Derived>
  Numbers predict(const Eigen::MatrixBase<Derived>& A) const {
    if (A.cols() != coef.size()) throw std::invalid_argument("A and the model differ in columns");
    return (A.template cast<Scalar>() * coef).array() + intercept;
  }

  /// The model of the noise that was used.
  Noise noise() const {
    return noise_order > 0 ? Noise::autoregressive : unequal ? Noise::unequal : Noise::white;
  }

  /// For a real fit: a row (low, high) for each coefficient. They are those of step 1, so they hold
  /// whatever was selected. Aliased columns get NaN.
  Eigen::MatrixX2d conf_int(double coverage = 0.95) const {
    const Reals half =
        aliased.select(NAN, detail::student_quantile(coverage, df_lse) * standard_error_lse);
    return (Eigen::MatrixX2d(coef.size(), 2) << coef_lse - half, coef_lse + half).finished();
  }

  /// For a real fit: a row (low, high) for a new y at each row of A.
  Eigen::MatrixX2d predict_interval(const Eigen::MatrixXd& A, double coverage = 0.95) const {
    const Reals kept = support.template cast<double>();
    Eigen::MatrixX2d bounds(A.rows(), 2);
    detail::prediction_bounds({{coef.size()},
                               coef.data(),
                               &intercept,
                               kept.data(),
                               center.data(),
                               covariance_root.data(),
                               Index(covariance_root.size()),
                               residual_std,
                               df},
                              A, {}, coverage, bounds.data(), bounds.data() + A.rows());
    return bounds;
  }
};

using Fit = BasicFit<double>;
using ComplexFit = BasicFit<Complex>;

namespace detail {

template <class Scalar>
inline constexpr bool kIsComplex = std::is_same_v<Scalar, Complex>;

template <class Scalar>
double* doubles(Scalar* values) {
  return reinterpret_cast<double*>(values);
}

template <class Scalar>
const Shape& require_scalar(const Shape& shape) {
  if (shape.complex == kIsComplex<Scalar>) return shape;
  throw std::invalid_argument(shape.complex ? "the data is complex; ask for a complex result"
                                            : "the data is real; ask for a real result");
}

inline const Shape& require_one_output(const Shape& shape) {
  if (shape.outputs == 1) return shape;
  throw std::invalid_argument("y has several columns, but this call returns the fit of one");
}

template <Kind kind, class Member, class Stored>
void read_field(Member& member, Stored stored, const Shape& shape) {
  const Index parts = shape.parts();
  if constexpr (kind == Kind::Number) {
    member = *reinterpret_cast<const Member*>(stored);
  } else if constexpr (Record::is_list(kind)) {
    member.assign(stored.data(), stored.data() + stored.size());
  } else if constexpr (kind < Kind::Numbers) {
    member = Member(stored);
  } else if constexpr (kind == Kind::Numbers) {
    member = Member::Map(reinterpret_cast<const typename Member::Scalar*>(stored), shape.columns);
  } else {
    member.resize(shape.columns);
    for (Index j = 0; j < shape.columns; ++j) {
      const double* entry = stored + j * parts;
      member[j] = kind == Kind::Errors && parts == 2 ? std::hypot(entry[0], entry[1]) : entry[0];
    }
  }
}

template <class Scalar>
void read_record(Record record, const Shape& shape, BasicFit<Scalar>& fit) {
#define SPARSELSE_READ(kind, name, initial, meaning) \
  read_field<Kind::kind>(fit.name, record.name(), shape);
  SPARSELSE_FIELDS(SPARSELSE_READ)
#undef SPARSELSE_READ
}

/// Room for that many records.
struct Storage {
  std::vector<double> records, pool;

  Results cleared(const Shape& shape, Index count) {
    records.resize(size_t(count * Record::size(shape)));
    pool.clear();
    return {records.data(), &pool};
  }
};

inline Storage& reused_storage() {
  thread_local Storage storage;
  return storage;
}

/// Lets `write` fill the records of a shape, and reads one of them.
template <class Scalar, class F>
void read_one(const Shape& shape, Index output, BasicFit<Scalar>& fit, F write) {
  if (output < 0 || output >= shape.outputs) throw std::invalid_argument("there is no such output");
  Storage& storage = reused_storage();
  if (const size_t side = size_t(shape.width()); side <= 128) {  // for any later support
    storage.pool.reserve(side * side);
    fit.covariance_root.reserve(side * side);
  }
  const Results results = storage.cleared(require_scalar<Scalar>(shape), shape.outputs);
  write(results);
  read_record({results, shape, output}, shape, fit);
}

template <class Scalar, class F>
std::vector<BasicFit<Scalar>> read_all(const Shape& shape, Index count, F write) {
  Storage storage;
  const Results results = storage.cleared(require_scalar<Scalar>(shape), count);
  write(results);
  std::vector<BasicFit<Scalar>> fits(static_cast<size_t>(count));
  for (Index k = 0; k < count; ++k) read_record({results, shape, k}, shape, fits[size_t(k)]);
  return fits;
}

}  // namespace detail

/// Estimates a sparse x in y = A x + noise, into a Fit that is reused. A is N x n; y and `weights`,
/// the inverse variances, are N x 1. Repeated small fits of one shape allocate nothing
/// unless their residuals call for a closer look.
template <class Scalar>
void fit(const Input& A, const Input& y, BasicFit<Scalar>& result, const Options& options = {},
         const Input& weights = {}) {
  const detail::Problem problem{A, y, weights};
  detail::read_one(detail::require_one_output(detail::shape_of(problem)), 0, result,
                   [&](detail::Results results) { detail::fit(problem, options, results); });
}

/// The same into a new Fit. Complex data takes `fit<Complex>`.
template <class Scalar = double>
BasicFit<Scalar> fit(const Input& A, const Input& y, const Options& options = {},
                     const Input& weights = {}) {
  BasicFit<Scalar> result;
  fit(A, y, result, options, weights);
  return result;
}

/// A fit for each column of Y, from one factorization.
template <class Scalar = double>
std::vector<BasicFit<Scalar>> fit_outputs(const Input& A, const Input& Y,
                                          const Options& options = {}, const Input& weights = {}) {
  const detail::Problem problem{A, Y, weights};
  return detail::read_all<Scalar>(detail::shape_of(problem), Y.cols, [&](detail::Results results) {
    detail::fit(problem, options, results);
  });
}

/// A fit for each of `count` equal runs of rows, as independent problems, threaded across them.
template <class Scalar = double>
std::vector<BasicFit<Scalar>> fit_stack(const Input& A, const Input& y, Index count,
                                        const Options& options = {}, const Input& weights = {}) {
  const Shape shape = detail::require_one_output(detail::shape_of({A, y, weights}));
  if (count < 1 || A.rows % count != 0) throw std::invalid_argument("count must divide the rows");
  const Index rows = A.rows / count;
  const detail::Stack stack{
      {A.middle_rows(0, rows), y.middle_rows(0, rows), weights.middle_rows(0, rows)},
      count,
      rows * A.row_stride,
      rows * y.row_stride,
      rows * weights.row_stride};
  return detail::read_all<Scalar>(
      shape, count, [&](detail::Results results) { detail::fit_stack(stack, options, results); });
}

}  // namespace sparselse
