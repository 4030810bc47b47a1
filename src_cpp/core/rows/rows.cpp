#include "core/rows/rows.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {
namespace {

bool usable_weight(double weight) { return (weight >= 0) & (weight <= kMaxValue); }

double largest_value(double weight) {
  return weight > 1 ? kMaxValue / std::sqrt(weight) : kMaxValue;
}

}  // namespace

void validate_row(const Shape& shape, const double* values, Index stride, double weight,
                  Index row) {
  if (!usable_weight(weight)) throw BadEntry(BadEntry::Argument::weights, row, 0, weight);
  if (weight == 0) return;
  const double limit = largest_value(weight);
  if (stride == 1 && Vector::Map(values, shape.width()).cwiseAbs().sum() <= limit) return;
  for (Index j = 0, width = shape.width(); j < width; ++j) {
    const double value = values[j * stride];
    if (std::abs(value) <= limit) continue;
    const Index column = j / shape.parts();
    if (column < shape.columns) throw BadEntry(BadEntry::Argument::A, row, column, value);
    throw BadEntry(BadEntry::Argument::y, row, column - shape.columns, value);
  }
}

void Rows::validate(Index first, Index size, Block& block) const {
  for (const Index end = first + size; first < end; first += block.capacity()) {
    load(first, std::min(block.capacity(), end - first), block);
    checkpoint(double(block.rows * shape.width()));
    for (Index i = 0; i < block.rows; ++i) {
      validate_row(shape, block.column(0) + i, block.stride(),
                   block.weighted ? block.weights()[i] : 1.0, number_of(first + i));
    }
  }
}

void load_weights(const View& weights, Index first, Index size, Block& block, bool drop_missing) {
  block.weighted = weights.data || drop_missing;
  if (!block.weighted) return;
  const Index offset = block.rows - size;
  double* v = block.weights() + offset;
  if (weights.data) {
    copy_columns(weights.middle_rows(first, size), v, 0, false);
  } else {
    std::fill_n(v, size, 1.0);
  }
  for (Index j = 0; drop_missing && j <= block.shape().width(); ++j) {  // the last is v itself
    const double* x = block.column(j) + offset;
    for (Index i = 0; i < size; ++i) v[i] = std::isnan(x[i]) ? 0 : v[i];
  }
  Index positive = 0;
  for (Index i = 0; i < size; ++i) positive += (v[i] > 0) & (v[i] <= kMaxValue);
  if (positive == size) return;
  if (const Index i = std::find_if_not(v, v + size, usable_weight) - v; i < size) {
    throw BadEntry(BadEntry::Argument::weights, first + i, 0, v[i]);
  }
  for (Index j = 0; j < block.shape().width(); ++j) {
    double* x = block.column(j) + offset;
    for (Index i = 0; i < size; ++i) x[i] = v[i] == 0 ? 0 : x[i];
  }
}

}  // namespace sparselse::core
