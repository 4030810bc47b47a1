// The one loop of all refinements: residuals, a better model of them, wrapped rows, and a refit.
#pragma once

#include "core/fit/fitter.hpp"

namespace sparselse::core {

class Refinement {
 public:
  /// Learns from the residuals of the latest fit. Returns the rows to fit next, which last until
  /// the next call, or null if another fit would make no difference.
  virtual const Rows* update(Record latest) = 0;

 protected:
  ~Refinement() = default;
};

/// Refits `record` until the refinement settles, at most `rounds` times. Returns how often it did.
inline int refine(Refinement& refinement, int rounds, Fitter& fitter, int threads, Record record) {
  for (int round = 0; round < rounds; ++round) {
    const Rows* rows = refinement.update(record);
    if (!rows) return round;
    fitter.fit(*rows, threads, record, true);
  }
  return rounds;
}

}  // namespace sparselse::core
