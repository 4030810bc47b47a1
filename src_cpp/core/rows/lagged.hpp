// Products of lagged signals, as the rows of a regression.
#pragma once

#include <algorithm>

#include "core/rows/rows.hpp"

namespace sparselse::core {

/// Products of lagged signals. Signals are matrices with a row for each signal.
class Monomials {
 public:
  using Signals = Eigen::Ref<const Matrix>;

  /// Each term lists its factors. `memory` is the number of samples that precede the first row,
  /// and is at least the longest lag.
  Monomials(const std::vector<Term>& terms, Index signals, Index memory)
      : starts_{0}, signals_(signals), memory_(memory) {
    for (const auto& term : terms) {
      if (term.empty()) refuse("a term needs at least one factor");
      for (const auto [signal, lag] : term) {
        if (signal < 0 || signal >= signals || lag < (signal == 0) || lag > memory) {
          refuse("signal ", signal, " at lag ", lag, " is not available to the model");
        }
      }
      factors_.insert(factors_.end(), term.begin(), term.end());
      starts_.push_back(Index(factors_.size()));
    }
  }

  Index count() const { return Index(starts_.size()) - 1; }
  /// A term's factors run from its `factors` to the next term's.
  const Lagged* factors(Index term) const { return factors_.data() + starts_[term]; }
  Index signals() const { return signals_; }
  Index memory() const { return memory_; }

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
  Indices starts_;
  Index signals_, memory_;
};

/// The regression of the output on the terms, built block by block. Row i is time i + memory().
class LaggedRows : public Rows {
 public:
  /// `joins` are the times, ascending, at which a new recording starts; rows that would reach
  /// across one get weight 0. The arguments must outlive this.
  LaggedRows(const Monomials& terms, const Monomials::Signals& signals, const Indices& joins)
      : terms_(terms), signals_(signals), joins_(joins) {
    shape = {terms.count(), 1, false};
    count = std::max<Index>(0, signals.cols() - terms.memory());
  }

  void load(Index first, Index size, Block& block) const override {
    const Index time = number_of(first), memory = terms_.memory();
    block.rows = size;
    for (Index j = 0; j < shape.columns; ++j)
      terms_.evaluate(j, signals_, time, size, block.column(j));
    std::copy_n(signals_.data() + time, size, block.column(shape.columns));

    auto join = std::upper_bound(joins_.begin(), joins_.end(), time - memory);
    block.weighted = join != joins_.end() && *join < time + size;
    if (block.weighted) std::fill_n(block.weights(), size, 1.0);
    for (; join != joins_.end() && *join < time + size; ++join) {
      std::fill(block.weights() + std::max<Index>(*join - time, 0),
                block.weights() + std::min(*join + memory - time, size), 0.0);
    }
  }

  Index number_of(Index row) const override { return row + terms_.memory(); }

 private:
  const Monomials& terms_;
  Monomials::Signals signals_;
  const Indices& joins_;
};

}  // namespace sparselse::core
