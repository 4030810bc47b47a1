#include "sparselse/validation.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/parallel.hpp"

namespace sparselse {
namespace {

// The rows of one fold, read as runs of consecutive rows.
class Fold : public Rows {
 public:
  Fold(const Data& data, const Folds& folds, Index k)
      : Rows(data), data_(data), order_(folds.order), start_(folds.bounds[k]) {
    count = folds.bounds[k + 1] - start_;
  }

  Index origin(Index row) const override { return order_ ? order_[start_ + row] : start_ + row; }

  void load(Index first, Index size, Block& block) const override {
    if (!order_) return data_.load(origin(first), size, block);
    for (Index i = 0, run; i < size; i += run) {
      const Index row = origin(first + i);
      for (run = 1; i + run < size && origin(first + i + run) == row + run;) ++run;
      data_.load_at(row, run, block, i);
    }
  }

  void locate(Index first, Index size, Block& block) const override {
    if (!order_) data_.locate(origin(first), size, block);
  }

 private:
  const Data& data_;
  const Index* order_;
  Index start_;
};

// The mean squared error of a model on the rows of `fold`, times `scale` squared.
double mean_error(const Triangle& fold, Index output, const double* coef, const double* intercept,
                  double scale, Vector& x) {
  const Shape& shape = fold.shape();
  const Index n = shape.unknowns(), y = n + output;
  const double own = fold.scale()[y];
  for (Index j = 0; j < n; ++j) x[j] = coef[j] * own / fold.scale()[j];
  double sum = fold.rss()[y];
  for (Index i = 0; i < n; ++i) {
    const double fitted = Eigen::Map<const Vector>(fold.row(i) + i, n - i).dot(x.tail(n - i));
    sum += std::pow(fold.row(i)[y] - fitted, 2);
  }
  double error = sum * (scale / own) * (scale / own) / fold.counts.sum_fv;
  for (Index part = 0; fold.intercept() && part < shape.parts(); ++part) {
    const Index at = n + output * shape.parts() + part;
    double bias = fold.mean_high()[at] - intercept[part] + fold.mean_low()[at];
    for (Index j = 0; j < n; ++j) {
      bias -= coef[j] * (real_form_entry(shape, fold.mean_high(), part, j) +
                         real_form_entry(shape, fold.mean_low(), part, j));
    }
    error += std::pow(bias * scale, 2);
  }
  return error;
}

}  // namespace

Index cross_validate(const Data& data, const Folds& folds,
                     const std::vector<std::shared_ptr<const Rule>>& rules, Options options,
                     Matrix& errors, double* records, int threads) {
  const Shape& shape = checked(data.shape);
  const Index count = Index(folds.bounds.size()) - 1, n = shape.unknowns();
  if (rules.empty()) refuse("rules is empty; give at least one");
  if (count < 2) refuse("folds must split the rows into at least 2 parts");
  if (16.0 * double(count) * double(n + 5) * double(padded(shape.width())) > kMaxStateBytes) {
    refuse(count, " folds are past the limit of ", kMaxStateBytes / 1e9, " GB; use fewer");
  }
  require_samples(shape, options.intercept, double(data.count), data.count);

  const Triangle empty(shape, options.intercept, 1);
  Block block(shape, Block::best_capacity(shape));
  Triangle piece = empty;
  std::vector<Triangle> held, training;
  for (Index k = 0; k < count; ++k) {
    checkpoint(1e3 * double(n));
    held.push_back(empty);
    training.push_back(empty);
    fold_all(Fold(data, folds, k), held[k], block, threads, 0, &piece);
    if (held[k].counts.samples == 0) refuse("fold ", k, " has no sample; choose other folds");
  }
  Triangle all = empty;
  for (Index k = count - 1; k > 0; --k) {
    checkpoint(1e3 * double(n));
    training[k - 1] = training[k];
    training[k - 1].merge(held[k], block);
  }
  for (Index k = 0; k < count; ++k) {
    checkpoint(1e3 * double(n));
    training[k].merge(all, block);
    all.merge(held[k], block);
    if (training[k].ready()) continue;
    refuse("too few samples: leaving out fold ", k, " leaves ", training[k].counts.samples, " for ",
           shape.columns, " columns; use more folds or more rows");
  }

  // Errors are compared in a unit that keeps their squares in range.
  const double scale = *std::min_element(all.scale() + n, all.scale() + n + shape.outputs);
  errors.setZero(Index(rules.size()), count);
  const double cost = fold_cost(shape, n) * double(errors.size());
  run_tasks(errors.rows(), cost > 2 * kThreadCost ? thread_count(threads) : 1, [&](Index r, int) {
    Options own = options;
    own.rule = rules[r];
    Estimator estimator(shape, own);
    Vector coef(n), x(n);
    double intercept[2];
    for (Index k = 0; k < count; ++k) {
      estimator.factor(training[k]);
      for (Index output = 0; output < shape.outputs; ++output) {
        checkpoint(1e3 * double(n));
        estimator.select(output);
        estimator.coefficients(coef.data(), intercept);
        errors(r, k) += mean_error(held[k], output, coef.data(), intercept, scale, x);
      }
    }
  });
  // Rules that chose the same supports differ by rounding at most.
  const Vector totals = errors.rowwise().sum();
  Index best = 0;
  for (Index r = 1; r < totals.size(); ++r) {
    if (totals[r] < totals[best] * (1 - 1e-12)) best = r;
  }
  errors = errors / scale / scale / double(shape.outputs);
  options.rule = rules[best];
  Estimator(shape, options).estimate_all(all, records);
  return best;
}

}  // namespace sparselse
