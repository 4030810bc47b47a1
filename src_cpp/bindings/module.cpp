// The extension module, built once for each instruction set under the name SPARSELSE_MODULE.
#include "bindings/arguments.hpp"

namespace {

namespace py = pybind11;
using namespace sparselse;

// A ValueError whose `entry` lets Python add the column's name.
void translate(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (bindings::SignalRaised& raised) {
    raised.error.restore();
  } catch (const BadEntry& bad) {
    const py::object value = py::handle(PyExc_ValueError)(bad.what());
    constexpr const char* names[] = {"A", "y", "weights"};
    value.attr("entry") = py::make_tuple(names[int(bad.argument)], bad.row, bad.column);
    py::set_error(PyExc_ValueError, value);
  }
}

}  // namespace

PYBIND11_MODULE(SPARSELSE_MODULE, module) {
  py::register_local_exception_translator(translate);
  bindings::prepare_threads();
  bindings::bind_rules(module);
  bindings::bind_batch(module);
  bindings::bind_solver(module);
  bindings::bind_stream(module);
  bindings::bind_signals(module);

  module.def("thread_count", [] { return thread_count(0); });
  module.def("far_from_zero",
             [](py::handle array) { return bindings::Array(array).far_from_zero(); });
  module.attr("MAX_COLUMNS") = kMaxColumns;
  module.attr("COMPILER") = __VERSION__;
#ifdef EIGEN_VERSION_STRING
  module.attr("EIGEN") = EIGEN_VERSION_STRING;
#else
  module.attr("EIGEN") =
      py::str("{}.{}.{}").format(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION);
#endif
  // The names of Record::Scalar and Record::Field, in order.
  const auto scalars = std::array<const char*, Record::kScalars>{
      "intercept",   "intercept_imag", "intercept_stderr", "noise_std",   "rss",   "n_samples",
      "n_effective", "refined",        "n_aliased",        "noise_order", "level", "level_imag"};
  const auto fields = std::array<const char*, Record::kFields>{
      "coef",    "coef_lse", "coef_lp",          "threshold", "stderr",
      "support", "aliased",  "pair_correlation", "origin"};
  module.attr("SCALARS") = scalars;
  module.attr("FIELDS") = fields;
}
