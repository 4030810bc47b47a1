// The layout of one output's complete result, in a flat array of doubles that the caller owns.
#pragma once

#include "sparselse/types.hpp"

namespace sparselse {

/// The scalars, then the vectors. Vectors have an entry for each column of the real form, so that
/// a complex coefficient is the pair (re, im); flags are 0 or 1.
class Record {
 public:
  enum Scalar {
    intercept,
    intercept_imag,
    intercept_stderr,
    noise_std,
    rss,
    n_samples,
    n_effective,
    refined,
    n_aliased,
    noise_order,  ///< of the autoregression that whitened the rows
    level,        ///< the intercept for the columns less their origin
    level_imag,
    kScalars
  };
  enum Field {
    coef,
    coef_lse,
    coef_lp,
    threshold,
    standard_error,
    support,
    aliased,
    pair_correlation,  ///< between the estimates of a term of two columns; else 0
    origin,            ///< Structure::origin
    kFields
  };

  static Index size(const Shape& shape) { return kScalars + kFields * shape.unknowns(); }

  Record(double* data, const Shape& shape) : data_(data), unknowns_(shape.unknowns()) {}

  double& operator[](Scalar scalar) const { return data_[scalar]; }
  double* operator[](Field field) const { return data_ + kScalars + field * unknowns_; }

 private:
  double* data_;
  Index unknowns_;
};

}  // namespace sparselse
