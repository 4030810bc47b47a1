#include "core/fit/estimator.hpp"

#include <algorithm>

namespace sparselse::core {

Estimator::Estimator(const Shape& shape, const Options& options)
    : rule_(options.rule ? options.rule : std::make_shared<Calibrated>()),
      design_(shape, options.structure, rule_->forced()),
      workspace_(design_.terms()),
      selection_(design_.terms()) {
  rule_->check(design_.terms());
  if (const auto* rule = dynamic_cast<const Calibrated*>(rule_.get()))
    calibrated_ = &rule->settings();
}

Estimate Estimator::estimate(const FullModel& full, bool with_thresholds) {
  const Terms& terms = full.terms();
  for (Index t = 0; t < terms.count(); ++t) selection_.chosen[t] = terms.forced[t];
  selection_.threshold_wanted = with_thresholds;
  selection_.refined = false;
  rule_->select(full, workspace_, selection_);
  full.refit(workspace_.kept, selection_.chosen);
  return {full, selection_, workspace_.kept};
}

void write_model(const FullModel& full, const Subset& model, double* coef, double* level) {
  const Index* member = model.members();
  std::fill_n(coef, full.terms().shape.unknowns(), 0.0);
  model.solve(coef);
  for (Index i = 0; i < model.size(); ++i) coef[member[i]] *= full.unit(member[i]);
  write_level(full, coef, level);
}

void write_level(const FullModel& full, const double* coef, double* level) {
  const Shape& shape = full.terms().shape;
  const LinearModel model{coef, level};
  for (Index part = 0; part < shape.parts(); ++part) {
    const auto [high, low] = full.output().mean[part];
    level[part] = !full.intercept() ? 0
                                    : (high - model.combine(shape, full.mean_high(), part)) +
                                          (low - model.combine(shape, full.mean_low(), part));
  }
}

void write_intercept(const Terms& terms, LinearModel model, double* intercept) {
  const Index parts = terms.shape.parts();
  for (Index part = 0; part < parts; ++part) {
    intercept[part] = model.level[part];
    for (size_t j = 0; j < terms.origin.size(); ++j)
      intercept[part] -= terms.origin[j] * model.coef[j * parts + part];
  }
}

}  // namespace sparselse::core
