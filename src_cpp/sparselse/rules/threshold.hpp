#pragma once

#include "sparselse/problem.hpp"

namespace sparselse {

/// Keeps |x_ls| > value, with one value for all columns or one for each.
class Threshold : public Rule {
 public:
  explicit Threshold(double value) : Threshold(std::vector{value}) { shared_ = true; }

  explicit Threshold(std::vector<double> values) : values_(std::move(values)) {
    for (double value : values_) {
      if (!(value >= 0)) refuse("Threshold has the value ", value, "; it must be 0 or more");
    }
  }

  void check(const Terms& terms) const override {
    if (shared_) return;
    if (Index(values_.size()) != terms.shape.columns) {
      refuse("Threshold has ", values_.size(), " values but A has ", terms.shape.columns,
             " columns; give one number, or one for each column");
    }
    for (Index j = 0; j < terms.shape.unknowns(); ++j) {
      if (value(terms, j) == value(terms, *terms.columns(terms.term_of[j]))) continue;
      refuse("Threshold differs within the group of column ", j / terms.shape.parts(),
             "; a group's norm is compared with one value");
    }
  }

  void select(Problem& problem) const override {
    const Terms& terms = problem.terms;
    for (Index j = 0; j < terms.shape.unknowns(); ++j) {
      problem.threshold[terms.term_of[j]] = value(terms, j);
    }
    problem.apply_threshold();
  }

 private:
  double value(const Terms& terms, Index j) const {
    return values_[shared_ ? 0 : j >> int(terms.shape.complex)];
  }

  std::vector<double> values_;
  bool shared_ = false;
};

}  // namespace sparselse
