#include "core/select/full_model.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {

namespace {

// Columns that are nearer than this to being aliased get a fresh inverse at every step.
constexpr double kMostRiskToUpdate = 1e-6;

}  // namespace

void refuse_samples(const Shape& shape, bool intercept, double samples, Index rows) {
  const Index needed = shape.columns + intercept + 1;
  const std::string need = text(double(shape.columns)) + " columns" +
                           (intercept ? " and an intercept" : "") + " need at least " +
                           text(double(needed));
  if (samples < double(rows)) {
    refuse("too few samples: forgetting leaves an effective ", samples, " of ", rows, " rows, but ",
           need, "; forget more slowly, or add rows");
  }
  refuse("too few samples: the data has ", rows, " sample(s), but ", need,
         ". Rows of weight 0 do not count, nor all-zero rows without an intercept. Add rows or "
         "remove columns",
         rows > 0 && rows < shape.columns ? "; if A is transposed, pass A.T" : "");
}

Design::Design(const Shape& shape, const Structure& structure, const Indices& also_forced)
    : terms_(shape, structure, also_forced),
      subset_(shape.unknowns(), terms_.largest),
      uncertainty_(Vector::Zero(padded(shape.unknowns()))),
      errors_(uncertainty_),
      lse_(uncertainty_) {}

Design& Design::assign(const Triangle& triangle, const RowUpdate* update) {
  const Preparation& prepared = triangle.preparation();
  const Counts& counts = triangle.counts();
  const Shape& shape = terms_.shape;
  const Index n = shape.unknowns();
  intercept_ = triangle.intercept();
  require_samples(shape, intercept_, counts.effective(), counts.samples);
  scale_ = prepared.scale(), mean_high_ = prepared.mean_high(), mean_low_ = prepared.mean_low();
  error_bound_ = triangle.builder().error_bound(counts.effective(), counts.updates);

  // A column is known to the builder's bound, or to its own precision. Centering is exact, so its
  // mean is known to the rounding of the entries.
  kernels::scaled_roots(prepared.energy(), error_bound_, errors_.data(),
                        std::max(error_bound_, counts.precision), uncertainty_.data(),
                        errors_.size());
  if (intercept_ || terms_.resolution > 0) {
    const double root = std::sqrt(counts.sum_fv), rounding = std::max(0x1p-48, counts.precision);
    for (Index j = 0; j < n; ++j) {
      const double mean =
          std::abs(mean_high_[j]) + (shape.complex ? std::abs(mean_high_[j ^ 1]) : 0);
      errors_[j] += terms_.resolution * scale_[j] * root;
      uncertainty_[j] += (rounding * mean + terms_.resolution) * scale_[j] * root;
    }
  }

  // By Cauchy-Schwarz this bound clears every column, in any order, without a test of each.
  const auto risk = [&] {
    return double(n) *
           kernels::weighted_squares(subset_.variance(), uncertainty_.data(), errors_.size());
  };
  // An updated inverse keeps the rounding errors of the largest that it has been.
  const double before = std::exchange(risk_, 0);
  const bool updates = update && before > 0 && before < kMostRiskToUpdate;
  if (updates) subset_.update_all(triangle.factor(), *update);
  double now = updates ? risk() : 0;
  const bool afresh = !(now > before / 1e4);
  if (afresh) subset_.assign_all(triangle.factor()), now = risk();
  const bool clear = now < 1;
  if (clear) risk_ = afresh ? now : std::max(now, before);
  if (!clear) subset_.assign_independent(triangle.factor(), terms_.priority, uncertainty_.data());
  if (!clear || any_aliased_) terms_.set_independent(subset_.members(), subset_.size());
  any_aliased_ = !clear;
  return *this;
}

FullModel Design::fit(const Output& output) {
  subset_.load(output.z, output.stride, output.rss);
  subset_.score_members();
  return {*this, output};
}

FullModel::FullModel(Design& design, const Output& output)
    : design_(design),
      output_(output),
      inverse_output_scale_(1 / output.scale),
      samples_(output.counts.effective()),
      spare_((samples_ - intercept()) * double(terms().shape.parts())) {
  require_samples(terms().shape, intercept(), samples_, output.counts.samples);
}

double FullModel::rounding_floor() const {
  const Vector& errors = design_.errors_;
  const double delta =
      design_.error_bound_ * std::sqrt(output_.energy) +
      kernels::dot_with_roots(subset().gain(), subset().variance(), errors.data(), errors.size());
  return delta * delta;
}

void FullModel::solve() const {
  Vector& x = design_.lse_;
  if (design_.any_aliased_) x.setZero();
  subset().solve(x.data());
  for (Index i = 0; i < subset().size(); ++i)
    x[subset().members()[i]] *= unit(subset().members()[i]);
  solved_ = true;
}

}  // namespace sparselse::core
