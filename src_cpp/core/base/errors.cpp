#include "core/base/errors.hpp"

#include <cmath>
#include <cstdio>

namespace sparselse {

using core::refuse;
using core::text;

namespace {

std::string describe(BadEntry::Argument argument, Index row, Index column, double value,
                     const std::string& place) {
  const std::string what = std::isnan(value) ? "a missing value (NaN)" : "the value " + text(value);
  const std::string at = place + " has " + what + " at row " + std::to_string(row);
  if (argument == BadEntry::Argument::weights) {
    return "weights" + at + "; weights must be finite and not negative";
  }
  return (argument == BadEntry::Argument::A ? "A" : "y") + at + ", column " +
         std::to_string(column) +
         (std::isfinite(value)
              ? "; rescale the data so that weighted values stay below 1e300"
              : "; give that row the weight 0, which leaves it out but keeps its place in time");
}

}  // namespace

std::string core::text(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.12g", value);
  return digits;
}

const Shape& detail::checked(const Shape& shape) {
  if (shape.columns < 1) refuse("A has no columns; a model needs at least one");
  if (shape.outputs < 1) refuse("y has no columns; a model needs at least one output");
  if (shape.columns > kMaxColumns / shape.parts()) {
    refuse(shape.columns, " columns are past the limit of ", kMaxColumns, " real or ",
           kMaxColumns / 2, " complex ones; use fewer candidate terms");
  }
  if (64.0 * double(shape.outputs) * double(shape.unknowns() + 32) > kMaxStateBytes) {
    refuse(shape.outputs, " outputs are past the limit of ", kMaxStateBytes / 1e9,
           " GB of working memory; fit them in parts");
  }
  return shape;
}

BadEntry::BadEntry(Argument argument_, Index row_, Index column_, double value_,
                   const std::string& place)
    : std::invalid_argument(describe(argument_, row_, column_, value_, place)),
      argument(argument_),
      row(row_),
      column(column_),
      value(value_) {}

}  // namespace sparselse
