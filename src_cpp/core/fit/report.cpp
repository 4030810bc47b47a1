#include "core/fit/report.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {
namespace {

void write_steps(const Estimate& estimate, Record record) {
  const auto& [full, selection, kept] = estimate;
  const Terms& terms = full.terms();
  const double* lse = full.lse();
  std::fill_n(record.aliased(), terms.shape.unknowns(), 1.0);
  for (Index t = 0; t < terms.count(); ++t) {
    const double threshold = terms.open(t) ? selection.threshold[t] : 0,
                 magnitude = full.magnitude(t);
    for (Index i = 0; i < terms.size(t); ++i) {
      const Index j = terms.columns(t)[i];
      record.coef_lse()[j] = lse[j];
      record.coef_lp()[j] = soft_threshold(lse[j], magnitude, threshold);
      record.threshold()[j] = threshold;
      record.support()[j] = selection.chosen[t];
      record.aliased()[j] = 0;
    }
  }
  record.n_aliased() = double(terms.shape.unknowns() - full.subset().size());
  record.refined() = selection.refined;
}

// `gain` is what a filter multiplied the constant by.
void write_errors(const Estimate& estimate, Record record, double gain) {
  const FullModel& full = estimate.full;
  Subset& kept = estimate.kept;
  const Counts& counts = full.counts();
  const Terms& terms = full.terms();
  const double parts = double(terms.shape.parts()), discount = counts.sum_f2 / counts.sum_f;
  const double y_scale = full.output().scale, rss = kept.rss(),
               known = estimate.selection.known_std;
  // The scaled noise level of one real part, times the root of the discount.
  const double sigma = known > 0 ? known * y_scale * std::sqrt(discount / parts)
                                 : std::sqrt(rss / full.df(kept.size()));
  record.rss() = rss / y_scale / y_scale;
  record.noise_std() = known > 0 ? known : sigma * std::sqrt(parts / discount) / y_scale;

  kept.score_members();
  const double* variance = kept.variance();
  for (Index i = 0; i < kept.size(); ++i) {
    const Index j = kept.members()[i], term = terms.term_of[j];
    record.standard_error()[j] = sigma * std::sqrt(variance[j]) * full.unit(j);
    if (terms.size(term) != 2) continue;
    const Index a = terms.columns(term)[0], b = terms.columns(term)[1];
    record.pair_correlation()[j] =
        kept.inverse_gram(a, b) / std::sqrt(variance[a]) / std::sqrt(variance[b]);
  }
  if (!full.intercept()) return;
  const double leverage = kept.inverse_gram([&](Index j) {
    return (real_form_entry(terms.shape, full.mean_high(), 0, j) + gain * record.origin()[j]) *
           full.scale()[j];
  });
  record.intercept_stderr() =
      sigma * std::sqrt(parts * (1 / counts.sum_fv + leverage)) / y_scale / gain;
}

}  // namespace

void write_record(const Estimate& estimate, Record record, const Filtering& filtering) {
  const FullModel& full = estimate.full;
  const Terms& terms = full.terms();
  std::fill_n(record.data(), Record::size(terms.shape), 0.0);
  write_model(full, estimate.kept, record.coef(), record.level());
  if (filtering.order > 0) *reinterpret_cast<Complex*>(record.level()) /= filtering.gain;
  write_intercept(terms, model_of(record), record.intercept());
  for (size_t j = 0; j < terms.origin.size(); ++j)
    record.origin()[j * terms.shape.parts()] = terms.origin[j];
  write_steps(estimate, record);
  write_errors(estimate, record, filtering.order > 0 ? std::abs(filtering.gain) : 1);
  record.n_samples() = double(full.counts().samples);
  record.n_effective() = full.samples();
  record.noise_order() = double(filtering.order);
}

}  // namespace sparselse::core
