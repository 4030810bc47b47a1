#pragma once

#include <limits>

#include "sparselse/problem.hpp"

namespace sparselse {

/// Keeps the given columns: the oracle least-squares estimate.
class Support : public Rule {
 public:
  /// `mask_length` is as in Structure.
  explicit Support(Indices columns, Index mask_length = 0)
      : columns_(std::move(columns)), mask_length_(mask_length) {}

  Indices forced() const override { return columns_; }

  void check(const Terms& terms) const override {
    terms.check_length(mask_length_, "the mask of Support");
  }

  void select(Problem& problem) const override {
    problem.threshold.setConstant(std::numeric_limits<double>::infinity());
  }

 private:
  Indices columns_;
  Index mask_length_;
};

}  // namespace sparselse
