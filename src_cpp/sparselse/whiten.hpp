// Rows whose noise is coloured, filtered until it is white.
#pragma once

#include <complex>

#include "sparselse/rows.hpp"

namespace sparselse {

/// The coefficients phi of e[t] = phi[0] e[t-1] + phi[1] e[t-2] + ... + white noise.
using Autoregression = std::vector<std::complex<double>>;

/// Fits one to the residuals y - A coef - intercept of a single output, by Yule-Walker, with the
/// order up to `most` that BIC prefers. If that is clearly better than `phi`, replaces `phi` and
/// returns true. Rows of weight 0 are gaps. `unit` is about the size of the residuals.
bool improve_noise_model(const Rows& source, const double* coef, const double* intercept,
                         double unit, Index most, Autoregression& phi);

/// Row i is row i + order of `source`, filtered. It has weight 0 if any row that it draws on has.
class Whitened : public Rows {
 public:
  /// `source` must outlive this.
  Whitened(const Rows& source, Autoregression phi);

  void load(Index first, Index size, Block& block) const override;
  void locate(Index first, Index size, Block& block) const override;

  Index order() const { return Index(phi_.size()); }
  /// What the filter multiplies a constant by.
  std::complex<double> gain() const;

 private:
  const Rows& source_;
  Autoregression phi_;
};

}  // namespace sparselse
