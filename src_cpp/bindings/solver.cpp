#include "core/drivers/solver.hpp"

#include <map>

#include "bindings/hot.hpp"

namespace sparselse::bindings {
namespace {

class SharedSolver {
 public:
  SharedSolver(const View& A, const Options& options, const View& weights)
      : solver_(A, options, weights) {}

  py::object solve(py::handle y_, py::handle out) {
    const Array y(y_);
    if (!y.plain()) return {};
    const std::lock_guard turn(turns_);
    const View values = columns(y);
    const Shape shape = solver_.shape_for(values);
    Destination destination(out, {outputs(y), shape.columns}, shape.complex);
    coef_.resize(size_t(values.cols * shape.unknowns()));
    pending_.resize(size_t(values.cols * shape.parts()));
    {
      const Unblock unblock(cost(values));
      solver_.solve(values, coef_.data(), pending_.data());
    }
    publish(y, shape);
    return destination.fill(coef_.data(), shape.complex);
  }

  py::tuple records(py::handle y_) {
    const Array y(y_);
    const std::lock_guard turn(turns_);
    const View values = columns(y);
    const Shape shape = solver_.shape_for(values);
    NewFits fits(-1, outputs(y), shape);
    {
      const Unblock unblock(cost(values));
      solver_.fit(values, fits);
    }
    pending_.clear();
    for (Index k = 0; k < values.cols; ++k) {
      const double* constant = Record(fits, shape, k).intercept();
      pending_.insert(pending_.end(), constant, constant + shape.parts());
    }
    publish(y, shape);
    return fits.arguments();
  }

  py::array intercept() {
    const std::lock_guard turn(turns_);
    const auto own = intercepts_.find(std::this_thread::get_id());
    const Intercept& latest = own == intercepts_.end() ? *latest_ : own->second;
    py::array result = new_array({latest.outputs}, latest.complex);
    std::copy(latest.values.begin(), latest.values.end(), doubles(result));
    return result;
  }

 private:
  struct Intercept {
    std::vector<double> values{0};
    Index outputs = -1;
    bool complex = false;
  };

  static Index outputs(const Array& y) { return y.ndim() == 2 ? y.extent(1) : -1; }
  double cost(const View& y) const {
    return double(y.rows * y.cols * solver_.shape_for(y).unknowns()) / 4;
  }

  static View columns(const Array& y) {
    y.require("y", 1, 2, "(N,) or (N, m)");
    return y.matrix();
  }

  void publish(const Array& y, const Shape& shape) {
    latest_ = &intercepts_[std::this_thread::get_id()];
    latest_->values.swap(pending_);
    latest_->outputs = outputs(y);
    latest_->complex = shape.complex;
  }

  Turns turns_;
  Solver solver_;
  std::vector<double> coef_, pending_;
  std::map<std::thread::id, Intercept> intercepts_;  // of each thread's latest estimate
  Intercept* latest_ = &intercepts_[{}];
};

constexpr HotMethod<2> kSolve{"solve", {"y", "out"}, 1, R"(solve($self, y, out=None)
--

Return the coefficients: (n,) for y of shape (N,), or (m, n) for (N, m).)"};

std::unique_ptr<SharedSolver> make_solver(py::handle A_, py::handle weights_, py::handle rule,
                                          py::handle intercept, py::handle structure) {
  const Array A(A_), weights(weights_);
  A.require("A", 2, 2, kMatrixShape);
  const Options options = make_options({rule, intercept, {}, structure});
  const View weight = weights_view(weights, A.extent(0));
  const Unblock unblock(absorb_cycles({A.extent(1)}, A.extent(0)));
  return std::make_unique<SharedSolver>(A.matrix(), options, weight);
}

}  // namespace

void bind_solver(py::module_& module) {
  py::class_<SharedSolver> type(module, "Solver", py::module_local());
  type.def(py::init(&make_solver))
      .def("_records", method(&SharedSolver::records))
      .def("_intercept", method(&SharedSolver::intercept));
  bind_hot<kSolve, &SharedSolver::solve>(type);
}

}  // namespace sparselse::bindings
