// What a caller chooses about an estimate, and the interface of a rule.
#pragma once

#include <memory>

#include "sparselse/types.hpp"

namespace sparselse {

class Problem;
class Terms;

/// Chooses the support. A rule is immutable, so that threads and estimators can share it.
class Rule {
 public:
  virtual ~Rule() = default;

  /// Columns that the rule always keeps.
  virtual Indices forced() const { return {}; }
  /// Refuses terms that the rule cannot be applied to.
  virtual void check(const Terms&) const {}
  /// Sets `problem.chosen`, which starts as the forced terms, and `problem.threshold` for the
  /// others if `problem.report`. Must not allocate.
  virtual void select(Problem& problem) const = 0;
};

/// How the columns form terms. Empty lists mean: none kept, each column alone, one tier.
struct Structure {
  /// Columns that always stay, with their groups.
  Indices keep;
  /// A label for each column; a group stays or goes whole.
  Indices groups;
  /// A number for each column. Calibrated selects among the lowest tier first.
  Indices tiers;
  /// Absolute error of the entries of A, where it is known to exceed their rounding.
  double resolution = 0;
  /// If `keep` was read from a mask, its length, which is checked against the columns.
  Index mask_length = 0;
  /// What the caller has subtracted from each column, to keep the digits of large integers. It
  /// needs an intercept, which is then reported for the columns as they were.
  std::vector<double> origin = {};

  bool operator==(const Structure& other) const {
    return keep == other.keep && groups == other.groups && tiers == other.tiers &&
           resolution == other.resolution && mask_length == other.mask_length &&
           origin == other.origin;
  }
};

struct Options {
  /// Null means Calibrated with its defaults.
  std::shared_ptr<const Rule> rule;
  bool intercept = false;
  double forgetting = 1;
  Structure structure;
  /// For a Stream: as Data::drop_missing.
  bool drop_missing = false;

  bool operator==(const Options& other) const {
    return rule == other.rule && intercept == other.intercept && forgetting == other.forgetting &&
           structure == other.structure && drop_missing == other.drop_missing;
  }
};

}  // namespace sparselse
