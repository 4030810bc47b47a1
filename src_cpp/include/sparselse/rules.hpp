// Rules: how the support is chosen. Each is immutable, so threads and estimators can share one.
#pragma once

#include <memory>
#include <optional>

#include "sparselse/types.hpp"

namespace sparselse {

namespace core {
class FullModel;
class Terms;
struct Selection;
struct Workspace;
}  // namespace core

/// The methods are the library's own; a caller only passes a rule in Options.
class Rule {
 public:
  virtual ~Rule() = default;

  /// Columns that the rule always keeps.
  virtual Indices forced() const { return {}; }
  /// Refuses terms that the rule cannot be applied to.
  virtual void check(const core::Terms&) const {}
  /// For a rule that refers to `count` items by position: the rule for a design whose column j
  /// belongs to item `owners[j]`, or to none if that is -1. Null if the rule serves as it is.
  virtual std::shared_ptr<const Rule> spread(const Indices& /*owners*/, Index /*count*/) const {
    return nullptr;
  }
  /// Completes `selection`, which starts as the forced terms. Must not allocate.
  virtual void select(const core::FullModel& full, core::Workspace& workspace,
                      core::Selection& selection) const = 0;
};

/// The default rule: thresholds in standard errors, checks the refit, and searches if that fails.
class Calibrated : public Rule {
 public:
  struct Settings {
    /// The chance of keeping any false term; by default 0.5 N^-1.1.
    std::optional<double> alpha = {};
    /// The noise level, if known; by default it is estimated.
    std::optional<double> noise_std = {};
    /// A term must explain more than this share, squared, of what the forced terms leave.
    double min_effect = 0;
    /// Most unforced terms to keep.
    std::optional<Index> max_terms = {};
  };

  Calibrated() = default;
  explicit Calibrated(const Settings& settings);

  const Settings& settings() const { return settings_; }
  void select(const core::FullModel&, core::Workspace&, core::Selection&) const override;

 private:
  Settings settings_;
};

/// The paper's rule: keeps |x_ls| > noise_std sqrt(2n / N^(1 - epsilon)).
class DaiPelckmans : public Rule {
 public:
  explicit DaiPelckmans(double epsilon = 1.0 / 3, double noise_std = 1);

  void select(const core::FullModel&, core::Workspace&, core::Selection&) const override;

 private:
  double epsilon_, noise_std_;
};

/// Keeps |x_ls| > value, with one value for all columns or one for each.
class Threshold : public Rule {
 public:
  explicit Threshold(double value);
  explicit Threshold(std::vector<double> values);

  void check(const core::Terms&) const override;
  std::shared_ptr<const Rule> spread(const Indices&, Index) const override;
  void select(const core::FullModel&, core::Workspace&, core::Selection&) const override;

 private:
  double value(const core::Terms& terms, Index column) const;

  std::vector<double> values_;
  bool shared_ = false;
};

/// Keeps the k unforced terms of largest |x_ls|; of equal ones, the earlier.
class Largest : public Rule {
 public:
  explicit Largest(Index k);
  void check(const core::Terms&) const override;
  std::shared_ptr<const Rule> spread(const Indices&, Index) const override;
  void select(const core::FullModel&, core::Workspace&, core::Selection&) const override;

 private:
  Index k_;
};

/// Keeps the given columns: the oracle least-squares estimate.
class Support : public Rule {
 public:
  /// `mask_length` is as in Structure.
  explicit Support(Indices columns, Index mask_length = 0);

  Indices forced() const override { return columns_; }
  void check(const core::Terms&) const override;
  std::shared_ptr<const Rule> spread(const Indices&, Index) const override;
  void select(const core::FullModel&, core::Workspace&, core::Selection&) const override;

 private:
  Indices columns_;
  Index mask_length_;
};

}  // namespace sparselse
