// The complete result of an estimate.
#pragma once

#include "core/fit/estimator.hpp"

namespace sparselse::core {

using detail::Record;

/// Writes every field, for the rows as they were before any `filtering`. The estimate must have
/// been made with thresholds.
void write_record(const Estimate& estimate, Record record, const Filtering& filtering = {});

/// The three steps for each output of a triangle, into consecutive records.
inline void write_records(Estimator& estimator, const Triangle& triangle, double* records,
                          const Filtering& filtering = {}) {
  estimator.for_each_output(triangle, true, [&](Index k, const Estimate& estimate) {
    write_record(estimate, {records, triangle.shape(), k}, filtering);
  });
}

inline LinearModel model_of(Record record) { return {record.coef(), record.level()}; }

}  // namespace sparselse::core
