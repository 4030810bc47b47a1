// Python arguments as the core's types, and results as arrays.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "bindings/internals.hpp"
#include "bindings/threads.hpp"
#include "core/factor/parallel.hpp"
#include "core/fit/report.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::bindings {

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
  Index stride(int axis) const { return strides_[axis]; }
  std::string shape_text() const;

  /// The axes from `axis` on, at most two, as a matrix; a single one makes a column.
  View matrix(int axis = 0) const;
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

/// The arguments that make Options. Those that are null or None take their defaults.
struct OptionArguments {
  py::handle rule, intercept, forgetting, structure, missing = {}, threads = {}, noise = {},
                                                     robust = {};
};
Options make_options(const OptionArguments& given);

inline constexpr const char* kMatrixShape = "(N, n); reshape a single column with A[:, None]";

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

/// Takes over the values, as an array of that shape.
py::array adopt_array(std::vector<double> values, const Extents& extents, bool complex = false);

/// The first arguments of Python's Fit, and then `more`.
template <class... More>
py::tuple fit_arguments(const py::array& records, const std::vector<double>& pool, bool complex,
                        More... more) {
  return py::make_tuple(records,
                        py::bytes(reinterpret_cast<const char*>(pool.data()), 8 * pool.size()),
                        complex, more...);
}

/// Room for fits.
class NewFits {
 public:
  /// The leading extents are as in Extents.
  NewFits(Index problems, Index outputs, const Shape& shape)
      : records_(new_array({problems, outputs, Record::size(shape)})),
        data_(doubles(records_)),
        complex_(shape.complex) {
    pool_.reserve(64);
  }
  operator Results() { return {data_, &pool_}; }
  template <class... More>
  py::tuple arguments(More... more) const {
    return fit_arguments(records_, pool_, complex_, more...);
  }

 private:
  py::array records_;
  double* data_;
  std::vector<double> pool_;
  bool complex_;
};

/// The caller's `out` array, checked before any state changes, or a new one.
class Destination {
 public:
  Destination(py::handle out, const Extents& extents, bool complex);
  /// Copies C-ordered values in. Real ones may go to a complex array.
  py::object fill(const double* values, bool complex_values);

 private:
  py::array array_;
  bool complex_;
};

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
void bind_tracker(py::module_& module);
void bind_signals(py::module_& module);
void bind_spectral(py::module_& module);

}  // namespace sparselse::bindings
