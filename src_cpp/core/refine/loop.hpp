// The one loop of all refinements: residuals, a better model of them, wrapped rows, and a refit.
#pragma once

#include "core/fit/fitter.hpp"

namespace sparselse::core {

class Refinement {
 public:
  /// Learns from the residuals of `model`. Returns the rows to fit next, which last until the next
  /// call, or null if another fit would make no difference.
  virtual const Rows* update(LinearModel model) = 0;

 protected:
  ~Refinement() = default;
};

/// Refits `record` until the refinement settles, at most `rounds` times. The first residuals are
/// those of `start`. Returns the number of refits.
inline int refine(Refinement& refinement, LinearModel start, int rounds, Fitter& fitter,
                  int threads, Record record) {
  for (int round = 0; round < rounds; ++round) {
    const Rows* rows = refinement.update(round == 0 ? start : model_of(record));
    if (!rows) return round;
    fitter.fit(*rows, threads, record.data());
  }
  return rounds;
}

}  // namespace sparselse::core
