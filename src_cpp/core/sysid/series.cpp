#include "core/sysid/series.hpp"

#include "core/kernels/filters.hpp"
#include "core/refine/burg.hpp"
#include "core/select/quantiles.hpp"
#include "core/sysid/candidates.hpp"

namespace sparselse::core {
namespace {

double or_zero(double value) { return value == value ? value : 0; }

// The chi-squared quantile at the level 0.001.
double critical_sum(Index df) {
  return Quantiles::kManyDegrees * Quantiles::exact(df, Quantiles::kManyDegrees, std::log(1e3));
}

}  // namespace

Spread::Spread(const Eigen::Ref<const Vector>& series) {
  Eigen::Array<double, 256, 1> space;
  unit = count = squares = sizes = 0;
  for (Index first = 0; first < series.size(); first += space.size()) {
    auto part = space.head(std::min(space.size(), series.size() - first));
    const double* x = series.data() + first;
    Index known = 0;
    for (Index i = 0; i < part.size(); ++i) {
      known += x[i] == x[i];
      part[i] = std::abs(or_zero(x[i]));
    }
    count += double(known);
    if (const double largest = part.maxCoeff(); largest > unit) {
      squares *= std::pow(unit / largest, 2);
      sizes *= unit / largest;
      unit = largest;
    }
    if (unit < 1e-300) continue;
    part *= 1 / unit;
    squares += part.square().sum();
    sizes += part.sum();
  }
  if (unit < 1e-300) unit = 1;
}

double deviation_of_output(const Recording& recording, bool centered) {
  Vector y = recording.signals().row(0);
  double mean = 0, total = 0;
  for (Index time = 0; centered && time < y.size(); ++time) {
    const double weight = std::isnan(y[time]) ? 0 : std::pow(recording.root_weight(time), 2);
    if (weight > 0) mean += weight / (total += weight) * (y[time] - mean);
  }
  for (Index time = 0; time < y.size(); ++time)
    y[time] = (y[time] - mean) * recording.root_weight(time);
  return Spread(y).rms();
}

NoiseModel model_noise(const Vector& errors) {
  const Spread spread(errors);
  Eigen::ArrayXd known;
  if (spread.count < double(errors.size()))
    known = (errors.array() == errors.array()).cast<double>();
  const BurgFit fit = fit_burg(errors.unaryExpr([](double e) { return or_zero(e); }) / spread.unit,
                               std::move(known));
  return {Eigen::VectorXcd::Map(fit.phi.data(), Index(fit.phi.size())).real(),
          spread.rms() * std::sqrt(fit.variance)};
}

Vector innovations(const Vector& errors, const Vector& phi) {
  Vector white = errors;
  const Index size = errors.size() - phi.size();
  white.head(phi.size()).setConstant(NAN);
  for (Index k = 0; k < phi.size(); ++k)
    white.tail(size) -= phi[k] * errors.segment(phi.size() - k - 1, size);
  return white;
}

bool is_white(const Vector& errors, const Spread& spread) {
  constexpr Index kHistory = 32, kBlock = 1024;
  const Index lags = std::min<Index>(20, Index(spread.count / 5));
  std::vector<Complex> sums(size_t(lags + 1));
  Eigen::Array<double, kHistory + kBlock, 1> space;
  space.tail(kHistory).setZero();
  const double scale = 1 / spread.unit;
  for (Index first = 0; first < errors.size(); first += kBlock) {
    const Index size = std::min(kBlock, errors.size() - first);
    space.head(kHistory) = space.tail(kHistory);
    double* e = space.data() + kHistory;
    for (Index i = 0; i < size; ++i) e[i] = or_zero(errors[first + i]) * scale;
    std::fill(e + size, e + padded(size), 0.0);
    kernels::correlate(e, e, padded(size), 1, sums);
  }
  double statistic = 0;
  for (Index lag = 1; lag <= lags; ++lag)
    statistic += std::norm(sums[lag] / sums[0].real()) / (spread.count - double(lag));
  statistic *= spread.count * (spread.count + 2);
  return !(statistic > 2 * double(lags) && statistic > critical_sum(lags));
}

bool is_independent_of_inputs(const Vector& errors, const Recording& recording, Index lags) {
  Matrix signals = recording.signals();
  signals.row(0) = errors;
  const Recording paired(detail::Signals{signals.data(), signals.rows(), signals.cols()});
  std::vector<Indices> all(size_t(signals.rows()), lag_range(1, lags));
  all[0].clear();
  Candidates inputs = linear_candidates(all, 1);
  if (!inputs.has_rows(paired, 2)) return false;
  inputs.options.rule = std::make_shared<Threshold>(0);
  OwnedFit fit = inputs.one_step(paired);
  return -fit.record().df() * std::log1p(-fit.record().r2()) < critical_sum(inputs.count());
}

}  // namespace sparselse::core
