// Following, between alarms, the coefficients that keep moving.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/tracking/alarms.hpp"

namespace sparselse::core {

/// A coefficient drifts if it has moved a little after each of the latest alarms. Least squares
/// since the alarm lags behind it, so it takes normalized gradient steps too. They cannot wind up,
/// and nothing else depends on them. Only the constructor allocates.
class Drift {
 public:
  explicit Drift(Index columns) : streak_(columns), rate_(columns), coef_(columns) { clear(); }

  void clear() {
    for (Vector* each : {&streak_, &rate_, &coef_}) each->setZero();
    level_ = 0;
    rows_left_ = 0;
  }

  bool active() const { return rows_left_ > 0; }
  /// The model with the drifting coefficients up to date, while `active`.
  const Vector& coef() const { return coef_; }
  double level() const { return level_; }

  /// At an alarm: the model has gone from `base` to `coef` over that many rows.
  void review(const Vector& base, const Vector& coef, const Mask& moved, Index rows, double noise,
              const Alarms& columns) {
    for (Index j = 0; j < coef.size(); ++j) {
      const double change = std::abs(coef[j] - base[j]) / columns.unit(j) / noise;
      const bool was_drifting = active() && rate_[j] > 0;
      streak_[j] = moved[j] && change < kAbrupt ? streak_[j] + 1 : 0;
      // This rate balances the lag behind a ramp against the noise.
      rate_[j] =
          streak_[j] < 2 ? 0 : std::min(0.5, std::cbrt(4 * std::pow(change / double(rows), 2)));
      if (!was_drifting) coef_[j] = coef[j];
    }
    rows_left_ = rate_.maxCoeff() > 0 ? 3 * rows : 0;
  }

  /// Takes a row, and the model that has just taken it. `noise` is that of the row.
  void follow(const double* a, double y, const Vector& coef, double level, double noise,
              const Alarms& columns) {
    if (--rows_left_ == 0) return clear();
    double error = y - level, reach = 1;
    for (Index j = 0; j < coef.size(); ++j) {
      const double lead = coef_[j] - coef[j], centered = a[j] - columns.mean(j);
      if (coef[j] == 0 || std::abs(lead) > kAbrupt * noise * columns.unit(j)) rate_[j] = 0;
      error -= coef[j] * a[j] + (rate_[j] > 0 ? lead * centered : 0);
      if (rate_[j] > 0) reach += rate_[j] * std::pow(centered * columns.unit(j), 2);
    }
    error = std::clamp(error, -4 * noise, 4 * noise) / reach;
    level_ = level;
    for (Index j = 0; j < coef.size(); ++j) {
      const double standardized = (a[j] - columns.mean(j)) * columns.unit(j);
      coef_[j] =
          rate_[j] > 0 ? coef_[j] + rate_[j] * standardized * (error * columns.unit(j)) : coef[j];
      level_ -= (coef_[j] - coef[j]) * columns.mean(j);
    }
  }

  void archive(Archive& state) {
    state.table("drift streak", streak_);
    state.table("drift rate", rate_);
    state.table("drift coef", coef_);
    state.number("drift level", level_);
    state.count("drift rows", rows_left_);
  }

 private:
  // A change of so many noise deviations in the output is no drift.
  static constexpr double kAbrupt = 6;

  Vector streak_, rate_, coef_;
  double level_;
  Index rows_left_;
};

}  // namespace sparselse::core
