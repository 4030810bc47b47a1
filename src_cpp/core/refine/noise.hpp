// A fit under the options' model of the noise: the white fit, and what has to follow it.
#pragma once

#include <tuple>

#include "core/refine/checks.hpp"
#include "core/refine/robust.hpp"
#include "core/refine/unequal.hpp"
#include "core/refine/whitening.hpp"
#include "core/rows/reweighted.hpp"

namespace sparselse::core {

/// Whether more than a white fit is called for, whatever the data.
inline bool always_refines(const Options& options) {
  return options.robust || options.noise == Noise::autoregressive ||
         options.noise == Noise::unequal;
}

/// The model that Noise::automatic chooses for output k of the fit that `fitter` has just made.
/// `rows()` gives the rows of that output.
template <class F>
Noise choose_noise(F rows, Fitter& fitter, Index k, Record record) {
  const Calibrated::Settings* rule = fitter.estimator().calibrated();
  if (!rule || rule->noise_std) return Noise::white;
  record.mean_score() = mean_score(fitter.triangle(), k);
  record.noise_finding() = double(NoiseFinding::nothing);
  if (!looks_unusual(fitter.triangle(), k)) return Noise::white;
  check_noise(rows(), fitter, k, record);
  const auto finding = NoiseFinding(int(record.noise_finding()));
  if (finding == NoiseFinding::nothing) return Noise::white;
  return finding == NoiseFinding::colour ? Noise::autoregressive : Noise::unequal;
}

/// Improves `record`, which is the white fit of these rows that `fitter` has just made.
inline void apply_noise_model(const Rows& rows, Fitter& fitter, Noise noise, int threads,
                              Record record) {
  if (noise == Noise::automatic)
    noise = choose_noise([&]() -> const Rows& { return rows; }, fitter, 0, record);
  if (noise == Noise::white) return;
  const std::tuple evidence(record.noise_finding(), record.noise_evidence(),
                            record.outliers_suspected());
  if (noise == Noise::autoregressive) {
    whiten(rows, fitter, threads, record);
  } else {
    allow_unequal_noise(rows, fitter, record);
  }
  std::tie(record.noise_finding(), record.noise_evidence(), record.outliers_suspected()) = evidence;
}

/// For rows of one output.
inline void fit_with_noise(const Rows& rows, Fitter& fitter, const Options& options, int threads,
                           Record record) {
  fitter.fit(rows, threads, record, options.noise == Noise::automatic);
  if (!options.robust) return apply_noise_model(rows, fitter, options.noise, threads, record);
  const Vector factors = leave_out_outliers(rows, fitter, threads, record);
  apply_noise_model(ReweightedRows(rows, factors.data()), fitter, options.noise, threads, record);
  record.outliers_suspected() = 0;
  double* outliers = record.outliers().assign((factors.array() == 0).count());
  for (Index i = 0; i < factors.size(); ++i) {
    if (factors[i] == 0) *outliers++ = double(rows.number_of(i));
  }
}

}  // namespace sparselse::core
