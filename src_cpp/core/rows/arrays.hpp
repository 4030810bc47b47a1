// Rows of arrays in memory.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/rows/rows.hpp"

namespace sparselse::core {

using detail::Problem;

/// Refuses rows that do not fit the `owner`'s shape. y may be null.
inline void require_row_shape(const Shape& shape, const View& A, const View* y, const char* owner) {
  if (A.cols != shape.columns)
    refuse("a has ", A.cols, " values in a row but the ", owner, " has ", shape.columns,
           " columns");
  if (y && y->rows == A.rows && y->cols != shape.outputs)
    refuse("y has ", y->cols, " values in a row but the ", owner, " has ", shape.outputs,
           " outputs; n_outputs sets their number");
}

class ArrayRows : public Rows {
 public:
  /// Refuses shapes that disagree. With `drop_missing`, a row that holds a NaN has weight 0.
  explicit ArrayRows(const Problem& problem, bool drop_missing = false)
      : given_(problem), drop_missing_(drop_missing) {
    if (given_.y.rows != given_.A.rows) {
      refuse("A has ", given_.A.rows, " rows but y has ", given_.y.rows,
             "; they need one row for each sample",
             given_.A.cols == given_.y.rows ? ". A seems transposed: pass A.T" : "");
    }
    if (given_.weights.data && (given_.weights.rows != given_.A.rows || given_.weights.cols != 1)) {
      refuse("weights has ", given_.weights.rows * given_.weights.cols, " entries but A has ",
             given_.A.rows, " rows; give one weight for each row");
    }
    if (given_.weights.complex()) refuse("weights is complex; weights are real inverse variances");
    shape = {given_.A.cols, given_.y.cols, given_.A.complex() || given_.y.complex()};
    count = given_.A.rows;
    precision = precision_of(given_.A);
  }

  void load(Index first, Index size, Block& block) const override {
    load_at(first, size, block, 0);
  }
  /// Loads those rows after the first `offset` rows of the block.
  void load_at(Index first, Index size, Block& block, Index offset) const {
    block.rows = offset + size;
    double* output = block.column(shape.unknowns()) + offset;
    copy_columns(given_.A.middle_rows(first, size), block.column(0) + offset, block.stride(),
                 shape.complex);
    copy_columns(given_.y.middle_rows(first, size), output, block.stride(), shape.complex);
    for (Index k = 0; drop_missing_ && k < all_y_.cols; ++k) {
      for (Index i = 0; i < size; ++i) {
        double value[2];
        copy_row(all_y_.middle_cols(k, 1), first + i, value, true);
        if (std::isnan(value[0]) || std::isnan(value[1])) output[i] = std::nan("");
      }
    }
    load_weights(given_.weights, first, size, block, drop_missing_);
  }
  const Problem* arrays() const override {
    return given_.weights.data || drop_missing_ || given_.A.complex() != shape.complex ? nullptr
                                                                                       : &given_;
  }

  bool write_residuals(const double* coef, Index first, Index size, double* e) const override {
    const View A = given_.A.middle_rows(first, size);
    if (!arrays() || shape.complex || !holds_aligned_doubles(A)) return false;
    copy_columns(given_.y.middle_rows(first, size), e, 0, false);
    return subtract_product(A, coef, e);
  }

  void locate(Index first, Index size, Block& block) const override {
    block.upcoming.bytes = size * item_size(given_.A);
    for (const View* view : {&given_.A, &given_.y, &given_.weights}) {
      const Index item = item_size(*view);
      const bool by_column = view->row_stride == item;
      if (!view->data || !(by_column || view->row_stride == view->cols * item)) continue;
      for (Index j = 0; j < view->cols; ++j) {
        block.upcoming.runs.push_back(view->data + first * view->row_stride +
                                      j * (by_column ? view->col_stride : size * item));
      }
    }
  }

  /// Writes one row's shape.width() values and then its weight; all zeros if that is 0.
  void load_row(Index row, double* values) const {
    double* weight = values + shape.width();
    copy_row(given_.A, row, values, shape.complex);
    copy_row(given_.y, row, values + shape.unknowns(), shape.complex);
    *weight = 1;
    if (given_.weights.data) copy_row(given_.weights, row, weight, false);
    const auto missing = [](double value) { return std::isnan(value); };
    if (*weight == 0 || (drop_missing_ && std::any_of(values, weight + 1, missing))) {
      std::fill(values, weight + 1, 0.0);
    }
  }

  /// The same rows with one of the outputs.
  ArrayRows output(Index k) const {
    ArrayRows single({given_.A, given_.y.middle_cols(k, 1), given_.weights}, drop_missing_);
    single.all_y_ = given_.y;
    return single;
  }

 private:
  Problem given_;
  View all_y_;  // after `output`: every output, whose missing values count too
  bool drop_missing_;
};

}  // namespace sparselse::core
