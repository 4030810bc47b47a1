// Cross-validation of rules, from one triangle for each fold.
#include <algorithm>
#include <cmath>

#include "core/factor/parallel.hpp"
#include "core/fit/report.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::detail {
namespace {

using namespace core;

// The rows of one fold, read as runs of consecutive rows.
class FoldRows : public Rows {
 public:
  FoldRows(const ArrayRows& data, const Folds& folds, Index k)
      : Rows(data), data_(data), order_(folds.order), start_(folds.bounds[k]) {
    count = folds.bounds[k + 1] - start_;
  }

  Index number_of(Index row) const override { return order_ ? order_[start_ + row] : start_ + row; }

  void load(Index first, Index size, Block& block) const override {
    if (!order_) return data_.load(number_of(first), size, block);
    for (Index i = 0, run; i < size; i += run) {
      const Index row = number_of(first + i);
      for (run = 1; i + run < size && number_of(first + i + run) == row + run;) ++run;
      data_.load_at(row, run, block, i);
    }
  }

  void locate(Index first, Index size, Block& block) const override {
    if (!order_) data_.locate(number_of(first), size, block);
  }

 private:
  const ArrayRows& data_;
  const Index* order_;
  Index start_;
};

// For each fold, its own triangle and that of all the others.
struct Splits {
  std::vector<Triangle> held, training;
  Triangle all;
};

Splits split(const ArrayRows& data, const Folds& folds, const Options& options) {
  const Index count = Index(folds.bounds.size()) - 1;
  const double cycles = 1e3 * double(data.shape.unknowns());
  Splits splits{{}, {}, {data.shape, options.intercept, 1}};
  auto& [held, training, all] = splits;
  Scratch scratch(data.shape, Block::best_capacity(data.shape));
  Triangle spare = all;
  for (Index k = 0; k < count; ++k) {
    checkpoint(cycles);
    held.push_back(all);
    training.push_back(all);
    absorb_all(FoldRows(data, folds, k), held[k], scratch, options.threads, 0, &spare);
    if (held[k].counts().samples == 0) refuse("fold ", k, " has no sample; choose other folds");
  }
  for (Index k = count - 1; k > 0; --k) {
    checkpoint(cycles);
    training[k - 1] = training[k];
    training[k - 1].merge(held[k], scratch);
  }
  for (Index k = 0; k < count; ++k) {
    checkpoint(cycles);
    training[k].merge(all, scratch);
    all.merge(held[k], scratch);
    if (training[k].ready()) continue;
    refuse("too few samples: leaving out fold ", k, " leaves ", training[k].counts().samples,
           " for ", data.shape.columns, " columns; use more folds or more rows");
  }
  return splits;
}

}  // namespace

Folds contiguous_folds(Index rows, Index count) {
  if (count < 2 || count > rows)
    refuse("folds is ", count, "; it must be from 2 to the number of rows, ", rows);
  Folds folds;
  for (Index k = 0; k <= count; ++k)
    folds.bounds.push_back(k * (rows / count) + std::min(k, rows % count));
  return folds;
}

Index cross_validate(const Problem& problem, const Folds& folds,
                     const std::vector<std::shared_ptr<const Rule>>& rules, const Options& options,
                     double* error_table, Results results) {
  const ArrayRows data(problem, options.drop_missing);
  const Shape& shape = checked(data.shape);
  const Index count = Index(folds.bounds.size()) - 1, n = shape.unknowns();
  if (rules.empty()) refuse("rules is empty; give at least one");
  if (count < 2) refuse("folds must split the rows into at least 2 parts");
  if (16.0 * double(count) * double(n + 5) * double(padded(shape.width())) > kMaxStateBytes) {
    refuse(count, " folds are past the limit of ", kMaxStateBytes / 1e9, " GB; use fewer");
  }
  require_samples(shape, options.intercept, double(data.count), data.count);
  const Splits splits = split(data, folds, options);
  const auto estimator_for = [&](Index r) {
    return Estimator(shape, {rules[r], options.intercept, 1, options.structure});
  };

  // Errors are compared in a unit that keeps their squares in range.
  const double scale = Vector::Map(splits.all.preparation().scale() + n, shape.outputs).minCoeff();
  auto errors = Matrix::Map(error_table, Index(rules.size()), count);
  errors.setZero();
  const double cycles = absorb_cycles(shape, n) * double(errors.size());
  run_tasks(errors.rows(), cycles > 2 * kThreadCost ? thread_count(options.threads) : 1,
            [&](Index r, int) {
              Estimator estimator = estimator_for(r);
              Vector coef(n), x(n);
              double level[2];
              for (Index k = 0; k < count; ++k) {
                checkpoint(1e3 * double(n));
                estimator.for_each_output(
                    splits.training[k], false, [&](Index output, const Estimate& estimate) {
                      write_model(estimate.full, estimate.kept, coef.data(), level);
                      errors(r, k) += LinearModel{coef.data(), level}.squared_error(
                                          splits.held[k], output, scale, x) /
                                      splits.held[k].counts().sum_fv;
                    });
              }
            });
  // Rules that chose the same supports differ by rounding at most.
  const Vector totals = errors.rowwise().sum();
  Index best = 0;
  for (Index r = 1; r < totals.size(); ++r) {
    if (totals[r] < totals[best] * (1 - 1e-12)) best = r;
  }
  errors = errors / scale / scale / double(shape.outputs);
  Estimator winner = estimator_for(best);
  write_records(winner, splits.all, results);
  return best;
}

}  // namespace sparselse::detail
