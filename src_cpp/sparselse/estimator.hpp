// The three steps, from a triangle to coefficients.
#pragma once

#include "sparselse/problem.hpp"
#include "sparselse/record.hpp"

namespace sparselse {

/// Call `factor` for each new R, `select` for each output, then read the result.
/// Only the constructor allocates.
class Estimator {
 public:
  Estimator(const Shape& shape, const Options& options);

  /// Refuses a triangle that is not ready. The triangle must outlive the reading of results.
  void factor(const Triangle& triangle);
  /// Whether that is the triangle last factored; after the owner of both has moved, it is not.
  bool reads(const Triangle& triangle) const { return &problem_.triangle() == &triangle; }
  void select(Index output, bool report = false);

  /// Writes unknowns() coefficients, and the intercept's parts(), in the caller's units.
  void coefficients(double* coef, double* intercept) const {
    coefficients(problem_.kept, coef, intercept);
  }
  /// The same for any model of the loaded problem.
  void coefficients(const Subset& model, double* coef, double* intercept) const;
  /// `select` with a report, and the complete result.
  void estimate(Index output, Record record);
  /// `factor`, then `estimate` for every output, into consecutive records.
  void estimate_all(const Triangle& triangle, double* records);

  Problem& problem() { return problem_; }

 private:
  void write_steps(Record record);
  void write_errors(Record record);

  std::shared_ptr<const Rule> rule_;
  Problem problem_;
  Vector scaled_mean_;
};

/// Refuses `samples` if they are too few for an estimate, and says why.
void require_samples(const Shape& shape, bool intercept, double samples, Index rows);

}  // namespace sparselse
