// From a record to its lines, with or without candidates.
#include <algorithm>
#include <cmath>

#include "core/base/errors.hpp"
#include "core/rows/reading.hpp"
#include "core/spectral/given.hpp"
#include "core/spectral/periodogram.hpp"
#include "core/spectral/pursuit.hpp"

namespace sparselse {
namespace core {
namespace {

Vector frequency_column(const View& view) {
  if (view.complex() || view.cols != 1) refuse("frequencies must be one real column");
  if (view.rows == 0) refuse("frequencies is empty; give a candidate, or leave it out to search");
  Vector values(view.rows);
  copy_columns(view, values.data(), 0, false);
  if (!values.allFinite()) refuse("frequencies has a missing (NaN) or infinite value");
  return values;
}

Band band_of(const Samples& samples, const spectral::Request& request) {
  if (!request.band) return Periodogram::whole_band(samples);
  const auto [low, high] = *request.band;
  if (!(low < high && std::isfinite(high - low)) || (low < 0 && !samples.complex()))
    refuse("band is (", low, ", ", high,
           "); it must be (low, high), finite, and for a real y not negative");
  return {low, high};
}

// The lines that the search finds in the band become the candidates.
Spectrum search_band(const Samples& samples, Band band, const spectral::Request& request,
                     Options options) {
  if (!options.structure.keep.empty() || (options.rule && !options.rule->forced().empty()))
    refuse("keep and Support name candidates, so they need frequencies");
  const Prices prices = prices_for((band.high - band.low) / samples.bin(), request.harmonics,
                                   false_alarm_chance(options));
  const Hypotheses hypotheses(samples, samples.y, request.trend, options, prices,
                              std::max(-band.low, band.high));
  Hypothesis found = pursue(hypotheses, {band, request.harmonics});

  std::vector<Entry> entries;
  for (Family& family : found.families) {
    if (!samples.complex()) family.frequency = std::abs(family.frequency);
    const double slack = 3 * family.tones[0].errors.frequency + 1e-9 * samples.bin();
    const bool inside =
        family.frequency >= band.low - slack && family.frequency <= band.high + slack;
    add_entries(family, inside ? 0 : -1, hypotheses.unit(), entries);
  }
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.frequency < b.frequency; });
  Vector candidates(entries.size());
  Index count = 0;
  for (Entry& entry : entries) {
    if (entry.candidate >= 0) candidates[entry.candidate = count++] = entry.frequency;
  }
  const auto* calibrated = dynamic_cast<const Calibrated*>(options.rule.get());
  if (!options.rule ||
      (calibrated && !calibrated->settings().max_terms && !calibrated->settings().noise_std &&
       calibrated->settings().min_effect == 0))
    options.rule = std::make_shared<Threshold>(0);
  if (found.phi.empty()) options.noise = Noise::white;
  return {{samples, std::move(entries), count, request.trend, options}, candidates.head(count)};
}

}  // namespace
}  // namespace core

detail::FlatLines detail::fit_lines(const View& y, const View& frequencies, const View& t,
                                    const spectral::Request& request, const Options& options,
                                    const View& weights) {
  using namespace core;
  if (request.harmonics < 1 || request.harmonics > spectral::kMostLines)
    refuse("harmonics is ", request.harmonics, "; it must be from 1 to ", spectral::kMostLines);
  if (frequencies.cols && request.band) refuse("give frequencies or a band to search, not both");
  if (options.noise == Noise::unequal) refuse("noise must be 'white' or 'ar' for lines");
  const Samples samples(y, t, weights);
  const Band band = band_of(samples, request);
  Spectrum found = frequencies.cols
                       ? select_among(samples, frequency_column(frequencies), request, options)
                       : search_band(samples, band, request, options);

  FlatLines flat;
  flat.candidates.assign(found.candidates.begin(), found.candidates.end());
  std::tie(flat.mean, flat.slope) = found.joint.baseline(samples);
  flat.t_mid = samples.middle();
  flat.step = samples.even ? samples.step : 0;
  flat.shape = found.joint.fit.shape;
  flat.band = {band.low, band.high};
  for (double f : flat.candidates)
    flat.band = {std::min(flat.band.first, f), std::max(flat.band.second, f)};
  flat.status.assign(flat.candidates.size(), spectral::Status::refused);
  const WaveFit waves = found.joint.waves();
  for (Index k = 0; k < Index(found.joint.entries.size()); ++k) {
    const Entry& entry = found.joint.entries[k];
    flat.columns.push_back(entry.frequency);
    if (entry.candidate < 0) continue;
    if (waves.aliased(k))
      flat.status[entry.candidate] =
          waves.aliased(k) == 2 ? spectral::Status::aliased : spectral::Status::one_phase;
    if (!waves.kept(k)) continue;
    if (!waves.aliased(k)) flat.status[entry.candidate] = spectral::Status::kept;
    const WaveErrors errors = entry.errors ? *entry.errors : waves.errors(k);
    flat.lines.push_back({entry.candidate, entry.frequency, errors.frequency,
                          std::abs(waves.amplitude(k)), errors.amplitude,
                          std::arg(waves.amplitude(k)), errors.phase});
  }
  for (Index k : found.unresolved) flat.status[k] = spectral::Status::unresolved;
  std::sort(
      flat.lines.begin(), flat.lines.end(),
      [](const spectral::Line& a, const spectral::Line& b) { return a.candidate < b.candidate; });
  flat.record = std::move(found.joint.fit.values);
  flat.pool = std::move(found.joint.fit.pool);
  return flat;
}

}  // namespace sparselse
