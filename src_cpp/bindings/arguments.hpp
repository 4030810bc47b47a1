// Python arguments as the core's types, and results as arrays.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "bindings/threads.hpp"
#include "sparselse/sparselse.hpp"

namespace sparselse::bindings {

namespace py = pybind11;

/// A borrowed look at None, a number, or an ndarray that the core can read as it is.
class Array {
 public:
  explicit Array(py::handle object);
  Array(const Array&) = delete;

  /// False for anything else, which Python has to convert first.
  bool plain() const { return plain_; }
  bool none() const { return data_ == nullptr; }
  bool complex() const { return dtype_ == Dtype::c128 || dtype_ == Dtype::c64; }
  /// Whether a first, middle or last row has an entry so large that an origin may be needed.
  bool far_from_zero() const;
  bool needs_origin() const {
    return (dtype_ == Dtype::i64 || dtype_ == Dtype::u64) && far_from_zero();
  }
  int ndim() const { return ndim_; }
  Index extent(int axis) const { return shape_[axis]; }
  std::string shape_text() const;

  /// The axes from `axis` on, at most two, as a matrix; a single one makes a column.
  /// Axis 0, if it is left out, is fixed at `item`.
  View matrix(int axis = 0, Index item = 0) const;
  /// Refuses unless ndim() is in that range. `expected` describes the right shapes.
  void require(const char* name, int least, int most, const char* expected) const;

 private:
  bool plain_ = true;
  int ndim_ = 0;
  Dtype dtype_ = Dtype::f64;
  const char* data_ = nullptr;
  const py::ssize_t *shape_ = nullptr, *strides_ = nullptr;
  Py_complex scalar_{};
};

struct RuleHandle {
  std::shared_ptr<const Rule> rule;
};

/// Weights of `rows` rows: None, one number for all, or one for each.
View weights_view(const Array& weights, Index rows);

// Each raises a TypeError that names the argument.
double real_number(py::handle value, const char* name);
Index whole_number(py::handle value, const char* name);
bool flag(py::handle value, const char* name);
/// None is 0, which the core takes as automatic.
int thread_limit(py::handle threads);
Noise noise_model(py::handle noise);
bool drops_missing(py::handle missing);
/// `rule` and `structure` may be None.
Options make_options(py::handle rule, py::handle intercept, py::handle forgetting,
                     py::handle structure);

/// A shape of up to four axes; negative extents are left out.
class Extents {
 public:
  Extents(std::initializer_list<Index> extents) {
    for (Index extent : extents) {
      if (extent >= 0) values[count++] = extent;
    }
  }
  py::ssize_t values[4];
  int count = 0;
};

/// A new C-ordered array of doubles, or of complex ones.
py::array new_array(const Extents& extents, bool complex = false);
inline double* doubles(py::array& array) { return static_cast<double*>(array.mutable_data()); }

/// The caller's `out` array, checked before any state changes, or a new one.
class Output {
 public:
  Output(py::handle out, const Extents& extents, bool complex);
  /// Copies C-ordered values in.
  py::object fill(const double* values);

 private:
  py::array array_;
  bool complex_;
};

/// The C++ object of `self`. One whose __init__ failed can still be reached, from a traceback.
template <class T>
T& initialized(py::handle self) {
  static const py::detail::type_info* type = py::detail::get_type_info(typeid(T));
  if (!PyObject_TypeCheck(self.ptr(), type->type)) throw py::type_error("self has the wrong type");
  const auto held = reinterpret_cast<py::detail::instance*>(self.ptr())->get_value_and_holder(type);
  if (!held.holder_constructed()) throw py::type_error("this object is not initialized");
  return *held.template value_ptr<T>();
}

/// A member function as a method that goes through `initialized`.
template <class T, class Result, class... Arguments>
auto method(Result (T::*function)(Arguments...)) {
  return [function](py::handle self, Arguments... arguments) {
    return (initialized<T>(self).*function)(std::forward<Arguments>(arguments)...);
  };
}

void bind_rules(py::module_& module);
void bind_batch(py::module_& module);
void bind_solver(py::module_& module);
void bind_stream(py::module_& module);
void bind_signals(py::module_& module);

}  // namespace sparselse::bindings
