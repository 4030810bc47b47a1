// Absorbing many rows on several threads.
#pragma once

#include "core/base/tasks.hpp"
#include "core/factor/triangle.hpp"

namespace sparselse::core {

/// Roughly the processor cycles that absorbing those rows takes.
inline double absorb_cycles(const Shape& shape, Index rows) {
  const double n = double(shape.unknowns()), m = double(shape.outputs);
  return double(rows * shape.parts()) * (n * (n + 2 * m) / 8 + 1.5 * (n + m));
}

/// Triangle::absorb for all of `source`. The rows are split by their number alone, so the result is
/// the same bit for bit with any `threads` (0: automatic). Small inputs allocate nothing, nor does
/// one thread that may overwrite a `spare` triangle like the first.
void absorb_all(const Rows& source, Triangle& triangle, Scratch& scratch, int threads,
                Index epoch = 0, Triangle* spare = nullptr);

}  // namespace sparselse::core
