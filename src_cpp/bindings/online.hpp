// What the bindings of Stream and Tracker share.
#pragma once

#include <pybind11/complex.h>

#include "bindings/hot.hpp"
#include "core/factor/parallel.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::bindings {

inline Index optional_count(py::handle value, const char* name, Index absent) {
  if (value.is_none()) return absent;
  const Index count = whole_number(value, name);
  if (count < 1) refuse(name, " is ", count, "; it must be 1 or more");
  return count;
}

/// One row or a block of them, as matrices.
struct Batch {
  Array a, y, weights;

  Batch(py::handle a_, py::handle y_, py::handle weights_) : a(a_), y(y_), weights(weights_) {}
  bool plain() const { return a.plain() && y.plain() && weights.plain(); }
  bool complex() const { return a.complex() || y.complex(); }
  bool block() const { return a.ndim() == 2; }
  View A() const {
    a.require("a", 0, 2, "(n,) for one row or (N, n) for a block");
    return block() ? a.matrix() : a.matrix().transposed();
  }
  View Y() const {
    if (block()) return y.require("y", 0, 2, "(N,) or (N, m) for a block"), y.matrix();
    y.require("y", 0, 1, "a number, or (m,), for one row");
    return y.matrix().transposed();
  }
  Problem rows() const { return {A(), Y(), weights_view(weights, block() ? a.extent(0) : 1)}; }
};

/// A Stream or a Tracker, which Python's threads may share.
template <class Model>
class Shared {
 public:
  /// `more` follows the shape and the options in the model's constructor.
  template <class... More>
  Shared(py::handle n, py::handle outputs, const Options& options, More... more)
      : outputs_(optional_count(outputs, "n_outputs", -1)),
        threads_(options.threads),
        intercept_(options.intercept),
        model_({optional_count(n, "n", 0), std::abs(outputs_)}, options, more...) {}

  // The hot methods return null for rows that Python has to prepare. It then calls them `prepared`.
  template <bool prepared>
  py::object update(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    if (!prepared && !takes_as_it_is(batch)) return {};
    const Problem rows = batch.rows();
    const std::lock_guard turn(turns_);
    const double cycles = model_.update_cycles(rows.A.rows);
    work(cycles, [&](Model& model) { model.update(rows, threads_); });
    return py::none();
  }

  template <bool prepared>
  py::object step(py::handle a, py::handle y, py::handle out, py::handle weight) {
    const Batch batch(a, y, weight);
    if (!prepared && !takes_as_it_is(batch)) return {};
    const Problem rows = batch.rows();
    if (rows.A.rows != 1)
      refuse("step takes one row, not ", rows.A.rows, "; use run or update for a block");
    const std::lock_guard turn(turns_);
    Destination destination(out, {outputs_, model_.shape().columns},
                            complex_for(batch) || Array(out).complex());
    work(if_long(model_.step_cycles()), [&](Model& model) {
      model.update(rows, 1);
      model.coefficients();
    });
    return destination.fill(model_.coefficients(), model_.shape().complex);
  }

  template <bool prepared>
  py::object predict(py::handle a) {
    const Batch batch(a, py::none(), py::none());
    if (!prepared && !takes_as_it_is(batch)) return {};
    const View A = batch.A();
    const auto turn = reading();
    const bool complex = complex_for(batch);
    const Extents extents{batch.block() ? A.rows : -1, outputs_};
    if (extents.count == 0) {
      double y[2];
      model_.predict(A, y);
      return complex ? py::cast(std::complex(y[0], y[1])) : py::cast(y[0]);
    }
    py::array y = new_array(extents, complex);
    double* values = doubles(y);
    const Unblock unblock(if_long(4.0 * double(y.size() * A.cols)));
    model_.predict(A, values);
    return std::move(y);
  }

  py::tuple run(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    batch.a.require("A", 2, 2, "(N, n)");
    const Problem rows = batch.rows();
    const View& A = rows.A;
    const std::lock_guard turn(turns_);
    const bool complex = complex_for(batch);
    py::array coef = new_array({A.rows, outputs_, model_.shape().columns}, complex),
              intercept = new_array({A.rows, outputs_}, complex),
              error = new_array({A.rows, outputs_}, complex);
    double* to[] = {doubles(coef), doubles(intercept), doubles(error)};
    work(double(A.rows) * model_.step_cycles(),
         [&](Model& model) { model.run(rows, to[0], to[1], to[2]); });
    return py::make_tuple(coef, intercept, error);
  }

  void merge(Shared& other) {
    // In the order of their addresses, so that two opposite merges cannot block each other.
    const std::lock_guard first(std::min(this, &other, std::less<>())->turns_);
    std::unique_lock second(std::max(this, &other, std::less<>())->turns_, std::defer_lock);
    if (this != &other) second.lock();
    const Shape& shape = other.model_.shape();
    work(absorb_cycles(shape, shape.columns), [&](Model& model) { model.merge(other.model_); });
  }

  py::tuple records() {
    const auto turn = reading();
    NewFits fits(-1, outputs_, model_.shape());
    {
      const Unblock unblock(if_long(model_.step_cycles()));
      model_.fit(fits);
    }
    return fits.arguments();
  }

  py::array intercept() {
    const auto turn = reading();
    py::array result = new_array({outputs_}, model_.shape().complex);
    std::copy_n(model_.intercept(), model_.shape().outputs * model_.shape().parts(),
                doubles(result));
    return result;
  }

  bool ready() { return reading(), model_.ready(); }
  Index samples() { return reading(), model_.samples(); }
  Index time() { return reading(), model_.time(); }

  void reset() {
    const std::lock_guard turn(turns_);
    model_.reset();
  }

  /// While `via_python`, Python prepares all rows: it awaits their names, or subtracts an origin.
  void configure(py::handle rule, py::handle structure, bool via_python) {
    const Options options = make_options({rule, {}, {}, structure});
    const std::lock_guard turn(turns_);
    model_.configure(options.rule, options.structure);
    via_python_ = via_python;
  }

  /// Returns look(the model), which must not change it.
  template <class F>
  auto read(F look) {
    const auto turn = reading();
    return look(model_);
  }
  /// For a change that is over soon.
  template <class F>
  void change(F job) {
    const std::lock_guard turn(turns_);
    job(model_);
  }
  /// The extent of the outputs' axis, as Extents takes it.
  Index outputs() const { return outputs_; }

 private:
  bool takes_as_it_is(const Batch& batch) const {
    return batch.plain() && !via_python_ && !(intercept_ && batch.a.needs_origin());
  }

  bool complex_for(const Batch& batch) const { return model_.shape().complex || batch.complex(); }

  // Those cycles if a user could notice them, and copying the model is little beside them; else 0.
  double if_long(double cycles) const {
    const double width = double(model_.shape().width());
    return cycles > 2e8 + 20 * width * (width + double(model_.rows_held())) ? cycles : 0;
  }

  // A signal handler may read the model while the call that it interrupted works on a draft.
  std::unique_lock<Turns> reading() {
    if (turns_.held_here() && drafting_) return {};
    return std::unique_lock(turns_);
  }

  // Runs a job that changes the model. One that can be interrupted works on a draft,
  // which replaces the model only if all goes well.
  template <class F>
  void work(double cycles, F job) {
    if (if_long(cycles) == 0) {
      const Unblock unblock(cycles, false);
      return job(model_);
    }
    Model draft = model_;
    drafting_ = true;
    try {
      const Unblock unblock(cycles);
      job(draft);
    } catch (...) {
      drafting_ = false;
      throw;
    }
    drafting_ = false;
    model_ = std::move(draft);
  }

  Turns turns_;
  Index outputs_;  // -1: a single output, with no axis of its own
  int threads_;
  bool intercept_, via_python_ = false, drafting_ = false;
  Model model_;
};

inline constexpr HotMethod<3> kUpdate{"update",
                                      {"a", "y", "weights"},
                                      2,
                                      R"(update($self, a, y, weights=None)
--

Fold in one row, or a block of rows.)"};
inline constexpr HotMethod<4> kStep{"step",
                                    {"a", "y", "out", "weight"},
                                    2,
                                    R"(step($self, a, y, out=None, weight=1.0)
--

Fold in one row and return the coefficients, which are zeros until `ready`.)"};

inline constexpr HotMethod<1> kPredict{"predict", {"a"}, 1, R"(predict($self, a)
--

Return the current model's prediction for one row, or a block of rows.)"};

template <class Model>
py::class_<Shared<Model>> bind_online(py::module_& module, const char* name) {
  using Self = Shared<Model>;
  py::class_<Self> type(module, name, py::module_local());
  type.def("_update", method(&Self::template update<true>))
      .def("_step", method(&Self::template step<true>))
      .def("_predict", method(&Self::template predict<true>))
      .def("_run", method(&Self::run))
      .def("_records", method(&Self::records))
      .def("_intercept", method(&Self::intercept))
      .def("_configure", method(&Self::configure))
      .def("_time", method(&Self::time))
      .def("_reset", method(&Self::reset))
      .def_property_readonly("ready", method(&Self::ready),
                             "Whether there are enough samples for an estimate.")
      .def_property_readonly("n_samples", method(&Self::samples),
                             "The number of samples taken, or of those in a window.");
  bind_hot<kUpdate, &Self::template update<false>>(type);
  bind_hot<kStep, &Self::template step<false>>(type);
  bind_hot<kPredict, &Self::template predict<false>>(type);
  return type;
}

}  // namespace sparselse::bindings
