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
        intercept_(options.intercept),
        stream_({optional_count(n, "n", 0), std::abs(outputs_)}, options,
                optional_count(window, "window", 0)) {}

  // The hot methods return null for rows that Python has to prepare. It then calls them `prepared`.
  template <bool prepared>
  py::object update(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    if (!prepared && !takes_as_it_is(batch)) return {};
    const View A = batch.A(), Y = batch.Y(), W = batch.W();
    const std::lock_guard turn(turns_);
    const double cycles = fold_cost(stream_.shape(), A.rows) * (stream_.window() ? 8 : 1);
    work(batch.complex(), cycles, [&](Stream& stream) { stream.update(A, Y, W, threads_); });
    return py::none();
  }

  template <bool prepared>
  py::object step(py::handle a, py::handle y, py::handle out, py::handle weight) {
    const Batch batch(a, y, weight);
    if (!prepared && !takes_as_it_is(batch)) return {};
    const View A = batch.A(), Y = batch.Y(), W = batch.W();
    if (A.rows != 1) refuse("step takes one row, not ", A.rows, "; use run or update for a block");
    const std::lock_guard turn(turns_);
    const bool complex = stream_.shape().complex || batch.complex() || Array(out).complex();
    Output output(out, {outputs_, stream_.shape().columns}, complex);
    work(complex, if_long(estimate_cost()), [&](Stream& stream) {
      stream.update(A, Y, W);
      stream.coefficients();
    });
    return output.fill(stream_.coefficients().data());
  }

  template <bool prepared>
  py::object predict(py::handle a) {
    const Batch batch(a, py::none(), py::none());
    if (!prepared && !takes_as_it_is(batch)) return {};
    const View A = batch.A();
    const auto turn = reading();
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
    double* values = doubles(y);
    const Unblock unblock(if_long(4.0 * double(y.size() * A.cols)));
    stream.predict(A, values);
    return std::move(y);
  }

  py::tuple run(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    batch.a.require("A", 2, 2, "(N, n)");
    const View A = batch.A(), Y = batch.Y(), W = batch.W();
    const std::lock_guard turn(turns_);
    const bool complex = stream_.shape().complex || batch.complex();
    py::array coef = new_array({A.rows, outputs_, stream_.shape().columns}, complex),
              intercept = new_array({A.rows, outputs_}, complex),
              error = new_array({A.rows, outputs_}, complex);
    double* to[] = {doubles(coef), doubles(intercept), doubles(error)};
    work(complex, double(A.rows) * estimate_cost(),
         [&](Stream& stream) { stream.run(A, Y, W, to[0], to[1], to[2]); });
    return py::make_tuple(coef, intercept, error);
  }

  void merge(SharedStream& other) {
    // In the order of their addresses, so that two opposite merges cannot block each other.
    const std::lock_guard first(std::min(this, &other, std::less<>())->turns_);
    std::unique_lock second(std::max(this, &other, std::less<>())->turns_, std::defer_lock);
    if (this != &other) second.lock();
    const Shape& shape = other.stream_.shape();
    work(shape.complex, fold_cost(shape, shape.columns), [&](Stream& stream) {
      if (stream.shape().complex == shape.complex) return stream.merge(other.stream_);
      Stream widened = other.stream_.as_complex();
      stream.merge(widened);
    });
  }

  py::tuple records() {
    const auto turn = reading();
    py::array result = new_array({outputs_, Record::size(stream_.shape())});
    double* values = doubles(result);
    {
      const Unblock unblock(if_long(estimate_cost()));
      stream_.fit(values);
    }
    return py::make_tuple(result, stream_.shape().complex);
  }

  py::array intercept() {
    const auto turn = reading();
    py::array result = new_array({outputs_}, stream_.shape().complex);
    const Vector& values = stream_.intercept();
    std::copy(values.begin(), values.end(), doubles(result));
    return result;
  }

  bool ready() { return reading(), stream_.ready(); }
  Index samples() { return reading(), stream_.samples(); }
  Index time() { return reading(), stream_.time(); }

  void reset() {
    const std::lock_guard turn(turns_);
    const Shape shape = stream_.shape();
    if (shape.complex)
      stream_ = Stream({shape.columns, shape.outputs}, stream_.options(), stream_.window());
    stream_.reset();
  }

  /// While `via_python`, Python prepares all rows: it awaits their names, or subtracts an origin.
  void configure(py::handle rule, py::handle structure, bool via_python) {
    const Options options = make_options(rule, py::bool_(intercept_), py::float_(1.0), structure);
    const std::lock_guard turn(turns_);
    stream_.configure(options);
    via_python_ = via_python;
  }

  py::dict state() {
    const auto turn = reading();
    const History::State saved = stream_.state();
    const Triangle::Counts& c = saved.settled.counts;
    return py::dict("complex"_a = stream_.shape().complex,
                    "triangle"_a = Matrix(saved.settled.table()),
                    "counts"_a = Counts(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.folds),
                    "rows"_a = saved.rows, "time"_a = saved.time, "fine_time"_a = saved.fine_time);
  }

  void restore(bool complex, const Matrix& table, const py::tuple& counts, Matrix rows, Index time,
               Index fine_time) {
    const Counts numbers = counts.cast<Counts>();
    const std::lock_guard turn(turns_);
    work(complex, 0, [&](Stream& stream) {
      History::State saved{stream.state().settled, std::move(rows), time, fine_time};
      auto own = saved.settled.table();
      if (table.rows() != own.rows() || table.cols() != own.cols()) {
        refuse("its triangle has the wrong size");
      }
      own = table;
      Triangle::Counts& c = saved.settled.counts;
      std::tie(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.folds) = numbers;
      stream.restore(saved);
    });
  }

 private:
  using Counts = std::tuple<Index, Index, double, double, double, double>;

  static Index optional_count(py::handle value, const char* name, Index absent) {
    if (value.is_none()) return absent;
    const Index count = whole_number(value, name);
    if (count < 1) refuse(name, " is ", count, "; it must be 1 or more");
    return count;
  }

  bool takes_as_it_is(const Batch& batch) const {
    return batch.plain() && !via_python_ && !(intercept_ && batch.a.needs_origin());
  }

  // Roughly the cycles of one estimate, with a search.
  double estimate_cost() const {
    const double n = double(stream_.shape().unknowns());
    return n * n * n / 8 + double(stream_.shape().outputs) * (2000 + 60 * n * n);
  }

  // Those cycles if a user could notice them, and copying the stream is little beside them; else 0.
  double if_long(double cycles) const {
    const double width = double(stream_.shape().width());
    return cycles > 2e8 + 20 * width * (width + double(stream_.window())) ? cycles : 0;
  }

  // A signal handler may read the stream while the call that it interrupted works on a draft.
  std::unique_lock<Turns> reading() {
    if (turns_.held_here() && drafting_) return {};
    return std::unique_lock(turns_);
  }

  // Runs a job that changes the stream. One that can be interrupted, or that turns the stream
  // complex, works on a draft, which replaces the stream only if all goes well.
  template <class F>
  void work(bool complex, double cycles, F job) {
    const bool widens = complex && !stream_.shape().complex;
    if (!widens && if_long(cycles) == 0) {
      const Unblock unblock(cycles, false);
      return job(stream_);
    }
    Stream draft = widens ? stream_.as_complex() : Stream(stream_);
    drafting_ = true;
    try {
      const Unblock unblock(cycles);
      job(draft);
    } catch (...) {
      drafting_ = false;
      throw;
    }
    drafting_ = false;
    stream_ = std::move(draft);
  }

  Turns turns_;
  Index outputs_;  // -1: a single output, with no axis of its own
  int threads_;
  bool intercept_, via_python_ = false, drafting_ = false;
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
                       py::handle intercept, py::handle forgetting, py::handle missing) {
        Options options = make_options(py::none(), intercept, forgetting, py::none());
        options.drop_missing = drops_missing(missing);
        return std::make_unique<SharedStream>(n, outputs, window, threads, options);
      }))
      .def("_update", method(&SharedStream::update<true>))
      .def("_step", method(&SharedStream::step<true>))
      .def("_predict", method(&SharedStream::predict<true>))
      .def("_run", method(&SharedStream::run))
      .def("_merge", method(&SharedStream::merge))
      .def("_records", method(&SharedStream::records))
      .def("_intercept", method(&SharedStream::intercept))
      .def("_configure", method(&SharedStream::configure))
      .def("_state", method(&SharedStream::state))
      .def("_restore", method(&SharedStream::restore))
      .def("_time", method(&SharedStream::time))
      .def("_reset", method(&SharedStream::reset))
      .def_property_readonly("ready", method(&SharedStream::ready),
                             "Whether there are enough samples for an estimate.")
      .def_property_readonly("n_samples", method(&SharedStream::samples),
                             "The number of samples folded in, or in the window.");
  bind_hot<kUpdate, &SharedStream::update<false>>(type);
  bind_hot<kStep, &SharedStream::step<false>>(type);
  bind_hot<kPredict, &SharedStream::predict<false>>(type);
}

}  // namespace sparselse::bindings
