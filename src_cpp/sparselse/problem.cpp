#include "sparselse/problem.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/simd.hpp"

namespace sparselse {

Problem::Problem(const Shape& shape, const Structure& structure, const Indices& also_forced)
    : terms(shape, structure, also_forced),
      full(shape.unknowns(), terms.largest),
      kept(shape.unknowns(), terms.largest),
      trial(shape.unknowns(), terms.largest),
      masks{terms.forced, terms.forced, terms.forced, terms.forced, terms.forced},
      order(terms.forced.size()),
      chosen(terms.forced),
      threshold(terms.count()),
      resolution_(structure.resolution),
      uncertainty_(Vector::Zero(padded(shape.unknowns()))),
      errors_(uncertainty_),
      lse_(uncertainty_) {}

void Problem::factor(const Triangle& triangle) {
  triangle_ = &triangle;
  const Shape& shape = terms.shape;
  const Index n = shape.unknowns(), extent = padded(n);
  const double samples = triangle.effective_samples();
  spare_ = (samples - triangle.intercept()) * double(shape.parts());
  tolerance_ = 0x1p-52 * (16 * std::sqrt(samples) + triangle.counts.folds / 8);

  // A column is known to `tolerance` of its norm. Centering is exact, so its mean is known to the
  // rounding of the entries.
  const double tolerance = std::max(tolerance_, triangle.counts.precision);
  const double *energy = triangle.energy(), *scale = triangle.scale();
  double *u = uncertainty_.data(), *errors = errors_.data();
  for (Index j = 0; j < extent; j += kLanes) {
    const simd::Vec norm = simd::root(simd::load(energy + j));
    simd::store(errors + j, tolerance_ * norm);
    simd::store(u + j, tolerance * norm);
  }
  if (triangle.intercept() || resolution_ > 0) {
    const double weight = triangle.counts.sum_fv, floor = resolution_ * std::sqrt(weight);
    const double rounding = std::max(0x1p-48, triangle.counts.precision);
    const double* mean = triangle.mean_high();
    for (Index j = 0; j < n; ++j) {
      errors[j] += floor * scale[j];
      const double own = mean[j] * scale[j], twin = shape.complex ? mean[j ^ 1] * scale[j] : 0;
      u[j] += rounding * std::sqrt(weight * (own * own + twin * twin)) + floor * scale[j];
    }
  }

  // By Cauchy-Schwarz this bound clears every column, in any order, without a test of each.
  full.assign_all(triangle);
  const double* variance = full.variance();
  const double doubt = simd::total(extent, [=](Index j) {
    return simd::load(variance + j) * simd::load(u + j) * simd::load(u + j);
  });
  const bool clear = double(n) * doubt < 1;
  if (!clear) full.assign_independent(triangle, terms.priority, u);
  if (!clear || aliased_) terms.set_independent(full.members(), full.size());
  aliased_ = !clear;
}

void Problem::load(Index output) {
  target_ = terms.shape.unknowns() + output;
  full.load(triangle_->row(0) + target_, triangle_->stride(), triangle_->rss()[target_]);
  inverse_output_scale_ = 1 / triangle_->scale()[target_];
  for (Index t = 0; t < terms.count(); ++t) chosen[t] = terms.forced[t];
  solved_ = refined = false;
}

double Problem::rounding_floor() const {
  const double *gain = full.gain(), *variance = full.variance(), *errors = errors_.data();
  const double sum = simd::total(errors_.size(), [=](Index j) {
    return simd::root(simd::load(gain + j) * simd::load(variance + j)) * simd::load(errors + j);
  });
  const double delta = tolerance_ * std::sqrt(triangle_->energy()[target_]) + sum;
  return delta * delta;
}

const double* Problem::lse() {
  if (!solved_) {
    if (aliased_) lse_.setZero();
    full.solve(lse_.data());
    for (Index i = 0; i < full.size(); ++i) lse_[full.members()[i]] *= unit(full.members()[i]);
    solved_ = true;
  }
  return lse_.data();
}

double Problem::magnitude(Index term) {
  const double* x = lse();
  const Index size = terms.size(term), *columns = terms.columns(term);
  double norm = size > 0 ? std::abs(x[*columns]) : 0;
  for (Index i = 1; i < size; ++i) norm = std::hypot(norm, x[columns[i]]);
  return norm;
}

void Problem::apply_threshold() {
  for (Index t = 0; t < terms.count(); ++t) {
    if (terms.open(t)) chosen[t] = magnitude(t) > threshold[t];
  }
}

}  // namespace sparselse
