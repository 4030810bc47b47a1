// What a rule writes, and the space that it may use on the way.
#pragma once

#include "core/select/full_model.hpp"
#include "core/select/quantiles.hpp"

namespace sparselse::core {

struct Selection {
  explicit Selection(const Terms& terms) : chosen(terms.forced), threshold(terms.count()) {}

  /// Chooses each open term whose magnitude exceeds its `threshold`.
  void apply_threshold(const FullModel& full) {
    for (Index t = 0; t < full.terms().count(); ++t) {
      if (full.terms().open(t)) chosen[t] = full.magnitude(t) > threshold[t];
    }
  }

  Mask chosen;
  Vector threshold;  ///< by term, in the caller's units. It may be left out unless wanted.
  bool threshold_wanted = false;
  bool refined = false;  ///< whether a search ran
  double known_std = 0;  ///< the noise level that the rule was given, if any
};

/// Nothing in it has a meaning from one selection to the next.
struct Workspace {
  explicit Workspace(const Terms& terms)
      : kept(terms.shape.unknowns(), terms.largest),
        trial(terms.shape.unknowns(), terms.largest),
        in_play(terms.forced),
        pool(in_play),
        from_empty(in_play),
        next_step(in_play),
        rival(in_play),
        ranking(in_play.size()),
        magnitudes(terms.count()) {}

  Subset kept;  ///< ends as the refit on the chosen terms; a rule that refits here saves the repeat
  Subset trial;                               ///< the model that a search changes
  Mask in_play, pool, from_empty, next_step;  ///< of a Search
  Mask rival;                                 ///< another selection, to compare with the chosen one
  Indices ranking;
  Vector magnitudes;
  Quantiles quantiles;
};

}  // namespace sparselse::core
