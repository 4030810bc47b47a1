#include "core/drivers/solver.hpp"

#include <algorithm>
#include <cmath>

#include "core/factor/thin_qr.hpp"
#include "core/kernels/products.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::core {

Solver::Factored Solver::factored(const View& A, bool intercept, const View& weights) {
  const Index count = A.rows, n = checked({A.cols, 1, A.complex()}).unknowns();
  const ArrayRows source({A, A.middle_cols(0, 0), weights});
  const Shape& shape = source.shape;
  require_samples(shape, intercept, double(count), count);
  Scratch scratch(shape, count);
  Block& block = scratch.block;
  Indices unused_rows, zero_rows;
  for (Index first = 0; first < count; first += 512) {
    source.load_at(first, std::min<Index>(512, count - first), block, first);
    for (Index i = first; i < block.rows; ++i) {
      const double weight = block.weighted ? block.weights()[i] : 1;
      validate_row(shape, block.column(0) + i, block.stride(), weight, i);
      Index j = 0;
      while (j < n && block.column(j)[i] == 0) ++j;
      if (weight == 0 || (j == n && !intercept))
        (weight == 0 ? unused_rows : zero_rows).push_back(i);
    }
    checkpoint(double(512 * n));
  }

  Preparation preparation(shape, intercept, 1);
  Factor factor(n, 0);
  const Index rows = preparation.prepare_block(scratch.block, scratch.factors, 0, factor);
  if (rows < 0) refuse("the data or weights are too large to add up; rescale them");
  require_samples(shape, intercept, preparation.counts().effective(), preparation.counts().samples);
  preparation.set_precision(source.precision);

  using Columns = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
  Matrix q(n, Block::stride_for(rows));
  Columns packed(block.column(0), rows, n, block.stride()), Q(q.data(), rows, n, q.cols());
  thin_qr(packed, Q);
  factor.table.topLeftCorner(n, n) = packed.topRows(n).triangularView<Eigen::Upper>();
  return {{std::move(preparation), std::move(factor)},
          std::move(q),
          std::move(scratch.factors),
          count,
          unused_rows,
          zero_rows};
}

Solver::Solver(Factored factored, const Options& options)
    : A_(std::move(factored)),
      options_(options),
      estimator_({shape().columns, 1, shape().complex}, options),
      y_(Matrix::Zero(kBatch, A_.q.cols())),
      z_(kBatch, padded(shape().unknowns())) {
  estimator_.design().assign(A_.triangle);
}

Solver& Solver::for_complex_y() {
  if (complex_) return *complex_;
  const Index half = padded(A_.rows);
  Matrix q = Matrix::Zero(2 * A_.q.rows(), Block::stride_for(2 * half));
  for (Index j = 0; j < A_.q.rows(); ++j)
    q.row(2 * j).head(half) = q.row(2 * j + 1).segment(half, half) = A_.q.row(j).head(half);
  complex_.reset(new Solver(
      {A_.triangle.as_complex(), std::move(q), A_.factors, A_.rows, A_.unused_rows, A_.zero_rows},
      options_));
  return *complex_;
}

// Does to the loaded `values` of that column of y what was done to A. The result lacks z and rss.
Output Solver::prepare(const View& y, Index column, double* values) {
  const Index parts = shape().parts(), half = padded(A_.rows), last = (parts - 1) * half;
  Output out{nullptr, 1, 0, 0, 1, {}, A_.triangle.counts()};
  for (Index i : A_.unused_rows) values[i] = values[i + last] = 0;
  for (Index i : A_.zero_rows) out.counts.samples -= values[i] == 0 && values[i + last] == 0;
  out.counts.sum_f = out.counts.sum_f2 = double(out.counts.samples);
  for (Index part = 0; part < parts; ++part) {
    double* x = values + part * half;
    out.energy += options_.intercept ? A_.factors.apply(x, out.mean[part] = A_.factors.mean(x))
                                     : A_.factors.apply(x);
  }
  if ((out.scale = Preparation::scale_alone(values, parts * half, out.energy)) > 0) return out;

  y_.setZero();  // its padding may be spoiled
  for (Index i = 0; i < A_.rows; ++i) {
    if (std::binary_search(A_.unused_rows.begin(), A_.unused_rows.end(), i)) continue;
    double value[2] = {};
    copy_row(y.middle_cols(column, 1), i, value, true);
    const double worst = std::abs(value[0]) <= kMaxValue ? value[1] : value[0];
    if (!(std::abs(worst) <= kMaxValue)) throw BadEntry(BadEntry::Argument::y, i, column, worst);
  }
  refuse("y is too large for these weights; rescale it");
}

// Calls read(k, estimate) for each column k of y.
template <class F>
void Solver::for_each_output(const View& y, bool with_thresholds, F read) {
  if (y.rows != A_.rows)
    refuse("y has ", y.rows, " rows but A has ", A_.rows, "; they need one row for each sample");
  if (y.complex() && !shape().complex)
    return for_complex_y().for_each_output(y, with_thresholds, read);
  const Matrix& q = A_.q;
  const Index n = q.rows(), half = padded(A_.rows), rows = half * shape().parts();
  for (Index first = 0; first < y.cols; first += kBatch) {
    if (first > 0) checkpoint(double(kBatch * rows * n));
    const Index count = std::min(kBatch, y.cols - first);
    if (!shape().complex) copy_columns(y.middle_cols(first, count), y_.data(), y_.cols(), false);
    for (Index k = 0; k < count; ++k) {
      if (shape().complex) copy_columns(y.middle_cols(first + k, 1), &y_(k, 0), half, true);
      outputs_[k] = prepare(y, first + k, &y_(k, 0));
    }
    // Alternate calls start where the last one ended, on the part of Q that is still in the cache.
    backwards_ = !backwards_;
    kernels::cross_products(y_.data(), count, q.data(), n, q.cols(), rows, backwards_, z_.data(),
                            z_.cols());

    for (Index k = 0; k < count; ++k) {
      Output& out = outputs_[k];
      out.z = &z_(k, 0);
      out.rss = out.energy - z_.row(k).head(n).squaredNorm();
      if (out.rss < 1e-6 * out.energy) {  // too much has cancelled: form the residual itself
        for (Index i = 0; i < n; ++i) kernels::add_multiple(-z_(k, i), &q(i, 0), &y_(k, 0), rows);
        out.rss = kernels::squared_norm(&y_(k, 0), rows);
      }
      read(first + k, estimator_.estimate(estimator_.design().fit(out), with_thresholds));
    }
  }
}

void Solver::solve(const View& y, double* coef, double* intercept) {
  for_each_output(y, false, [&](Index k, const Estimate& estimate) {
    const Terms& terms = estimate.full.terms();
    double *x = coef + k * terms.shape.unknowns(), *constant = intercept + k * terms.shape.parts();
    write_model(estimate.full, estimate.kept, x, constant);
    write_intercept(terms, {x, constant}, constant);
  });
}

void Solver::fit(const View& y, Results results) {
  for_each_output(y, true, [&](Index k, const Estimate& estimate) {
    write_record(estimate, {results, shape_for(y), k});
  });
}

}  // namespace sparselse::core

auto sparselse::detail::SolverCore::make(const View& A, const Options& options, const View& weights)
    -> std::unique_ptr<SolverCore> {
  return std::make_unique<core::Solver>(A, options, weights);
}
