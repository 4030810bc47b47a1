#pragma once

#include <optional>

#include "sparselse/options.hpp"

namespace sparselse {

/// The default rule: thresholds in standard errors, checks the refit, and searches if that fails.
class Calibrated : public Rule {
 public:
  struct Settings {
    /// The chance of keeping any false term; by default 0.5 N^-1.1.
    std::optional<double> alpha;
    /// The noise level, if known; by default it is estimated.
    std::optional<double> noise_std;
    /// A term must explain more than this share, squared, of what the forced terms leave.
    double min_effect = 0;
    /// Most unforced terms to keep.
    std::optional<Index> max_terms;
  };

  Calibrated() = default;
  explicit Calibrated(const Settings& settings);

  void select(Problem& problem) const override;

 private:
  Settings settings_;
};

}  // namespace sparselse
