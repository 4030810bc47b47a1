// A pass over rows of one output that gives a model's residuals, block by block.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/fit/linear_model.hpp"

namespace sparselse::core {

class Residuals {
 public:
  using Values = Eigen::Map<const Eigen::ArrayXd>;

  /// `triangle` is that of the rows, of which this is output k. Residuals come in its scaled units.
  /// The block may lack its columns, unless they are asked for.
  Residuals(const Rows& rows, const Triangle& triangle, Index k = 0, bool with_columns = true)
      : rows_(rows),
        with_columns_(with_columns),
        intercept_(triangle.intercept()),
        forgetting_(triangle.preparation().forgetting()),
        scale_(triangle.output(k).scale),
        end_(triangle.counts().time + 1),
        remembered_(forgetting_ < 1 ? Index(std::min(double(end_), 4 / (1 - forgetting_))) : end_),
        block_(rows.shape, std::min(Block::best_capacity(rows.shape), rows.count), rows.slack),
        table_(4, block_.capacity()) {}

  /// The rows before this one hold all the samples.
  Index end() const { return end_; }
  /// So many rows before `end()` have nearly all the weight that forgetting leaves.
  Index remembered() const { return remembered_; }

  /// Loads rows [first, last) a block at a time, and calls visit(its first row) for each. If
  /// `forget`, rows have their forgetting weights too, and blocks with none left are passed over.
  template <class F>
  void for_each_block(LinearModel model, Index first, Index last, bool forget, F visit) {
    forget = forget && forgetting_ < 1;
    for (Index size; first < last; first += size) {
      size = std::min(block_.capacity(), last - first);
      checkpoint(double(size * rows_.shape.width()));
      const auto row = [&](Index i) { return Eigen::ArrayXd::Map(&table_(i, 0), size); };
      row(kMemory).setOnes();
      if (forget) {
        double f = std::pow(forgetting_, double(end_ - first - size));
        if (f < 1e-100) continue;
        for (Index i = size - 1; i >= 0; --i, f *= forgetting_)
          table_(kMemory, i) = f = f < 1e-100 ? 0 : f;
      }
      // Without an intercept, a residual of 0 may come from a row of zeros, which is no sample.
      const bool direct = !with_columns_ &&
                          rows_.write_residuals(model.coef, first, size, table_.data()) &&
                          (intercept_ || (row(0) == 0).count() == 0);
      if (direct) {
        block_.rows = size;
        block_.weighted = false;
        row(0) -= *model.level;
      } else {
        rows_.load(first, size, block_);
        if (!intercept_) block_.exclude_silence();
      }
      row(kRoots) = row(kMemory);
      if (block_.weighted) row(kRoots) *= Eigen::ArrayXd::Map(block_.weights(), size);
      if (block_.weighted || forget) row(kRoots) = row(kRoots).sqrt();
      for (Index part = 0; part < rows_.shape.parts(); ++part) {
        if (!direct) model.residuals(block_, part, &table_(part, 0));
        row(part) *= row(kRoots) * scale_;
      }
      visit(first);
    }
  }

  // Of the block at hand:
  const Block& block() const { return block_; }
  /// The real or imaginary parts of the residuals, times `roots()`.
  Values values(Index part) const { return {&table_(part, 0), block_.rows}; }
  /// sqrt(f v), which is 0 for a row that is no sample.
  Values roots() const { return {&table_(kRoots, 0), block_.rows}; }
  /// f
  Values memory() const { return {&table_(kMemory, 0), block_.rows}; }
  /// That part of column j of the real form, less the column's `center`, and not weighted.
  auto column(Index j, Index part, const double* center) const {
    const Index own = j ^ part;
    const double sign = rows_.shape.complex && part == 0 && (j & 1) ? -1 : 1;
    return sign * (Values(block_.column(own), block_.rows) - center[own]);
  }

 private:
  enum { kRoots = 2, kMemory };

  const Rows& rows_;
  bool with_columns_, intercept_;
  double forgetting_, scale_;
  Index end_, remembered_;
  Block block_;
  Matrix table_;
};

/// The deviation of a normal distribution with the same median distance from its `median` as the
/// values, which are overwritten.
inline double robust_scale(std::vector<double>& values, double& median) {
  const auto middle = values.begin() + Index(values.size()) / 2;
  if (values.empty()) return median = 0;
  std::nth_element(values.begin(), middle, values.end());
  median = *middle;
  for (double& value : values) value = std::abs(value - median);
  std::nth_element(values.begin(), middle, values.end());
  return 1.4826 * *middle;
}

}  // namespace sparselse::core
