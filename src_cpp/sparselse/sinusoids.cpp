#include "sparselse/sinusoids.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/simd.hpp"

namespace sparselse {
namespace {

constexpr double kTurn = 2 * double(EIGEN_PI);

// cos and sin of 2 pi f t, for padded arrays. Working in turns makes the range reduction exact, so
// that a Taylor series on an eighth of a turn is right to the last place, and it vectorizes.
void cos_sin(double f, const double* t, Index count, double* cosine, double* sine) {
  using namespace simd;
  const auto nearest = [](Vec x) { return (x + 0x1.8p52) - 0x1.8p52; };
  for (Index i = 0; i < count; i += kLanes) {
    const Vec turns = held(f * load(t + i)), part = turns - nearest(turns);
    const Vec quarter = nearest(4 * part), x = kTurn * (part - 0.25 * quarter), xx = x * x;
    Vec c = splat(1), s = splat(1);
    unroll<8>([&](auto step) SPARSELSE_INLINE {
      constexpr int k = 2 * (8 - step);
      c = 1 - xx * (1.0 / (k * (k - 1))) * c;
      s = 1 - xx * (1.0 / (k * (k + 1))) * s;
    });
    s *= x;
    // cos and sin of the whole quarters, -2 to 2
    const Vec size = quarter < 0 ? -quarter : quarter, a = 1 - size, b = quarter * (2 - size);
    store(cosine + i, a * c - b * s);
    store(sine + i, a * s + b * c);
  }
}

}  // namespace

SinusoidRows::SinusoidRows(const Values& t, const Values& frequencies, bool trend, const View& y,
                           const View& weights)
    : t_(t), frequencies_(frequencies), trend_(trend), y_(y), weights_(weights) {
  if (y.rows != t.size()) refuse("y has ", y.rows, " samples but t has ", t.size());
  if (weights.data && (weights.rows != y.rows || weights.complex())) {
    refuse("weights must be real, with one for each of the ", y.rows, " samples");
  }
  shape = {frequencies.size() * (y.complex() ? 1 : 2) + trend, 1, y.complex()};
  count = y.rows;
  slack = kLanes;
  middle_ = count > 0 ? (t.minCoeff() + t.maxCoeff()) / 2 : 0;
  if (resolution() > 1e-2) {
    refuse("frequency times t is too large to give a phase; measure t from the record's start");
  }
}

double SinusoidRows::resolution() const {
  if (count == 0 || frequencies_.size() == 0) return 0;
  return 0x1p-51 * kTurn * (1 + t_.cwiseAbs().maxCoeff() * frequencies_.cwiseAbs().maxCoeff());
}

void SinusoidRows::load(Index first, Index size, Block& block) const {
  block.rows = size;
  double* t = block.column(shape.unknowns());  // y's column, until y needs it
  std::fill(std::copy_n(t_.data() + first, size, t), t + padded(size), 0.0);
  const Index pairs = frequencies_.size();
  for (Index k = 0; k < pairs; ++k) {
    cos_sin(frequencies_[k], t, padded(size), block.column(2 * k), block.column(2 * k + 1));
  }
  if (trend_) {
    for (Index i = 0; i < size; ++i) block.column(2 * pairs)[i] = t[i] - middle_;
    if (shape.complex) std::fill_n(block.column(2 * pairs + 1), size, 0.0);
  }
  y_.middle_rows(first, size).copy_columns(t, block.stride(), shape.complex);
  load_weights(weights_, first, size, block);
}

Matrix describe_lines(Record record, Index count, bool complex) {
  Matrix lines = Matrix::Zero(4, count);
  for (Index k = 0; k < count; ++k) {
    // a cos + b sin is the real part of (a - ib) exp(i ...)
    const double sign = complex ? 1 : -1, *error = record[Record::standard_error] + 2 * k;
    const double re = record[Record::coef][2 * k], im = sign * record[Record::coef][2 * k + 1];
    const double amplitude = std::hypot(re, im), phase = std::atan2(im + 0.0, re);
    const double rho = sign * record[Record::pair_correlation][2 * k];
    const auto along = [&](double x, double y) {
      return std::hypot(x * error[0] + rho * y * error[1],
                        std::sqrt(std::max(0.0, 1 - rho * rho)) * y * error[1]);
    };
    const double c = std::cos(phase), s = std::sin(phase);
    lines.col(k) << amplitude, phase, along(c, s), amplitude > 0 ? along(-s, c) / amplitude : 0;
  }
  return lines;
}

Matrix synthesize(const SinusoidRows::Values& t, const SinusoidRows::Values& frequencies,
                  const SinusoidRows::Values& amplitudes, const SinusoidRows::Values& phases) {
  constexpr Index kChunk = 512;
  Matrix sum = Matrix::Zero(2, t.size());
  Eigen::Matrix<double, 1, kChunk> times, c, s;
  for (Index first = 0; first < t.size(); first += kChunk) {
    const Index size = std::min(kChunk, t.size() - first);
    checkpoint(double(size * frequencies.size()));
    times.setZero().head(size) = t.segment(first, size);
    for (Index k = 0; k < frequencies.size(); ++k) {
      const double re = amplitudes[k] * std::cos(phases[k]),
                   im = amplitudes[k] * std::sin(phases[k]);
      cos_sin(frequencies[k], times.data(), padded(size), c.data(), s.data());
      sum.row(0).segment(first, size) += re * c.head(size) - im * s.head(size);
      sum.row(1).segment(first, size) += re * s.head(size) + im * c.head(size);
    }
  }
  return sum;
}

}  // namespace sparselse
