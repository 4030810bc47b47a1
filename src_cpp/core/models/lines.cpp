#include "core/models/lines.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/drivers/batch.hpp"
#include "core/kernels/trigonometry.hpp"

namespace sparselse::core {
namespace {

Vector real_column(const View& view, const char* name) {
  if (view.complex() || view.cols != 1) refuse(name, " must be one real column");
  Vector values(view.rows);
  copy_columns(view, values.data(), 0, false);
  if (!values.allFinite()) refuse(name, " has a missing (NaN) or infinite value");
  return values;
}

// Describes candidate k, from the pair of real columns that starts at column j.
void describe_line(Record record, Index j, Index k, detail::FlatLines& lines) {
  // a cos + b sin is the real part of (a - ib) exp(i ...)
  const double sign = lines.shape.complex ? 1 : -1, *error = record.standard_error() + j;
  const double re = record.coef()[j], im = sign * record.coef()[j + 1];
  const double amplitude = std::hypot(re, im), phase = std::atan2(im + 0.0, re);
  const double rho = sign * record.pair_correlation()[j];
  const auto along = [&](double x, double y) {
    return std::hypot(x * error[0] + rho * y * error[1],
                      std::sqrt(std::max(0.0, 1 - rho * rho)) * y * error[1]);
  };
  const double c = std::cos(phase), s = std::sin(phase);
  lines.amplitudes[k] = amplitude;
  lines.phases[k] = phase;
  lines.amplitude_stderr[k] = along(c, s);
  lines.phase_stderr[k] = amplitude > 0 ? along(-s, c) / amplitude : 0;
  lines.kept[k] = record.support()[j] || record.support()[j + 1];
  lines.aliased[k] = int(record.aliased()[j] + record.aliased()[j + 1]);
}

// The options for the columns of those rows, of which column j belongs to candidate `owners[j]`.
Options spread_options(Options options, const SinusoidRows& rows, const Indices& owners,
                       Index count) {
  const Structure& given = options.structure;
  Structure structure{spread_positions(given.keep, given.mask_length, owners, count, "keep"),
                      owners};
  if (owners.back() < 0) structure.keep.push_back(-1);  // the trend
  structure.resolution = rows.resolution();
  options.structure = std::move(structure);
  options.intercept = true;
  if (auto rule = options.rule ? options.rule->spread(owners, count) : nullptr) options.rule = rule;
  return options;
}

}  // namespace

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
      kernels::cos_sin(frequencies[k], times.data(), padded(size), c.data(), s.data());
      sum.row(0).segment(first, size) += re * c.head(size) - im * s.head(size);
      sum.row(1).segment(first, size) += re * s.head(size) + im * c.head(size);
    }
  }
  return sum;
}

}  // namespace sparselse::core

sparselse::detail::FlatLines sparselse::detail::fit_lines(const View& y, const View& frequencies,
                                                          const View& t, bool trend,
                                                          const Options& options,
                                                          const View& weights) {
  using namespace core;
  const Vector given = real_column(frequencies, "frequencies"), times = real_column(t, "t");
  const Index count = given.size();
  if (count == 0) refuse("frequencies is empty; give at least one candidate");
  if (y.cols != 1) refuse("y must be one column");

  // The rank test keeps the earlier of two aliases, so the columns go by rising frequency.
  Indices order(static_cast<size_t>(count)), owners;
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](Index k) { return std::pair(std::abs(given[k]), given[k] < 0); };
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return key(a) < key(b); });
  for (Index k : order) owners.insert(owners.end(), y.complex() ? 1 : 2, k);
  if (trend) owners.push_back(-1);
  const Vector sorted = given(order);
  const SinusoidRows rows(times, sorted, trend, y, weights);

  const std::vector<double> zeros(order.size());
  const std::vector<int> none(order.size());
  FlatLines lines{zeros, zeros, zeros, zeros, none, none, order, rows.middle(), checked(rows.shape),
                  {},    {}};
  lines.record.resize(size_t(Record::size(rows.shape)));
  const Record record({lines.record.data(), &lines.pool}, rows.shape);
  fit_rows(rows, spread_options(options, rows, owners, count), record);
  for (Index i = 0; i < count; ++i) describe_line(record, 2 * i, order[i], lines);
  return lines;
}
