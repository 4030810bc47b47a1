#pragma once

#include <algorithm>

#include "sparselse/problem.hpp"

namespace sparselse {

/// Keeps the k unforced terms of largest |x_ls|; of equal ones, the earlier.
class Largest : public Rule {
 public:
  explicit Largest(Index k) : k_(k) {
    if (k < 0) refuse("Largest has k = ", k, "; it must be 0 or more");
  }

  void check(const Terms& terms) const override {
    if (k_ > terms.count()) refuse("Largest has k = ", k_, " but A has ", terms.count(), " terms");
  }

  void select(Problem& problem) const override {
    Vector& size = problem.threshold;
    const auto first = problem.order.begin();
    auto last = first;
    for (Index t = 0; t < problem.terms.count(); ++t) {
      size[t] = problem.magnitude(t);
      if (problem.terms.open(t)) *last++ = t;
    }
    const auto cut = first + std::min(k_, last - first);
    std::nth_element(first, cut, last, [&](Index a, Index b) {
      return size[a] > size[b] || (size[a] == size[b] && a < b);
    });
    std::for_each(first, cut, [&](Index t) { problem.chosen[t] = 1; });
    const double next = cut == last ? 0 : size[*cut];
    problem.threshold.setConstant(next);
  }

 private:
  Index k_;
};

}  // namespace sparselse
