// Candidate frequencies: which of them crowd each other, and which a line that was found belongs
// to.
#pragma once

#include "core/spectral/pursuit.hpp"

namespace sparselse::core {

// In bins: candidates closer than the first are not fitted together, and those within the second of
// a line, or of frequency 0, cannot be told from it. Within the third they leak into each other.
inline constexpr double kCrowded = 0.75, kUnresolved = 0.35, kLeaking = 2.5;

class Catalogue {
 public:
  /// The arguments must outlive it.
  Catalogue(const Samples& samples, const Vector& given, Index harmonics, const Options& options);

  /// How many bins the candidates can move over.
  double bins_in_reach() const;
  /// Marks as crowded the candidates of long chains, which are a grid.
  void mark_grids();
  /// Marks those within that distance of another, or all if it is infinite. Exact aliases are left
  /// to the rank test.
  void mark_crowded(double distance);
  /// For each family, the open candidate that it stands for, or -1.
  Indices owners_of(const Families& families) const;
  /// Where a search may find lines.
  Territory territory() const;

  /// Calls visit(first, last) for each run of candidates' numbers whose neighbours leak into each
  /// other.
  template <class F>
  void for_each_chain(F visit) const {
    for (auto first = rising_.begin(), last = first; first != rising_.end(); first = last) {
      do ++last;
      while (last != rising_.end() && given_[*last] - given_[last[-1]] < kLeaking * bin_);
      visit(first, last);
    }
  }

  /// By candidate: whether it takes part only if the search finds it, and may own a line of that.
  Mask crowded, open;

 private:
  void unmark_forced();
  Index owner_of(double frequency, const Indices& taken) const;

  const Samples& samples_;
  const Vector& given_;
  const Options& options_;
  Index harmonics_;
  double bin_;
  Indices rising_;  // the candidates by frequency
};

}  // namespace sparselse::core
