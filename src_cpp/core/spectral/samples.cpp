#include "core/spectral/samples.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/errors.hpp"
#include "core/kernels/trigonometry.hpp"
#include "core/rows/reading.hpp"
#include "core/rows/rows.hpp"

namespace sparselse::core {
namespace {

constexpr double kJitter = 0.3, kUsualShare = 0.75;

double quantile_of(Vector values, double share) {
  const auto at = values.begin() + Index(share * double(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

}  // namespace

Samples::Samples(const View& values, const View& times, const View& given_weights)
    : t(values.rows),
      weights(given_weights.data ? values.rows : 0),
      y(values.rows, 1 + values.complex()),
      precision_(precision_of(values)) {
  if (values.cols != 1) refuse("y must be one column");
  if (times.data && (times.complex() || times.cols != 1)) refuse("t must be one real column");
  if (times.data && times.rows != rows())
    refuse("y has ", rows(), " samples but t has ", times.rows);
  if (given_weights.data && (given_weights.rows != rows() || given_weights.complex()))
    refuse("weights must be real, with one for each of the ", rows(), " samples");
  copy_columns(values, y.data(), rows(), complex());
  if (given_weights.data) copy_columns(given_weights, weights.data(), 0, false);
  if (times.data) {
    copy_columns(times, t.data(), 0, false);
  } else {
    t.setLinSpaced(0, double(rows() - 1));
  }

  const Index steps = std::max<Index>(rows() - 1, 0);
  const bool clean = y.cwiseAbs().sum() <= kMaxValue && weights.size() == 0 &&
                     (!times.data || (std::isfinite(t.sum()) &&
                                      (t.tail(steps).array() > t.head(steps).array()).all()));
  if (!clean) sort_and_merge();
  count = rows();
  if (count < 3) refuse("too few samples: lines need 3 at different times, but there are ", count);
  if (times.data || !clean) find_step();
  if (even && (times.data || !clean)) mark_gaps();
}

void Samples::sort_and_merge() {
  const auto weight = [&](Index i) { return weights.size() ? weights[i] : 1; };
  Indices order;
  for (Index i = 0; i < rows(); ++i) {
    if (std::isnan(t[i]) || y.row(i).hasNaN()) continue;
    validate_row({0, 1, complex()}, &y(i, 0), rows(), weight(i), i);
    if (weight(i) == 0) continue;
    if (std::isinf(t[i])) refuse("t has an infinite value at row ", i);
    order.push_back(i);
  }
  const auto earlier = [&](Index a, Index b) { return t[a] < t[b]; };
  if (!std::is_sorted(order.begin(), order.end(), earlier))
    std::stable_sort(order.begin(), order.end(), earlier);

  Vector times(order.size()), sums = Vector::Zero(times.size());
  Series means = Series::Zero(times.size(), y.cols());
  Index last = -1;
  for (Index i : order) {
    if (last < 0 || t[i] > times[last]) times[++last] = t[i];
    sums[last] += weight(i);
    means.row(last) += weight(i) / sums[last] * (y.row(i) - means.row(last));
  }
  t = times.head(last + 1);
  y = means.topRows(last + 1);
  weights = sums.head((sums.head(last + 1).array() == 1).all() ? 0 : last + 1);
}

void Samples::find_step() {
  const Vector steps = t.tail(rows() - 1) - t.head(rows() - 1);
  step = span() / double(steps.size());
  if (steps.maxCoeff() - steps.minCoeff() > kJitter * step) {
    step = quantile_of(steps, 0.25);
    for (int round = 0; round < 2; ++round) {
      const auto usual = (steps.array() - step).abs() <= kJitter * step;
      even = double(usual.count()) >= kUsualShare * double(steps.size());
      step = usual.select(steps.array(), 0).sum() / double(usual.count());
    }
  }
  const double exact = span() / (steps.array() / step).rint().sum();
  const auto places = (t.array() - t[0]) / exact;
  on_grid = (places - places.rint()).abs().maxCoeff() < 1e-3;
  if (on_grid) step = exact;
  if (!on_grid && !even) step = quantile_of(steps, 0.5);
}

void Samples::mark_gaps() {
  const auto gap_before = [&](Index i) { return i > 0 && t[i] - t[i - 1] > 1.5 * step; };
  Index length = rows();
  for (Index i = 1; i < rows(); ++i) length += gap_before(i);
  if (length == rows()) return;
  Vector times(length), marked = Vector::Zero(length);
  Series values = Series::Zero(length, y.cols());
  for (Index i = 0, at = 0; i < rows(); ++i, ++at) {
    if (gap_before(i)) times[at++] = t[i - 1] + step;
    times[at] = t[i];
    values.row(at) = y.row(i);
    marked[at] = weights.size() ? weights[i] : 1;
  }
  t = std::move(times);
  y = std::move(values);
  weights = std::move(marked);
}

double Samples::folded(double frequency) const {
  if (on_grid) frequency -= std::rint(frequency * step) / step;
  return complex() ? frequency : std::abs(frequency);
}

double Samples::extent() const {
  Series centered = y;
  center(centered);
  return double(y.cols()) * centered.cwiseAbs().maxCoeff();
}

double Samples::rounding(double frequency) const {
  const double phase =
      0x1p-51 * kernels::kTurn * std::abs(frequency) * std::max(-t[0], t[rows() - 1]);
  return y.cwiseAbs().maxCoeff() * (0x1p-48 + precision_ + phase);
}

void Samples::center(Series& series) const {
  for (auto part : series.colwise()) {
    if (weights.size() == 0) {
      part.array() -= part.mean();
    } else {
      const double mean = part.dot(weights) / weights.sum();
      part = (weights.array() > 0).select(part.array() - mean, 0);
    }
  }
}

void Samples::weigh(Series& series, double power) const {
  if (weights.size() == 0) return;
  for (auto part : series.colwise()) {
    if (power == 1) {
      part.array() *= weights.array();
    } else {
      part.array() *= weights.array().sqrt();
    }
  }
}

}  // namespace sparselse::core
