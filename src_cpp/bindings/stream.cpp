#include "bindings/hot.hpp"

namespace sparselse::bindings {
namespace {

using namespace py::literals;

// One row or a block of them, as matrices.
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
  View W() const { return weights_view(weights, block() ? a.extent(0) : 1); }
};

class SharedStream {
 public:
  SharedStream(py::handle n, py::handle outputs, py::handle window, py::handle threads,
               const Options& options)
      : outputs_(optional_count(outputs, "n_outputs", -1)),
        threads_(thread_limit(threads)),
        stream_({optional_count(n, "n", 0), std::abs(outputs_)}, options,
                optional_count(window, "window", 0)) {}

  py::object update(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    if (!batch.plain() || unnamed_) return {};
    const View A = batch.A(), Y = batch.Y(), W = batch.W();
    with(batch.complex(), [&](Stream& stream) {
      const Unblock unblock(fold_cost(stream.shape(), A.rows));
      stream.update(A, Y, W, threads_);
    });
    return py::none();
  }

  py::object step(py::handle a, py::handle y, py::handle out, py::handle weight) {
    const Batch batch(a, y, weight);
    if (!batch.plain() || unnamed_) return {};
    const View A = batch.A(), Y = batch.Y(), W = batch.W();
    if (A.rows != 1) refuse("step takes one row, not ", A.rows, "; use run or update for a block");
    py::object result;
    with(batch.complex() || Array(out).complex(), [&](Stream& stream) {
      Output output(out, {outputs_, stream.shape().columns}, stream.shape().complex);
      stream.update(A, Y, W);
      result = output.fill(stream.coefficients().data());
    });
    return result;
  }

  py::object predict(py::handle a) {
    const Batch batch(a, py::none(), py::none());
    if (!batch.plain()) return {};
    const View A = batch.A();
    const auto held = lock(mutex_);
    std::optional<Stream> widened;
    Stream& stream = batch.complex() && !stream_.shape().complex
                         ? widened.emplace(stream_.as_complex())
                         : stream_;
    const Extents extents{batch.block() ? A.rows : -1, outputs_};
    if (extents.count == 0) {
      double y[2];
      stream.predict(A, y);
      return stream.shape().complex ? py::cast(std::complex(y[0], y[1])) : py::cast(y[0]);
    }
    py::array y = new_array(extents, stream.shape().complex);
    stream.predict(A, doubles(y));
    return std::move(y);
  }

  py::tuple run(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    batch.a.require("A", 2, 2, "(N, n)");
    const View A = batch.A(), Y = batch.Y(), W = batch.W();
    py::tuple result;
    with(batch.complex(), [&](Stream& stream) {
      const Shape& shape = stream.shape();
      py::array coef = new_array({A.rows, outputs_, shape.columns}, shape.complex),
                intercept = new_array({A.rows, outputs_}, shape.complex),
                error = new_array({A.rows, outputs_}, shape.complex);
      result = py::make_tuple(coef, intercept, error);
      double* to[] = {doubles(coef), doubles(intercept), doubles(error)};
      const Unblock unblock(fold_cost(shape, 100 * A.rows));
      stream.run(A, Y, W, to[0], to[1], to[2]);
    });
    return result;
  }

  void merge(SharedStream& other) {
    if (&other == this) return with(false, [](Stream& stream) { stream.merge(stream); });
    const py::gil_scoped_release release;
    const std::scoped_lock both(mutex_, other.mutex_);
    if (stream_.shape().complex == other.stream_.shape().complex)
      return stream_.merge(other.stream_);
    Stream own = stream_.as_complex(), others = other.stream_.as_complex();
    own.merge(others);
    stream_ = std::move(own);
  }

  py::tuple records() {
    const auto held = lock(mutex_);
    py::array result = new_array({outputs_, Record::size(stream_.shape())});
    stream_.fit(doubles(result));
    return py::make_tuple(result, stream_.shape().complex);
  }

  py::array intercept() {
    const auto held = lock(mutex_);
    py::array result = new_array({outputs_}, stream_.shape().complex);
    const Vector& values = stream_.intercept();
    std::copy(values.begin(), values.end(), doubles(result));
    return result;
  }

  bool ready() { return lock(mutex_), stream_.ready(); }
  Index samples() { return lock(mutex_), stream_.samples(); }

  void reset() {
    const auto held = lock(mutex_);
    if (stream_.shape().complex) rebuild(stream_.options());
    stream_.reset();
  }

  // Starts again, empty and real, with another rule and structure.
  void configure(py::handle rule, py::handle structure) {
    const auto held = lock(mutex_);
    rebuild(make_options(rule, py::bool_(stream_.options().intercept),
                         py::float_(stream_.options().forgetting), structure));
  }

  py::dict state() {
    const auto held = lock(mutex_);
    const History::State saved = stream_.state();
    const Triangle::Counts& c = saved.settled.counts;
    return py::dict("complex"_a = stream_.shape().complex,
                    "triangle"_a = Matrix(saved.settled.table()),
                    "counts"_a = Counts(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.folds),
                    "rows"_a = saved.rows, "time"_a = saved.time, "precision"_a = saved.precision);
  }

  void restore(bool complex, const Matrix& table, const py::tuple& counts, Matrix rows, Index time,
               double precision) {
    with(complex, [&](Stream& stream) {
      History::State saved{stream.state().settled, std::move(rows), time, precision};
      auto own = saved.settled.table();
      if (table.rows() != own.rows() || table.cols() != own.cols()) {
        refuse("its triangle has the wrong size");
      }
      own = table;
      Triangle::Counts& c = saved.settled.counts;
      std::tie(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.folds) = counts.cast<Counts>();
      stream.restore(saved);
    });
  }

  /// While set, all rows go through Python: only a frame can identify the columns that were named.
  void await_names(bool waiting) { unnamed_ = waiting; }

 private:
  using Counts = std::tuple<Index, Index, double, double, double, double>;

  static Index optional_count(py::handle value, const char* name, Index absent) {
    if (value.is_none()) return absent;
    const Index count = whole_number(value, name);
    if (count < 1) refuse(name, " is ", count, "; it must be 1 or more");
    return count;
  }

  void rebuild(const Options& options) {
    stream_ = Stream({stream_.shape().columns, stream_.shape().outputs}, options, stream_.window());
  }

  // A real stream turns complex with its first complex rows, if they are accepted.
  template <class F>
  void with(bool complex, F change) {
    const auto held = lock(mutex_);
    if (!complex || stream_.shape().complex) return change(stream_);
    Stream widened = stream_.as_complex();
    change(widened);
    stream_ = std::move(widened);
  }

  std::mutex mutex_;
  Index outputs_;  // -1: a single output, with no axis of its own
  int threads_;
  bool unnamed_ = false;
  Stream stream_;
};

constexpr HotMethod<3> kUpdate{"update",
                               {"a", "y", "weights"},
                               2,
                               R"(update($self, a, y, weights=None)
--

Fold in one row, or a block of rows.)"};

constexpr HotMethod<4> kStep{"step",
                             {"a", "y", "out", "weight"},
                             2,
                             R"(step($self, a, y, out=None, weight=1.0)
--

Fold in one row and return the coefficients, which are zeros until `ready`.)"};

constexpr HotMethod<1> kPredict{"predict", {"a"}, 1, R"(predict($self, a)
--

Return the current model's prediction for one row, or a block of rows.)"};

}  // namespace

void bind_stream(py::module_& module) {
  py::class_<SharedStream> type(module, "Stream", py::module_local());
  type.def(py::init([](py::handle n, py::handle outputs, py::handle window, py::handle threads,
                       py::handle rule, py::handle intercept, py::handle forgetting,
                       py::handle structure) {
        return std::make_unique<SharedStream>(n, outputs, window, threads,
                                              make_options(rule, intercept, forgetting, structure));
      }))
      .def("_run", method(&SharedStream::run))
      .def("_merge", method(&SharedStream::merge))
      .def("_records", method(&SharedStream::records))
      .def("_intercept", method(&SharedStream::intercept))
      .def("_configure", method(&SharedStream::configure))
      .def("_state", method(&SharedStream::state))
      .def("_restore", method(&SharedStream::restore))
      .def("_await_names", method(&SharedStream::await_names))
      .def("reset", method(&SharedStream::reset), "Forget all rows, and keep the options.")
      .def_property_readonly("ready", method(&SharedStream::ready),
                             "Whether there are enough samples for an estimate.")
      .def_property_readonly("n_samples", method(&SharedStream::samples),
                             "The number of samples folded in, or in the window.");
  bind_hot<kUpdate, &SharedStream::update>(type);
  bind_hot<kStep, &SharedStream::step>(type);
  bind_hot<kPredict, &SharedStream::predict>(type);
}

}  // namespace sparselse::bindings
