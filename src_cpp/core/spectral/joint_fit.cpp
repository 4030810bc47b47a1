#include "core/spectral/joint_fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/drivers/batch.hpp"
#include "core/rows/sinusoids.hpp"
#include "core/select/terms.hpp"

namespace sparselse::core {
namespace {

Shape shape_for(const Samples& samples, size_t lines, bool trend) {
  return checked(
      {Index(lines) * (samples.complex() ? 1 : 2) + (trend || lines == 0), 1, samples.complex()});
}

}  // namespace

JointFit::JointFit(const Samples& samples, std::vector<Entry> given, Index candidates,
                   bool with_trend, const Options& options)
    : entries(std::move(given)), trend(with_trend), fit(shape_for(samples, entries.size(), trend)) {
  // The rank test keeps the earlier of two aliases, so the columns go by rising frequency.
  const auto key = [](const Entry& e) {
    return std::tuple(std::abs(e.frequency), e.frequency < 0, e.candidate);
  };
  std::sort(entries.begin(), entries.end(),
            [&](const Entry& a, const Entry& b) { return key(a) < key(b); });

  Vector frequencies(entries.size());
  Indices owners(size_t(fit.shape.columns), -1);
  Options own = options;
  Structure& structure = own.structure = {{}, owners};
  for (Index k = 0, width = samples.complex() ? 1 : 2; k < frequencies.size(); ++k) {
    frequencies[k] = entries[k].frequency;
    std::fill_n(&owners[k * width], width, entries[k].candidate);
    std::fill_n(&structure.groups[k * width], width, k);
    if (entries[k].candidate < 0) structure.keep.push_back(k * width);
  }
  if (trend) structure.keep.push_back(-1);
  for (Index j : spread_positions(options.structure.keep, options.structure.mask_length, owners,
                                  candidates, "keep"))
    structure.keep.push_back(j);
  if (auto rule = own.rule ? own.rule->spread(owners, candidates) : nullptr) own.rule = rule;
  if (entries.empty()) own.rule = std::make_shared<Support>(Indices());

  const SinusoidRows rows(samples.t, std::move(frequencies), trend || entries.empty(), samples.y,
                          samples.weights);
  structure.resolution = rows.resolution();
  own.intercept = true;
  if (own.noise == Noise::automatic) own.noise = Noise::autoregressive;
  fit_rows(rows, own, fit.record());
}

std::pair<Complex, Complex> JointFit::baseline(const Samples& samples) {
  const Record record = fit.record();
  const auto number = [&](const double* x) { return Complex(x[0], samples.complex() ? x[1] : 0); };
  const Complex slope = trend ? number(record.coef() + 2 * entries.size()) : 0;
  if (record.noise_order() == 0) return {number(record.intercept()), slope};
  const Series rest = residual(samples, [](const Entry&) { return true; });
  Options options{std::make_shared<Support>(Indices(trend, 0)), true};
  options.noise = Noise::white;
  options.threads = 1;
  OwnedFit line(shape_for(samples, 0, true));
  fit_rows(SinusoidRows(samples.t, {}, true, rest, samples.weights), options, line.record());
  return {number(line.record().intercept()), slope + number(line.record().coef())};
}

void add_entries(const Family& family, Index first, double unit, std::vector<Entry>& entries) {
  for (const Tone& tone : family.tones) {
    entries.push_back(
        {family.frequency * double(tone.multiple), first < 0 ? -1 : first + tone.multiple - 1});
    if (!family.free || tone.amplitude == 0.0) continue;
    const double root = std::sqrt(family.inflation);
    const auto [amplitude, phase, frequency] = tone.errors;
    entries.back().errors = {amplitude * root * unit, phase * root, frequency * root};
  }
}

}  // namespace sparselse::core
