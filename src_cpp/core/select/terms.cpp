#include "core/select/terms.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace sparselse::core {

Terms::Terms(const Shape& shape_, const Structure& structure, const Indices& also_forced)
    : shape(checked(shape_)),
      term_of(size_t(shape.unknowns())),
      priority(term_of.size()),
      origin(structure.origin),
      resolution(structure.resolution) {
  const Index n = shape.columns, parts = shape.parts();
  check_length(Index(structure.groups.size()), "groups");
  check_length(Index(structure.tiers.size()), "tiers");
  check_length(Index(structure.origin.size()), "origin");
  check_length(structure.mask_length, "the mask keep");
  Indices levels = structure.tiers;
  std::sort(levels.begin(), levels.end());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  tiers = std::max<Index>(1, Index(levels.size()));

  std::map<Index, Index> numbers;
  for (Index j = 0; j < n; ++j) {
    Index term = j, level = 0;
    if (!structure.groups.empty()) {
      term = numbers.emplace(structure.groups[j], Index(numbers.size())).first->second;
    }
    if (tiers > 1) {
      level = std::lower_bound(levels.begin(), levels.end(), structure.tiers[j]) - levels.begin();
    }
    if (term == Index(tier.size())) {
      tier.push_back(level);
      sizes_.push_back(0);
    }
    if (tier[term] != level) refuse("tiers splits the group of column ", j, "; give it one tier");
    largest = std::max(largest, sizes_[term] += parts);
    std::fill_n(term_of.begin() + j * parts, parts, term);
  }

  forced.assign(tier.size(), 0);
  const auto force = [&](const Indices& columns, const char* name) {
    for (Index j : columns) {
      if (j < -n || j >= n) refuse(name, " names column ", j, " but A has columns 0 to ", n - 1);
      forced[term_of[(j < 0 ? j + n : j) * parts]] = 1;
    }
  };
  force(structure.keep, "keep");
  force(also_forced, "Support");

  starts_.resize(sizes_.size());
  std::exclusive_scan(sizes_.begin(), sizes_.end(), starts_.begin(), Index{0});
  columns_.resize(term_of.size());
  std::iota(priority.begin(), priority.end(), 0);
  set_independent(priority.data(), shape.unknowns());
  const auto rank = [&](Index j) {
    return std::pair(forced[term_of[j]] ? -1 : tier[term_of[j]], j);
  };
  std::sort(priority.begin(), priority.end(), [&](Index a, Index b) { return rank(a) < rank(b); });
}

void Terms::check_length(Index length, const char* name) const {
  if (length == 0 || length == shape.columns) return;
  refuse(name, " has ", length, " entries but A has ", shape.columns,
         " columns; give one for each");
}

void Terms::set_independent(const Index* columns, Index count) {
  std::fill(sizes_.begin(), sizes_.end(), 0);
  for (Index i = 0; i < count; ++i) {
    const Index term = term_of[columns[i]];
    columns_[starts_[term] + sizes_[term]++] = columns[i];
  }
}

Indices spread_positions(const Indices& positions, Index mask_length, const Indices& owners,
                         Index count, const char* name) {
  const auto outside = [=](Index k) { return k < -count || k >= count; };
  if (std::any_of(positions.begin(), positions.end(), outside) ||
      (mask_length && mask_length != count)) {
    refuse(name, " must hold positions among the ", count, " frequencies");
  }
  Indices columns;
  for (Index k : positions)
    columns.push_back(std::find(owners.begin(), owners.end(), (k + count) % count) -
                      owners.begin());
  return columns;
}

}  // namespace sparselse::core
