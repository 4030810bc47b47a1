// Methods that loops call, bound straight to CPython's calling convention. At a few hundred
// nanoseconds of work, pybind11's dispatch and keyword handling would be a third of the call.
#pragma once

#include <array>

#include "bindings/arguments.hpp"

namespace sparselse::bindings {

template <size_t N>
struct HotMethod {
  const char* name;
  std::array<const char*, N> parameters;
  size_t required;
  /// Starts with the signature, in the form that `inspect` reads.
  const char* doc;
};

/// Sets the Python exception for the C++ one being handled.
void raise_current();

template <class T, class... Arguments>
T owner_of(py::object (T::*)(Arguments...));

/// Calls the member `function`; arguments that were left out are None. If it returns a null
/// object because they need converting, calls `self._convert_and_call(name, *arguments)` instead.
template <const auto& hot, auto function>
PyObject* call_hot(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* keywords) {
  constexpr size_t size = hot.parameters.size();
  std::array<py::handle, size> arguments;
  try {
    const auto misuse = [](const std::string& what) {
      throw py::type_error(std::string(hot.name) + "() " + what);
    };
    if (size_t(count) > size) misuse("takes at most " + std::to_string(size) + " arguments");
    std::copy_n(given, count, arguments.begin());
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); ++k) {
      PyObject* keyword = PyTuple_GET_ITEM(keywords, k);
      size_t i = size_t(count);
      while (i < size && PyUnicode_CompareWithASCIIString(keyword, hot.parameters[i]) != 0) ++i;
      if (i == size)
        misuse("got an unexpected or repeated argument " + std::string(py::str(keyword)));
      arguments[i] = given[count + k];
    }
    for (size_t i = 0; i < size; ++i) {
      if (arguments[i]) continue;
      if (i < hot.required) misuse(std::string("needs the argument ") + hot.parameters[i]);
      arguments[i] = Py_None;
    }
    auto& owner = initialized<decltype(owner_of(function))>(self);
    py::object result =
        std::apply([&](auto... values) { return (owner.*function)(values...); }, arguments);
    if (result) return result.release().ptr();
  } catch (...) {
    raise_current();
    return nullptr;
  }
  // Outside the try: Python may end a daemon thread in there, by an exception that must pass.
  static constexpr const char* formats[] = {"s", "sO", "sOO", "sOOO", "sOOOO"};
  return std::apply(
      [&](auto... values) {
        return PyObject_CallMethod(self, "_convert_and_call", formats[size], hot.name,
                                   values.ptr()...);
      },
      arguments);
}

template <const auto& hot, auto function>
void bind_hot(py::handle type) {
  static PyMethodDef definition{
      hot.name,
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_hot<hot, function>)),
      METH_FASTCALL | METH_KEYWORDS, hot.doc};
  type.attr(hot.name) = py::reinterpret_steal<py::object>(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
}

template <auto function, size_t... I>
PyObject* call_positional(PyObject*, PyObject* const* given, Py_ssize_t count) {
  try {
    if (count != sizeof...(I)) throw py::type_error("the number of arguments is wrong");
    return function(py::handle(given[I])...).release().ptr();
  } catch (...) {
    raise_current();
    return nullptr;
  }
}

/// The same for a function of that many handles, which are all given by position.
template <auto function, size_t... I>
void bind_hot(py::module_& module, const char* name, std::index_sequence<I...>) {
  static PyMethodDef definition{
      name,
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_positional<function, I...>)),
      METH_FASTCALL, nullptr};
  module.attr(name) = py::reinterpret_steal<py::object>(PyCFunction_New(&definition, nullptr));
}

}  // namespace sparselse::bindings
