// One output's least-squares problem, as a rule sees it.
#pragma once

#include "sparselse/quantiles.hpp"
#include "sparselse/subset.hpp"
#include "sparselse/terms.hpp"

namespace sparselse {

/// Call `factor` for each new R, then `load` for each output. Only the constructor allocates.
class Problem {
 public:
  Problem(const Shape& shape, const Structure& structure, const Indices& also_forced);

  /// Runs the rank test and inverts R. The triangle must outlive the use of the results.
  void factor(const Triangle& triangle);
  /// Step 1 for one output.
  void load(Index output);

  const Triangle& triangle() const { return *triangle_; }
  /// The output's column in the triangle.
  Index target() const { return target_; }
  /// A scaled coefficient of column j, times this, is in the caller's units.
  double unit(Index j) const { return triangle_->scale()[j] * inverse_output_scale_; }
  /// Residual degrees of freedom of a model of that many real columns, and the intercept.
  double df(Index columns) const { return spare_ - double(columns); }
  /// delta^2: gains below it can be rounding error. Call `full.score_members()` first.
  double rounding_floor() const;

  /// The full least-squares coefficients, in the caller's units.
  const double* lse();
  /// The Euclidean norm of a term's block of `lse()`.
  double magnitude(Index term);
  /// A term's gain in `model`, after `score_members` or `score_others`, as `member` says.
  double gain(Subset& model, Index term, bool member) const {
    const Index size = terms.size(term);
    const Index* columns = terms.columns(term);
    return size == 1 ? model.gain()[*columns] : model.joint_gain(columns, size, member);
  }
  /// Step 3: makes `model` the least-squares fit on the terms in `mask`.
  void refit(Subset& model, const Mask& mask) const { model.assign(full, mask, terms.term_of); }

  /// Step 2: chooses each open term whose magnitude exceeds its entry of `threshold`.
  void apply_threshold();

  Terms terms;
  Subset full;   ///< all columns that are not aliased
  Subset kept;   ///< ends as the refit on `chosen`; a rule that refits there saves the repeat
  Subset trial;  ///< free for a rule's use, as are the next three
  Mask masks[5];
  Indices order;
  Quantiles quantiles;

  bool report = false;  ///< whether `threshold` is wanted

  Mask chosen;
  Vector threshold;      ///< by term, in the caller's units
  bool refined = false;  ///< whether a search ran
  double known_std = 0;  ///< the noise level that the rule was given, if any

 private:
  const Triangle* triangle_ = nullptr;
  double resolution_;
  // The norm of each column's error, as the rank test and the rounding floor reckon it.
  Vector uncertainty_, errors_;
  Vector lse_;
  Index target_ = 0;
  double tolerance_ = 0, spare_ = 0, inverse_output_scale_ = 1;
  bool solved_ = false, aliased_ = false;
};

}  // namespace sparselse
