#include "core/refine/checks.hpp"

#include "core/refine/residuals.hpp"

namespace sparselse::core {
namespace {

// The sample is that many runs of consecutive rows.
constexpr Index kRuns = 8, kRunLength = 384;
// Standard errors are wrong by the product of the noise's and a column's autocorrelations.
constexpr double kHarmfulProduct = 0.3;
// A column's noise variance must be this far above the average, and significantly above it.
constexpr double kHarmfulRatio = 1.5, kFalseAlarms = 2e-5;
// No smooth dependence of the variance on a column gives this ratio: rows far out in A do.
constexpr double kOutlyingRatio = 10;
// With fewer effective rows than this, a coefficient's error is not normal unless the noise is.
constexpr double kFewRows = 10;
// So many standard errors of kurtosis leave no doubt that the noise is not normal.
constexpr double kHeavyTails = 7;

using Values = Eigen::Ref<const Eigen::ArrayXd>;

double lagged_product(const Values& now, const Values& past) {
  return (now.tail(now.size() - 1) * past.head(now.size() - 1)).sum();
}

// Sums over a weighted series, for its autocorrelation.
struct Tally {
  double sum = 0, squares = 0, lagged = 0;

  void add(const Values& values, const Values& roots) {
    sum += (values * roots).sum();
    squares += values.square().sum();
    lagged += lagged_product(values, values);
  }
  // `ones` is the series of the roots themselves.
  double mean(const Tally& ones) const { return sum / ones.squares; }
  double variance(const Tally& ones) const {
    return squares / ones.squares - std::pow(mean(ones), 2);
  }
  double autocorrelation(const Tally& ones) const {
    if (!(variance(ones) * ones.squares > 1e-12 * squares && ones.lagged > 0)) return 0;
    return (lagged / ones.lagged - std::pow(mean(ones), 2)) / variance(ones);
  }
};

struct Column : Tally {
  Index number;
  double fourth = 0, with_noise = 0;  // the sums of x^4 and of x^2 e^2
};

struct Sample {
  Tally ones, noise, fitted;
  std::vector<Column> columns;
  double fourth = 0, noise_after_fit = 0, fit_after_noise = 0;
  std::vector<double> values;  // of the noise
};

Sample take_sample(Residuals& residuals, const FullModel& full, Record record) {
  const Shape& shape = full.terms().shape;
  Sample sample;
  for (Index j = 0; j < shape.unknowns(); ++j) {
    if (record.support()[j]) sample.columns.push_back({{}, j});
  }
  Eigen::ArrayXd x_space(residuals.block().capacity()), fitted_space(x_space.size());
  const auto visit = [&](Index) {
    const auto roots = residuals.roots();
    auto x = x_space.head(roots.size()), fitted = fitted_space.head(roots.size());
    for (Index part = 0; part < shape.parts(); ++part) {
      const auto e = residuals.values(part);
      fitted.setZero();
      for (Column& column : sample.columns) {
        const Index j = column.number;
        x = residuals.column(j, part, record.center()) * roots * full.scale()[j];
        column.add(x, roots);
        column.fourth += x.square().square().sum();
        column.with_noise += (x * e).square().sum();
        fitted += record.coef()[j] / full.unit(j) * x;
      }
      sample.ones.add(roots, roots);
      sample.noise.add(e, roots);
      sample.fitted.add(fitted, roots);
      sample.fourth += e.square().square().sum();
      sample.noise_after_fit += lagged_product(e, fitted);
      sample.fit_after_noise += lagged_product(fitted, e);
      for (Index i = 0; i < e.size(); ++i) {
        if (roots[i] > 0) sample.values.push_back(e[i]);
      }
    }
  };
  const Index count = residuals.remembered(), first = residuals.end() - count;
  const Index runs = count > kRuns * kRunLength ? kRuns : 1, length = runs > 1 ? kRunLength : count;
  sample.values.reserve(size_t(runs * length * shape.parts()));
  for (Index run = 0; run < runs; ++run) {
    const Index start = first + run * (count - length) / (kRuns - 1);
    residuals.for_each_block(model_of(record), start, start + length, false, visit);
  }
  return sample;
}

// The noise's autocorrelation if it does harm; else 0.
double harmful_colour(const Sample& sample) {
  const Tally& ones = sample.ones;
  const double rho = sample.noise.autocorrelation(ones);
  const auto harmed = [&](const Column& column) {
    return rho * column.autocorrelation(ones) > kHarmfulProduct;
  };
  if (!(rho > 4 / std::sqrt(double(sample.values.size()))) ||
      std::none_of(sample.columns.begin(), sample.columns.end(), harmed))
    return 0;
  // Rows sorted by y look coloured, and whitening them is ruinous. There the noise also follows the
  // fitted values of both neighbours.
  const double neighbours = std::min(sample.noise_after_fit, sample.fit_after_noise) / ones.lagged -
                            sample.noise.mean(ones) * sample.fitted.mean(ones);
  return neighbours > 0.25 * std::sqrt(sample.noise.variance(ones) * sample.fitted.variance(ones))
             ? 0
             : rho;
}

// The largest harmful ratio of a column's noise variance to the average; else 0.
double harmful_ratio(const Sample& sample) {
  const double variance = sample.noise.squares / double(sample.values.size());
  const double z = std::sqrt(2 * std::log(double(sample.columns.size()) / kFalseAlarms) - 4);
  double worst = 0;
  for (const Column& column : sample.columns) {
    // Under white noise the ratio is about chi-squared; this is Wilson and Hilferty's quantile.
    const double ratio = column.with_noise / column.squares / variance;
    const double spread = 2.0 / 9 * column.fourth / column.squares / column.squares;
    if (ratio > std::max(kHarmfulRatio + 3 * std::sqrt(spread),
                         std::pow(1 - spread + z * std::sqrt(spread), 3)))
      worst = std::max(worst, ratio);
  }
  return worst;
}

// How many standard errors a kurtosis lies above that of normal noise.
double excess_kurtosis(double fourth, double squares, double count) {
  return (count * fourth / squares / squares - 3) / std::sqrt(24 / count);
}

bool few_rows_carry_a_column(const Sample& sample, const Triangle& triangle) {
  const double share =
      sample.ones.squares / triangle.counts().sum_fv / double(triangle.shape().parts());
  return std::any_of(sample.columns.begin(), sample.columns.end(), [&](const Column& column) {
    const bool missed = column.squares <
                        0.1 * std::min(share, 1.0) * triangle.preparation().energy()[column.number];
    return missed || column.squares * column.squares < kFewRows * column.fourth;
  });
}

}  // namespace

bool looks_unusual(const Triangle& triangle, Index k) {
  const Shape& shape = triangle.shape();
  const Moments& e = triangle.factor().moments[k];
  // A block that is not much taller than wide leaves residuals that say little.
  if (shape.unknowns() > 128) return true;
  const double rss = triangle.factor().row(shape.unknowns())[shape.unknowns() + k];
  // Threads fit their pieces apart, and so take up a slow drift.
  if (rss > 1.2 * e.squares) return true;
  // The errors of a fit that has been forgotten since would hide the noise.
  if (triangle.preparation().forgetting() < 1 && e.squares > 2 * rss) return true;
  return looks_unusual(e, triangle.counts().effective() * double(shape.parts()));
}

bool looks_unusual(const Moments& e, double count) {
  const double root = std::sqrt(count);
  if (e.lagged * root > e.squares * std::max(0.2 * root, 3.0)) return true;
  return excess_kurtosis(e.fourth, e.squares, count) > std::max(3.5, 0.07 * root);
}

double mean_score(const Triangle& triangle, Index k) {
  const Moments& e = triangle.factor().moments[k];
  return triangle.intercept() || !(e.squares > 0) ? 0 : e.sum / std::sqrt(e.squares);
}

void check_noise(const Rows& rows, Fitter& fitter, Index k, Record record) {
  const FullModel full = fitter.full_model(k);
  if (full.subset().rss() <= full.rounding_floor()) {
    record.mean_score() = 0;
    return;
  }
  const Triangle& triangle = fitter.triangle();
  Residuals residuals(rows, triangle, k);
  Sample sample = take_sample(residuals, full, record);
  const double count = double(sample.values.size());
  const auto found = [&](NoiseFinding finding, double evidence) {
    record.noise_finding() = double(finding);
    record.noise_evidence() = evidence;
  };
  if (const double rho = harmful_colour(sample); rho > 0) return found(NoiseFinding::colour, rho);

  const Moments& all = triangle.factor().moments[k];
  const bool heavy_tails =
      excess_kurtosis(sample.fourth, sample.noise.squares, count) > kHeavyTails ||
      (count < full.samples() &&
       excess_kurtosis(all.fourth, all.squares, full.samples()) > kHeavyTails);
  if (const double ratio = harmful_ratio(sample); ratio > 0) {
    found(NoiseFinding::unequal_variance, ratio);
  } else if (heavy_tails && few_rows_carry_a_column(sample, triangle)) {
    found(NoiseFinding::few_rows, 0);
  }

  double median;
  const double deviation =
      record.noise_std() * full.output().scale / std::sqrt(double(rows.shape.parts()));
  const bool spiky = heavy_tails && robust_scale(sample.values, median) <
                                        0.5 * std::exp(-3 / std::sqrt(record.df())) * deviation;
  record.outliers_suspected() = spiky || record.noise_evidence() > kOutlyingRatio;
}

}  // namespace sparselse::core
