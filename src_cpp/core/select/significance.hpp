// Whether a term is worth its place. A search asks only this, and not how it is known.
#pragma once

#include "core/select/selection.hpp"

namespace sparselse::core {

/// Gains and sums of squares are in the triangle's scaled units, and sizes are in real columns.
class Criterion {
 public:
  virtual ~Criterion() = default;

  /// What a term of that size must gain in a model of `columns`, which include it.
  virtual double cut(Index size, Index columns, double rss) const = 0;
  /// A model's score, of which lower is better, is its misfit plus the price of each term.
  virtual double misfit(double rss) const = 0;
  virtual double price(Index size) const = 0;
  /// Whether the columns that `model` drops from `all` cost, together, about what noise would.
  virtual bool explains(const Subset& model, Index all_columns, double all_rss) const = 0;
};

/// The test of the default rule, for white noise of a known or estimated level.
class Significance : public Criterion {
 public:
  /// It uses the workspace's quantiles from here on, and its trial model once.
  Significance(const FullModel& full, const Calibrated::Settings& settings, Workspace& workspace);

  double cut(Index size, Index columns, double rss) const override {
    return std::max(floor_, variance_ > 0 ? quantiles_.known(size) * variance_
                                          : quantiles_.ratio(size, full_.df(columns)) * rss);
  }
  double misfit(double rss) const override;
  double price(Index size) const override;
  bool explains(const Subset& model, Index all_columns, double all_rss) const override;

  /// Whether `model`, of that many unforced terms, leaves twice the full model's noise variance,
  /// and the F test of the columns that it drops rejects.
  bool refutes(const Subset& model, Index terms) const;
  /// The one given, or else that which such a model leaves.
  double noise_variance(Index columns, double rss) const {
    return variance_ > 0 ? variance_ : rss / full_.df(columns);
  }
  /// The most that dropping so many needless columns should cost, in noise variances.
  static double usual_loss(double dropped) { return dropped + 4 * std::sqrt(dropped) + 4; }
  /// What rounding and `min_effect` require of any gain.
  double floor() const { return floor_; }

 private:
  const FullModel& full_;
  Quantiles& quantiles_;
  double rounding_, floor_;
  double variance_ = 0;  // of the noise; 0 if unknown
};

}  // namespace sparselse::core
