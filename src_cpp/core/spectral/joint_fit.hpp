// Lines at fixed frequencies, fitted and selected together.
#pragma once

#include <optional>
#include <vector>

#include "core/fit/owned_fit.hpp"
#include "core/spectral/hypothesis.hpp"

namespace sparselse::core {

/// A line that takes part in a fit.
struct Entry {
  double frequency;
  Index candidate;  ///< -1 for a line that nobody asked for, which always stays and is not reported
  std::optional<WaveErrors> errors = {};  ///< if the frequency was estimated
};

struct JointFit {
  /// Positions in the options are those among so many `candidates`. Without entries, the trend's
  /// column is there but not kept, unless it is asked for.
  JointFit(const Samples& samples, std::vector<Entry> given, Index candidates, bool with_trend,
           const Options& options);

  WaveFit waves() { return {fit.record(), fit.shape}; }
  /// y less the trend and the kept lines for whose entries `wanted` is true.
  template <class F>
  Series residual(const Samples& samples, F wanted) {
    const WaveFit found = waves();
    std::vector<Wave> some;
    for (Index k = 0; k < Index(entries.size()); ++k) {
      if (found.kept(k) && wanted(entries[k]))
        some.push_back({entries[k].frequency, found.amplitude(k)});
    }
    Series rest = samples.y;
    add_waves(samples.t, some, -1, rest);
    if (trend)
      remove_trend(samples.t, samples.middle(), fit.record().coef() + 2 * entries.size(), rest);
    return rest;
  }

  /// The mean and the slope. A filter for slow noise hides them, so they come from the record as it
  /// is.
  std::pair<Complex, Complex> baseline(const Samples& samples);

  std::vector<Entry> entries;  ///< in the order of their columns
  bool trend;
  OwnedFit fit;
};

/// Adds the tones of a family, as candidates `first`, `first` + 1, ... by their multiples, or as
/// none if that is -1. Their errors are multiplied by `unit`.
void add_entries(const Family& family, Index first, double unit, std::vector<Entry>& entries);

}  // namespace sparselse::core
