// A model's free run on a recording, and how it depends on the coefficients.
#pragma once

#include <functional>
#include <optional>

#include "core/models/equation.hpp"

namespace sparselse::core {

/// How the errors of a free run are measured.
struct Measure {
  /// Subtracts phi[0] times the row before, and so on.
  Vector phi = {};
  /// Whether each run may start from any state. Otherwise the noise in its first samples counts as
  /// the model's error.
  bool free_start = false;
  /// Whether rows count whose filter reaches before their run, or into a gap.
  bool partial_rows = false;
  /// Whether the filter is estimated along with the model.
  bool free_filter = false;
};

class FreeRun {
 public:
  /// Consecutive weighted rows from `time` on. One that is not `used` is all 0.
  struct Piece {
    Eigen::Ref<Matrix> rows;
    const int* used;
    Index time;
    double shrinkage;  ///< the product of the factors that a free start has put on their errors
  };

  /// The arguments must outlive this.
  FreeRun(const Monomials& terms, const Recording& recording)
      : terms_(terms),
        recording_(recording),
        spans_(recording.runs(terms.memory())),
        signals_(recording.signals()) {}

  /// Runs that model, which the other methods then refer to. Returns false if it diverges.
  bool run(const Vector& coef);

  /// Visits rows that hold the run's derivative by each of those coefficients, and then its error.
  /// They are made piece by piece, in the order of time. The numbers after the constant's stand for
  /// the filter's coefficients, and come last.
  void linearize(const Indices& columns, const Measure& measure,
                 const std::function<void(Piece)>& visit) const;
  /// The errors at all times; NaN where there is none. A model that is less sure of its starts has
  /// smaller errors. What it pays for that in the likelihood is added to `price_of_starts`.
  Vector errors(const Measure& measure = {}, double* price_of_starts = nullptr) const;
  /// Runs the model, and returns the root mean square of its errors; infinity if it diverges.
  double cost(const Vector& coef, const Measure& measure = {});

 private:
  void write_terms(const Indices& columns, Index time, Eigen::Ref<Matrix> rows) const;

  const Monomials& terms_;
  const Recording& recording_;
  std::vector<Recording::Span> spans_;
  Matrix signals_;  // with the simulated output
  std::optional<Equation> equation_;
};

}  // namespace sparselse::core
