// Polynomial models of lagged signals: their regressors, predictions and simulation.
#pragma once

#include "sparselse/rows.hpp"

namespace sparselse {

/// A signal's value `lag` samples ago. Signal 0 is the output and the others are the inputs.
struct Lagged {
  Index signal, lag;
};

/// Products of lagged signals. Signals are matrices with a row for each signal.
class Monomials {
 public:
  using Signals = Eigen::Ref<const Matrix>;

  /// Each term lists its factors. `memory` is the number of samples that precede the first row,
  /// and is at least the longest lag.
  Monomials(const std::vector<std::vector<Lagged>>& terms, Index signals, Index memory);

  Index count() const { return Index(starts_.size()) - 1; }
  Index signals() const { return signals_; }
  Index memory() const { return memory_; }

  /// Writes one term's values at times [time, time + size), where time >= memory().
  void evaluate(Index term, const Signals& signals, Index time, Index size, double* values) const;

  /// One-step predictions for times memory() and later.
  void predict(const Signals& signals, const double* coef, double constant, double* y) const;

  /// Overwrites the output from time `start` >= memory() on with the model's own. Returns the time
  /// at which it diverged, or the length of the signals if it did not.
  Index simulate(Eigen::Ref<Matrix> signals, Index start, const double* coef,
                 double constant) const;

 private:
  std::vector<Lagged> factors_;
  Indices starts_;
  Index signals_, memory_;
};

/// The regression of the output on the terms, built block by block. Row i is time i + memory().
class LaggedRows : public Rows {
 public:
  /// `joins` are the times, ascending, at which a new recording starts; rows that would reach
  /// across one get weight 0. The arguments must outlive this.
  LaggedRows(const Monomials& terms, const Monomials::Signals& signals, const Indices& joins);

  void load(Index first, Index size, Block& block) const override;
  Index origin(Index row) const override { return row + terms_.memory(); }

 private:
  const Monomials& terms_;
  Monomials::Signals signals_;
  const Indices& joins_;
};

/// The same regressors, one sample at a time.
class LiveRegressors {
 public:
  explicit LiveRegressors(Monomials terms);

  /// Takes the value of each signal, the output first. Once memory() samples came before, writes
  /// the regressors for that output and returns true.
  bool push(const double* sample, double* row);

  const Monomials& terms() const { return terms_; }
  /// The latest samples, at most memory() of them.
  auto recent() const {
    const Index count = std::min(filled_, terms_.memory());
    return buffer_.middleCols(filled_ - count, count);
  }

 private:
  Monomials terms_;
  Matrix buffer_;
  Index filled_ = 0;
};

}  // namespace sparselse
