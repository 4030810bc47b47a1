// Models of lagged signals.
#include "bindings/hot.hpp"
#include "core/models/live.hpp"
#include "core/models/polynomial.hpp"

namespace sparselse::bindings {
namespace {

using Values = Eigen::Ref<const Vector>;

using SignalTable = py::array_t<double, py::array::c_style>;
using Pairs = std::vector<std::vector<std::pair<Index, Index>>>;

detail::Signals signals_of(SignalTable& table) {
  return {table.mutable_data(), table.shape(0), table.shape(1)};
}

const double* coefficients_for(const Polynomial& model, const Values& coef) {
  if (coef.size() != model.terms().count()) refuse("the coefficients do not fit the model's terms");
  return coef.data();
}

class Live : public LiveRegressors {
 public:
  explicit Live(const Polynomial& given)
      : LiveRegressors(given.terms()), sample_(given.terms().signals()) {}

  py::object push(py::handle u_, py::handle y_) {
    const Array u(u_), y(y_);
    if (!u.plain() || !y.plain()) return {};
    y.require("y", 0, 0, "one number");
    if (u.complex() || y.complex()) refuse("the signals are complex; they must be real");
    const View inputs = u.matrix().transposed();
    if (u.ndim() > 1 || inputs.cols != terms().signals() - 1) {
      refuse("u must hold one value for each of the ", terms().signals() - 1, " inputs");
    }
    py::array row = new_array({terms().count()});
    copy_row(y.matrix(), 0, sample_.data(), false);
    copy_row(inputs, 0, sample_.data() + 1, false);
    if (!LiveRegressors::push(sample_.data(), doubles(row))) return py::none();
    return std::move(row);
  }

 private:
  Vector sample_;
};

constexpr HotMethod<2> kPush{"push", {"u", "y"}, 2, R"(push($self, u, y)
--

Take one sample. Return the regressors for this y, or None while the lags are filling,
as they do again after a NaN.)"};

py::tuple identify(SignalTable table, const std::optional<Values>& weights,
                   std::vector<Indices> lags, Index degree, py::handle feedback, bool fixed,
                   py::handle rule, py::handle intercept, py::handle forgetting,
                   py::handle structure, py::handle noise, py::handle threads) {
  const Options options =
      make_options({rule, intercept, forgetting, structure, {}, threads, noise});
  const detail::Signals signals = signals_of(table);
  if (weights && weights->size() != signals.length)
    refuse("weights needs one entry for each sample");
  detail::Orders orders{std::move(lags), degree, {}, fixed};
  if (!feedback.is_none()) orders.feedback = flag(feedback, "feedback");
  detail::Identified found;
  {
    const Unblock unblock(HUGE_VAL);  // how long it takes depends on the data
    found = detail::identify(signals, weights ? weights->data() : nullptr, orders, options);
  }
  return py::make_tuple(
      fit_arguments(adopt_array(std::move(found.record), {Record::size(found.shape)}), found.pool,
                    false),
      found.lags, found.degree, int(found.method), int(found.loop), found.validation_error,
      found.outliers);
}

}  // namespace

void bind_signals(py::module_& module) {
  module.def("identify", identify);
  module.def("candidate_terms", [](const std::vector<Indices>& lags, Index degree) {
    Pairs pairs;
    for (const Term& term : detail::candidate_terms(lags, degree)) {
      pairs.emplace_back();
      for (const auto [signal, lag] : term) pairs.back().emplace_back(signal, lag);
    }
    return pairs;
  });
  py::class_<Polynomial>(module, "Polynomial", py::module_local())
      .def(py::init([](const Pairs& pairs, Index signals, Index memory) {
        std::vector<Term> terms(pairs.size());
        for (size_t j = 0; j < pairs.size(); ++j) {
          for (const auto& [signal, lag] : pairs[j]) terms[j].push_back({signal, lag});
        }
        return Polynomial({terms, signals, memory});
      }))
      .def("predict",
           [](const Polynomial& model, SignalTable table, const Values& coef, double constant,
              const Values& phi, bool on_output, py::handle steps_) {
             const detail::Signals signals = signals_of(table);
             const Index steps = whole_number(steps_, "steps");
             Vector y(signals.length);
             const Unblock unblock(4 * double(y.size() * (coef.size() + phi.size())) *
                                   double(steps));
             const Index end = model.predict(
                 signals,
                 {coefficients_for(model, coef), constant, phi.data(), phi.size(), on_output},
                 steps, y.data());
             return std::pair(std::move(y), end);
           })
      .def("simulate", [](const Polynomial& model, SignalTable table, Index start,
                          const Values& coef, double constant) {
        const detail::Signals signals = signals_of(table);
        const Unblock unblock(double(4 * signals.length * coef.size()));
        return model.simulate(signals, start, coefficients_for(model, coef), constant);
      });

  py::class_<Live> live(module, "LiveRegressors", py::module_local());
  live.def(py::init<const Polynomial&>()).def("_recent", [](py::handle self) {
    return Matrix(initialized<Live>(self).recent());
  });
  bind_hot<kPush, &Live::push>(live);
}

}  // namespace sparselse::bindings
