// What each row of a block is multiplied by: the root of its weight v and its forgetting weight f.
#pragma once

#include "core/rows/block.hpp"

namespace sparselse::core {

/// What a triangle knows of its rows, apart from their values.
struct Counts {
  Index samples = 0;
  Index time = 0;  ///< of the latest sample, which has f = 1
  double sum_f = 0, sum_f2 = 0, sum_fv = 0;
  double updates = 0;    ///< how often the remembered rows were rounded
  double precision = 0;  ///< as Rows::precision

  /// N of the rules: the count of samples, or (sum f)^2 / sum f^2 under forgetting.
  double effective() const { return sum_f == sum_f2 ? sum_f : sum_f * sum_f / sum_f2; }
};

/// A weighted mean, as the unrounded sum pivot + offset.
struct Mean {
  double pivot, offset;
};

class RowFactors {
 public:
  explicit RowFactors(Index capacity) : data_(3, padded(capacity)) {}

  /// Takes the `weights` of that many rows, or null for ones. Returns their counts, from time 0.
  Counts assign(const double* weights, Index rows, double forgetting, bool intercept);

  // For a column x of those rows, with zeros in its padding:

  /// It needs `intercept`.
  Mean mean(const double* x) const {
    return {x[pivot_row_],
            kernels::mean_offset(x, x[pivot_row_], uniform_ ? nullptr : shares(), rows_)};
  }
  /// x = (x - about) sqrt(f v). Returns the new sum of squares.
  double apply(double* x, Mean about) const {
    return kernels::center(x, about.pivot, about.offset, uniform_ ? nullptr : roots(), rows_);
  }
  /// The same about 0.
  double apply(double* x) const {
    return uniform_ ? kernels::squared_norm(x, padded(rows_)) : apply(x, {0, 0});
  }

 private:
  const double* roots() const { return data_.data(); }
  const double* shares() const { return roots() + data_.cols(); }
  const double* forgetting_weights(double forgetting, Index last);

  Matrix data_;  // the roots, the rows' shares in the mean, and a table of forgetting weights
  Index rows_ = 0, pivot_row_ = 0;
  bool uniform_ = true;
  double tabulated_ = 0;
};

}  // namespace sparselse::core
