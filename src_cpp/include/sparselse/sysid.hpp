// From input and output records to FIR, AR, ARX and polynomial NARX models.
#pragma once

#include <algorithm>

#include "sparselse/fit.hpp"

namespace sparselse::sysid {

/// y[k] = intercept + sum(coef * terms) + noise. In its methods u has a column for each input.
struct Model {
  std::vector<Term> terms;  ///< those kept
  Eigen::VectorXd coef;
  double intercept = 0;
  Fit fit;  ///< over all candidates
  Index inputs = 0;
  Index max_lag = 0;  ///< how many samples precede the first prediction

  Method method = Method::one_step;  ///< of the fit that won
  /// Its free run's error on the last 30% when fitted on the rest; NaN if no contest was needed.
  double validation_error = NAN;
  Indices outliers;  ///< the samples that were left out as spikes
  Loop loop = Loop::open;

  /// Each y[k] from the outputs measured up to `steps` samples before it, with the model of the
  /// noise. It starts with y's own first `max_lag` samples.
  Eigen::VectorXd predict(const Eigen::MatrixXd& u, const Eigen::VectorXd& y,
                          Index steps = 1) const;
  /// The free run, as long as u, from the first `max_lag` or more samples of y.
  /// Throws std::overflow_error if it diverges.
  Eigen::VectorXd simulate(const Eigen::MatrixXd& u, const Eigen::VectorXd& y_init) const;
};

namespace signals {

inline Eigen::MatrixXd joined(const Eigen::MatrixXd& u, const Eigen::VectorXd& y) {
  if (u.rows() != y.size()) throw std::invalid_argument("u and y differ in length");
  Eigen::MatrixXd both(y.size(), 1 + u.cols());
  both.col(0) = y;
  both.rightCols(u.cols()) = u;
  return both;
}

inline detail::Signals of(Eigen::MatrixXd& both) { return {both.data(), both.cols(), both.rows()}; }

}  // namespace signals

/// Finds the few products of up to `degree` lagged signals that explain y, linear ones first.
/// `lags` has a list for y, and then one for each column of u. Without lags it chooses them, and
/// whether lag 0 is feedback. Degree 0 is 1 with lags, and else chosen too. NaN is a gap. The model
/// has a constant.
inline Model identify(const Eigen::MatrixXd& u, const Eigen::VectorXd& y,
                      const std::vector<Indices>& lags = {}, Index degree = 0,
                      Options options = {}) {
  options.intercept = true;
  Eigen::MatrixXd both = signals::joined(u, y);
  detail::Identified found = detail::identify(
      signals::of(both), nullptr, {lags, degree == 0 && !lags.empty() ? 1 : degree}, options);
  Model model;
  detail::read_record({{found.record.data(), &found.pool}, found.shape}, found.shape, model.fit);
  model.coef.resize(model.fit.support.count());
  const std::vector<Term> candidates = detail::candidate_terms(found.lags, found.degree);
  for (size_t j = 0; j < candidates.size(); ++j) {
    model.max_lag = std::max(model.max_lag, candidates[j][0].lag);
    if (!model.fit.support[Index(j)]) continue;
    model.coef[Index(model.terms.size())] = model.fit.coef[Index(j)];
    model.terms.push_back(candidates[j]);
  }
  model.intercept = model.fit.intercept;
  model.inputs = u.cols();
  model.method = found.method;
  model.validation_error = found.validation_error;
  model.outliers = found.outliers;
  model.loop = found.loop;
  return model;
}

inline Eigen::VectorXd Model::predict(const Eigen::MatrixXd& u, const Eigen::VectorXd& y,
                                      Index steps) const {
  Eigen::MatrixXd both = signals::joined(u, y);
  Eigen::VectorXd result(y.size());
  const detail::Predictor predictor{coef.data(), intercept, fit.noise_filter.data(),
                                    Index(fit.noise_filter.size()), method != Method::one_step};
  const Index end = detail::TermsCore::make(terms, inputs + 1, max_lag)
                        ->predict(signals::of(both), predictor, steps, result.data());
  if (end < y.size())
    throw std::overflow_error("the prediction diverged at sample " + std::to_string(end));
  return result;
}

inline Eigen::VectorXd Model::simulate(const Eigen::MatrixXd& u,
                                       const Eigen::VectorXd& y_init) const {
  if (y_init.size() < max_lag || y_init.size() >= u.rows()) {
    throw std::invalid_argument("y_init must hold max_lag samples or more, but fewer than u");
  }
  Eigen::MatrixXd both = signals::joined(u, Eigen::VectorXd::Zero(u.rows()));
  both.col(0).head(y_init.size()) = y_init;
  const Index end = detail::TermsCore::make(terms, inputs + 1, max_lag)
                        ->simulate(signals::of(both), y_init.size(), coef.data(), intercept);
  if (end < u.rows())
    throw std::overflow_error("the simulation diverged at sample " + std::to_string(end));
  return both.col(0);
}

}  // namespace sparselse::sysid
