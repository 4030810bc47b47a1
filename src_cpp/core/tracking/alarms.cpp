#include "core/tracking/alarms.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {
namespace {

// Errors are clipped, so that one row cannot decide. A sum of their squares, less an allowance,
// finds sudden changes.
constexpr double kClip = 4, kAllowance = 3, kLoud = 30, kLarge = 3;
// A spike on a sensor comes back through each kept lag. So many returns are tolerated.
constexpr Index kMostEchoes = 4;
// The same for noise that has fallen under this share of its variance.
constexpr double kCalmShare = 0.25, kCalm = 8;
// Drift shows in each column's product with the errors, smoothed over about 100 and 1,000 rows.
// These are the factors for each look.
constexpr Index kRowsPerLook = 8, kDriftRows = 50;
constexpr double kFastMemory = 0.92, kSlowMemory = 0.992, kDriftScore = 21;
// A column's step from one row to the next is a jump if it is this many times its usual size.
constexpr double kJump = 5;
constexpr Index kLeastRows = 20;
// Outliers that are more frequent than this are no accidents.
constexpr double kMostOutliers = 0.025;

}  // namespace

Alarms::Alarms(Index columns) : columns_(columns), table_(Matrix::Zero(kTableRows, columns + 1)) {}

void Alarms::clear() {
  table_.bottomRows(kTableRows - kLatest).setZero();
  louder_ = calmer_ = {};
  since_large_ = since_outlier_ = outliers_in_a_row_ = steps_ = 0;
  outlier_share_ = 0;
}

void Alarms::calibrate(const Triangle& triangle) {
  const Preparation& prepared = triangle.preparation();
  for (Index j = 0; j < columns_; ++j) {
    table_(kMean, j) = prepared.mean_high()[j];
    table_(kUnit, j) = std::min(
        prepared.scale()[j] * std::sqrt(triangle.counts().sum_fv / prepared.energy()[j]), 1e300);
  }
}

std::optional<Alarm> Alarms::test(const double* row, double error, double miss, const Vector& coef,
                                  Index kept, bool may_calm) {
  const double clipped = std::clamp(error, -kClip, kClip);
  louder_.add(clipped * clipped - kAllowance);
  calmer_.add(may_calm ? kCalmShare - clipped * clipped : -kCalm);
  since_large_ =
      louder_.rows > 0 && (since_large_ > 0 || std::abs(error) > kLarge) ? since_large_ + 1 : 0;
  const double loud = kLoud + (kClip * kClip - kAllowance) * double(std::min(kept, kMostEchoes));
  const bool outlier = std::abs(error) > kOutlier;
  since_outlier_ = louder_.rows > 0 && (since_outlier_ > 0 || outlier) ? since_outlier_ + 1 : 0;
  // A row of the old plant does more harm among the new ones than the other way round.
  const Index changed = since_outlier_ > 0 ? since_outlier_
                        : since_large_ > 0 ? since_large_
                                           : louder_.rows - 1;
  if (louder_.sum > loud) return Alarm{changed, true};
  if (calmer_.sum > kCalm) return Alarm{calmer_.rows, false};

  outliers_in_a_row_ = outlier ? outliers_in_a_row_ + 1 : 0;
  outlier_share_ += (outlier - outlier_share_) / 1000 + 1e-100;
  if (outlier && steps_ >= kLeastRows && answers_a_jump(row, miss, coef))
    return Alarm{changed, true};
  add_scores(row, clipped, outlier);
  // While errors are large, the other test will place the change better.
  if (++steps_ % kRowsPerLook == 0 && drifts() && louder_.sum < kLoud)
    return Alarm{kDriftRows, outlier_share_ > kMostOutliers};
  return {};
}

void Alarms::add_scores(const double* row, double error, bool outlier) {
  const double *means = &table_(kMean, 0), *units = &table_(kUnit, 0);
  double* __restrict score = &table_(kScore, 0);
  double* __restrict power = &table_(kPower, 0);
  double* __restrict jumps = &table_(kJumps, 0);
  double* __restrict latest = &table_(kLatest, 0);
  const double rate = outlier || steps_ == 0 ? 0 : std::max(1e-3, 1 / double(steps_));
  const auto bounded = [](double value) { return std::min(std::max(value, -30.0), 30.0); };
  for (Index j = 0, n = columns_; j < n; ++j) {
    const double product = error * bounded((row[j] - means[j]) * units[j]),
                 jump = bounded((row[j] - latest[j]) * units[j]);
    score[j] += product;
    power[j] += product * product;
    jumps[j] += rate * (jump * jump + 1e-100 - jumps[j]);
    latest[j] = row[j];
  }
  score[columns_] += error;
  power[columns_] += error * error;
  if (!outlier) std::copy_n(row, columns_, &table_(kLatestUsual, 0));
}

bool Alarms::drifts() {
  const double bar = kDriftScore + 2 * std::log(double(columns_ + 1));
  const auto smooth = [&](Index score, Index power, double memory) {
    line(score) = memory * line(score) + line(kScore) + 1e-100;  // which keeps them from denormals
    line(power) =
        memory * memory * line(power) + line(kPower) + 0.1;  // so rounding errors do not count
    return (line(score).square() - bar * line(power)).maxCoeff() > 0;
  };
  const bool fast = smooth(kFastScore, kFastPower, kFastMemory),
             slow = smooth(kSlowScore, kSlowPower, kSlowMemory);
  table_.middleRows(kScore, 2).setZero();
  return fast || slow;
}

// A plant that is seldom excited shows a change only in a few large errors after each jump of a
// column. Accidents have no reason to fall there, unless the jump itself is one: then the error is
// just what the model makes of it.
bool Alarms::answers_a_jump(const double* row, double error, const Vector& coef) const {
  bool found = false;
  for (Index j = 0; j < columns_; ++j) {
    const double usual = std::sqrt(table_(kJumps, j)) / unit(j),
                 jump = row[j] - table_(kLatestUsual, j);
    if (!(std::min(std::abs(jump), std::abs(row[j] - table_(kLatest, j))) > kJump * usual))
      continue;
    const double tolerance =
        std::max(std::abs(error) / 4, 3 * std::abs(coef[j]) * usual * double(outliers_in_a_row_));
    if (std::abs(error + coef[j] * jump) < tolerance) return false;
    found = true;
  }
  return found;
}

void Alarms::archive(Archive& state) {
  state.table("scores", table_);
  state.number("louder", louder_.sum);
  state.count("louder rows", louder_.rows);
  state.number("calmer", calmer_.sum);
  state.count("calmer rows", calmer_.rows);

  state.count("since large", since_large_);
  state.count("since outlier", since_outlier_);
  state.count("outliers in a row", outliers_in_a_row_);
  state.number("outlier share", outlier_share_);
  state.count("steps", steps_);
}

}  // namespace sparselse::core
