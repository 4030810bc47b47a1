// Signals in time, with their gaps.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/base/arrays.hpp"
#include "core/base/errors.hpp"
#include "sparselse/detail.hpp"

namespace sparselse::core {

/// A view of signals: a row for each, the output first. A NaN is a missing sample.
class Recording {
 public:
  using Signals = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>;
  /// The times [first, last).
  struct Span {
    Index first, last;
  };

  /// `weights`, if given, are the inverse variances of the output's samples.
  explicit Recording(const Signals& signals, const double* weights = nullptr)
      : signals_(signals), weights_(weights), gaps_(size_t(signals.rows())) {
    for (Index s = 0; s < signals.rows(); ++s) {
      if (!std::isnan(signals.row(s).sum())) continue;
      for (Index time = 0; time < length(); ++time) {
        if (std::isnan(signals(s, time))) gaps_[s].push_back(time);
      }
    }
  }
  explicit Recording(const detail::Signals& given, const double* weights = nullptr)
      : Recording(Signals(given.data, given.count, given.length, {given.length}), weights) {}

  const Signals& signals() const { return signals_; }
  const double* output() const { return signals_.data(); }
  const double* weights() const { return weights_; }
  double root_weight(Index time) const { return weights_ ? std::sqrt(weights_[time]) : 1; }
  Index length() const { return signals_.cols(); }
  Index inputs() const { return signals_.rows() - 1; }
  /// The times at which a signal is missing, ascending.
  const Indices& gaps(Index signal) const { return gaps_[signal]; }
  /// The number of the output's samples that are not missing.
  Index known() const { return length() - Index(gaps_[0].size()); }

  Recording part(Index first, Index last) const {
    return Recording(
        Signals(output() + first, signals_.rows(), last - first, {signals_.outerStride()}),
        weights_ ? weights_ + first : nullptr);
  }

  /// The stretches over which a model can run freely, each from `memory` whole samples before it.
  /// The output may be missing within one, but no input.
  std::vector<Span> runs(Index memory) const {
    Indices ends{length()};
    for (Index s = 1; s <= inputs(); ++s) ends.insert(ends.end(), gaps_[s].begin(), gaps_[s].end());
    std::sort(ends.begin(), ends.end());
    std::vector<Span> spans;
    Index time = 0;
    for (Index end : ends) {
      for (Index whole = 0; time < end && whole < memory; ++time)
        whole = std::isnan(output()[time]) ? 0 : whole + 1;
      if (time < end) spans.push_back({time, end});
      time = end + 1;
    }
    return spans;
  }

 private:
  Signals signals_;
  const double* weights_;
  std::vector<Indices> gaps_;
};

}  // namespace sparselse::core
