#include "core/select/significance.hpp"

#include <limits>

namespace sparselse::core {
namespace {

// A term's price is this share of its cut. Less than all of it, so that of two models whose terms
// all pass, the one that fits better is preferred.
constexpr double kPriceShare = 0.7;

}  // namespace

Significance::Significance(const FullModel& full, const Calibrated::Settings& settings,
                           Workspace& workspace)
    : full_(full), quantiles_(workspace.quantiles) {
  const Counts& counts = full.counts();
  quantiles_.set_level(settings.alpha.value_or(0), full.samples(), full.terms().count());
  floor_ = rounding_ = full.rounding_floor() + std::numeric_limits<double>::min();
  if (settings.min_effect > 0) {
    full.refit(workspace.trial, full.terms().forced);
    floor_ = std::max(floor_, settings.min_effect * settings.min_effect * workspace.trial.rss());
  }
  if (settings.noise_std) {
    const double scaled = *settings.noise_std * full.output().scale,
                 parts = double(full.terms().shape.parts());
    variance_ = std::clamp(scaled * scaled * counts.sum_f2 / counts.sum_f / parts, 1e-280, 1e280);
  }
}

double Significance::misfit(double rss) const {
  return variance_ > 0 ? std::max(rss, rounding_) / variance_ : std::log(std::max(rss, rounding_));
}

double Significance::price(Index size) const {
  if (variance_ > 0) return kPriceShare * quantiles_.known(size);
  const double rows = full_.samples() * double(full_.terms().shape.parts());
  return std::log1p(kPriceShare * quantiles_.ratio(size, rows));
}

bool Significance::explains(const Subset& model, Index all_columns, double all_rss) const {
  const double dropped = double(all_columns - model.size());
  const double variance = noise_variance(all_columns, all_rss);
  return model.rss() - all_rss <= std::max(floor_, usual_loss(dropped) * variance);
}

bool Significance::refutes(const Subset& model, Index terms) const {
  const Index columns = full_.subset().size(), dropped = columns - model.size();
  const double rss = model.rss(), full_rss = full_.subset().rss(), df = full_.df(columns);
  if (!(rss / full_.df(model.size()) > 2 * full_rss / df)) return false;
  const double critical = variance_ > 0 ? quantiles_.known_among(1 + terms, dropped) * variance_
                                        : quantiles_.ratio_among(1 + terms, dropped, df) * full_rss;
  return rss - full_rss > std::max(floor_, critical);
}

}  // namespace sparselse::core
