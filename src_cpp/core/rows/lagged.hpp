// Products of lagged signals, as the rows of a regression.
#pragma once

#include <algorithm>

#include "core/rows/recording.hpp"
#include "core/rows/rows.hpp"

namespace sparselse::core {

/// Products of lagged signals. Signals are matrices with a row for each signal.
class Monomials {
 public:
  using Signals = Eigen::Ref<const Matrix>;

  /// Each term lists its factors. `memory` is the number of samples that precede the first row,
  /// and is at least the longest lag.
  Monomials(const std::vector<Term>& terms, Index signals, Index memory)
      : starts_{0}, reach_(size_t(signals), -1), signals_(signals), memory_(memory) {
    reach_[0] = 0;
    for (const auto& term : terms) {
      if (term.empty()) refuse("a term needs at least one factor");
      for (const auto [signal, lag] : term) {
        if (signal < 0 || signal >= signals || lag < (signal == 0) || lag > memory) {
          refuse("signal ", signal, " at lag ", lag, " is not available to the model");
        }
        reach_[signal] = std::max(reach_[signal], lag);
      }
      factors_.insert(factors_.end(), term.begin(), term.end());
      starts_.push_back(Index(factors_.size()));
    }
  }

  Index count() const { return Index(starts_.size()) - 1; }
  /// A term's factors run from its `factors` to the next term's.
  const Lagged* factors(Index term) const { return factors_.data() + starts_[term]; }
  /// Those of all terms, in order.
  const std::vector<Lagged>& factors() const { return factors_; }
  bool linear() const { return Index(factors_.size()) == count(); }
  Index signals() const { return signals_; }
  Index memory() const { return memory_; }
  /// A signal's longest lag; -1 for an input that no term holds.
  Index reach(Index signal) const { return reach_[signal]; }

  /// Writes one term's values at times [time, time + size), where time >= memory().
  void evaluate(Index term, const Signals& signals, Index time, Index size, double* values) const {
    Eigen::Map<Eigen::RowVectorXd> product(values, size);
    const auto factor = [&](Index i) {
      return signals.row(factors_[i].signal).segment(time - factors_[i].lag, size);
    };
    product = factor(starts_[term]);
    for (Index i = starts_[term] + 1; i < starts_[term + 1]; ++i) {
      product.array() *= factor(i).array();
    }
  }

 private:
  std::vector<Lagged> factors_;
  Indices starts_, reach_;
  Index signals_, memory_;
};

/// The regression of the output on the terms, built block by block. Row i is time i + memory().
class LaggedRows : public Rows {
 public:
  /// A row that reaches to a missing sample, or past one, gets weight 0. The arguments must outlive
  /// this.
  LaggedRows(const Monomials& terms, const Recording& recording)
      : terms_(terms), recording_(recording) {
    shape = {terms.count(), 1, false};
    count = std::max<Index>(0, recording.length() - terms.memory());
    if (terms.linear()) run_starts_ = starts_of_runs(terms.factors());
  }

  void load(Index first, Index size, Block& block) const override {
    const Index time = number_of(first);
    const Monomials::Signals signals = recording_.signals();
    block.rows = size;
    for (Index j = 0; j < shape.columns; ++j)
      terms_.evaluate(j, signals, time, size, block.column(j));
    std::copy_n(recording_.output() + time, size, block.column(shape.columns));

    block.weighted = weigh(time, size, block.weights());
    for (Index j = 0; block.weighted && j < shape.width(); ++j) {
      auto column = Eigen::ArrayXd::Map(block.column(j), size);
      column = (Eigen::ArrayXd::Map(block.weights(), size) > 0).select(column, 0);
    }
  }

  std::optional<Shifts> shifts(bool intercept) const override {
    constexpr Index kLeastColumns = 32;  // fewer are as quickly absorbed row by row
    if (shape.columns < kLeastColumns || count < 2 * shape.columns + 1000 || !is_plain()) return {};
    if (shape.columns < 4 * Index(run_starts_.size())) return {};
    if (!intercept && (recording_.signals().row(0).tail(count).array() == 0).any()) return {};
    const Index length = recording_.length();
    Matrix signals(recording_.signals().rows(), length + padded(1));
    signals.leftCols(length) = recording_.signals();
    signals.rightCols(padded(1)).setZero();
    return Shifts{std::move(signals), length, terms_.memory(), terms_.factors(), run_starts_};
  }

  bool write_residuals(const double* coef, Index first, Index size, double* e) const override {
    if (!is_plain()) return false;
    std::copy_n(recording_.output() + number_of(first), size, e);
    subtract_shifted(recording_.signals(), terms_.factors(), run_starts_, coef, number_of(first),
                     size, e);
    return true;
  }

  Index number_of(Index row) const override { return row + terms_.memory(); }

  /// Writes the weights of the rows at times [time, time + size). Returns whether any may not be 1.
  bool weigh(Index time, Index size, double* weights) const {
    bool weighted = recording_.weights();
    if (weighted) {
      std::copy_n(recording_.weights() + time, size, weights);
    } else {
      std::fill_n(weights, size, 1.0);
    }
    for (Index s = 0; s < terms_.signals(); ++s) {
      const Indices& gaps = recording_.gaps(s);
      const Index reach = terms_.reach(s);
      Index done = 0;
      for (auto gap = std::lower_bound(gaps.begin(), gaps.end(), time - reach);
           gap != gaps.end() && *gap < time + size; ++gap, weighted = true) {
        done = std::max(done, *gap - time);
        for (; done < std::min(*gap + reach + 1 - time, size); ++done) weights[done] = 0;
      }
    }
    return weighted;
  }

  /// The number of rows whose weight is not 0.
  Index usable() const {
    Vector weights(count);
    return weigh(terms_.memory(), count, weights.data()) ? (weights.array() > 0).count() : count;
  }

 private:
  bool is_plain() const {
    for (Index s = 0; s < terms_.signals(); ++s) {
      if (!recording_.gaps(s).empty()) return false;
    }
    return terms_.linear() && !recording_.weights();
  }

  const Monomials& terms_;
  const Recording& recording_;
  Indices run_starts_;
};

}  // namespace sparselse::core
