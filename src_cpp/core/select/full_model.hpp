// Step 1: least squares on all columns that are not aliased. It is what a rule reads.
#pragma once

#include "core/factor/triangle.hpp"
#include "core/select/subset.hpp"
#include "core/select/terms.hpp"

namespace sparselse::core {

[[noreturn]] void refuse_samples(const Shape& shape, bool intercept, double samples, Index rows);
/// Refuses effective `samples`, from that many rows, if they are too few for an estimate.
inline void require_samples(const Shape& shape, bool intercept, double samples, Index rows) {
  if (samples < double(shape.columns + intercept + 1))
    refuse_samples(shape, intercept, samples, rows);
}

class FullModel;

/// The columns of a triangle, tested for rank and inverted: the part of step 1 that all outputs
/// share. Only the constructor allocates.
class Design {
 public:
  Design(const Shape& shape, const Structure& structure, const Indices& also_forced);

  /// Refuses a triangle that is not ready. It may be moved, but not changed, while this is in use.
  /// `update`, if given, is all that has happened to it since the last call.
  Design& assign(const Triangle& triangle, const RowUpdate* update = nullptr);
  /// The result refers to `output`, and lasts until the next call of either method.
  FullModel fit(const Output& output);
  FullModel fit(Output&&) = delete;

  const Terms& terms() const { return terms_; }

 private:
  friend class FullModel;

  Terms terms_;
  Subset subset_;
  const double *scale_ = nullptr, *mean_high_ = nullptr, *mean_low_ = nullptr;
  bool intercept_ = false, any_aliased_ = false;
  double error_bound_ = 0;
  double risk_ = 0;  // the largest weighted variance since the inverse was computed afresh; 0 if it
                     // cannot be updated
  // The norm of each column's error, as the rank test and the rounding floor reckon it.
  Vector uncertainty_, errors_;
  Vector lse_;
};

class FullModel {
 public:
  const Terms& terms() const { return design_.terms_; }
  /// All columns that are not aliased, with their gains and variances scored.
  const Subset& subset() const { return design_.subset_; }
  const Output& output() const { return output_; }
  const Counts& counts() const { return output_.counts; }
  /// The effective number.
  double samples() const { return samples_; }
  bool intercept() const { return design_.intercept_; }
  // As in Preparation.
  const double* scale() const { return design_.scale_; }
  const double* mean_high() const { return design_.mean_high_; }
  const double* mean_low() const { return design_.mean_low_; }

  /// A scaled coefficient of column j, times this, is in the caller's units.
  double unit(Index j) const { return scale()[j] * inverse_output_scale_; }
  /// Residual degrees of freedom of a model of that many real columns, and the intercept.
  double df(Index columns) const { return spare_ - double(columns); }
  /// delta^2: gains below it can be rounding error.
  double rounding_floor() const;

  /// How far a row of A, in the caller's units, lies from the rows fitted: the variance of its
  /// prediction over that of the noise. `entry(j)` gives the row in the real form.
  template <class F>
  double leverage(F entry) const {
    const Shape& shape = terms().shape;
    const auto centered = [&](Index j) {
      return (entry(j) - real_form_entry(shape, mean_high(), 0, j)) * scale()[j];
    };
    return intercept() / counts().sum_fv + subset().inverse_gram(centered);
  }

  /// The coefficients, in the caller's units. They are computed when first asked for.
  const double* lse() const {
    if (!solved_) solve();
    return design_.lse_.data();
  }
  /// The Euclidean norm of a term's block of `lse()`.
  double magnitude(Index term) const {
    const double* x = lse();
    const Index size = terms().size(term), *columns = terms().columns(term);
    double norm = size > 0 ? std::abs(x[*columns]) : 0;
    for (Index i = 1; i < size; ++i) norm = std::hypot(norm, x[columns[i]]);
    return norm;
  }
  /// A term's gain in `model`, whose members or other columns were scored, as `member` says.
  double gain(const Subset& model, Index term, bool member) const {
    const Index size = terms().size(term), *columns = terms().columns(term);
    return size == 1 ? model.gain()[*columns] : model.joint_gain(columns, size, member);
  }
  /// Step 3: makes `model` the least-squares fit on the terms in `mask`.
  void refit(Subset& model, const Mask& mask) const {
    model.assign(subset(), mask, terms().term_of);
  }

 private:
  friend class Design;
  FullModel(Design& design, const Output& output);
  void solve() const;

  Design& design_;
  const Output& output_;
  double inverse_output_scale_, samples_, spare_;
  mutable bool solved_ = false;
};

/// Step 2: an entry of a term, once the term's `magnitude` has been shrunk by `threshold`.
inline double soft_threshold(double entry, double magnitude, double threshold) {
  return magnitude > threshold ? (magnitude - threshold) * (entry / magnitude) : 0;
}

}  // namespace sparselse::core
