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

// Names the filter, and undoes what it did to the constants.
void write_filtering(const Filtering& filtering, const Shape& shape, Record record) {
  const auto store = [&](Complex value, double* to) {
    return std::copy_n(reinterpret_cast<const double*>(&value), shape.parts(), to);
  };
  const auto unfilter = [&](double* x) {
    store(Complex(x[0], shape.complex ? x[1] : 0) / filtering.gain, x);
  };
  unfilter(record.level());
  unfilter(record.level_lse());
  for (Index j = 0; j < shape.unknowns(); j += shape.parts()) unfilter(record.center() + j);
  double* phi = record.noise_filter().assign(filtering.order * shape.parts());
  for (Index k = 0; k < filtering.order; ++k) phi = store(filtering.phi[k], phi);
  record.noise_order() = double(filtering.order);
}

// The noise level and the errors that follow from it, if the noise is white.
void write_errors(const Estimate& estimate, Record record, double gain) {
  const FullModel& full = estimate.full;
  const Subset &kept = estimate.kept, &all = full.subset();
  const Counts& counts = full.counts();
  const Shape& shape = full.terms().shape;
  const double parts = double(shape.parts()), discount = counts.sum_f2 / counts.sum_f;
  const double y_scale = full.output().scale, rss = kept.rss(),
               known = estimate.selection.known_std;
  // The scaled noise level of one real part, times the root of the discount.
  const auto sigma_of = [&](const Subset& model) {
    return known > 0 ? known * y_scale * std::sqrt(discount / parts)
                     : std::sqrt(model.rss() / full.df(model.size()));
  };
  const double sigma = sigma_of(kept), full_sigma = sigma_of(all);
  record.rss() = rss / y_scale / y_scale;
  record.r2() = full.output().energy > 0 ? std::max(0.0, 1 - rss / full.output().energy) : 1;
  record.residual_std() = record.noise_std() =
      known > 0 ? known : sigma * std::sqrt(parts / discount) / y_scale;
  record.df() = known > 0 ? HUGE_VAL : full.df(kept.size());
  record.df_lse() = known > 0 ? HUGE_VAL : full.df(all.size());
  double* errors = record.standard_error_lse();
  const double* variance = all.variance();
  for (Index j = 0; j < shape.unknowns(); ++j)
    errors[j] = full_sigma * std::sqrt(variance[j]) * full.unit(j);

  const Index side = root_side(full, kept.size());
  double* root = record.covariance_root().assign(side * side);
  for (Index j = 0, column = 0; j < shape.unknowns(); ++j) {
    if (!record.support()[j]) continue;
    for (Index i = 0; i < kept.size(); ++i) root[i * side + column] = sigma * kept.inverse(i, j);
    ++column;
  }
  for (Index i = kept.size(); i < side; ++i) root[i * side + i] = sigma / std::sqrt(counts.sum_fv);
  finish_errors(full, record, gain);
  if (!full.intercept()) return;
  const double leverage =
      full.leverage([&](Index j) { return -gain * real_form_entry(shape, record.origin(), 0, j); });
  record.intercept_stderr_lse() = full_sigma * std::sqrt(parts * leverage) / y_scale / gain;
}

}  // namespace

double intercept_error(const FullModel& full, Record record, const double* root,
                       const double* flags, double wanted, double gain) {
  const Shape& shape = full.terms().shape;
  const Index n = shape.unknowns(), size = std::count(flags, flags + n, wanted),
              side = root_side(full, size);
  double variance = 0;
  for (Index part = 0; part < side - size; ++part) {
    for (Index i = 0; i < side; ++i) {
      double entry = root[i * side + size + part];
      for (Index j = 0, column = 0; j < n; ++j) {
        if (flags[j] != wanted) continue;
        const double mean = real_form_entry(shape, full.mean_high(), part, j) +
                            gain * real_form_entry(shape, record.origin(), part, j);
        entry -= root[i * side + column++] * (mean * full.scale()[j]);
      }
      variance += entry * entry;
    }
  }
  return std::sqrt(variance) / full.output().scale / gain;
}

void finish_errors(const FullModel& full, Record record, double gain) {
  const Terms& terms = full.terms();
  const double* support = record.support();
  const Index n = terms.shape.unknowns(), size = std::count(support, support + n, 1.0),
              side = root_side(full, size);
  double* root = record.covariance_root().data();
  const auto product = [=](Index a, Index b) {
    double sum = 0;
    for (Index i = 0; i < side; ++i) sum += root[i * side + a] * root[i * side + b];
    return sum;
  };
  if (full.intercept())
    record.intercept_stderr() = intercept_error(full, record, root, support, 1, gain);
  for (Index j = 0, column = 0; j < n; ++j) {
    if (!support[j]) continue;
    const double norm = std::sqrt(product(column, column));
    record.standard_error()[j] = norm * full.unit(j);
    if (const Index term = terms.term_of[j]; terms.size(term) == 2 && j == terms.columns(term)[0]) {
      const Index twin = terms.columns(term)[1],
                  other = column + std::count(support + j, support + twin, 1.0);
      const double both = norm * std::sqrt(product(other, other));
      record.pair_correlation()[j] = record.pair_correlation()[twin] =
          both > 0 ? product(column, other) / both : 0;
    }
    for (Index i = 0; i < side; ++i) root[i * side + column] *= full.unit(j);
    ++column;
  }
  for (Index column = size; column < side; ++column) {
    for (Index i = 0; i < side; ++i) root[i * side + column] /= full.output().scale * gain;
  }
}

void write_record(const Estimate& estimate, Record record, const Filtering& filtering) {
  const FullModel& full = estimate.full;
  const Terms& terms = full.terms();
  const Shape& shape = terms.shape;
  std::fill_n(record.data(), Record::size(shape), 0.0);
  write_model(full, estimate.kept, record.coef(), record.level());
  write_steps(estimate, record);
  if (full.intercept()) {
    write_level(full, record.coef_lse(), record.level_lse());
    std::copy_n(full.mean_high(), shape.unknowns(), record.center());
  }
  if (filtering.order > 0) write_filtering(filtering, shape, record);
  write_intercept(terms, model_of(record), record.intercept());
  for (size_t j = 0; j < terms.origin.size(); ++j)
    record.origin()[j * shape.parts()] = terms.origin[j];
  write_errors(estimate, record, filtering.order > 0 ? std::abs(filtering.gain) : 1);
  record.n_samples() = double(full.counts().samples);
  record.n_effective() = full.samples();
}

}  // namespace sparselse::core
