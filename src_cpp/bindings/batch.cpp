// fit, path and cross_validate.
#include "bindings/arguments.hpp"

namespace sparselse::bindings {
namespace {

// Returns None for arguments that Python has to convert, unless it says that they are `prepared`.
py::object fit(py::handle A_, py::handle y_, py::handle weights_, py::handle rule,
               py::handle intercept, py::handle forgetting, py::handle structure, py::handle noise,
               py::handle missing, bool prepared, py::handle threads) {
  const Array A(A_), y(y_), weights(weights_);
  if (!A.plain() || !y.plain() || !weights.plain()) return py::none();
  const Options options =
      make_options({rule, intercept, forgetting, structure, missing, threads, noise});
  if (!prepared && options.intercept && A.needs_origin()) return py::none();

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
  py::array result = new_array(
      {axis ? count : -1, y.ndim() == axis + 2 ? shape.outputs : -1, Record::size(shape)});
  double* records = doubles(result);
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
  bool aliased = false;
  for (Index i = 0; i < count * shape.outputs; ++i)
    aliased |= Record(records, shape, i).n_aliased() > 0;
  return py::make_tuple(std::move(result), shape.complex, aliased);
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
  py::array result = new_array({y.ndim() == 2 ? y.extent(1) : -1, Record::size(shape)});
  py::array errors = new_array({Index(rules.size()), Index(folds.bounds.size()) - 1});
  double *records = doubles(result), *table = doubles(errors);
  Index best;
  {
    const Unblock unblock(absorb_cycles(shape, problem.A.rows));
    best = detail::cross_validate(problem, folds, rules, options, table, records);
  }
  return py::make_tuple(best, errors, result, shape.complex);
}

}  // namespace

void bind_batch(py::module_& module) {
  module.def("fit", fit);
  module.def("path", path);
  module.def("cross_validate", validate);
  module.def("fold_bounds",
             [](Index rows, Index count) { return detail::contiguous_folds(rows, count).bounds; });
}

}  // namespace sparselse::bindings
