#include "core/models/polynomial.hpp"

#include <algorithm>
#include <cmath>

#include "core/drivers/batch.hpp"

namespace sparselse::core {

Eigen::Map<Matrix> Polynomial::as_matrix(const Signals& signals) const {
  if (signals.count != terms_.signals()) {
    refuse("u has ", signals.count - 1, " inputs, but the model has ", terms_.signals() - 1);
  }
  return {signals.data, signals.count, signals.length};
}

void Polynomial::fit(const Signals& signals, const Indices& joins, const Options& options,
                     Results results) const {
  fit_rows(LaggedRows(terms_, as_matrix(signals), joins), options, results);
}

void Polynomial::predict(const Signals& signals, const double* coef, double constant,
                         double* y) const {
  const Monomials::Signals given = as_matrix(signals);
  std::copy_n(signals.data, std::min(terms_.memory(), signals.length), y);
  Eigen::Matrix<double, 512, 1> values;
  for (Index time = terms_.memory(); time < signals.length; time += values.size()) {
    Eigen::Map<Vector> sum(y + time, std::min(values.size(), signals.length - time));
    checkpoint(double(sum.size() * terms_.count()));
    sum.setConstant(constant);
    for (Index term = 0; term < terms_.count(); ++term) {
      terms_.evaluate(term, given, time, sum.size(), values.data());
      sum += coef[term] * values.head(sum.size());
    }
  }
}

// The output has diverged when it is 1e10 times anything that drove it: its start, the constant,
// and the terms of inputs alone.
Index Polynomial::simulate(const Signals& signals, Index start, const double* coef,
                           double constant) const {
  const Index count = terms_.count(), length = as_matrix(signals).cols();
  Indices offsets, starts{0};
  Mask driving(size_t(count), 1);
  for (Index term = 0; term < count; ++term) {
    for (const Lagged* factor = terms_.factors(term); factor != terms_.factors(term + 1);
         ++factor) {
      offsets.push_back(factor->signal * length - factor->lag);
      driving[term] &= factor->signal != 0;
    }
    starts.push_back(Index(offsets.size()));
  }
  double* y = signals.data;
  double drive = std::abs(constant);
  for (Index time = 0; time < start; ++time) drive = std::max(drive, std::abs(y[time]));
  for (Index first = start; first < length; first += 256) {
    checkpoint(256.0 * double(offsets.size() + 1));
    for (Index time = first; time < std::min(first + 256, length); ++time) {
      double sum = constant;
      // Backwards, so that the latest output, which usually comes first, is needed last.
      for (Index term = count - 1; term >= 0; --term) {
        double product = coef[term];
        for (Index i = starts[term]; i < starts[term + 1]; ++i) product *= y[time + offsets[i]];
        if (driving[term]) drive = std::max(drive, std::abs(product));
        sum += product;
      }
      if (!(std::abs(sum) <= std::min(1e10 * drive, kMaxValue))) return time;
      y[time] = sum;
    }
  }
  return length;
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
