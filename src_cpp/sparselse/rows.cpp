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
  if (weight == 0) return;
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
    checkpoint(double(block.rows * shape.width()));
    for (Index i = 0; i < block.rows; ++i) {
      validate_row(shape, block.column(0) + i, block.stride(),
                   block.weighted ? block.weights()[i] : 1.0, origin(first + i));
    }
  }
}

void load_weights(const View& weights, Index first, Index size, Block& block, bool drop_missing) {
  block.weighted = weights.data || drop_missing;
  if (!block.weighted) return;
  const Index offset = block.rows - size;
  double* v = block.weights() + offset;
  if (weights.data) {
    weights.middle_rows(first, size).copy_columns(v, 0, false);
  } else {
    std::fill_n(v, size, 1.0);
  }
  for (Index j = 0; drop_missing && j <= block.width(); ++j) {  // the last is v itself
    const double* x = block.column(j) + offset;
    for (Index i = 0; i < size; ++i) v[i] = std::isnan(x[i]) ? 0 : v[i];
  }
  Index positive = 0;
  for (Index i = 0; i < size; ++i) positive += (v[i] > 0) & (v[i] <= kMaxValue);
  if (positive == size) return;
  if (const Index i = std::find_if_not(v, v + size, usable_weight) - v; i < size) {
    throw BadEntry(BadEntry::Argument::weights, first + i, 0, v[i]);
  }
  for (Index j = 0; j < block.width(); ++j) {
    double* x = block.column(j) + offset;
    for (Index i = 0; i < size; ++i) x[i] = v[i] == 0 ? 0 : x[i];
  }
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

Data Data::output(Index k) const {
  Data single(A, y.middle_cols(k, 1), weights);
  single.drop_missing = drop_missing;
  single.all_y_ = y;
  return single;
}

void Data::load_at(Index first, Index size, Block& block, Index offset) const {
  block.rows = offset + size;
  A.middle_rows(first, size).copy_columns(block.column(0) + offset, block.stride(), shape.complex);
  double* output = block.column(shape.unknowns()) + offset;
  y.middle_rows(first, size).copy_columns(output, block.stride(), shape.complex);
  for (Index k = 0; drop_missing && k < all_y_.cols; ++k) {
    for (Index i = 0; i < size; ++i) {
      double value[2];
      all_y_.middle_cols(k, 1).copy_row(first + i, value, true);
      if (std::isnan(value[0]) || std::isnan(value[1])) output[i] = std::nan("");
    }
  }
  load_weights(weights, first, size, block, drop_missing);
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
