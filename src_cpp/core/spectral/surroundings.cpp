#include "core/spectral/surroundings.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.hpp"
#include "core/kernels/trigonometry.hpp"

namespace sparselse::core {
namespace {

// The reach is this share of the frequency, but within those numbers of bins.
constexpr double kRelativeReach = 0.002, kLeastReach = 2, kMostReach = 50;
// The bins on each side from which the floor is measured if the noise has a colour.
constexpr double kFloorBins = 8;

// Row k: the sums of x exp(-2 pi i f t) for entry k, over equal stretches of time.
Eigen::MatrixXcd demodulated(const Samples& samples, const Series& x,
                             const std::vector<Entry>& entries, Index stretches) {
  constexpr Index kChunk = 512;
  Eigen::Matrix<double, kChunk + padded(1), 1> times, c, s;
  Eigen::Matrix<double, kChunk + padded(1), 2> values;
  Eigen::MatrixXcd sums = Eigen::MatrixXcd::Zero(Index(entries.size()), stretches);
  const Vector& t = samples.t;
  Indices ends(static_cast<size_t>(stretches));
  for (Index m = 0; m < stretches; ++m)
    ends[m] = std::lower_bound(t.begin(), t.end(),
                               t[0] + double(m + 1) / double(stretches) / samples.bin()) -
              t.begin();
  for (Index first = 0, size; first < t.size(); first += size) {
    size = std::min(kChunk, t.size() - first);
    checkpoint(double(size * sums.rows()));
    times.head(padded(size)).setZero().head(size) = t.segment(first, size);
    values.topLeftCorner(size, x.cols()) = x.middleRows(first, size);
    const Index earliest = std::upper_bound(ends.begin(), ends.end(), first) - ends.begin();
    for (Index k = 0; k < sums.rows(); ++k) {
      kernels::cos_sin(-entries[k].frequency, times.data(), padded(size), c.data(), s.data());
      for (Index m = earliest, from = 0, to; from < size && m < stretches; ++m, from = to) {
        to = std::min(ends[m] - first, size);
        for (Index part = 0; part < x.cols(); ++part) {
          const auto [re, im] = kernels::two_dots(values.col(part).data() + from, c.data() + from,
                                                  s.data() + from, to - from);
          sums(k, m) += part ? Complex(-im, re) : Complex(re, im);
        }
      }
    }
  }
  return sums;
}

}  // namespace

double reach_of(const Samples& samples, double frequency) {
  return std::clamp(kRelativeReach * std::abs(frequency), kLeastReach * samples.bin(),
                    kMostReach * samples.bin());
}

double filter_gain(const Samples& samples, const double* phi, Index order, double frequency) {
  const Complex delay = std::polar(1.0, -kernels::kTurn * frequency * samples.step);
  Complex sum = 0;
  for (Index k = order - 1; k >= 0; --k)
    sum = (sum + (samples.complex() ? Complex(phi[2 * k], phi[2 * k + 1]) : phi[k])) * delay;
  return std::abs(1.0 - sum);
}

Vector gains_nearby(const Samples& samples, JointFit& joint, Index harmonics) {
  const Record record = joint.fit.record();
  const Index count = Index(joint.entries.size()), order = Index(record.noise_order());
  const double highest = joint.entries.back().frequency;
  if (!(record.noise_std() >
        samples.rounding(highest) * std::sqrt(samples.total_weight() / double(samples.count))))
    return Vector::Zero(count);
  Series x = joint.residual(samples, [](const Entry&) { return true; });
  samples.center(x);
  samples.weigh(x, 1);
  x /= record.noise_std() * std::sqrt(samples.total_weight());

  // In half bins. A harmonic is further off than its fundamental.
  const auto reach = [&](double frequency, Index multiple) {
    return Index(2 * std::min(double(multiple) * reach_of(samples, frequency / double(multiple)) /
                                  samples.bin(),
                              kMostReach) +
                 0.5);
  };
  const Index half = std::max(reach(highest, harmonics), Index(order ? 2 * kFloorBins : 0)),
              stretches = 2 * half;
  const Eigen::MatrixXcd sums = demodulated(samples, x, joint.entries, stretches);
  Eigen::VectorXcd turns(2 * stretches);
  const Complex turn = std::polar(1.0, -kernels::kTurn / double(turns.size()));
  turns[0] = 1;
  for (Index i = 1; i < turns.size(); ++i) turns[i] = turns[i - 1] * turn;
  Eigen::MatrixXcd transform(stretches, 2 * half + 1);
  for (Index d = 0; d <= 2 * half; ++d) {
    const Index stride = (d - half + turns.size()) % turns.size();
    for (Index m = 0, at = 0; m < stretches;
         ++m, at += stride - (at + stride >= turns.size()) * turns.size())
      transform(m, d) = turns[at];
  }
  Matrix power = (sums * transform).cwiseAbs2();

  Vector gains(count);
  for (Index k = 0; k < count; ++k) {
    const Entry& entry = joint.entries[k];
    const Index own =
        std::min(reach(entry.frequency, std::max<Index>(entry.candidate, 0) % harmonics + 1), half);
    gains[k] = 2 * power.row(k).segment(half - own, 2 * own + 1).maxCoeff();
    if (order == 0) continue;
    // The filter may have swallowed a line, which the median is blind to.
    double* row = &power(k, 0);
    std::nth_element(row, row + half, row + power.cols());
    const double by_filter = samples.even ? 1 / filter_gain(samples, record.noise_filter().data(),
                                                            order, entry.frequency)
                                          : 1;
    gains[k] /= std::min(by_filter * by_filter, 2 * row[half] + 1e-300);
  }
  return gains;
}

}  // namespace sparselse::core
