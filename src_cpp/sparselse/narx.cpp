#include "sparselse/narx.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse {

Monomials::Monomials(const std::vector<std::vector<Lagged>>& terms, Index signals, Index memory)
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

void Monomials::evaluate(Index term, const Signals& signals, Index time, Index size,
                         double* values) const {
  Eigen::Map<Eigen::RowVectorXd> product(values, size);
  const auto factor = [&](Index i) {
    return signals.row(factors_[i].signal).segment(time - factors_[i].lag, size);
  };
  product = factor(starts_[term]);
  for (Index i = starts_[term] + 1; i < starts_[term + 1]; ++i) {
    product.array() *= factor(i).array();
  }
}

void Monomials::predict(const Signals& signals, const double* coef, double constant,
                        double* y) const {
  Eigen::Matrix<double, 512, 1> values;
  for (Index time = memory_; time < signals.cols(); time += values.size()) {
    Eigen::Map<Vector> sum(y + time - memory_, std::min(values.size(), signals.cols() - time));
    checkpoint(double(sum.size() * count()));
    sum.setConstant(constant);
    for (Index term = 0; term < count(); ++term) {
      evaluate(term, signals, time, sum.size(), values.data());
      sum += coef[term] * values.head(sum.size());
    }
  }
}

// The output has diverged when it is 1e10 times anything that drove it: its start, the constant,
// and the terms of inputs alone.
Index Monomials::simulate(Eigen::Ref<Matrix> signals, Index start, const double* coef,
                          double constant) const {
  Indices offsets;
  Mask driving(size_t(count()), 1);
  for (Index term = 0; term < count(); ++term) {
    for (Index i = starts_[term]; i < starts_[term + 1]; ++i) {
      offsets.push_back(factors_[i].signal * signals.outerStride() - factors_[i].lag);
      driving[term] &= factors_[i].signal != 0;
    }
  }
  double* y = signals.data();
  double drive = std::abs(constant);
  for (Index time = 0; time < start; ++time) drive = std::max(drive, std::abs(y[time]));
  for (Index time = start; time < signals.cols(); ++time) {
    if (time % 256 == 0) checkpoint(256.0 * double(offsets.size() + 1));
    double sum = constant;
    // Backwards, so that the latest output, which usually comes first, is needed last.
    for (Index term = count() - 1; term >= 0; --term) {
      double product = coef[term];
      for (Index i = starts_[term]; i < starts_[term + 1]; ++i) product *= y[time + offsets[i]];
      if (driving[term]) drive = std::max(drive, std::abs(product));
      sum += product;
    }
    if (!(std::abs(sum) <= std::min(1e10 * drive, kMaxValue))) return time;
    y[time] = sum;
  }
  return signals.cols();
}

LaggedRows::LaggedRows(const Monomials& terms, const Monomials::Signals& signals,
                       const Indices& joins)
    : terms_(terms), signals_(signals), joins_(joins) {
  shape = {terms.count(), 1, false};
  count = std::max<Index>(0, signals.cols() - terms.memory());
}

void LaggedRows::load(Index first, Index size, Block& block) const {
  const Index time = origin(first), memory = terms_.memory();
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

LiveRegressors::LiveRegressors(Monomials terms)
    : terms_(std::move(terms)), buffer_(terms_.signals(), 2 * terms_.memory() + 64) {}

bool LiveRegressors::push(const double* sample, double* row) {
  for (Index s = 0; s < terms_.signals(); ++s) {
    if (std::abs(sample[s]) <= kMaxValue) continue;
    refuse(s == 0 ? "y" : "u", " has the value ", sample[s], "; samples must be finite");
  }
  const Index memory = terms_.memory();
  if (filled_ == buffer_.cols()) {
    buffer_.leftCols(memory) = buffer_.rightCols(memory);
    filled_ = memory;
  }
  const Index time = filled_++;
  buffer_.col(time) = Eigen::Map<const Vector>(sample, terms_.signals());
  if (time < memory) return false;
  const Monomials::Signals signals(buffer_);
  for (Index j = 0; j < terms_.count(); ++j) terms_.evaluate(j, signals, time, 1, row + j);
  return true;
}

}  // namespace sparselse
