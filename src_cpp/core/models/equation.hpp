// A polynomial model's equation, evaluated one sample at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>

#include "core/rows/lagged.hpp"

namespace sparselse::core {

/// The terms whose coefficients are not 0, for signals that lie `stride` apart. Its methods take
/// the address of the output at some time, and find the other values from there.
class Equation {
 public:
  /// `coef` has an entry for each term, and then the constant.
  Equation(const Monomials& terms, const Vector& coef, Index stride)
      : constant_(coef[terms.count()]), memory_(terms.memory()) {
    // Backwards, so that the latest output, which usually comes first, is needed last.
    for (Index term = terms.count() - 1; term >= 0; --term) {
      if (coef[term] == 0) continue;
      const Index first = Index(offsets_.size());
      bool driving = true;
      for (const Lagged* factor = terms.factors(term); factor != terms.factors(term + 1);
           ++factor) {
        offsets_.push_back(factor->signal * stride - factor->lag);
        if (factor->signal > 0) continue;
        driving = false;
        order_ = std::max(order_, factor->lag);
        linear_ &= terms.factors(term + 1) - terms.factors(term) == 1;
      }
      products_.push_back({coef[term], first, Index(offsets_.size()), driving});
    }
  }

  /// The longest lag of the output.
  Index order() const { return order_; }

  /// Whether the slopes are the same at all times.
  bool linear_in_output() const { return linear_; }

  double value(const double* y) const {
    double sum = constant_;
    for (const Product& term : products_) sum += product(term, y);
    return sum;
  }

  /// Writes the derivative of the value by the output at each lag from 1 to order().
  void slopes(const double* y, double* by_lag) const {
    std::fill_n(by_lag, order_, 0.0);
    for (const Product& term : products_) {
      for (Index i = term.first; i < term.last && !term.driving; ++i) {
        if (offsets_[i] >= 0) continue;  // an input, since those lie after the output
        double slope = term.coef;
        for (Index k = term.first; k < term.last; ++k) slope *= k == i ? 1 : y[offsets_[k]];
        by_lag[-offsets_[i] - 1] += slope;
      }
    }
  }

  /// Overwrites y[first, last) with the model's own outputs. Returns `last`, or the time at which
  /// the output is 1e10 times anything that drove it: its start, the constant, and the terms of
  /// inputs alone.
  Index run(double* y, Index first, Index last) const {
    double drive = std::abs(constant_);
    for (Index time = first - memory_; time < first; ++time)
      drive = std::max(drive, std::abs(y[time]));
    // Only the terms that hold the output have to wait for it, and the latest stays in a register.
    const Product* latest = products_.empty() ? nullptr : &products_.back();
    const bool carried =
        latest && latest->last == latest->first + 1 && offsets_[latest->first] == -1;
    const double carry = carried ? latest->coef : 0;
    std::vector<Product> waiting;
    std::copy_if(products_.begin(), products_.end() - carried, std::back_inserter(waiting),
                 [](const Product& term) { return !term.driving; });
    Eigen::Array<double, 256, 1> driven, part;
    for (Index size; first < last; first += size) {
      size = std::min<Index>(driven.size(), last - first);
      checkpoint(double(size) * double(offsets_.size() + 1));
      driven.head(size) = constant_;
      for (const Product& term : products_) {
        if (!term.driving) continue;
        const auto factor = [&](Index i) {
          return Eigen::ArrayXd::Map(y + first + offsets_[i], size);
        };
        part.head(size) = term.coef * factor(term.first);
        for (Index i = term.first + 1; i < term.last; ++i) part.head(size) *= factor(i);
        driven.head(size) += part.head(size);
        drive = std::max(drive, part.head(size).abs().maxCoeff());
      }
      const double most = std::min(1e10 * drive, kMaxValue);
      double output = carried ? y[first - 1] : 0;
      for (Index time = first; time < first + size; ++time) {
        double sum = driven[time - first];
        for (const Product& term : waiting) sum += product(term, y + time);
        output = sum + carry * output;
        if (!(std::abs(output) <= most)) return time;
        y[time] = output;
      }
    }
    return last;
  }

 private:
  struct Product {
    double coef;
    Index first, last;  // in offsets_
    bool driving;
  };

  double product(const Product& term, const double* y) const {
    double value = term.coef * y[offsets_[term.first]];
    for (Index i = term.first + 1; i < term.last; ++i) value *= y[offsets_[i]];
    return value;
  }

  double constant_;
  Index memory_, order_ = 0;
  bool linear_ = true;
  Indices offsets_;
  std::vector<Product> products_;
};

inline constexpr Index kEvaluatedAtOnce = 512;

/// Writes the equation's values from measured signals, at times [memory(), length). Calls
/// done(time, size) for each piece, while that is still in the cache.
template <class F>
void evaluate_all(const Monomials& terms, const Vector& coef, const Monomials::Signals& signals,
                  double* y, F done) {
  Eigen::Matrix<double, kEvaluatedAtOnce, 1> values;
  for (Index time = terms.memory(); time < signals.cols(); time += values.size()) {
    Eigen::Map<Vector> sum(y + time, std::min(values.size(), signals.cols() - time));
    checkpoint(double(sum.size() * terms.count()));
    sum.setConstant(coef[terms.count()]);
    for (Index term = 0; term < terms.count(); ++term) {
      if (coef[term] == 0) continue;
      const Lagged* only = terms.factors(term);
      const double* own = signals.row(only->signal).data() + time - only->lag;
      if (terms.factors(term + 1) > only + 1) {
        terms.evaluate(term, signals, time, sum.size(), values.data());
        own = values.data();
      }
      sum += coef[term] * Vector::Map(own, sum.size());
    }
    done(time, sum.size());
  }
}

}  // namespace sparselse::core
