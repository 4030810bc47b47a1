// Rows whose noise is coloured, filtered until it is white.
#pragma once

#include <complex>

#include "sparselse/rows.hpp"

namespace sparselse {

/// The coefficients phi of e[t] = phi[0] e[t-1] + phi[1] e[t-2] + ... + white noise.
using Autoregression = std::vector<std::complex<double>>;

struct NoiseLimits {
  bool intercept;    ///< without one, all-zero rows are gaps, as rows of weight 0 are
  double unit;       ///< about the size of the residuals, to keep their squares in range
  Index order;       ///< the highest to consider
  double lost_rows;  ///< the most that the filter may use up, at the start and after each gap
  double samples;    ///< the effective number
  double forgetting;
  Index latest;  ///< the row of the latest sample
};

/// Fits one to the residuals y - A coef - intercept of a single output, by Yule-Walker, with the
/// order that BIC prefers. If that is clearly better than `phi`, replaces `phi` and returns true.
bool improve_noise_model(const Rows& source, const double* coef, const double* intercept,
                         const NoiseLimits& limits, Autoregression& phi);

/// Row i is row i + order of `source`, filtered. It has weight 0 if it draws on a gap.
class Whitened : public Rows {
 public:
  /// `source` must outlive this.
  Whitened(const Rows& source, Autoregression phi, bool intercept);

  void load(Index first, Index size, Block& block) const override;
  void locate(Index first, Index size, Block& block) const override;

  Index order() const { return Index(phi_.size()); }
  /// What the filter multiplies a constant by.
  std::complex<double> gain() const;

 private:
  const Rows& source_;
  Autoregression phi_;
  bool intercept_;
};

}  // namespace sparselse
