// Line spectra: the frequencies that a signal contains.
#pragma once

#include "sparselse/fit.hpp"

namespace sparselse::spectral {

/// y(t) = mean + slope (t - t_mid) + sum(amplitude cos(2 pi frequency t + phase)).
/// For a complex signal, exp(i ...) takes the place of the cosine.
template <class Scalar>
struct BasicLines {
  std::vector<Line> lines;  ///< those kept, in the order of the candidates
  /// The frequencies given, each followed by its harmonics; or those that a search found.
  std::vector<double> candidates;
  std::vector<Status> status;  ///< of each candidate
  Scalar mean, slope;
  double t_mid;
  BasicFit<Scalar> fit;
};

using Lines = BasicLines<double>;

/// y, t and `frequencies` are columns. Without `frequencies` it searches, and without t the times
/// are 0, 1, ... A NaN is a missing sample. Positions in `keep` and in rules are those of the
/// candidates.
template <class Scalar = double>
BasicLines<Scalar> lines(const Input& y, const Input& frequencies = {}, const Input& t = {},
                         const Request& request = {}, const Options& options = {},
                         const Input& weights = {}) {
  detail::FlatLines flat = detail::fit_lines(y, frequencies, t, request, options, weights);
  BasicLines<Scalar> result;
  detail::read_record({{flat.record.data(), &flat.pool}, flat.shape},
                      detail::require_scalar<Scalar>(flat.shape), result.fit);
  result.lines = std::move(flat.lines);
  result.candidates = std::move(flat.candidates);
  result.status = std::move(flat.status);
  if constexpr (std::is_same_v<Scalar, double>) {
    result.mean = flat.mean.real(), result.slope = flat.slope.real();
  } else {
    result.mean = flat.mean, result.slope = flat.slope;
  }
  result.t_mid = flat.t_mid;
  return result;
}

}  // namespace sparselse::spectral
