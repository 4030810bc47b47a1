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

  /// Each y[k] from measured values before it. It starts with y's own first `max_lag` samples.
  Eigen::VectorXd predict(const Eigen::MatrixXd& u, const Eigen::VectorXd& y) const;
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
/// `lags` has a list for y, and then one for each column of u. The model has a constant.
inline Model identify(const Eigen::MatrixXd& u, const Eigen::VectorXd& y,
                      const std::vector<Indices>& lags, Index degree = 1, Options options = {}) {
  const std::vector<Term> candidates = detail::candidate_terms(lags, degree);
  Model model;
  model.inputs = Index(lags.size()) - 1;
  options.intercept = true;
  options.structure.tiers.clear();
  for (const Term& term : candidates) {
    options.structure.tiers.push_back(term.size() > 1);
    model.max_lag = std::max(model.max_lag, term[0].lag);
  }
  Eigen::MatrixXd both = signals::joined(u, y);
  detail::read_one({Index(candidates.size())}, 0, model.fit, [&](detail::Results results) {
    detail::TermsCore::make(candidates, model.inputs + 1, model.max_lag)
        ->fit(signals::of(both), {}, options, results);
  });
  model.coef.resize(model.fit.support.count());
  for (size_t j = 0; j < candidates.size(); ++j) {
    if (!model.fit.support[Index(j)]) continue;
    model.coef[Index(model.terms.size())] = model.fit.coef[Index(j)];
    model.terms.push_back(candidates[j]);
  }
  model.intercept = model.fit.intercept;
  return model;
}

inline Eigen::VectorXd Model::predict(const Eigen::MatrixXd& u, const Eigen::VectorXd& y) const {
  Eigen::MatrixXd both = signals::joined(u, y);
  Eigen::VectorXd result(y.size());
  detail::TermsCore::make(terms, inputs + 1, max_lag)
      ->predict(signals::of(both), coef.data(), intercept, result.data());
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
