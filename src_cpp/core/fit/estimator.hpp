// The three steps, from a triangle to coefficients.
#pragma once

#include "core/fit/linear_model.hpp"
#include "core/select/selection.hpp"

namespace sparselse::core {

/// One output's three steps. It lasts until its Estimator is used again.
struct Estimate {
  const FullModel& full;
  const Selection& selection;
  Subset& kept;
};

/// Only the constructor allocates.
class Estimator {
 public:
  Estimator(const Shape& shape, const Options& options);

  /// The settings of the default rule, or null under another.
  const Calibrated::Settings* calibrated() const { return calibrated_; }
  Workspace& workspace() { return workspace_; }
  Design& design() { return design_; }
  /// Steps 2 and 3, for a full model of `design()`.
  Estimate estimate(const FullModel& full, bool with_thresholds = false);

  /// Step 3 once more, on the terms in `chosen`, after `estimate`.
  Estimate amend(const FullModel& full, const Mask& chosen) {
    full.refit(workspace_.kept, selection_.chosen = chosen);
    return {full, selection_, workspace_.kept};
  }

  /// Calls read(k, estimate) for each output k of a triangle. `update` is as in Design::assign.
  template <class F>
  void for_each_output(const Triangle& triangle, bool with_thresholds, F read,
                       const RowUpdate* update = nullptr) {
    design_.assign(triangle, update);
    for (Index k = 0; k < triangle.shape().outputs; ++k) {
      if (k > 0) checkpoint(1e3 * double(triangle.shape().columns));
      const Output output = triangle.output(k);
      read(k, estimate(design_.fit(output), with_thresholds));
    }
  }

 private:
  std::shared_ptr<const Rule> rule_;
  const Calibrated::Settings* calibrated_ = nullptr;
  Design design_;
  Workspace workspace_;
  Selection selection_;
};

/// Writes the unknowns() coefficients of a model in the caller's units, and its parts() of level.
void write_model(const FullModel& full, const Subset& model, double* coef, double* level);
/// Writes the constant that goes with those coefficients.
void write_level(const FullModel& full, const double* coef, double* level);
/// Writes the constant for the columns before Structure::origin was taken from them.
void write_intercept(const Terms& terms, LinearModel model, double* intercept);

}  // namespace sparselse::core
