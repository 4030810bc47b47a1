#include "bindings/hot.hpp"

namespace sparselse::bindings {

// Rethrown inside a pybind11 function, the exception meets the usual translators.
void raise_current() {
  const py::cpp_function rethrow(
      [error = std::current_exception()] { std::rethrow_exception(error); });
  Py_XDECREF(PyObject_CallNoArgs(rethrow.ptr()));
}

}  // namespace sparselse::bindings
