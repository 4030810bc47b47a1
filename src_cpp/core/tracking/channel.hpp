// Tracking one output.
#pragma once

#include "core/fit/report.hpp"
#include "core/tracking/drift.hpp"
#include "core/tracking/evidence.hpp"
#include "core/tracking/recursion.hpp"

namespace sparselse::core {

/// The working memory that a tracker's channels share.
struct Bench {
  Bench(Index columns, const Options& options);

  Estimator model;   ///< under the caller's rule
  Estimator change;  ///< for the columns whose coefficients have moved
  Scratch scratch;
  Vector z, coef;
  Mask chosen;
};

/// Only the constructor allocates.
class Channel {
 public:
  Channel(Index columns, bool intercept);

  void clear();
  /// Takes a valid row. If that raises an alarm, returns true.
  bool step(const double* a, double y, double weight, double precision, Bench& bench);

  bool ready() const { return noise_ > 0; }
  const Vector& coef() const { return drift_.active() ? drift_.coef() : coef_; }
  /// The constant, for the rows as they are given.
  double level() const { return drift_.active() ? drift_.level() : level_; }
  double noise_std() const { return ready() ? noise_ * std::sqrt(squares_ / df_) : 0; }
  /// The whole fit of the present terms. Refuses until `ready`.
  void write_fit(Bench& bench, Record record);

  void archive(Archive& state);

 private:
  bool raises_alarm(const double* a, double y, double weight, Bench& bench);
  void restart(Alarm alarm, Bench& bench);
  bool select(Bench& bench, Index without);
  void measure_noise(const Estimate& estimate);
  void find_moved(const Triangle& recent, Bench& bench);
  Estimate with_held_terms(const Estimate& estimate, Bench& bench);

  Evidence evidence_;
  Recursion recursion_;
  Alarms alarms_;
  Drift drift_;

  Vector coef_;
  Vector base_;    // the coefficients before the latest alarm
  Mask moved_;     // the columns whose coefficients differ from those
  Vector anchor_;  // each coefficient when the rule last chose it; 0 once it has gone
  double level_;

  // The noise since the latest alarm, as of the latest selection, and its floor. Then the squared
  // errors in that unit, up to now.
  double noise_, rounding_, squares_, df_;
  double past_noise_, past_weight_;
  bool holding_;  // whether there are too few rows since the alarm, or since the start
  Index next_selection_;
};

}  // namespace sparselse::core
