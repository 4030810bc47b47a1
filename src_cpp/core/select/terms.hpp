// The units of selection: blocks of real columns that stay or go together.
#pragma once

#include "core/base/arrays.hpp"
#include "core/base/errors.hpp"

namespace sparselse::core {

/// Terms are numbered in the order of their first columns.
class Terms {
 public:
  /// `also_forced` adds to `structure.keep`. Refuses a structure that does not fit the shape.
  Terms(const Shape& shape, const Structure& structure, const Indices& also_forced);

  Index count() const { return Index(forced.size()); }
  /// The term's columns, less the aliased ones.
  const Index* columns(Index term) const { return columns_.data() + starts_[term]; }
  Index size(Index term) const { return sizes_[term]; }
  /// Whether the rule has to decide on the term.
  bool open(Index term) const { return int(!forced[term]) & int(sizes_[term] > 0); }

  /// Refuses a list that should have an entry for each column, unless it is empty.
  void check_length(Index length, const char* name) const;

  /// Marks every column but these as aliased.
  void set_independent(const Index* columns, Index count);

  Shape shape;
  Indices term_of;   ///< by column of the real form
  Indices priority;  ///< the columns in the order of the rank test: forced ones, then by tier
  Mask forced;
  Indices tier;  ///< 0, 1, ... without gaps
  Index tiers = 1;
  Index largest = 1;
  std::vector<double> origin;  ///< as in Structure
  double resolution;

 private:
  Indices starts_, sizes_, columns_;
};

/// For `positions` among `count` items, of which column j belongs to item `owners[j]`: the first
/// column of each. `mask_length` is as in Structure, and `name` is for errors.
Indices spread_positions(const Indices& positions, Index mask_length, const Indices& owners,
                         Index count, const char* name);

}  // namespace sparselse::core
