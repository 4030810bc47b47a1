#include "core/select/quantiles.hpp"

#include <unsupported/Eigen/SpecialFunctions>

namespace sparselse::core {

namespace {

double ratio_at(double u) { return std::expm1(std::min(u, 300.0)); }

}  // namespace

Quantiles::Level::Level(double value)
    : log(std::max(value, 0.5)), normal(2 * log - std::log(double(EIGEN_PI) * log)) {}

void Quantiles::set_level(double alpha, double samples, Index terms) {
  if (alpha == alpha_ && terms == terms_ && (alpha > 0 || samples == samples_)) return;
  if (terms != terms_) log_terms_ = std::log(double(terms));
  alpha_ = alpha;
  samples_ = samples;
  terms_ = terms;
  const double log_alpha = alpha > 0 ? std::log(alpha) : std::log(0.5) - 1.1 * std::log(samples);
  level_ = Level(log_terms_ - log_alpha);
}

double Quantiles::compute(Index size, double df, Level at) {
  const double level = at.log;
  if (size == 1) return ratio_at(at.normal / (df - 0.5));
  if (size == 2) return ratio_at(2 * level / df);
  if (df > kManyDegrees) return compute(size, kManyDegrees, at) * kManyDegrees / df;

  return exact(size, df, level);
}

double Quantiles::exact(Index size, double df, double level) {
  // Newton's method on ln P(ln(1 + ratio) > u) = -L, which is concave in u.
  const double a = df / 2, b = double(size) / 2;
  const auto log_gamma = [](double x) { return Eigen::numext::lgamma(x); };
  const double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
  double u = std::log1p(b / a) + level / a;
  for (int step = 0; step < 50 && u < 300; ++step) {
    const double tail = Eigen::numext::betainc(a, b, std::exp(-u));
    if (!(tail > 0)) {  // underflow: far past the root
      u *= 0.8;
      continue;
    }
    const double log_density = -a * u + (b - 1) * std::log(-std::expm1(-u)) - log_beta;
    const double change = (std::log(tail) + level) * std::exp(std::log(tail) - log_density);
    u = std::max(u + change, u / 16);
    if (std::abs(change) < 1e-5 * u) break;
  }
  return ratio_at(u);
}

}  // namespace sparselse::core
