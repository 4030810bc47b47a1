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

  /// Writes unknowns() coefficients in the caller's units, and parts() values of their `level`.
  void coefficients(double* coef, double* level) const { coefficients(problem_.kept, coef, level); }
  /// The same for any model of the loaded problem.
  void coefficients(const Subset& model, double* coef, double* level) const;
  /// Writes the constant that goes with those coefficients, for the rows as they were folded.
  void find_level(const double* coef, double* level) const;
  /// Writes the constant for the columns before Structure::origin was taken from them.
  void find_intercept(const double* coef, const double* level, double* intercept) const;
  /// `select` with a report, and the complete result. A filter multiplied the origin by `gain`.
  void estimate(Index output, Record record, double gain = 1);
  /// `factor`, then `estimate` for every output, into consecutive records.
  void estimate_all(const Triangle& triangle, double* records);

  Problem& problem() { return problem_; }

 private:
  void write_steps(Record record);
  void write_errors(Record record, double gain);

  std::shared_ptr<const Rule> rule_;
  Problem problem_;
  std::vector<double> origin_;
  Vector scaled_mean_;
};

/// Refuses `samples` if they are too few for an estimate, and says why.
void require_samples(const Shape& shape, bool intercept, double samples, Index rows);

}  // namespace sparselse
