// Models of lagged signals, and line spectra.
#include "bindings/hot.hpp"

namespace sparselse::bindings {
namespace {

using Values = SinusoidRows::Values;

py::array fit_rows(const Rows& rows, const Options& options, py::handle noise_,
                   py::handle threads_) {
  const Noise noise = noise_model(noise_);
  const int threads = thread_limit(threads_);
  py::array result = new_array({Record::size(checked(rows.shape))});
  double* record = doubles(result);
  const Unblock unblock(fold_cost(rows.shape, rows.count));
  Fitter(rows.shape, options, rows.count, rows.slack).fit(rows, record, noise, threads);
  return result;
}

void check_model(const Monomials& terms, Index signals, Index coefficients) {
  if (signals != terms.signals() || coefficients != terms.count()) {
    refuse("the signals or coefficients do not fit the model's terms");
  }
}

class Live : public LiveRegressors {
 public:
  explicit Live(const Monomials& given) : LiveRegressors(given), sample_(given.signals()) {}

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
    y.matrix().copy_row(0, sample_.data(), false);
    inputs.copy_row(0, sample_.data() + 1, false);
    if (!LiveRegressors::push(sample_.data(), doubles(row))) return py::none();
    return std::move(row);
  }

 private:
  Vector sample_;
};

constexpr HotMethod<2> kPush{"push", {"u", "y"}, 2, R"(push($self, u, y)
--

Take one sample. Return the regressors for this y, or None while the lags are filling.)"};

void bind_narx(py::module_& module) {
  py::class_<Monomials>(module, "Monomials", py::module_local())
      .def(py::init([](const std::vector<std::vector<std::pair<Index, Index>>>& pairs,
                       Index signals, Index memory) {
        std::vector<std::vector<Lagged>> terms(pairs.size());
        for (size_t j = 0; j < pairs.size(); ++j) {
          for (const auto& [signal, lag] : pairs[j]) terms[j].push_back({signal, lag});
        }
        return Monomials(terms, signals, memory);
      }))
      .def("fit",
           [](const Monomials& terms, const Monomials::Signals& signals, const Indices& joins,
              py::handle rule, py::handle intercept, py::handle forgetting, py::handle structure,
              py::handle noise, py::handle threads) {
             check_model(terms, signals.rows(), terms.count());
             return fit_rows(LaggedRows(terms, signals, joins),
                             make_options(rule, intercept, forgetting, structure), noise, threads);
           })
      .def("predict",
           [](const Monomials& terms, const Monomials::Signals& signals, const Values& coef,
              double constant) {
             check_model(terms, signals.rows(), coef.size());
             Vector y = signals.row(0);
             const Unblock unblock(double(y.size() * terms.count()));
             if (y.size() > terms.memory()) {
               terms.predict(signals, coef.data(), constant, y.data() + terms.memory());
             }
             return y;
           })
      .def("simulate", [](const Monomials& terms, Eigen::Ref<Matrix> signals, Index start,
                          const Values& coef, double constant) {
        check_model(terms, signals.rows(), coef.size());
        const Unblock unblock(double(4 * signals.cols() * terms.count()));
        return terms.simulate(signals, start, coef.data(), constant);
      });

  py::class_<Live> live(module, "LiveRegressors", py::module_local());
  live.def(py::init<const Monomials&>()).def("_recent", [](py::handle self) {
    return Matrix(initialized<Live>(self).recent());
  });
  bind_hot<kPush, &Live::push>(live);
}

py::tuple fit_lines(const Values& t, const Values& frequencies, py::handle trend, py::handle y_,
                    py::handle weights_, py::handle rule, py::handle structure, py::handle noise,
                    py::handle threads) {
  const Array y(y_), weights(weights_);
  y.require("y", 1, 1, "(N,)");
  const SinusoidRows rows(t, frequencies, flag(trend, "trend"), y.matrix(),
                          weights_view(weights, y.extent(0)));
  Options options = make_options(rule, py::bool_(true), py::float_(1.0), structure);
  options.structure.resolution = rows.resolution();
  py::array record = fit_rows(rows, options, noise, threads);
  return py::make_tuple(
      record, describe_lines({doubles(record), rows.shape}, frequencies.size(), y.complex()),
      rows.middle());
}

}  // namespace

void bind_signals(py::module_& module) {
  bind_narx(module);
  module.def("fit_lines", fit_lines);
  module.def("synthesize", [](const Values& t, const Values& frequencies, const Values& amplitudes,
                              const Values& phases) {
    if (amplitudes.size() != frequencies.size() || phases.size() != frequencies.size()) {
      refuse("each frequency needs one amplitude and one phase");
    }
    const Unblock unblock(double(4 * t.size() * frequencies.size()));
    return synthesize(t, frequencies, amplitudes, phases);
  });
}

}  // namespace sparselse::bindings
