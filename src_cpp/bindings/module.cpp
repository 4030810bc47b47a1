// The extension module, built once for each instruction set under the name SPARSELSE_MODULE.
#include "bindings/arguments.hpp"

namespace {

namespace py = pybind11;
using namespace sparselse;
using namespace sparselse::core;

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
  bindings::bind_tracker(module);
  bindings::bind_signals(module);
  bindings::bind_spectral(module);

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
  py::list fields;
#define SPARSELSE_DESCRIBE(kind, name, initial, meaning)                   \
  fields.append(py::make_tuple(#kind, #name, initial, meaning,             \
                               Record::place(Record::Field::name).singles, \
                               Record::place(Record::Field::name).plurals));
  SPARSELSE_FIELDS(SPARSELSE_DESCRIBE)
  module.attr("FIELDS") = fields;
  module.attr("RECORD") = std::pair(Record::place(Record::Field::end).singles,
                                    Record::place(Record::Field::end).plurals);
}
