#include "sparselse/whiten.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sparselse/simd.hpp"

namespace sparselse {
namespace {

using Complex = std::complex<double>;

// sums[lag] += factor * (the sum of a[t] b[t - lag])
void correlate(const double* a, const double* b, Index count, Complex factor,
               std::vector<Complex>& sums) {
  using namespace simd;
  // Lags a whole vector apart read the same vectors of b one step later, so these are carried.
  const Index lags = Index(sums.size());
  for (Index shift = 0; shift < std::min(kLanes, lags); ++shift) {
    in_groups<6>(0, padded(lags - shift) / kLanes, [&](Index first, auto size) SPARSELSE_INLINE {
      const Index least = shift + first * kLanes;
      Vec partial[size] = {}, past[size];
      unroll<size - 1>([&](auto k)
                           SPARSELSE_INLINE { past[k] = load(b - least - (k + 1) * kLanes); });
      for (Index i = 0; i < count; i += kLanes) {
        constexpr int last = decltype(size)::value - 1;
        unroll<last>([&](auto k) SPARSELSE_INLINE { past[last - k] = past[last - k - 1]; });
        past[0] = load(b - least + i);
        const Vec now = load(a + i);
        unroll<last + 1>([&](auto k) SPARSELSE_INLINE { partial[k] += now * past[k]; });
      }
      unroll<size>([&](auto k)
                       SPARSELSE_INLINE { sums[least + k * kLanes] += factor * sum(partial[k]); });
    });
  }
}

struct Autocovariance {
  std::vector<Complex> sums;  // of e[t] conj(e[t - lag]), up to a common factor
  Vector starved;  // by lag: the effective samples that have just so many since the last gap
};

Autocovariance autocovariance(const Rows& source, const double* coef, const double* intercept,
                              const NoiseLimits& limits) {
  const Index most = limits.order;
  const Shape& shape = source.shape;
  const Index n = shape.unknowns();
  Block block(shape, std::min(Block::best_capacity(shape), source.count), source.slack);
  Matrix history = Matrix::Zero(2, most + block.capacity() + kLanes);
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
    const auto column = [&](Index j) { return Eigen::Map<Eigen::ArrayXd>(block.column(j), size); };
    const Eigen::Map<Eigen::ArrayXd> weights(block.weights(), size);
    const auto f = memory.head(size);
    remembered += block.weighted ? (weights > 0).select(f, 0).sum() : f.sum();
    for (Index part = 0; part < shape.parts(); ++part) {
      Eigen::Map<Eigen::ArrayXd> e(history.row(part).data() + most, size);
      e = column(n + part) - intercept[part];
      for (Index j = 0; j < n; ++j) {
        const double factor = real_form_entry(shape, coef, part, j);
        if (factor != 0) e -= factor * column(j);
      }
      e *= 1 / limits.unit;
      if (block.weighted) e *= weights.sqrt();
      if (limits.forgetting < 1) e *= f.sqrt();
      history.row(part).segment(most + size, extent - size).setZero();
    }
    correlate(re, re, extent, 1, sums);
    if (shape.complex) {
      correlate(im, im, extent, 1, sums);
      correlate(im, re, extent, {0, 1}, sums);
      correlate(re, im, extent, {0, -1}, sums);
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

}  // namespace

bool improve_noise_model(const Rows& source, const double* coef, const double* intercept,
                         const NoiseLimits& limits, Autoregression& phi) {
  const auto [r, starved] = autocovariance(source, coef, intercept, limits);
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

Whitened::Whitened(const Rows& source, Autoregression phi, bool intercept)
    : Rows(source), source_(source), phi_(std::move(phi)), intercept_(intercept) {
  count -= Index(phi_.size());
  slack += Index(phi_.size()) + kLanes;
}

// In place: output row i needs only input rows i and later.
void Whitened::load(Index first, Index size, Block& block) const {
  using namespace simd;
  const Index order = Index(phi_.size()), extent = padded(size);
  source_.load(first, size + order, block);
  if (!intercept_) block.exclude_silence();
  block.rows = size;
  for (Index j = 0; j < shape.width(); ++j) {
    std::fill_n(block.column(j) + size + order, extent - size, 0.0);
  }
  for (Index j = 0; j < shape.width(); j += shape.parts()) {
    double *re = block.column(j), *im = re + block.stride();
    if (shape.complex) {
      for (Index i = 0; i < extent; i += kLanes) {
        Vec a = simd::load(re + i + order), b = simd::load(im + i + order);
        for (Index k = 0; k < order; ++k) {
          const Vec c = simd::load(re + i + order - 1 - k), d = simd::load(im + i + order - 1 - k);
          a -= phi_[k].real() * c - phi_[k].imag() * d;
          b -= phi_[k].real() * d + phi_[k].imag() * c;
        }
        store(re + i, a);
        store(im + i, b);
      }
      continue;
    }
    in_groups<4>(0, extent / kLanes, [&](Index at, auto vectors) SPARSELSE_INLINE {
      double* x = re + at * kLanes;
      Vec a[vectors];
      unroll<vectors>([&](auto s) SPARSELSE_INLINE { a[s] = simd::load(x + s * kLanes + order); });
      for (Index k = 0; k < order; ++k) {
        unroll<vectors>([&](auto s) SPARSELSE_INLINE {
          a[s] -= phi_[k].real() * simd::load(x + s * kLanes + order - 1 - k);
        });
      }
      unroll<vectors>([&](auto s) SPARSELSE_INLINE { store(x + s * kLanes, a[s]); });
    });
  }
  if (!block.weighted) return;
  double* v = block.weights();
  for (Index i = 0, run = 0; i < size + order; ++i) {
    run = v[i] > 0 ? run + 1 : 0;
    if (i >= order) v[i - order] = run > order ? v[i] : 0;
  }
}

void Whitened::locate(Index first, Index size, Block& block) const {
  source_.locate(first + Index(phi_.size()), size, block);
}

std::complex<double> Whitened::gain() const {
  return 1.0 - std::accumulate(phi_.begin(), phi_.end(), Complex{});
}

}  // namespace sparselse
