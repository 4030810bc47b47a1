// The only uses of pybind11's internals. Check them when its major version changes.
#pragma once

#include <pybind11/numpy.h>

namespace sparselse::bindings {

namespace py = pybind11;

/// A new C-ordered array. pybind11's constructors allocate vectors for the shape and strides, which
/// doubles the cost.
inline py::array bare_array(const py::dtype& type, int axes, const py::ssize_t* extents) {
  auto& numpy = py::detail::npy_api::get();
  PyObject* array = numpy.PyArray_NewFromDescr_(numpy.PyArray_Type_, type.inc_ref().ptr(), axes,
                                                reinterpret_cast<const Py_intptr_t*>(extents),
                                                nullptr, nullptr, 0, nullptr);
  if (!array) throw py::error_already_set();
  return py::reinterpret_steal<py::array>(array);
}

/// The C++ object of `self`. One whose __init__ failed can still be reached, from a traceback.
template <class T>
T& initialized(py::handle self) {
  static const py::detail::type_info* type = py::detail::get_type_info(typeid(T));
  if (!PyObject_TypeCheck(self.ptr(), type->type)) throw py::type_error("self has the wrong type");
  const auto held = reinterpret_cast<py::detail::instance*>(self.ptr())->get_value_and_holder(type);
  if (!held.holder_constructed()) throw py::type_error("this object is not initialized");
  return *held.template value_ptr<T>();
}

}  // namespace sparselse::bindings
