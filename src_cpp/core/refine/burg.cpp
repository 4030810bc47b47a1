#include "core/refine/burg.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.hpp"

namespace sparselse::core {

BurgFit fit_burg(Series forward, Eigen::ArrayXd known) {
  const Index length = forward.rows(), parts = forward.cols();
  const double samples = known.size() ? known.sum() : double(length);
  const Index most = Index(std::min(10 * std::log10(samples), samples / 10));
  Series backward = forward;
  BurgFit best, now;
  double score = 0, least = 0;
  // Entry i of `backward` and `known` belongs with entry i + order of `forward`.
  for (Index order = 1; order <= std::min(most, 2 * Index(best.phi.size()) + 8); ++order) {
    const Index size = length - order;
    checkpoint(4.0 * double(size));
    auto f = forward.bottomRows(size), b = backward.topRows(size);
    double rows = double(size);
    if (known.size()) {
      double* both = known.data();
      for (Index i = 0; i < size; ++i) both[i] *= both[i + 1];
      f.array().colwise() *= known.head(size);
      b.array().colwise() *= known.head(size);
      rows = known.head(size).sum();
    }
    Complex k = 0;
    double squares = 0;
    for (Index part = 0; part < parts; ++part) {
      k += f.col(part).dot(b.col(part));
      squares += f.col(part).squaredNorm() + b.col(part).squaredNorm();
    }
    if (parts == 2) k.imag(f.col(1).dot(b.col(0)) - f.col(0).dot(b.col(1)));
    k *= 2 / squares;
    if (rows < samples / 2 || !(std::norm(k) < 1)) break;

    double *f0 = &f(0, 0), *b0 = &b(0, 0), *f1 = &f(0, parts - 1), *b1 = &b(0, parts - 1);
    const double re = k.real(), im = k.imag();
    for (Index i = 0; parts == 1 && i < size; ++i) {
      const double before = f0[i];
      f0[i] -= re * b0[i];
      b0[i] -= re * before;
    }
    for (Index i = 0; parts == 2 && i < size; ++i) {
      const double x = f0[i], y = f1[i];
      f0[i] -= re * b0[i] - im * b1[i];
      f1[i] -= re * b1[i] + im * b0[i];
      b0[i] -= re * x + im * y;
      b1[i] -= re * y - im * x;
    }
    extend(now.phi, k);
    now.reflections.push_back(k);
    now.variance *= 1 - std::norm(k);
    score += rows * std::log1p(-std::norm(k)) + std::log(rows);
    if (score < least) {
      least = score;
      best = now;
    }
  }
  return best;
}

void write_autocovariance(const BurgFit& fit, std::vector<Complex>& r) {
  Autoregression phi;
  double energy = r[0].real();
  for (size_t lag = 1; lag < r.size(); ++lag) {
    const Complex reflection = lag <= fit.reflections.size() ? fit.reflections[lag - 1] : 0;
    r[lag] = reflection * energy;
    for (size_t k = 1; k < lag; ++k) r[lag] += phi[k - 1] * r[lag - k];
    energy *= 1 - std::norm(reflection);
    extend(phi, reflection);
  }
}

}  // namespace sparselse::core
