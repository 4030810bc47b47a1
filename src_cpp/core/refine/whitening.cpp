#include "core/refine/whitening.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/kernels/filters.hpp"
#include "core/rows/whitened.hpp"

namespace sparselse::core {
namespace {

constexpr int kMostWhitenings = 6;

struct NoiseLimits {
  bool intercept;    // without one, all-zero rows are gaps, as rows of weight 0 are
  double unit;       // about the size of the residuals, to keep their squares in range
  Index order;       // the highest to consider
  double lost_rows;  // the most that the filter may use up, at the start and after each gap
  double samples;    // the effective number
  double forgetting;
  Index latest;  // the row of the latest sample
};

struct Autocovariance {
  std::vector<Complex> sums;  // of e[t] conj(e[t - lag]), up to a common factor
  Vector starved;  // by lag: the effective samples that have just so many since the last gap
};

Autocovariance autocovariance(const Rows& source, LinearModel model, const NoiseLimits& limits) {
  const Index most = limits.order;
  const Shape& shape = source.shape;
  const Index n = shape.unknowns();
  Block block(shape, std::min(Block::best_capacity(shape), source.count), source.slack);
  Matrix history = Matrix::Zero(2, most + block.capacity() + padded(1));
  const double *re = history.row(0).data() + most, *im = history.row(1).data() + most;
  std::vector<Complex> sums(size_t(most + 1));
  Vector starved = Vector::Zero(most + 1);
  Eigen::ArrayXd memory = Eigen::ArrayXd::Ones(block.capacity());  // each row's forgetting weight
  double remembered = 0;
  for (Index first = 0, run = 0; first <= limits.latest; first += block.capacity()) {
    const Index size = std::min(block.capacity(), limits.latest + 1 - first), extent = padded(size);
    checkpoint(double(size * n));
    if (limits.forgetting < 1) {
      double f = std::pow(limits.forgetting, double(limits.latest + 1 - first - size));
      if (f < 1e-100) continue;
      for (Index i = size - 1; i >= 0; --i, f *= limits.forgetting)
        memory[i] = f = f < 1e-100 ? 0 : f;
    }
    source.load(first, size, block);
    if (!limits.intercept) block.exclude_silence();
    for (Index i = 0; i < size && (block.weighted || run < most); ++i) {
      const bool gap = block.weighted && block.weights()[i] == 0;
      if (!gap && run < most) starved[run] += memory[i];
      run = gap ? 0 : run + 1;
    }
    const Eigen::Map<Eigen::ArrayXd> weights(block.weights(), size);
    const auto f = memory.head(size);
    remembered += block.weighted ? (weights > 0).select(f, 0).sum() : f.sum();
    for (Index part = 0; part < shape.parts(); ++part) {
      Eigen::Map<Eigen::ArrayXd> e(history.row(part).data() + most, size);
      model.residuals(block, part, e.data());
      e *= 1 / limits.unit;
      if (block.weighted) e *= weights.sqrt();
      if (limits.forgetting < 1) e *= f.sqrt();
      history.row(part).segment(most + size, extent - size).setZero();
    }
    kernels::correlate(re, re, extent, 1, sums);
    if (shape.complex) {
      kernels::correlate(im, im, extent, 1, sums);
      kernels::correlate(im, re, extent, {0, 1}, sums);
      kernels::correlate(re, im, extent, {0, -1}, sums);
    }
    for (Index i = 0; i < most; ++i) history.col(i) = history.col(i + size);
  }
  return {sums, starved * (limits.samples / remembered)};
}

// The sum of squares that the filter would leave of a series with the autocovariance r.
double filtered_energy(const Autoregression& phi, const std::vector<Complex>& r) {
  const auto tap = [&](size_t k) { return k == 0 ? 1.0 : -phi[k - 1]; };
  double sum = 0;
  for (size_t i = 0; i <= phi.size(); ++i) {
    sum += std::norm(tap(i)) * r[0].real();
    for (size_t k = 0; k < i; ++k) sum += 2 * (tap(k) * std::conj(tap(i)) * r[i - k]).real();
  }
  return sum;
}

// Fits an autoregression to the model's residuals by Yule-Walker, with the order that BIC prefers.
// If that is clearly better than `phi`, replaces `phi` and returns true.
bool improve_noise_model(const Rows& source, LinearModel model, const NoiseLimits& limits,
                         Autoregression& phi) {
  const auto [r, starved] = autocovariance(source, model, limits);
  const double parts = double(source.shape.parts()), rows = limits.samples * parts;
  const auto bic = [=](double energy, size_t order) {
    return rows * std::log(energy) + double(order) * parts * std::log(rows);
  };
  double best = bic(filtered_energy(phi, r), phi.size()) - (phi.empty() ? 0 : 2);
  bool improved = false;

  // Levinson's recursion
  Autoregression next, before;
  double energy = r[0].real();
  double lost = 0;
  for (Index order = 1; order <= limits.order; ++order) {
    if ((lost += starved[order - 1]) > limits.lost_rows) break;
    Complex reflection = r[order];
    for (Index k = 1; k < order; ++k) reflection -= next[k - 1] * r[order - k];
    reflection /= energy;
    energy *= 1 - std::norm(reflection);
    if (!(energy > 0)) break;
    before = next;
    for (Index k = 1; k < order; ++k) next[k - 1] -= reflection * std::conj(before[order - k - 1]);
    next.push_back(reflection);
    if (const double score = bic(energy, next.size()); score < best) {
      best = score;
      phi = next;
      improved = true;
    }
  }
  return improved;
}

class Whitening final : public Refinement {
 public:
  Whitening(const Rows& source, const NoiseLimits& limits) : source_(source), limits_(limits) {}

  const Rows* update(LinearModel model) override {
    if (!improve_noise_model(source_, model, limits_, phi_)) return nullptr;
    return &whitened_.emplace(source_, phi_, limits_.intercept);
  }

 private:
  const Rows& source_;
  NoiseLimits limits_;
  Autoregression phi_;
  std::optional<WhitenedRows> whitened_;
};

}  // namespace

void fit_whitened(const Rows& rows, Fitter& fitter, int threads, Record record) {
  const Triangle& triangle = fitter.absorb(rows, threads);
  Estimator& estimator = fitter.estimator();
  const Output output = triangle.output(0);
  const FullModel full = estimator.design().assign(triangle).fit(output);
  const double samples = full.samples(), rss = full.subset().rss();
  const double spare = samples - double(rows.shape.columns + full.intercept());
  // The filter may take half of the spare samples.
  Whitening whitening(rows, {full.intercept(), std::sqrt(rss) / full.output().scale,
                             Index(10 * std::log10(samples)), std::floor(spare / 2), samples,
                             fitter.options().forgetting, full.counts().time});

  // Rounding error is not noise to be modelled.
  const bool noisy = rss > full.rounding_floor();
  double level[2];
  write_level(full, full.lse(), level);
  if (noisy && refine(whitening, {full.lse(), level}, kMostWhitenings, fitter, threads, record))
    return;

  // The full fit's residual lacks the noise that unneeded columns absorbed, so the selected model's
  // may be coloured after all. Those that differ by less than an autocorrelation's error are not.
  const Estimate white = estimator.estimate(full, true);
  write_record(white, record);
  if (noisy && (white.kept.rss() / rss - 1) * std::sqrt(samples) >= 1) {
    refine(whitening, model_of(record), kMostWhitenings - 1, fitter, threads, record);
  }
}

}  // namespace sparselse::core
