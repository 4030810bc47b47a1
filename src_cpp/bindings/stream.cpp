#include "core/drivers/stream.hpp"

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
  Problem rows() const { return {A(), Y(), weights_view(weights, block() ? a.extent(0) : 1)}; }
};

class SharedStream {
 public:
  SharedStream(py::handle n, py::handle outputs, py::handle window, const Options& options)
      : outputs_(optional_count(outputs, "n_outputs", -1)),
        threads_(options.threads),
        intercept_(options.intercept),
        stream_({optional_count(n, "n", 0), std::abs(outputs_)}, options,
                optional_count(window, "window", 0)) {}

  // The hot methods return null for rows that Python has to prepare. It then calls them `prepared`.
  template <bool prepared>
  py::object update(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    if (!prepared && !takes_as_it_is(batch)) return {};
    const Problem rows = batch.rows();
    const std::lock_guard turn(turns_);
    const double cycles =
        absorb_cycles(stream_.shape(), rows.A.rows) * (stream_.memory().window() ? 8 : 1);
    work(cycles, [&](Stream& stream) { stream.update(rows, threads_); });
    return py::none();
  }

  template <bool prepared>
  py::object step(py::handle a, py::handle y, py::handle out, py::handle weight) {
    const Batch batch(a, y, weight);
    if (!prepared && !takes_as_it_is(batch)) return {};
    const Problem rows = batch.rows();
    if (rows.A.rows != 1)
      refuse("step takes one row, not ", rows.A.rows, "; use run or update for a block");
    const std::lock_guard turn(turns_);
    Destination destination(out, {outputs_, stream_.shape().columns},
                            complex_for(batch) || Array(out).complex());
    work(if_long(stream_.estimate_cycles()), [&](Stream& stream) {
      stream.update(rows, 1);
      stream.coefficients();
    });
    return destination.fill(stream_.coefficients(), stream_.shape().complex);
  }

  template <bool prepared>
  py::object predict(py::handle a) {
    const Batch batch(a, py::none(), py::none());
    if (!prepared && !takes_as_it_is(batch)) return {};
    const View A = batch.A();
    const auto turn = reading();
    const bool complex = complex_for(batch);
    const Extents extents{batch.block() ? A.rows : -1, outputs_};
    if (extents.count == 0) {
      double y[2];
      stream_.predict(A, y);
      return complex ? py::cast(std::complex(y[0], y[1])) : py::cast(y[0]);
    }
    py::array y = new_array(extents, complex);
    double* values = doubles(y);
    const Unblock unblock(if_long(4.0 * double(y.size() * A.cols)));
    stream_.predict(A, values);
    return std::move(y);
  }

  py::tuple run(py::handle a, py::handle y, py::handle weights) {
    const Batch batch(a, y, weights);
    batch.a.require("A", 2, 2, "(N, n)");
    const Problem rows = batch.rows();
    const View& A = rows.A;
    const std::lock_guard turn(turns_);
    const bool complex = complex_for(batch);
    py::array coef = new_array({A.rows, outputs_, stream_.shape().columns}, complex),
              intercept = new_array({A.rows, outputs_}, complex),
              error = new_array({A.rows, outputs_}, complex);
    double* to[] = {doubles(coef), doubles(intercept), doubles(error)};
    work(double(A.rows) * stream_.estimate_cycles(),
         [&](Stream& stream) { stream.run(rows, to[0], to[1], to[2]); });
    return py::make_tuple(coef, intercept, error);
  }

  void merge(SharedStream& other) {
    // In the order of their addresses, so that two opposite merges cannot block each other.
    const std::lock_guard first(std::min(this, &other, std::less<>())->turns_);
    std::unique_lock second(std::max(this, &other, std::less<>())->turns_, std::defer_lock);
    if (this != &other) second.lock();
    const Shape& shape = other.stream_.shape();
    work(absorb_cycles(shape, shape.columns), [&](Stream& stream) { stream.merge(other.stream_); });
  }

  py::tuple records() {
    const auto turn = reading();
    NewFits fits(-1, outputs_, stream_.shape());
    {
      const Unblock unblock(if_long(stream_.estimate_cycles()));
      stream_.fit(fits);
    }
    return fits.arguments();
  }

  py::array intercept() {
    const auto turn = reading();
    py::array result = new_array({outputs_}, stream_.shape().complex);
    std::copy_n(stream_.intercept(), stream_.shape().outputs * stream_.shape().parts(),
                doubles(result));
    return result;
  }

  bool ready() { return reading(), stream_.ready(); }
  Index samples() { return reading(), stream_.samples(); }
  Index time() { return reading(), stream_.memory().time(); }

  void reset() {
    const std::lock_guard turn(turns_);
    stream_.reset();
  }

  /// While `via_python`, Python prepares all rows: it awaits their names, or subtracts an origin.
  void configure(py::handle rule, py::handle structure, bool via_python) {
    const Options options = make_options({rule, {}, {}, structure});
    const std::lock_guard turn(turns_);
    stream_.configure(options.rule, options.structure);
    via_python_ = via_python;
  }

  py::dict state() {
    const auto turn = reading();
    const Memory::State saved = stream_.memory().state();
    const Counts& c = saved.counts;
    return py::dict(
        "complex"_a = saved.complex, "triangle"_a = saved.table,
        "counts"_a = StoredCounts(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.updates),
        "rows"_a = saved.rows, "time"_a = saved.time, "fine_time"_a = saved.fine_time);
  }

  void restore(bool complex, const Matrix& table, const py::tuple& counts, Matrix rows, Index time,
               Index fine_time) {
    Counts c;
    std::tie(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.updates) =
        counts.cast<StoredCounts>();
    const std::lock_guard turn(turns_);
    stream_.restore({complex, table, c, std::move(rows), time, fine_time});
  }

 private:
  using StoredCounts = std::tuple<Index, Index, double, double, double, double>;

  static Index optional_count(py::handle value, const char* name, Index absent) {
    if (value.is_none()) return absent;
    const Index count = whole_number(value, name);
    if (count < 1) refuse(name, " is ", count, "; it must be 1 or more");
    return count;
  }

  bool takes_as_it_is(const Batch& batch) const {
    return batch.plain() && !via_python_ && !(intercept_ && batch.a.needs_origin());
  }

  bool complex_for(const Batch& batch) const { return stream_.shape().complex || batch.complex(); }

  // Those cycles if a user could notice them, and copying the stream is little beside them; else 0.
  double if_long(double cycles) const {
    const double width = double(stream_.shape().width());
    return cycles > 2e8 + 20 * width * (width + double(stream_.memory().window())) ? cycles : 0;
  }

  // A signal handler may read the stream while the call that it interrupted works on a draft.
  std::unique_lock<Turns> reading() {
    if (turns_.held_here() && drafting_) return {};
    return std::unique_lock(turns_);
  }

  // Runs a job that changes the stream. One that can be interrupted works on a draft,
  // which replaces the stream only if all goes well.
  template <class F>
  void work(double cycles, F job) {
    if (if_long(cycles) == 0) {
      const Unblock unblock(cycles, false);
      return job(stream_);
    }
    Stream draft = stream_;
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
        return std::make_unique<SharedStream>(
            n, outputs, window, make_options({{}, intercept, forgetting, {}, missing, threads}));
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
