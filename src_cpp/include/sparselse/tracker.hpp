// A sparse model that follows a changing plant, with no forgetting factor.
#pragma once

#include "sparselse/stream.hpp"

namespace sparselse {

/// It remembers every row until its errors show a change, and then estimates anew only the terms
/// that have moved. Terms that new rows say nothing of keep their values.
class Tracker : public Online<double, detail::TrackerCore> {
 public:
  explicit Tracker(const Shape& shape, const Options& options = {})
      : Online(detail::TrackerCore::make(shape, options)) {}

  /// The noise's deviation since the latest alarm; 0 until `ready`.
  double noise_std(Index output = 0) const { return core_->noise_std(output); }
  /// The numbers of the rows that raised the latest 256 alarms, counted from 0.
  const Indices& changes() const { return core_->changes(); }
};

}  // namespace sparselse
