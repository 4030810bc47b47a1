// Line spectra.
#include <pybind11/complex.h>

#include "bindings/hot.hpp"
#include "core/factor/parallel.hpp"
#include "core/spectral/overview.hpp"

namespace sparselse::bindings {
namespace {

using Column = Eigen::Ref<const Vector>;

View column_or_none(const Array& array, const char* name) {
  if (array.none()) return {};
  array.require(name, 1, 1, "one-dimensional");
  return array.matrix();
}

template <class T, class Items, class F>
py::array_t<T> array_of(const Items& items, F value) {
  py::array_t<T> array(py::ssize_t(items.size()));
  std::transform(items.begin(), items.end(), array.mutable_data(), value);
  return array;
}

// Returns the arguments of the Fit, its columns' frequencies, the candidates' status if one needs a
// warning, and the first fields of Lines.
py::object fit_lines(py::handle y_, py::handle frequencies_, py::handle t_, py::handle weights_,
                     py::handle trend, py::handle band, py::handle harmonics, py::handle refine,
                     py::handle rule, py::handle structure, py::handle noise, py::handle threads) {
  const Array y(y_), frequencies(frequencies_), t(t_), weights(weights_);
  y.require("y", 1, 1, "(N,)");
  const Options options = make_options({rule, {}, {}, structure, {}, threads, noise});
  spectral::Request request{flag(trend, "trend"),
                            {},
                            harmonics.is_none() ? 1 : whole_number(harmonics, "harmonics"),
                            flag(refine, "refine")};
  if (!band.is_none()) request.band = band.cast<std::pair<double, double>>();
  const View given = column_or_none(frequencies, "frequencies"), times = column_or_none(t, "t"),
             weight = weights_view(weights, y.extent(0));
  detail::FlatLines found;
  {
    const Unblock unblock(frequencies.none() ? HUGE_VAL
                                             : 4 * absorb_cycles({2 * given.rows}, y.extent(0)));
    found = detail::fit_lines(y.matrix(), given, times, request, options, weight);
  }

  using spectral::Line, spectral::Status;
  const auto each = [&](double Line::* member) {
    return array_of<double>(found.lines, [=](const Line& line) { return line.*member; });
  };
  auto support = array_of<bool>(found.status, [](Status) { return false; });
  for (const Line& line : found.lines) support.mutable_data()[line.candidate] = true;
  py::object status = py::none();
  if (std::any_of(found.status.begin(), found.status.end(),
                  [](Status s) { return s > Status::kept; }))
    status = array_of<int>(found.status, [](Status s) { return int(s); });
  const auto number = [&](Complex x) {
    return found.shape.complex ? py::cast(x) : py::cast(x.real());
  };
  return py::make_tuple(
      fit_arguments(adopt_array(std::move(found.record), {Record::size(found.shape)}), found.pool,
                    found.shape.complex),
      py::bytes(reinterpret_cast<const char*>(found.columns.data()), 8 * found.columns.size()),
      status,
      py::make_tuple(each(&Line::frequency), each(&Line::amplitude), each(&Line::phase),
                     each(&Line::frequency_stderr), each(&Line::amplitude_stderr),
                     each(&Line::phase_stderr),
                     array_of<double>(found.candidates, [](double f) { return f; }), support,
                     number(found.mean), number(found.slope), found.t_mid, found.band, found.step));
}

std::vector<Wave> waves_of(const Column& frequencies, const Column& amplitudes,
                           const Column& phases) {
  if (amplitudes.size() != frequencies.size() || phases.size() != frequencies.size())
    refuse("each frequency needs one amplitude and one phase");
  std::vector<Wave> waves;
  for (Index k = 0; k < frequencies.size(); ++k)
    waves.push_back({frequencies[k], std::polar(amplitudes[k], phases[k])});
  return waves;
}

}  // namespace

void bind_spectral(py::module_& module) {
  bind_hot<fit_lines>(module, "fit_lines", std::make_index_sequence<12>());
  module.attr("MOST_LINES") = spectral::kMostLines;
  module.def("synthesize", [](const Column& t, const Column& frequencies, const Column& amplitudes,
                              const Column& phases) {
    const Unblock unblock(double(4 * t.size() * frequencies.size()));
    Series sum = Series::Zero(t.size(), 2);
    add_waves(t, waves_of(frequencies, amplitudes, phases), 1, sum);
    return sum;
  });
  module.def("periodogram", [](py::handle y_, py::handle t_, py::handle weights_,
                               std::pair<double, double> band, const Column& frequencies,
                               const Column& amplitudes, const Column& phases, Complex slope) {
    const Array y(y_), t(t_), weights(weights_);
    const Samples samples(column_or_none(y, "y"), column_or_none(t, "t"),
                          weights_view(weights, y.extent(0)));
    const double parts[] = {slope.real(), slope.imag()};
    const Unblock unblock(HUGE_VAL);
    return overview(samples, {band.first, band.second}, waves_of(frequencies, amplitudes, phases),
                    parts);
  });
}

}  // namespace sparselse::bindings
