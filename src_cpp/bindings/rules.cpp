#include "bindings/arguments.hpp"

namespace sparselse::bindings {
namespace {

template <class R, class... Arguments>
RuleHandle make_rule(Arguments... arguments) {
  return {std::make_shared<R>(std::move(arguments)...)};
}

}  // namespace

void bind_rules(py::module_& module) {
  py::class_<RuleHandle>(module, "Rule", py::module_local());
  module.def("calibrated", [](py::handle alpha, py::handle noise_std, py::handle min_effect,
                              py::handle max_terms) {
    Calibrated::Settings settings;
    if (!alpha.is_none()) settings.alpha = real_number(alpha, "alpha");
    if (!noise_std.is_none()) settings.noise_std = real_number(noise_std, "noise_std");
    settings.min_effect = real_number(min_effect, "min_effect");
    if (!max_terms.is_none()) settings.max_terms = whole_number(max_terms, "max_terms");
    return make_rule<Calibrated>(settings);
  });
  module.def("dai_pelckmans", [](py::handle epsilon, py::handle noise_std) {
    return make_rule<DaiPelckmans>(real_number(epsilon, "epsilon"),
                                   real_number(noise_std, "noise_std"));
  });
  module.def("threshold", make_rule<Threshold, double>);
  module.def("threshold", make_rule<Threshold, std::vector<double>>);
  module.def("largest", [](py::handle k) { return make_rule<Largest>(whole_number(k, "k")); });
  module.def("support", make_rule<Support, Indices, Index>);

  py::class_<Structure>(module, "Structure", py::module_local())
      .def(py::init([](Indices keep, Indices groups, Indices tiers, Index mask_length,
                       std::vector<double> origin) {
        return Structure{std::move(keep), std::move(groups), std::move(tiers), 0,
                         mask_length,     std::move(origin)};
      }));
}

}  // namespace sparselse::bindings
