// The scratch space of one thread that adds rows to triangles.
#pragma once

#include <optional>

#include "core/factor/gram.hpp"
#include "core/factor/preparation.hpp"

namespace sparselse::core {

struct Scratch {
  Scratch(const Shape& shape, Index capacity, Index slack = 0)
      : block(shape, capacity, slack), factors(capacity) {}

  /// Allocates what the first long run of rows would.
  void reserve_gram() {
    if (before) return;
    const Shape& shape = block.shape();
    gram.reserve(shape);
    before.emplace(Preparation(shape, false, 1), Factor(shape.unknowns(), shape.outputs));
    before->second.moments.reserve(size_t(shape.outputs));
  }

  Block block;
  RowFactors factors;
  GramBuilder gram;
  std::optional<std::pair<Preparation, Factor>> before;  ///< to go back to if `gram` fails
};

}  // namespace sparselse::core
