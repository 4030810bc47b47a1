#include "sparselse/solver.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/simd.hpp"
#include "sparselse/thin_qr.hpp"

namespace sparselse {
namespace {

// A with a y of ones, which makes every row of nonzero weight a sample.
Data with_ones(const View& A, const View& weights) {
  static constexpr double one = 1;
  View ones(one);
  ones.rows = A.rows;
  return {A, ones, weights};
}

Triangle empty_triangle(const View& A, const Options& options) {
  const Shape shape = checked({A.cols, 1, A.complex()});
  require_samples(shape, options.intercept, double(A.rows), A.rows);
  return {shape, options.intercept, 1};
}

}  // namespace

Solver::Solver(const Options& options, Index rows, Triangle triangle)
    : options_(options),
      rows_(rows),
      half_(padded(rows)),
      estimator_(triangle.shape(), options),
      triangle_(std::move(triangle)),
      weighing_({0, 1, false}, rows),
      q_(shape().unknowns(), Block::stride_for(half_ * shape().parts())),
      y_(Matrix::Zero(kBatch, q_.cols())),
      z_(kBatch, padded(shape().unknowns())) {}

Solver::Solver(const View& A, const Options& options, const View& weights)
    : Solver(options, A.rows, empty_triangle(A, options)) {
  const Data data = with_ones(A, weights);
  const Index n = shape().unknowns();
  Block block(shape(), rows_);
  for (Index first = 0; first < rows_; first += 512) {
    data.load_at(first, std::min<Index>(512, rows_ - first), block, first);
    for (Index i = first; i < block.rows; ++i) {
      const double weight = block.weighted ? block.weights()[i] : 1;
      validate_row(shape(), block.column(0) + i, block.stride(), weight, i);
      if (weight == 0) unused_rows_.push_back(i);
    }
    checkpoint(double(512 * n));
  }
  weighing_.rows = rows_;
  weighing_.weighted = block.weighted;
  if (block.weighted) std::copy_n(block.weights(), rows_, weighing_.weights());
  std::fill_n(weighing_.column(0), rows_, 1.0);
  weighing_.weigh(1, options.intercept);
  for (Index i = 0; !options.intercept && i < rows_; ++i) {
    Index j = 0;
    while (j < n && block.column(j)[i] == 0) ++j;
    if (j == n && (!block.weighted || block.weights()[i] > 0)) zero_rows_.push_back(i);
  }

  const Index rows = triangle_.admit(block, 0);
  if (rows < 0) refuse("the data or weights are too large to add up; rescale them");
  samples_ = triangle_.counts.samples;
  require_samples(shape(), options.intercept, double(samples_), samples_);
  triangle_.counts.precision = data.precision;

  using Columns = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
  Columns packed(block.column(0), rows, n, block.stride()), Q(q_.data(), rows, n, q_.cols());
  thin_qr(packed, Q);
  for (Index i = 0; i < n; ++i) {
    for (Index j = i; j < n; ++j) triangle_.row(i)[j] = packed(i, j);
  }
}

Solver Solver::as_complex() const {
  Solver result(options_, rows_, triangle_.as_complex());
  result.q_.setZero();
  for (Index j = 0; j < q_.rows(); ++j) {
    result.q_.row(2 * j).head(half_) = q_.row(j).head(half_);
    result.q_.row(2 * j + 1).segment(half_, half_) = q_.row(j).head(half_);
  }
  result.weighing_ = weighing_;
  result.zero_rows_ = zero_rows_;
  result.unused_rows_ = unused_rows_;
  result.samples_ = samples_;
  return result;
}

// Z = Q'Y for the first `count` columns of the batch.
void Solver::project(Index count) {
  using namespace simd;
  const Index n = q_.rows(), stride = q_.cols(), rows = half_ * shape().parts();
  // Alternate calls start where the last one ended, on the part of Q that is still in the cache.
  backwards_ = !backwards_;
  for (Index turn = 0; turn < n; turn += 4) {
    const Index first = backwards_ ? ((n - 1) & -4) - turn : turn;
    in_groups<4>(first, std::min(first + 4, n), [&](Index j, auto size) SPARSELSE_INLINE {
      in_groups<kTile>(0, count, [&](Index k, auto columns) SPARSELSE_INLINE {
        Quad d[columns];
        products<columns, size>(&y_(k, 0), &q_(j, 0), stride, rows, d, [](Index) {});
        unroll<columns>([&](auto c) SPARSELSE_INLINE {
          unroll<size>([&](auto i) SPARSELSE_INLINE { z_(k + c, j + i) = d[c][int(i)]; });
        });
      });
    });
  }
}

// Loads each column of y into the triangle and calls read(its number).
template <class F>
void Solver::for_each_output(const View& y, F read) {
  if (y.rows != rows_) {
    refuse("y has ", y.rows, " rows but A has ", rows_, "; they need one row for each sample");
  }
  if (y.complex() && !shape().complex) refuse("y is complex but A is real; use as_complex()");
  const Index n = q_.rows(), parts = shape().parts(), rows = half_ * parts;
  struct Output {
    Block::Mean mean[2];
    double scale, energy;
    Index samples;
  } outputs[kBatch];

  for (Index first = 0; first < y.cols; first += kBatch) {
    if (first > 0) checkpoint(double(kBatch * rows * n));
    const Index count = std::min(kBatch, y.cols - first);
    if (parts == 1) y.middle_cols(first, count).copy_columns(y_.data(), y_.cols(), false);
    for (Index k = 0; k < count; ++k) {
      Output& out = outputs[k];
      double* x = &y_(k, 0);
      if (parts == 2) y.middle_cols(first + k, 1).copy_columns(x, half_, true);
      for (Index i : unused_rows_) x[i] = x[i + rows - half_] = 0;
      out.samples = samples_;
      for (Index i : zero_rows_) out.samples -= x[i] == 0 && x[i + rows - half_] == 0;
      double squares = 0;
      for (Index part = 0; part < parts; ++part) {
        double* values = x + part * half_;
        out.mean[part] = options_.intercept ? weighing_.mean(values) : Block::Mean{0, 0};
        squares += options_.intercept ? weighing_.center(values, out.mean[part])
                                      : weighing_.apply_weights(values);
      }
      triangle_.scale()[n] = 1;
      triangle_.energy()[n] = 0;
      if (!triangle_.take_column(n, x, rows, squares)) reject(y, first + k);
      out.scale = triangle_.scale()[n];
      out.energy = triangle_.energy()[n];
    }
    project(count);

    for (Index k = 0; k < count; ++k) {
      const Output& out = outputs[k];
      double rss = out.energy;
      for (Index i = 0; i < n; ++i) {
        const double z = triangle_.row(i)[n] = z_(k, i);
        rss -= z * z;
      }
      if (rss < 1e-6 * out.energy) {  // too much has cancelled: form the residual itself
        for (Index i = 0; i < n; ++i) simd::add_multiple(-z_(k, i), &q_(i, 0), &y_(k, 0), rows);
        rss = simd::squared_norm(&y_(k, 0), rows);
      }
      triangle_.rss()[n] = rss;
      triangle_.scale()[n] = out.scale;
      triangle_.energy()[n] = out.energy;
      for (Index part = 0; part < parts; ++part) {
        triangle_.mean_high()[n + part] = out.mean[part].pivot;
        triangle_.mean_low()[n + part] = out.mean[part].offset;
      }
      if (out.samples != factored_samples_ || !estimator_.reads(triangle_)) {
        Triangle::Counts& counts = triangle_.counts;
        factored_samples_ = -1;
        counts.sum_f = counts.sum_f2 = double(counts.samples = out.samples);
        estimator_.factor(triangle_);
        factored_samples_ = out.samples;
      }
      read(first + k);
    }
  }
}

void Solver::reject(const View& y, Index column) {
  y_.setZero();
  for (Index i = 0; i < rows_; ++i) {
    if (std::binary_search(unused_rows_.begin(), unused_rows_.end(), i)) continue;
    double value[2] = {};
    y.middle_cols(column, 1).copy_row(i, value, true);
    const double worst = std::abs(value[0]) <= kMaxValue ? value[1] : value[0];
    if (!(std::abs(worst) <= kMaxValue)) throw BadEntry(BadEntry::Argument::y, i, column, worst);
  }
  refuse("y is too large for these weights; rescale it");
}

void Solver::solve(const View& y, double* coef, double* intercept) {
  for_each_output(y, [&](Index k) {
    estimator_.select(0);
    double *x = coef + k * shape().unknowns(), *constant = intercept + k * shape().parts();
    estimator_.coefficients(x, constant);
    estimator_.find_intercept(x, constant, constant);
  });
}

void Solver::fit(const View& y, double* records) {
  for_each_output(
      y, [&](Index k) { estimator_.estimate(0, {records + k * Record::size(shape()), shape()}); });
}

}  // namespace sparselse
