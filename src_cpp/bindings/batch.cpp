// fit, path and cross_validate.
#include "bindings/hot.hpp"

namespace sparselse::bindings {
namespace {

// Returns None for arguments that Python has to convert, unless it says that they are `prepared`.
py::object fit(py::handle A_, py::handle y_, py::handle weights_, py::handle rule,
               py::handle intercept, py::handle forgetting, py::handle structure, py::handle noise,
               py::handle robust, py::handle missing, py::handle prepared, py::handle threads) {
  const Array A(A_), y(y_), weights(weights_);
  if (!A.plain() || !y.plain() || !weights.plain()) return py::none();
  const Options options =
      make_options({rule, intercept, forgetting, structure, missing, threads, noise, robust});
  if (prepared.ptr() != Py_True && options.intercept && A.needs_origin()) return py::none();

  A.require("A", 2, 3, "(N, n), or (B, N, n) for a stack; reshape a single column with A[:, None]");
  const int axis = A.ndim() - 2;
  y.require("y", axis + 1, axis + 2, axis ? "(B, N) for a stack" : "(N,) or (N, m)");
  const Index count = axis ? A.extent(0) : 1;
  const bool own_weights = axis && weights.ndim() == 2;
  if (axis && (y.extent(0) != count || (own_weights && weights.extent(0) != count))) {
    refuse("A is a stack of ", count, " problems, so y and 2-D weights need that first axis too");
  }
  const Problem first{A.matrix(axis), y.matrix(axis),
                      own_weights ? weights.matrix(1) : weights_view(weights, A.extent(axis))};
  const Shape shape = detail::shape_of(first);
  NewFits fits(axis ? count : -1, y.ndim() == axis + 2 ? shape.outputs : -1, shape);
  const Results records = fits;
  {
    const Unblock unblock(absorb_cycles(shape, count * first.A.rows));
    if (axis) {
      detail::fit_stack(
          {first, count, A.stride(0), y.stride(0), own_weights ? weights.stride(0) : 0}, options,
          records);
    } else {
      detail::fit(first, options, records);
    }
  }
  bool needs_warning = false;
  for (Index i = 0; i < count * shape.outputs; ++i) {
    const Record record(records, shape, i);
    needs_warning |= record.n_aliased() > 0 || record.outliers_suspected() > 0;
  }
  return fits.arguments(needs_warning);
}

Problem single(const Array& A, const Array& y, const Array& weights) {
  A.require("A", 2, 2, kMatrixShape);
  y.require("y", 1, 2, "(N,) or (N, m)");
  return {A.matrix(), y.matrix(), weights_view(weights, A.extent(0))};
}

py::tuple path(py::handle A, py::handle y, py::handle weights_, py::handle intercept,
               py::handle forgetting, py::handle structure, py::handle standardize_,
               py::handle missing, py::handle threads) {
  const Array weights(weights_);
  const Problem problem = single(Array(A), Array(y), weights);
  const Options options = make_options({{}, intercept, forgetting, structure, missing, threads});
  const bool standardize = flag(standardize_, "standardize");
  const Shape shape = detail::shape_of(problem);
  detail::FlatPath found;
  {
    const Unblock unblock(absorb_cycles(shape, problem.A.rows));
    found = detail::trace_path(problem, options, standardize);
  }
  const Index points = Index(found.thresholds.size());
  return py::make_tuple(
      adopt_array(std::move(found.thresholds), {points}),
      adopt_array(std::move(found.coef_lp), {points, shape.columns}, shape.complex),
      adopt_array(std::move(found.coef), {points, shape.columns}, shape.complex),
      adopt_array(std::move(found.intercept), {points}, shape.complex),
      adopt_array(std::move(found.rss), {points}),
      adopt_array(std::move(found.aliased), {shape.columns, shape.parts()}));
}

py::tuple validate(py::handle A, py::handle y_, py::handle weights_,
                   const std::vector<RuleHandle>& handles, py::handle intercept,
                   py::handle structure, Indices bounds,
                   const std::optional<py::array_t<Index, py::array::c_style>>& order,
                   py::handle missing, py::handle threads) {
  const Array y(y_), weights(weights_);
  const Problem problem = single(Array(A), y, weights);
  const Options options = make_options({{}, intercept, {}, structure, missing, threads});
  const Shape shape = detail::shape_of(problem);
  std::vector<std::shared_ptr<const Rule>> rules;
  for (const RuleHandle& handle : handles) rules.push_back(handle.rule);
  const detail::Folds folds{std::move(bounds), order ? order->data() : nullptr};
  NewFits fits(-1, y.ndim() == 2 ? y.extent(1) : -1, shape);
  py::array errors = new_array({Index(rules.size()), Index(folds.bounds.size()) - 1});
  double* table = doubles(errors);
  Index best;
  {
    const Unblock unblock(absorb_cycles(shape, problem.A.rows));
    best = detail::cross_validate(problem, folds, rules, options, table, fits);
  }
  return py::make_tuple(best, errors, fits.arguments());
}

py::array stability(py::handle A, py::handle y_, py::handle weights_, py::handle rule,
                    py::handle intercept, py::handle forgetting, py::handle structure,
                    py::handle noise, py::handle robust, py::handle missing, py::handle threads,
                    py::handle resamples_, py::handle seed_) {
  const Array y(y_), weights(weights_);
  const Problem problem = single(Array(A), y, weights);
  const Options options =
      make_options({rule, intercept, forgetting, structure, missing, threads, noise, robust});
  const Index resamples = whole_number(resamples_, "resamples"), seed = whole_number(seed_, "seed");
  const Shape shape = detail::shape_of(problem);
  py::array result = new_array({y.ndim() == 2 ? shape.outputs : -1, shape.columns});
  double* frequency = doubles(result);
  {
    const Unblock unblock(double(resamples) * absorb_cycles(shape, problem.A.rows));
    detail::stability(problem, options, resamples, seed, frequency);
  }
  return result;
}

// The values of one fit's record, side by side.
Eigen::VectorXd values_of(const Array& fields) {
  Eigen::VectorXd values(fields.extent(0));
  core::copy_columns(fields.matrix(), values.data(), 0, false);
  return values;
}

bool has_origin(Record record, const Shape& shape) {
  return !Eigen::VectorXd::Map(record.origin(), shape.unknowns()).isZero(0);
}

// For a real fit and a few plain rows. Otherwise it returns None, and NumPy's product serves.
py::object prediction(py::handle record_, py::handle A_) {
  const Array fields(record_), A(A_);
  if (fields.ndim() != 1 || !A.plain() || A.ndim() < 1 || A.ndim() > 2) return py::none();
  const View rows = A.ndim() == 2 ? A.matrix() : A.matrix().transposed();
  const Shape shape{rows.cols, 1, false};
  if (fields.extent(0) != Record::size(shape) || rows.rows * rows.cols > 100'000) return py::none();
  Eigen::VectorXd values = values_of(fields);
  const Record record({values.data(), nullptr}, shape);
  if (has_origin(record, shape)) return py::none();
  py::array y = new_array({A.ndim() == 2 ? rows.rows : -1});
  return detail::predict(record.coef(), record.intercept()[0], rows, doubles(y)) ? py::object(y)
                                                                                 : py::none();
}

// Returns None if Python has to look at the arguments, unless it says that they are `prepared`.
py::object prediction_bounds(py::handle record_, py::handle pool, py::handle complex_,
                             py::handle A_, py::handle level, py::handle weights_,
                             py::handle prepared) {
  const Array fields(record_), A(A_), weights(weights_);
  if (fields.ndim() != 1 || !A.plain() || A.ndim() != 2 || !weights.plain()) return py::none();
  const Shape shape{A.extent(1), 1, complex_.ptr() == Py_True};
  if (fields.extent(0) != Record::size(shape)) return py::none();
  Eigen::VectorXd values = values_of(fields);
  const std::string_view bytes = py::reinterpret_borrow<py::bytes>(pool);
  const Record record({values.data(), nullptr}, shape);
  const bool shifted = has_origin(record, shape);
  if (std::isnan(record.df()) || (shifted && prepared.ptr() != Py_True)) return py::none();
  const detail::PooledList root = record.covariance_root();
  const double* start = reinterpret_cast<const double*>(bytes.data()) + Index(root.place[0]);
  const detail::Uncertainty fit{shape,
                                record.coef(),
                                shifted ? record.level() : record.intercept(),
                                record.support(),
                                record.center(),
                                start,
                                root.size(),
                                record.residual_std(),
                                record.df()};
  const View weight = weights_view(weights, A.extent(0));
  const double coverage = real_number(level, "level");
  py::array low = new_array({A.extent(0)}, shape.complex),
            high = new_array({A.extent(0)}, shape.complex);
  double* bounds[] = {doubles(low), doubles(high)};
  bool finite;
  {
    const Unblock unblock(double(A.extent(0) * (fit.root_size + shape.columns)));
    finite = detail::prediction_bounds(fit, A.matrix(), weight, coverage, bounds[0], bounds[1]);
  }
  return finite || prepared.ptr() == Py_True ? py::object(py::make_tuple(low, high)) : py::none();
}

}  // namespace

void bind_batch(py::module_& module) {
  bind_hot<fit>(module, "fit", std::make_index_sequence<12>());
  module.def("path", path);
  module.def("cross_validate", validate);
  module.def("stability", stability);
  bind_hot<prediction>(module, "prediction", std::make_index_sequence<2>());
  bind_hot<prediction_bounds>(module, "prediction_bounds", std::make_index_sequence<7>());
  module.def("student_quantile", detail::student_quantile);
  module.def("fold_bounds",
             [](Index rows, Index count) { return detail::contiguous_folds(rows, count).bounds; });
}

}  // namespace sparselse::bindings
