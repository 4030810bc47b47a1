// Finding the terms that pass a criterion.
#pragma once

#include "core/select/significance.hpp"

namespace sparselse::core {

/// A model is a Subset together with the Mask of its terms. Only terms in play are added or
/// dropped; at first they are all the open ones.
class Search {
 public:
  /// A model may have `limit` unforced terms.
  Search(const FullModel& full, const Criterion& criterion, Workspace& workspace, Index limit);

  /// Puts in play the open terms up to that tier. Returns them together with the forced ones.
  const Mask& open_tiers(Index tier);

  /// Sets `chosen` by the three steps among the terms of `all`, which is scored, and by a search if
  /// they fall short. Returns whether one ran. Then `all` competes too if `may_keep_all` and there
  /// are hardly any spare rows.
  bool select(const Subset& all, Mask& chosen, bool may_keep_all);

  /// Drops the weakest term, other than `spared`, while it fails. Returns whether any went.
  bool prune(Subset& model, Mask& in, Index spared = -1) const;
  /// Adds the strongest outside term while it passes.
  void extend(Subset& model, Mask& in) const;

  /// Whether no term of the model fails.
  bool all_pass(Subset& model, const Mask& in) const;
  Index unforced(const Mask& in) const;

 private:
  struct Candidate {
    Index term = -1;
    double strength;  // gain over cut: the term passes if this exceeds 1
  };

  template <bool kMember>
  Index extreme_column(const double* gain, const Mask& in, Index spared) const;
  template <bool kMember>
  Candidate extreme(Subset& model, const Mask& in, Index spared = -1) const;
  bool too_many(const Mask& in) const { return limit_ < count_ && unforced(in) > limit_; }
  void add(Subset& model, Mask& in, Index term) const;
  double climb(Subset& model, Mask& in) const;
  double score(double rss, const Mask& in) const;
  bool acceptable(Subset& model, const Mask& in, const Subset& all) const;
  bool others_surely_fail(Subset& model, const Mask& in, const Subset& all) const;

  const FullModel& full_;
  const Terms& terms_;
  const Criterion& criterion_;
  Workspace& space_;
  const Index count_, limit_;
};

}  // namespace sparselse::core
