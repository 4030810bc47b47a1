// The same factor from the Gram matrix, at half the arithmetic, where that is as good.
#pragma once

#include "core/factor/builder.hpp"
#include "core/factor/condition.hpp"
#include "core/rows/rows.hpp"

namespace sparselse::core {

/// Whether so many rows save more than it costs to check and factor their Gram matrix.
inline bool gram_pays(const Shape& shape, Index rows) {
  const Index n = shape.unknowns();
  return n >= 6 && shape.outputs < n && rows * shape.parts() >= 2 * n + 6000 / n + 130;
}

/// Gathers the products of rows that come after those of a factor. The outputs enter as the
/// residuals of that factor's fit, so exact data stays exact. Only `reserve` allocates.
class GramBuilder {
 public:
  void reserve(const Shape& shape);

  /// Returns false if the columns of the factor of so many real `rows`, whose squared norms are
  /// `energy`, are too nearly dependent. The scales of all columns must then stay until `finish`.
  bool begin(const Factor& factor, const double* energy, bool complex, double rows);
  /// Takes the first `rows` (padded) rows of a prepared block, and leaves residuals in its outputs'
  /// columns.
  void add(Block& block, Index rows);
  /// Multiplies the weights of the rows taken so far.
  void fade(double weight);
  /// Whether those arrays need not be copied into blocks.
  static bool reads_in_place(const detail::Problem& arrays);
  /// Takes a multiple of 8 rows of the source's arrays, before any block. Returns how many are
  /// samples.
  Index add_in_place(const Rows& source, const detail::Problem& arrays, Index first, Index last,
                     Block& block, Moments* moments);
  /// Those rows' squared norm in each column.
  const double* squares() const { return squares_.data(); }

  /// Adds all those rows to the factor. Returns false, and leaves that undefined, if they turn out
  /// too nearly dependent, or far from its fit.
  bool finish(Factor& factor, const double* energy);

  /// How much larger the sum of output k's residuals was than under the finished fit.
  double excess_sum(Index k) const { return excess_[k]; }

 private:
  // The rows of sums_. From kImaginary on are the first two again, for the imaginary part of y.
  enum { kWithResiduals, kSums, kUnwanted, kImaginary, kSumRows = kImaginary + 2 };

  void pairs_to_real_form();
  void add_conjugate_rows();

  Index n_ = 0, width_ = 0;
  bool complex_ = false;
  Matrix products_;    // as a factor's table
  Matrix raw_pilots_;  // the first output's, as each of its parts meets the caller's rows
  Matrix pilots_;      // each output's coefficients
  Matrix sums_;  // the columns' products with residuals that were read in place, and their sums
  Vector squares_, v_, excess_;
  Condition condition_;
};

}  // namespace sparselse::core
