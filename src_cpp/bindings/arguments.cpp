#include "bindings/arguments.hpp"

#include <cstring>

namespace sparselse::bindings {
namespace {

PyTypeObject* ndarray_type() {
  static PyTypeObject* type = nullptr;  // the GIL guards it
  if (!type) type = Py_TYPE(py::array_t<double>(0).ptr());
  return type;
}

// Such as the float32 that indexing an array gives.
bool is_numpy_real(py::handle object) {
  const std::string_view name = Py_TYPE(object.ptr())->tp_name;
  const auto starts = [&](std::string_view start) { return name.substr(0, start.size()) == start; };
  return starts("numpy.float") || starts("numpy.int") || starts("numpy.uint");
}

[[gnu::always_inline]] inline std::optional<Dtype> readable(const py::dtype& type) {
  if (type.num() == py::dtype::num_of<double>() && type.byteorder() == '=') return Dtype::f64;
  if (type.byteorder() != '=' && type.byteorder() != '|') return {};
  const auto sized = [size = type.itemsize()](std::initializer_list<Dtype> types, int smallest) {
    std::optional<Dtype> found;
    for (Dtype candidate : types) {
      if (size == smallest) found = candidate;
      smallest *= 2;
    }
    return found;
  };
  switch (type.kind()) {
    case 'f': return sized({Dtype::f32, Dtype::f64}, 4);
    case 'c': return sized({Dtype::c64, Dtype::c128}, 8);
    case 'i': return sized({Dtype::i8, Dtype::i16, Dtype::i32, Dtype::i64}, 1);
    case 'u': return sized({Dtype::u8, Dtype::u16, Dtype::u32, Dtype::u64}, 1);
    case 'b': return Dtype::boolean;
    default: return {};
  }
}

[[noreturn]] void wrong_type(py::handle value, const char* name, const char* expected) {
  PyErr_Clear();
  throw py::type_error(std::string(name) + " must be " + expected + ", not " +
                       py::repr(value).cast<std::string>().substr(0, 60));
}

// The position of `value` among the texts allowed.
int choice(py::handle value, const char* name, std::initializer_list<const char*> allowed) {
  int position = 0;
  for (const char* text : allowed) {
    if (PyUnicode_Check(value.ptr()) && PyUnicode_CompareWithASCIIString(value.ptr(), text) == 0)
      return position;
    ++position;
  }
  std::string texts;
  for (const char* text : allowed)
    texts += std::string("'") + text + (--position > 1 ? "', " : position ? "' or " : "'");
  refuse(name, " is ", py::repr(value).cast<std::string>(), "; it must be ", texts);
}

py::dtype number_type(bool complex) {
  return complex ? py::dtype::of<Complex>() : py::dtype::of<double>();
}

std::string tuple_text(const py::ssize_t* extents, int count) {
  std::string result = "(";
  for (int i = 0; i < count; ++i) result += (i ? ", " : "") + std::to_string(extents[i]);
  return result + (count == 1 ? ",)" : ")");
}

}  // namespace

Array::Array(py::handle object) {
  if (Py_TYPE(object.ptr()) == ndarray_type()) {
    const auto array = py::reinterpret_borrow<py::array>(object);
    const std::optional<Dtype> dtype = readable(array.dtype());
    plain_ = dtype.has_value();
    dtype_ = dtype.value_or(Dtype::f64);
    ndim_ = int(array.ndim());
    data_ = static_cast<const char*>(array.data());
    shape_ = array.shape();
    strides_ = array.strides();
  } else if (PyFloat_Check(object.ptr())) {
    scalar_.real = PyFloat_AS_DOUBLE(object.ptr());
    data_ = reinterpret_cast<const char*>(&scalar_);
  } else if (!object.is_none()) {
    if (PyComplex_Check(object.ptr())) dtype_ = Dtype::c128;
    plain_ = complex() || PyLong_Check(object.ptr()) || is_numpy_real(object);
    if (!plain_) return;
    scalar_ = PyComplex_AsCComplex(object.ptr());
    if (PyErr_Occurred()) throw py::error_already_set();
    data_ = reinterpret_cast<const char*>(&scalar_);
  }
}

std::string Array::shape_text() const { return tuple_text(shape_, ndim_); }

View Array::matrix(int axis) const {
  View view;
  if (none()) return view;
  view.data = data_;
  view.dtype = dtype_;
  view.rows = view.cols = 1;
  if (axis < ndim_) view.rows = shape_[axis], view.row_stride = strides_[axis];
  if (axis + 1 < ndim_) view.cols = shape_[axis + 1], view.col_stride = strides_[axis + 1];
  return view;
}

bool Array::far_from_zero() const {
  if (complex() || ndim_ > 3 || std::count(shape_, shape_ + ndim_, 0) > 0) return false;
  const View rows = ndim_ < 2 ? matrix().transposed() : matrix(ndim_ - 2);
  for (const Index i : {Index{0}, rows.rows / 2, rows.rows - 1}) {
    for (Index j = 0; j < std::min(rows.cols, kMaxColumns); ++j) {
      double value;
      copy_row(rows.middle_cols(j, 1), i, &value, false);
      if (std::abs(value) > 0x1p40) return true;
    }
  }
  return false;
}

void Array::require(const char* name, int least, int most, const char* expected) const {
  if (!plain_ || none()) throw py::type_error(std::string(name) + " must be an array of numbers");
  if (ndim_ < least || ndim_ > most) {
    refuse(name, " has shape ", shape_text(), "; it must be ", expected);
  }
}

View weights_view(const Array& weights, Index rows) {
  if (weights.none()) return {};
  weights.require("weights", 0, 1, "one number, or one for each row");
  View view = weights.matrix();
  if (weights.ndim() == 0) view.rows = rows;
  return view;
}

double real_number(py::handle value, const char* name) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred()) wrong_type(value, name, "a real number");
  return number;
}

Index whole_number(py::handle value, const char* name) {
  const Index number = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (PyBool_Check(value.ptr()) || (number == -1 && PyErr_Occurred())) {
    wrong_type(value, name, "an integer");
  }
  return number;
}

bool flag(py::handle value, const char* name) {
  if (PyBool_Check(value.ptr())) return value.ptr() == Py_True;
  const double number = PyFloat_AsDouble(value.ptr());
  if (number != 0 && number != 1) wrong_type(value, name, "True or False");
  return number == 1;
}

int thread_limit(py::handle threads) {
  if (threads.is_none()) return 0;
  const Index count = whole_number(threads, "threads");
  if (count < 1) refuse("threads is ", count, "; it must be 1 or more, or None for automatic");
  return int(std::min<Index>(count, 1024));
}

Options make_options(const OptionArguments& given) {
  Options options;
  if (given.rule && !given.rule.is_none()) options.rule = given.rule.cast<const RuleHandle&>().rule;
  if (given.intercept) options.intercept = flag(given.intercept, "intercept");
  if (given.forgetting) options.forgetting = real_number(given.forgetting, "forgetting");
  if (given.structure && !given.structure.is_none())
    options.structure = given.structure.cast<const Structure&>();
  if (given.missing) options.drop_missing = choice(given.missing, "missing", {"raise", "drop"});
  if (given.threads) options.threads = thread_limit(given.threads);
  if (given.noise)
    options.noise = Noise(choice(given.noise, "noise", {"auto", "unequal", "white", "ar"}));
  if (given.robust) options.robust = flag(given.robust, "robust");
  return options;
}

py::array new_array(const Extents& extents, bool complex) {
  return bare_array(number_type(complex), extents.count, extents.values);
}

py::array adopt_array(std::vector<double> values, const Extents& extents, bool complex) {
  auto* owned = new std::vector<double>(std::move(values));
  const py::capsule owner(owned,
                          [](void* data) { delete static_cast<std::vector<double>*>(data); });
  return {number_type(complex), std::vector(extents.values, extents.values + extents.count),
          owned->data(), owner};
}

Destination::Destination(py::handle out, const Extents& extents, bool complex)
    : array_(out.is_none() ? new_array(extents, complex) : py::reinterpret_borrow<py::array>(out)),
      complex_(complex) {
  if (out.is_none()) return;
  if (!py::isinstance<py::array>(out) ||
      readable(array_.dtype()) != (complex ? Dtype::c128 : Dtype::f64)) {
    throw py::type_error(std::string("out must be a NumPy array of ") +
                         (complex ? "complex128" : "float64"));
  }
  if (array_.ndim() != extents.count ||
      !std::equal(extents.values, extents.values + extents.count, array_.shape())) {
    refuse("out has shape ", tuple_text(array_.shape(), int(array_.ndim())), "; it must be ",
           tuple_text(extents.values, extents.count));
  }
  if (!array_.writeable()) refuse("out is read-only; pass a writable array");
}

py::object Destination::fill(const double* values, bool complex_values) {
  constexpr double zero = 0;
  const py::ssize_t last = array_.ndim() - 1, *shape = array_.shape(), *strides = array_.strides();
  const py::ssize_t count = shape[last], step = strides[last];
  for (py::ssize_t i = 0; i < (last ? shape[0] : 1); ++i) {
    char* to = static_cast<char*>(array_.mutable_data()) + i * strides[0];
    for (py::ssize_t j = 0; j < count; ++j, to += step) {
      std::memcpy(to, values++, 8);
      if (complex_) std::memcpy(to + 8, complex_values ? values++ : &zero, 8);
    }
  }
  return std::move(array_);
}

}  // namespace sparselse::bindings
