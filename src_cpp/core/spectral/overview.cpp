#include "core/spectral/overview.hpp"

#include "core/spectral/periodogram.hpp"

namespace sparselse::core {

Matrix overview(const Samples& samples, Band band, const std::vector<Wave>& waves,
                const double* slope) {
  Periodogram scan(samples, band);
  const double unit = std::max(samples.extent(), 1e-300);
  const auto power = [&](Series x) {
    remove_trend(samples.t, samples.middle(), slope, x);
    samples.center(x);
    samples.weigh(x, 1);
    return scan.power(x / unit);
  };
  Series noise = samples.y;
  add_waves(samples.t, waves, -1, noise);
  Matrix rows(3, scan.size());
  rows.row(0).setLinSpaced(scan.frequency(0), scan.frequency(double(scan.size() - 1)));
  rows.row(1) = power(samples.y);
  rows.row(2) = scan.floor(power(noise));
  rows.bottomRows(2) = rows.bottomRows(2).cwiseSqrt() *
                       (unit * (samples.complex() ? 1 : 2) / samples.total_weight());
  return rows;
}

}  // namespace sparselse::core
