#include "sparselse/rows.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse {
namespace {

bool usable_weight(double weight) { return (weight >= 0) & (weight <= kMaxValue); }

double largest_value(double weight) {
  return weight > 1 ? kMaxValue / std::sqrt(weight) : kMaxValue;
}

}  // namespace

void validate_row(const Shape& shape, const double* values, Index stride, double weight,
                  Index row) {
  if (!usable_weight(weight)) throw BadEntry(BadEntry::Argument::weights, row, 0, weight);
  const double limit = largest_value(weight);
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
    for (Index i = 0; i < block.rows; ++i) {
      validate_row(shape, block.column(0) + i, block.stride(),
                   block.weighted ? block.weights()[i] : 1.0, origin(first + i));
    }
  }
}

void load_weights(const View& weights, Index first, Index size, Block& block) {
  block.weighted = weights.data != nullptr;
  if (!block.weighted) return;
  double* v = block.weights() + block.rows - size;
  weights.middle_rows(first, size).copy_columns(v, 0, false);
  Index usable = 0;
  for (Index i = 0; i < size; ++i) usable += usable_weight(v[i]);
  if (usable == size) return;
  const Index i = std::find_if_not(v, v + size, usable_weight) - v;
  throw BadEntry(BadEntry::Argument::weights, first + i, 0, v[i]);
}

Data::Data(const View& A_, const View& y_, const View& weights_) : A(A_), y(y_), weights(weights_) {
  if (y.rows != A.rows) {
    refuse("A has ", A.rows, " rows but y has ", y.rows, "; they need one row for each sample",
           A.cols == y.rows ? ". A seems transposed: pass A.T" : "");
  }
  if (weights.data && (weights.rows != A.rows || weights.cols != 1)) {
    refuse("weights has ", weights.rows * weights.cols, " entries but A has ", A.rows,
           " rows; give one weight for each row");
  }
  if (weights.complex()) refuse("weights is complex; weights are real inverse variances");
  shape = {A.cols, y.cols, A.complex() || y.complex()};
  count = A.rows;
  precision = A.precision();
}

void Data::load_at(Index first, Index size, Block& block, Index offset) const {
  block.rows = offset + size;
  A.middle_rows(first, size).copy_columns(block.column(0) + offset, block.stride(), shape.complex);
  y.middle_rows(first, size)
      .copy_columns(block.column(shape.unknowns()) + offset, block.stride(), shape.complex);
  load_weights(weights, first, size, block);
}

void Data::locate(Index first, Index size, Block& block) const {
  block.run_bytes = size * A.item_size();
  for (const View* view : {&A, &y, &weights}) {
    const Index item = view->item_size();
    const bool by_column = view->row_stride == item;
    if (!view->data || !(by_column || view->row_stride == view->cols * item)) continue;
    for (Index j = 0; j < view->cols; ++j) {
      block.ahead.push_back(view->data + first * view->row_stride +
                            j * (by_column ? view->col_stride : size * item));
    }
  }
}

}  // namespace sparselse
