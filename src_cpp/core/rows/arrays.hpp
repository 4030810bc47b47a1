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
      : A_(problem.A), y_(problem.y), weights_(problem.weights), drop_missing_(drop_missing) {
    if (y_.rows != A_.rows) {
      refuse("A has ", A_.rows, " rows but y has ", y_.rows, "; they need one row for each sample",
             A_.cols == y_.rows ? ". A seems transposed: pass A.T" : "");
    }
    if (weights_.data && (weights_.rows != A_.rows || weights_.cols != 1)) {
      refuse("weights has ", weights_.rows * weights_.cols, " entries but A has ", A_.rows,
             " rows; give one weight for each row");
    }
    if (weights_.complex()) refuse("weights is complex; weights are real inverse variances");
    shape = {A_.cols, y_.cols, A_.complex() || y_.complex()};
    count = A_.rows;
    precision = precision_of(A_);
  }

  void load(Index first, Index size, Block& block) const override {
    load_at(first, size, block, 0);
  }
  /// Loads those rows after the first `offset` rows of the block.
  void load_at(Index first, Index size, Block& block, Index offset) const {
    block.rows = offset + size;
    double* output = block.column(shape.unknowns()) + offset;
    copy_columns(A_.middle_rows(first, size), block.column(0) + offset, block.stride(),
                 shape.complex);
    copy_columns(y_.middle_rows(first, size), output, block.stride(), shape.complex);
    for (Index k = 0; drop_missing_ && k < all_y_.cols; ++k) {
      for (Index i = 0; i < size; ++i) {
        double value[2];
        copy_row(all_y_.middle_cols(k, 1), first + i, value, true);
        if (std::isnan(value[0]) || std::isnan(value[1])) output[i] = std::nan("");
      }
    }
    load_weights(weights_, first, size, block, drop_missing_);
  }
  void locate(Index first, Index size, Block& block) const override {
    block.upcoming.bytes = size * item_size(A_);
    for (const View* view : {&A_, &y_, &weights_}) {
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
    copy_row(A_, row, values, shape.complex);
    copy_row(y_, row, values + shape.unknowns(), shape.complex);
    *weight = 1;
    if (weights_.data) copy_row(weights_, row, weight, false);
    const auto missing = [](double value) { return std::isnan(value); };
    if (*weight == 0 || (drop_missing_ && std::any_of(values, weight + 1, missing))) {
      std::fill(values, weight + 1, 0.0);
    }
  }

  /// The same rows with one of the outputs.
  ArrayRows output(Index k) const {
    ArrayRows single({A_, y_.middle_cols(k, 1), weights_}, drop_missing_);
    single.all_y_ = y_;
    return single;
  }

 private:
  View A_, y_, weights_;
  View all_y_;  // after `output`: every output, whose missing values count too
  bool drop_missing_;
};

}  // namespace sparselse::core
