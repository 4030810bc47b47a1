// A sparse model that follows a changing plant, with no forgetting factor.
#pragma once

#include <memory>
#include <vector>

#include "core/rows/arrays.hpp"
#include "core/tracking/channel.hpp"

namespace sparselse::core {

/// Each output has its own alarms. A call that refuses its input changes nothing; one that is
/// interrupted should work on a copy.
class Tracker final : public detail::TrackerCore {
 public:
  Tracker(const Shape& shape, const Options& options);
  /// Copies the state and options, and none of the scratch space.
  Tracker(const Tracker& other);
  Tracker& operator=(Tracker&&) = default;
  std::unique_ptr<TrackerCore> copy() const override { return std::make_unique<Tracker>(*this); }

  void update(const Problem& rows, int threads) override;
  void run(const Problem& rows, double* coef, double* intercept, double* error) override;
  void reset() override;
  /// Selects from now on with this rule and structure.
  void configure(std::shared_ptr<const Rule> rule, const Structure& structure);

  const Shape& shape() const override { return shape_; }
  bool ready() override;
  Index samples() override { return samples_; }
  Index time() const { return time_; }
  const double* coefficients() override;
  const double* intercept() override;
  double noise_std(Index output) const override { return channels_.at(size_t(output)).noise_std(); }
  const Indices& changes() const override { return changes_; }
  void predict(const View& A, double* y) override;
  void fit(Results results) override;

  /// The tracker's own tables, and then each output's.
  std::vector<Archive::Tables> state();
  void restore(std::vector<Archive::Tables> tables);

  /// Roughly the mean processor cycles of a step.
  double step_cycles() const {
    return double(shape_.outputs) * (500 + double(shape_.columns * shape_.columns) / 4);
  }
  double update_cycles(Index rows) const { return double(rows) * step_cycles(); }
  Index rows_held() const { return 0; }

 private:
  ArrayRows checked_rows(const Problem& rows);
  void load(const ArrayRows& rows, Index i);
  void step(double precision);
  double prediction(Index output) const;
  void archive(std::vector<Archive::Tables>& tables);

  Shape shape_;
  Options options_;
  Bench bench_;
  std::vector<Channel> channels_;
  Index time_ = 0, samples_ = 0;
  Indices changes_;
  Vector row_, coef_, intercept_;
};

}  // namespace sparselse::core
