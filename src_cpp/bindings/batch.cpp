// fit, path and cross_validate.
#include "bindings/arguments.hpp"

namespace sparselse::bindings {
namespace {

constexpr const char* kMatrix = "(N, n); reshape a single column with A[:, None]";

// Each thread keeps the working memory of its last small fit, which a loop will ask for again.
void fit_one(const Data& data, const Options& options, double* records, Noise noise, int threads) {
  if (data.shape.width() > 128) {
    return Fitter(data.shape, options, data.count).fit(data, records, noise, threads);
  }
  thread_local std::unique_ptr<Fitter> last;
  std::unique_ptr<Fitter> fitter = std::move(last);  // a signal handler may fit meanwhile
  if (!fitter || !(fitter->shape() == data.shape) || !(fitter->options() == options)) {
    fitter = std::make_unique<Fitter>(data.shape, options);
  }
  fitter->fit(data, records, noise, threads);
  last = std::move(fitter);
}

py::object fit(py::handle A_, py::handle y_, py::handle weights_, py::handle rule,
               py::handle intercept, py::handle forgetting, py::handle structure, py::handle noise_,
               py::handle missing, bool prepared, py::handle threads_) {
  const Array A(A_), y(y_), weights(weights_);
  if (!A.plain() || !y.plain() || !weights.plain()) return py::none();
  const Options options = make_options(rule, intercept, forgetting, structure);
  if (!prepared && options.intercept && A.needs_origin()) return py::none();
  const Noise noise = noise_model(noise_);
  const bool drop_missing = drops_missing(missing);
  const int threads = thread_limit(threads_);

  A.require("A", 2, 3, "(N, n), or (B, N, n) for a stack; reshape a single column with A[:, None]");
  const int axis = A.ndim() - 2;
  y.require("y", axis + 1, axis + 2, axis ? "(B, N) for a stack" : "(N,) or (N, m)");
  const Index stack = axis ? A.extent(0) : 1;
  const bool own_weights = axis && weights.ndim() == 2;
  if (axis && (y.extent(0) != stack || (own_weights && weights.extent(0) != stack))) {
    refuse("A is a stack of ", stack, " problems, so y and 2-D weights need that first axis too");
  }
  const auto problem = [&](Index b) {
    Data data(A.matrix(axis, b), y.matrix(axis, b),
              own_weights ? weights.matrix(1, b) : weights_view(weights, A.extent(axis)));
    data.drop_missing = drop_missing;
    return data;
  };
  const Data first = problem(0);
  const Shape& shape = checked(first.shape);
  const Index size = Record::size(shape), m = shape.outputs;
  py::array result = new_array({axis ? stack : -1, y.ndim() == axis + 2 ? m : -1, size});
  double* records = doubles(result);
  {
    const Unblock unblock(fold_cost(shape, stack * first.count));
    if (noise != Noise::white && m > 1) {
      // Taken one at a time, the outputs lose their column numbers, which an error should give.
      Block block({1, m, shape.complex}, 64);
      Data outputs(first.A.middle_cols(0, 1), first.y, first.weights);
      if (!axis && !drop_missing) outputs.validate(0, first.count, block);
      fit_each(
          stack * m, [&](Index i) { return problem(i / m).output(i % m); }, options, records, noise,
          threads, "output");
    } else if (axis) {
      fit_each(stack, problem, options, records, noise, threads);
    } else {
      fit_one(first, options, records, noise, threads);
    }
  }
  bool aliased = false;
  for (Index i = 0; i < stack * m; ++i) aliased |= records[i * size + Record::n_aliased] > 0;
  return py::make_tuple(std::move(result), shape.complex, aliased);
}

Data single(const Array& A, const Array& y, const Array& weights, py::handle missing) {
  A.require("A", 2, 2, kMatrix);
  y.require("y", 1, 2, "(N,) or (N, m)");
  Data data(A.matrix(), y.matrix(), weights_view(weights, A.extent(0)));
  data.drop_missing = drops_missing(missing);
  return data;
}

py::tuple path(py::handle A, py::handle y, py::handle weights_, py::handle intercept,
               py::handle forgetting, py::handle structure, py::handle standardize_,
               py::handle missing, py::handle threads_) {
  const Array weights(weights_);
  const Data data = single(Array(A), Array(y), weights, missing);
  const Options options = make_options(py::none(), intercept, forgetting, structure);
  const bool standardize = flag(standardize_, "standardize");
  const int threads = thread_limit(threads_);
  Path found;
  {
    const Unblock unblock(fold_cost(data.shape, data.count));
    found = trace_path(data, options, standardize, threads);
  }
  return py::make_tuple(std::move(found.thresholds), std::move(found.coef_lp),
                        std::move(found.coef), std::move(found.intercept), std::move(found.rss),
                        found.aliased);
}

py::tuple validate(py::handle A, py::handle y_, py::handle weights_,
                   const std::vector<RuleHandle>& handles, py::handle intercept,
                   py::handle structure, Indices bounds,
                   const std::optional<py::array_t<Index, py::array::c_style>>& order,
                   py::handle missing, py::handle threads_) {
  const Array y(y_), weights(weights_);
  const Data data = single(Array(A), y, weights, missing);
  const Options options = make_options(py::none(), intercept, py::float_(1.0), structure);
  const int threads = thread_limit(threads_);
  std::vector<std::shared_ptr<const Rule>> rules;
  for (const RuleHandle& handle : handles) rules.push_back(handle.rule);
  py::array result = new_array({y.ndim() == 2 ? y.extent(1) : -1, Record::size(data.shape)});
  double* records = doubles(result);
  const Folds folds{std::move(bounds), order ? order->data() : nullptr};
  Matrix errors;
  Index best;
  {
    const Unblock unblock(fold_cost(data.shape, data.count));
    best = cross_validate(data, folds, rules, options, errors, records, threads);
  }
  return py::make_tuple(best, std::move(errors), result, data.shape.complex);
}

}  // namespace

void bind_batch(py::module_& module) {
  module.def("fit", fit);
  module.def("path", path);
  module.def("cross_validate", validate);
}

}  // namespace sparselse::bindings
