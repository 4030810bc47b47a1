// The complete result of an estimate.
#pragma once

#include "core/fit/estimator.hpp"

namespace sparselse::core {

using detail::Record;

/// Writes every field, for the rows as they were before any `filtering`. The estimate must have
/// been made with thresholds.
void write_record(const Estimate& estimate, Record record, const Filtering& filtering = {});

/// The side of the record's covariance root, for that many kept real columns.
inline Index root_side(const FullModel& full, Index columns) {
  return columns + full.intercept() * full.terms().shape.parts();
}

/// The standard error of the intercept, from a covariance root in the triangle's scaled units whose
/// columns are those that `flags` has equal to `wanted`. `gain` is the size of Filtering::gain.
double intercept_error(const FullModel& full, Record record, const double* root,
                       const double* flags, double wanted, double gain);

/// Derives the standard errors from the record's covariance root, which was written in the
/// triangle's scaled units, and converts that to the caller's.
void finish_errors(const FullModel& full, Record record, double gain);

/// The three steps for each output of a triangle, into consecutive records.
inline void write_records(Estimator& estimator, const Triangle& triangle, Results results,
                          const Filtering& filtering = {}) {
  estimator.for_each_output(triangle, true, [&](Index k, const Estimate& estimate) {
    write_record(estimate, {results, triangle.shape(), k}, filtering);
  });
}

inline LinearModel model_of(Record record) { return {record.coef(), record.level()}; }
inline LinearModel full_model_of(Record record) { return {record.coef_lse(), record.level_lse()}; }

}  // namespace sparselse::core
