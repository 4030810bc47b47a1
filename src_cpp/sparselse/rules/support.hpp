#pragma once

#include <limits>

#include "sparselse/problem.hpp"

namespace sparselse {

/// Keeps the given columns: the oracle least-squares estimate.
class Support : public Rule {
 public:
  explicit Support(Indices columns) : columns_(std::move(columns)) {}

  Indices forced() const override { return columns_; }

  void select(Problem& problem) const override {
    problem.threshold.setConstant(std::numeric_limits<double>::infinity());
  }

 private:
  Indices columns_;
};

}  // namespace sparselse
