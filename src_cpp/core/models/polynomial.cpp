#include "core/models/polynomial.hpp"

#include <algorithm>
#include <cmath>

#include "core/models/equation.hpp"

namespace sparselse::core {
namespace {

// Predicts a recording, one stretch between gaps in the input after another.
class Prediction {
 public:
  Prediction(const Equation& equation, const Recording& recording, const detail::Predictor& model)
      : equation_(equation),
        measured_(recording.output()),
        model_(model),
        work_(recording.signals()),
        noise_(recording.length()) {}

  // Returns the time at which it diverged, or the span's end.
  Index write(Recording::Span span, Index steps, double* predicted) {
    const auto [first, last] = span;
    double* y = work_.data();
    // Where the free run diverges on this input, the equation still serves on measured outputs.
    const bool free = model_.noise_on_output && equation_.run(y, first, last) == last;
    const Index order = free || !model_.noise_on_output ? model_.noise_order : 0;
    for (Index origin = first; origin < last; ++origin) {
      const Index end = origin == first          ? std::min(steps, last - first) + first
                        : steps <= last - origin ? origin + steps
                                                 : origin + 1;
      checkpoint(double((end - origin) * (order + 20)));
      for (Index time = origin; time < end; ++time) {
        noise_[time] = 0;
        for (Index lag = 1; lag <= std::min(order, time - first); ++lag)
          noise_[time] += model_.noise_filter[lag - 1] * noise_[time - lag];
        const double value = (free ? y[time] : equation_.value(y + time)) + noise_[time];
        if (!(std::abs(value) <= kMaxValue)) return time;
        if (!free) y[time] = value;
        if (origin == first || time - origin == steps - 1) predicted[time] = value;
      }
      if (std::isnan(measured_[origin])) continue;
      noise_[origin] = measured_[origin] - y[origin] + (free ? 0 : noise_[origin]);
      if (!free) y[origin] = measured_[origin];
    }
    return last;
  }

 private:
  const Equation& equation_;
  const double* measured_;
  const detail::Predictor& model_;
  Matrix work_;
  Vector noise_;
};

}  // namespace

Vector Polynomial::checked_coef(const Signals& signals, const double* coef, double constant) const {
  if (signals.count != terms_.signals()) {
    refuse("u has ", signals.count - 1, " inputs, but the model has ", terms_.signals() - 1);
  }
  Vector all = Vector::Constant(terms_.count() + 1, constant);
  std::copy_n(coef, terms_.count(), all.data());
  return all;
}

Index Polynomial::predict(const Signals& signals, const detail::Predictor& model, Index steps,
                          double* y) const {
  if (steps < 1) refuse("steps is ", steps, "; it must be 1 or more");
  const Vector coef = checked_coef(signals, model.coef, model.constant);
  const Recording recording(signals);
  const Index length = signals.length;
  std::copy_n(signals.data, length, y);
  if (steps == 1 && model.noise_order == 0 && !model.noise_on_output &&
      !std::isnan(recording.signals().sum())) {
    evaluate_all(terms_, coef, recording.signals(), y, [](Index, Index) {});
    return length;
  }
  const Equation equation(terms_, coef, length);
  Prediction prediction(equation, recording, model);
  for (Index s = 1; s <= recording.inputs(); ++s) {
    for (Index time : recording.gaps(s)) y[time] = NAN;
  }
  for (const Recording::Span span : recording.runs(terms_.memory())) {
    if (const Index end = prediction.write(span, steps, y); end < span.last) return end;
  }
  return length;
}

// The input is held through a gap, so that the run can go on after it.
Index Polynomial::simulate(const Signals& signals, Index start, const double* coef,
                           double constant) const {
  const Equation equation(terms_, checked_coef(signals, coef, constant), signals.length);
  const Recording recording(signals);
  Eigen::Map<Matrix> table(signals.data, signals.count, signals.length);
  for (Index s = 0; s < signals.count; ++s) {
    for (Index time : recording.gaps(s)) table(s, time) = time > 0 ? table(s, time - 1) : 0;
  }
  const Index end = equation.run(signals.data, start, signals.length);
  for (Index s = 1; s < signals.count; ++s) {
    for (Index time : recording.gaps(s)) table(0, time) = time < start ? table(0, time) : NAN;
  }
  return end;
}

}  // namespace sparselse::core

namespace sparselse::detail {

std::shared_ptr<const TermsCore> TermsCore::make(const std::vector<Term>& terms, Index signals,
                                                 Index memory) {
  return std::make_shared<core::Polynomial>(core::Monomials(terms, signals, memory));
}

std::vector<Term> candidate_terms(const std::vector<Indices>& lags, Index degree) {
  constexpr Index kMaxDegree = 100;
  Term variables;
  for (size_t signal = 0; signal < lags.size(); ++signal) {
    for (Index lag : lags[signal]) variables.push_back({Index(signal), lag});
  }
  if (variables.empty())
    core::refuse("ylags and ulags are both empty; a model needs at least one lag");
  if (degree < 1) core::refuse("degree is ", degree, "; it must be 1 or more");
  double count = 1;
  for (Index order = 1; order <= degree; ++order) {
    if ((count *= double(Index(variables.size()) + order) / double(order)) < kMaxColumns + 1.5)
      continue;
    core::refuse("degree ", degree, " over ", variables.size(),
                 " lagged signals is past the limit of ", kMaxColumns,
                 " candidate terms; lower the degree or use fewer lags");
  }
  if (degree > kMaxDegree) core::refuse("degree is ", degree, ", past the limit of ", kMaxDegree);

  // Each term is extended by its last variable and the later ones.
  std::vector<Term> terms{{}};
  std::vector<size_t> last{0};
  for (size_t t = 0; Index(terms[t].size()) < degree; ++t) {
    for (size_t v = last[t]; v < variables.size(); ++v) {
      terms.push_back(terms[t]);
      terms.back().push_back(variables[v]);
      last.push_back(v);
    }
  }
  return {terms.begin() + 1, terms.end()};
}

}  // namespace sparselse::detail
