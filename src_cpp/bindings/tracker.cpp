#include "core/tracking/tracker.hpp"

#include "bindings/online.hpp"

namespace sparselse::bindings {
namespace {

using SharedTracker = Shared<Tracker>;

template <class F>
auto reader(F look) {
  return [look](py::handle self) {
    SharedTracker& shared = initialized<SharedTracker>(self);
    return shared.read([&](Tracker& tracker) { return look(tracker, shared.outputs()); });
  };
}

py::array tracked_coefficients(Tracker& tracker, Index outputs) {
  py::array coef = new_array({outputs, tracker.shape().columns});
  std::copy_n(tracker.coefficients(), coef.size(), doubles(coef));
  return coef;
}

py::array tracked_noise(Tracker& tracker, Index outputs) {
  py::array noise = new_array({outputs});
  for (Index k = 0; k < noise.size(); ++k) doubles(noise)[k] = tracker.noise_std(k);
  return noise;
}

}  // namespace

void bind_tracker(py::module_& module) {
  bind_online<Tracker>(module, "Tracker")
      .def(py::init([](py::handle n, py::handle outputs, py::handle intercept, py::handle missing) {
        return std::make_unique<SharedTracker>(n, outputs,
                                               make_options({{}, intercept, {}, {}, missing}));
      }))
      .def_property_readonly("coef", reader(tracked_coefficients),
                             "The current coefficients; zeros until `ready`.")
      .def_property_readonly(
          "changes", reader([](Tracker& tracker, Index) { return tracker.changes(); }),
          "The numbers of the rows that raised the latest 256 alarms, counted from 0.")
      .def("_noise_std", reader(tracked_noise))
      .def("_state", reader([](Tracker& tracker, Index) { return tracker.state(); }))
      .def("_restore", [](py::handle self, std::vector<Archive::Tables> tables) {
        initialized<SharedTracker>(self).change(
            [&](Tracker& tracker) { tracker.restore(std::move(tables)); });
      });
}

}  // namespace sparselse::bindings
