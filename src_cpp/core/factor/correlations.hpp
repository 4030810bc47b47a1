// The triangle of delayed signals from their correlations, in O(N n) and not O(N n^2).
#pragma once

#include <optional>

#include "core/factor/triangle.hpp"

namespace sparselse::core {

/// Returns nothing if a GramBuilder would not take those rows, or they need scaling.
std::optional<Triangle> triangle_of_shifts(Shifts shifts, bool intercept, GramBuilder& gram);

}  // namespace sparselse::core
