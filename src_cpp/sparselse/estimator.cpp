#include "sparselse/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/rules/calibrated.hpp"

namespace sparselse {

void require_samples(const Shape& shape, bool intercept, double samples, Index rows) {
  const Index needed = shape.columns + intercept + 1;
  if (samples >= double(needed)) return;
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

Estimator::Estimator(const Shape& shape, const Options& options)
    : rule_(options.rule ? options.rule : std::make_shared<Calibrated>()),
      problem_(shape, options.structure, rule_->forced()),
      origin_(options.structure.origin),
      scaled_mean_(Vector::Zero(padded(shape.unknowns()))) {
  rule_->check(problem_.terms);
}

void Estimator::factor(const Triangle& triangle) {
  require_samples(triangle.shape(), triangle.intercept(), triangle.effective_samples(),
                  triangle.counts.samples);
  problem_.factor(triangle);
}

void Estimator::select(Index output, bool report) {
  problem_.report = report;
  problem_.load(output);
  rule_->select(problem_);
  problem_.refit(problem_.kept, problem_.chosen);
}

void Estimator::coefficients(const Subset& model, double* coef, double* level) const {
  const Index* member = model.members();
  std::fill_n(coef, problem_.terms.shape.unknowns(), 0.0);
  model.solve(coef);
  for (Index i = 0; i < model.size(); ++i) coef[member[i]] *= problem_.unit(member[i]);
  find_level(coef, level);
}

void Estimator::find_level(const double* coef, double* level) const {
  const Triangle& triangle = problem_.triangle();
  const Shape& shape = triangle.shape();
  const Index n = shape.unknowns(), y = n + (problem_.target() - n) * shape.parts();
  for (Index part = 0; part < shape.parts(); ++part) {
    const auto remainder = [&](const double* mean) {
      double sum = mean[y + part];
      for (Index j = 0; j < n; ++j) sum -= real_form_entry(shape, mean, part, j) * coef[j];
      return sum;
    };
    level[part] =
        triangle.intercept() ? remainder(triangle.mean_high()) + remainder(triangle.mean_low()) : 0;
  }
}

void Estimator::find_intercept(const double* coef, const double* level, double* intercept) const {
  const Index parts = problem_.terms.shape.parts();
  for (Index part = 0; part < parts; ++part) {
    intercept[part] = level[part];
    for (size_t j = 0; j < origin_.size(); ++j)
      intercept[part] -= origin_[j] * coef[j * parts + part];
  }
}

void Estimator::write_steps(Record record) {
  const Terms& terms = problem_.terms;
  const double* lse = problem_.lse();
  for (Index j = 0; j < terms.shape.unknowns(); ++j) record[Record::aliased][j] = 1;
  for (Index t = 0; t < terms.count(); ++t) {
    const double threshold = terms.open(t) ? problem_.threshold[t] : 0;
    const double magnitude = problem_.magnitude(t), shrunk = magnitude - threshold;
    for (Index i = 0; i < terms.size(t); ++i) {
      const Index j = terms.columns(t)[i];
      record[Record::coef_lse][j] = lse[j];
      record[Record::coef_lp][j] = shrunk > 0 ? shrunk * (lse[j] / magnitude) : 0;
      record[Record::threshold][j] = threshold;
      record[Record::support][j] = problem_.chosen[t];
      record[Record::aliased][j] = 0;
    }
  }
  record[Record::n_aliased] = double(terms.shape.unknowns() - problem_.full.size());
  record[Record::refined] = problem_.refined;
}

void Estimator::write_errors(Record record, double gain) {
  const Triangle& triangle = problem_.triangle();
  const Triangle::Counts& counts = triangle.counts;
  const Terms& terms = problem_.terms;
  Subset& kept = problem_.kept;
  const double parts = double(terms.shape.parts()), discount = counts.sum_f2 / counts.sum_f;
  const double y_scale = triangle.scale()[problem_.target()], rss = kept.rss();
  // The scaled noise level of one real part, times the root of the discount.
  const double sigma = problem_.known_std > 0
                           ? problem_.known_std * y_scale * std::sqrt(discount / parts)
                           : std::sqrt(rss / problem_.df(kept.size()));
  record[Record::rss] = rss / y_scale / y_scale;
  record[Record::noise_std] =
      problem_.known_std > 0 ? problem_.known_std : sigma * std::sqrt(parts / discount) / y_scale;

  kept.score_members();
  const double* variance = kept.variance();
  for (Index i = 0; i < kept.size(); ++i) {
    const Index j = kept.members()[i], term = terms.term_of[j];
    record[Record::standard_error][j] = sigma * std::sqrt(variance[j]) * problem_.unit(j);
    if (terms.size(term) != 2) continue;
    const Index a = terms.columns(term)[0], b = terms.columns(term)[1];
    record[Record::pair_correlation][j] =
        kept.inverse_gram(a, b) / std::sqrt(variance[a]) / std::sqrt(variance[b]);
  }
  if (!triangle.intercept()) return;
  for (Index j = 0; j < terms.shape.unknowns(); ++j) {
    const double mean =
        real_form_entry(terms.shape, triangle.mean_high(), 0, j) + gain * record[Record::origin][j];
    scaled_mean_[j] = variance[j] > 0 ? mean * triangle.scale()[j] : 0;
  }
  record[Record::intercept_stderr] =
      sigma * std::sqrt(parts * (1 / counts.sum_fv + kept.inverse_gram(scaled_mean_.data()))) /
      y_scale;
}

void Estimator::estimate(Index output, Record record, double gain) {
  select(output, true);
  std::fill_n(&record[Record::intercept], Record::size(problem_.terms.shape), 0.0);
  coefficients(record[Record::coef], &record[Record::level]);
  find_intercept(record[Record::coef], &record[Record::level], &record[Record::intercept]);
  for (size_t j = 0; j < origin_.size(); ++j) {
    record[Record::origin][j * problem_.terms.shape.parts()] = origin_[j];
  }
  write_steps(record);
  write_errors(record, gain);
  record[Record::n_samples] = double(problem_.triangle().counts.samples);
  record[Record::n_effective] = problem_.triangle().effective_samples();
}

void Estimator::estimate_all(const Triangle& triangle, double* records) {
  factor(triangle);
  const Shape& shape = triangle.shape();
  for (Index k = 0; k < shape.outputs; ++k) {
    if (k > 0) checkpoint(1e3 * double(shape.columns));
    estimate(k, {records + k * Record::size(shape), shape});
  }
}

}  // namespace sparselse
