// Critical values for the gain of a term that is only noise.
#pragma once

#include <array>

#include "sparselse/types.hpp"

namespace sparselse {

/// Remembers recent results, since a loop asks for the same few again and again.
class Quantiles {
 public:
  /// Tests at level alpha / terms; alpha = 0 stands for the default, 0.5 samples^-1.1.
  void set_level(double alpha, double samples, Index terms);

  /// The critical gain of `size` columns, over the RSS of the model that includes them, which has
  /// `df` degrees of freedom: size F(size, df) / df.
  double ratio(Index size, double df) {
    Entry& entry = entries_[size_t(Index(df) + 11 * size) % entries_.size()];
    if (entry.df != df || entry.size != size || entry.level != level_) {
      entry = {size, df, level_, compute(size, df)};
    }
    return entry.ratio;
  }

  /// The critical gain over a known noise variance: the chi-squared quantile.
  double known(Index size) { return kManyDegrees * ratio(size, kManyDegrees); }

 private:
  static constexpr double kManyDegrees = 1e7;

  struct Entry {
    Index size = 0;
    double df = 0, level = 0, ratio = 0;
  };

  double compute(Index size, double df) const;

  double alpha_ = -1, samples_ = 0, log_terms_ = 0;
  Index terms_ = 0;
  double level_ = 0;   // L = ln(terms / alpha)
  double normal_ = 0;  // 2L - ln(pi L): the squared normal quantile
  std::array<Entry, 64> entries_;
};

}  // namespace sparselse
