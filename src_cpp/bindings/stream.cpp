#include "core/drivers/stream.hpp"

#include "bindings/online.hpp"

namespace sparselse::bindings {
namespace {

using namespace py::literals;
using SharedStream = Shared<Stream>;
using StoredCounts = std::tuple<Index, Index, double, double, double, double>;

py::dict stream_state(py::handle self) {
  const Memory::State saved =
      initialized<SharedStream>(self).read([](Stream& stream) { return stream.memory().state(); });
  const Counts& c = saved.counts;
  return py::dict(
      "complex"_a = saved.complex, "triangle"_a = saved.table,
      "counts"_a = StoredCounts(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.updates),
      "rows"_a = saved.rows, "time"_a = saved.time, "fine_time"_a = saved.fine_time);
}

void restore_stream(py::handle self, bool complex, const Matrix& table, const py::tuple& counts,
                    Matrix rows, Index time, Index fine_time) {
  Counts c;
  std::tie(c.samples, c.time, c.sum_f, c.sum_f2, c.sum_fv, c.updates) = counts.cast<StoredCounts>();
  initialized<SharedStream>(self).change([&](Stream& stream) {
    stream.restore({complex, table, c, std::move(rows), time, fine_time});
  });
}

}  // namespace

void bind_stream(py::module_& module) {
  bind_online<Stream>(module, "Stream")
      .def(py::init([](py::handle n, py::handle outputs, py::handle window, py::handle threads,
                       py::handle intercept, py::handle forgetting, py::handle missing) {
        return std::make_unique<SharedStream>(
            n, outputs, make_options({{}, intercept, forgetting, {}, missing, threads}),
            optional_count(window, "window", 0));
      }))
      .def("_merge", method(&SharedStream::merge))
      .def("_state", stream_state)
      .def("_restore", restore_stream);
}

}  // namespace sparselse::bindings
