// Line spectra: which of some candidate frequencies a signal contains.
#pragma once

#include "sparselse/fit.hpp"

namespace sparselse::spectral {

struct Line {
  Index candidate;  ///< its position among the frequencies given
  double amplitude, amplitude_stderr;
  double phase, phase_stderr;  ///< in radians, at t = 0
};

/// y(t) = mean + slope (t - t_mid) + sum(amplitude cos(2 pi frequency t + phase)).
/// For a complex signal, exp(i ...) takes the place of the cosine.
template <class Scalar>
struct BasicLines {
  std::vector<Line> lines;  ///< those kept, in the order given
  Scalar mean, slope;
  double t_mid;
  BasicFit<Scalar> fit;
};

using Lines = BasicLines<double>;

/// y, t and `frequencies` are columns. Positions in `keep` and in rules are those of frequencies.
template <class Scalar = double>
BasicLines<Scalar> lines(const Input& y, const Input& frequencies, const Input& t,
                         bool trend = false, const Options& options = {},
                         const Input& weights = {}) {
  detail::FlatLines flat = detail::fit_lines(y, frequencies, t, trend, options, weights);
  BasicLines<Scalar> result;
  detail::read_record({{flat.record.data(), &flat.pool}, flat.shape},
                      detail::require_scalar<Scalar>(flat.shape), result.fit);
  for (size_t k = 0; k < flat.kept.size(); ++k) {
    if (!flat.kept[k]) continue;
    result.lines.push_back({Index(k), flat.amplitudes[k], flat.amplitude_stderr[k], flat.phases[k],
                            flat.phase_stderr[k]});
  }
  result.mean = result.fit.intercept;
  result.slope = trend ? result.fit.coef[flat.shape.columns - 1] : Scalar{};
  result.t_mid = flat.t_mid;
  return result;
}

}  // namespace sparselse::spectral
