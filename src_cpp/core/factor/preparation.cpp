#include "core/factor/preparation.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/errors.hpp"
#include "core/base/interrupt.hpp"

namespace sparselse::core {
namespace {

double flushed(double value, double below) { return std::abs(value) < below ? 0 : value; }

// The power of two that brings `size` near 1.
double scale_for(double size) {
  return std::ldexp(1.0, std::clamp(-std::ilogb(size), -1000, 1000));
}

// The largest magnitude among the values, or -1 if they cannot be used.
double largest_usable(const double* x, Index count, double squares) {
  if (std::isnan(squares)) return -1;
  const double largest = Vector::Map(x, count).cwiseAbs().maxCoeff();
  return largest > 1e6 * kMaxValue ? -1 : largest;
}

}  // namespace

Preparation::Preparation(const Shape& shape, bool intercept, double forgetting)
    : shape_(shape),
      n_(shape.unknowns()),
      width_(n_ + shape.outputs),
      intercept_(intercept),
      forgetting_(forgetting),
      root_forgetting_(std::sqrt(forgetting)),
      table_(4, padded(shape.width())) {
  if (!(forgetting > 0 && forgetting <= 1)) {
    refuse("forgetting is ", forgetting, "; it must be in (0, 1], and 1 forgets nothing");
  }
  clear();
}

Preparation::Preparation(const Shape& shape, bool intercept, double forgetting,
                         const Eigen::Ref<const Matrix>& table, const Counts& counts)
    : Preparation(shape, intercept, forgetting) {
  table_.leftCols(shape.width()) = table;
  counts_ = counts;
}

void Preparation::clear() {
  table_.setZero().row(kScale).setOnes();
  counts_ = {};
}

// Ages the rows held if `time` is later than they are. Returns the factor for rows of that time.
double Preparation::advance_to(Index time, Factor& held) {
  const Index gap = counts_.samples == 0 ? 0 : time - counts_.time;
  if (gap >= 0) counts_.time = time;
  if (forgetting_ == 1 || gap == 0) return 1;
  const double root = gap == 1 ? root_forgetting_
                               : flushed(std::pow(forgetting_, double(std::abs(gap)) / 2), 1e-75);
  if (gap < 0) return root;
  const double f = root * root;
  held.fade(root);
  kernels::fade(f, &table_(kEnergy, 0), 0, padded(width_));
  counts_.sum_f *= f;
  counts_.sum_f2 *= f * f;
  counts_.sum_fv *= f;
  counts_.updates *= root;
  return 1;
}

Preparation::Blend Preparation::add_counts(const Counts& added, double root) {
  const double f = root * root, held = counts_.sum_fv, weight = f * added.sum_fv;
  counts_.samples += added.samples;
  counts_.sum_f += f * added.sum_f;
  counts_.sum_f2 += f * f * added.sum_f2;
  counts_.sum_fv += weight;
  counts_.updates += root * added.updates;
  counts_.precision = std::max(counts_.precision, added.precision);
  if (!intercept_ || held == 0) return {0, 1};
  return {held / counts_.sum_fv, weight / counts_.sum_fv};
}

// Moves mean j to that of all rows, starting from the heavier side. Returns added - held.
inline double Preparation::move_mean(Index j, Mean added, Blend blend) {
  double &high = table_(kMeanHigh, j), &low = table_(kMeanLow, j);
  const double gap = (added.pivot - high) + (added.offset - low);
  const bool from_held = blend.held >= blend.added;
  const double base = from_held ? high : added.pivot;
  const double rest = from_held ? low + blend.added * gap : added.offset - blend.held * gap;
  const double sum = base + rest, part = sum - base;
  high = sum;
  low = (base - (sum - part)) + (rest - part);
  return gap;
}

// Chooses the scale of column j for what it holds and for new values up to `largest`.
void Preparation::rescale(Index j, double largest, Factor& held) {
  const double old = scale()[j], norm = std::sqrt(energy()[j]);
  double factor = 0;
  if (largest * old > 0x1p-52 * norm || (norm == 0 && largest > 0)) {
    table_(kScale, j) = scale_for(std::max(largest, norm / old));
    if (norm > 0) factor = scale()[j] / old;
  } else if (energy()[j] >= kSpentEnergy || norm == 0) {
    return;
  } else if (intercept_) {
    // What is left of the mean would otherwise come back as a column of its own.
    const Index first = j < n_ ? j : n_ + (j - n_) * shape_.parts();
    for (Index k = first; k < first + (j < n_ ? 1 : shape_.parts()); ++k) {
      table_(kMeanHigh, k) = flushed(mean_high()[k], norm / old / std::sqrt(counts_.sum_fv));
      table_(kMeanLow, k) = 0;
    }
  }
  held.scale_column(j, factor);
  table_(kEnergy, j) = energy()[j] * factor * factor;
}

bool Preparation::rescale_values(Index j, double* x, Index count, double squares, Factor& held) {
  const double largest = largest_usable(x, count, squares), scaled = largest * scale()[j];
  if (largest < 0) return false;
  if (!in_range(energy()[j] + scaled * scaled)) rescale(j, largest, held);
  table_(kEnergy, j) += (Vector::Map(x, count) *= scale()[j]).squaredNorm();
  return true;
}

bool Preparation::scale_row(double* x, Factor& held) {
  double* energies = &table_(kEnergy, 0);
  const double* scales = scale();
  Index usual = 0;
  for (Index j = 0, width = width_; j < width; ++j)
    usual += in_range(energies[j] + (x[j] * scales[j]) * (x[j] * scales[j]));
  if (usual < width_) {
    for (Index j = 0; j < width_; ++j) scale_values(j, x + j, 1, x[j] * x[j], held);
    return false;
  }
  for (Index j = 0, width = width_; j < width; ++j) {
    x[j] *= scales[j];
    energies[j] += x[j] * x[j];
  }
  return true;
}

double Preparation::scale_alone(double* x, Index count, double& squares) {
  if (in_range(squares)) return 1;
  const double largest = largest_usable(x, count, squares);
  if (largest <= 0) return largest == 0;
  squares = (Vector::Map(x, count) *= scale_for(largest)).squaredNorm();
  return scale_for(largest);
}

Index Preparation::prepare_block(Block& block, RowFactors& factors, Index time, Factor& held) {
  const Counts added = factors.assign(block.weighted ? block.weights() : nullptr, block.rows,
                                      forgetting_, intercept_);
  if (added.samples == 0) return 0;
  const double root = advance_to(time + added.time, held);
  const Blend blend = add_counts(added, root);
  const Index half = padded(block.rows), rows = half * shape_.parts();
  const bool direct = root == 1 && !shape_.complex;
  const double pull = std::sqrt(blend.held);
  for (Index j = 0; j < shape_.width(); ++j) kernels::clear_padding(block.column(j), block.rows);
  for (Index j = 0; j < shape_.width(); ++j) {
    double* x = block.column(j);
    if (half > 10'000) checkpoint(double(half));
    double squares;
    if (intercept_) {
      // Centering on this point, between the two means, also adds the scatter between them.
      const Mean mean = factors.mean(x);
      squares = factors.apply(x, {mean.pivot, mean.offset - pull * move_mean(j, mean, blend)});
    } else {
      squares = factors.apply(x);
    }
    if (direct && !scale_values(j, x, half, squares, held)) return -1;
  }
  if (shape_.complex)
    real_form(shape_, block.column(0), block.column(0) + half, block.stride(), half);
  for (Index j = 0; !direct && j < width_; ++j) {
    double* x = block.column(j);
    if (root != 1) Vector::Map(x, rows) *= root;
    if (!scale_values(j, x, rows, kernels::squared_norm(x, rows), held)) return -1;
  }
  return std::isfinite(counts_.sum_fv) ? rows : -1;
}

bool Preparation::count_unprepared(Index samples, Index time, const double* squares) {
  const double count = double(samples);
  add_counts({samples, 0, count, count, count, std::ceil(count / 256), 0}, 1);
  counts_.time = std::max(counts_.time, time);
  table_.row(kEnergy).head(width_) += Eigen::RowVectorXd::Map(squares, width_);
  return std::all_of(energy(), energy() + width_, in_range);
}

void Preparation::set_mean(Index j, Mean mean) { move_mean(j, mean, {0, 1}); }

void Preparation::prepare_row(const double* values, double weight, Index time, double* x,
                              Factor& held) {
  const Index raw = shape_.width(), extent = padded(raw);
  const Blend blend = add_counts({1, 0, 1, 1, weight, 1, 0}, advance_to(time, held));
  kernels::clear_last(x, extent);
  if (intercept_) {
    const double root = std::sqrt(weight * blend.held);
    for (Index j = 0; j < raw; ++j) x[j] = root * move_mean(j, {values[j], 0}, blend);
  } else {
    const double root = weight == 1 ? 1 : std::sqrt(weight);
    for (Index j = 0; j < raw; ++j) x[j] = root * values[j];
  }
  if (!shape_.complex) return;
  real_form(shape_, x, x + extent, 1);
  std::fill(x + width_, x + extent, 0.0);
  std::fill(x + extent + width_, x + 2 * extent, 0.0);
}

double Preparation::prepare_merge(const Preparation& other, Index delay, double weight,
                                  bool with_means, double* x, Index stride, Factor& held) {
  const double root = advance_to(other.counts_.time + delay, held);
  Counts added = other.counts_;
  added.sum_fv *= with_means ? weight : 0;
  const Blend blend = add_counts(added, root);
  if (!intercept_ || !with_means) return root * std::sqrt(weight);
  const double factor = root * std::sqrt(added.sum_fv * blend.held);
  for (Index j = 0; j < shape_.width(); ++j) {
    x[j * stride] = factor * move_mean(j, {other.mean_high()[j], other.mean_low()[j]}, blend);
  }
  if (shape_.complex) real_form(shape_, x, x + 1, stride);
  return root * std::sqrt(weight);
}

void Preparation::shift_columns(const double* shift) {
  for (Index j = 0; j < shape_.columns; ++j) {
    const Index at = j * shape_.parts();
    set_mean(at, {shift[j], mean_high()[at] + mean_low()[at]});
  }
}

Preparation Preparation::as_complex() const {
  Preparation result({shape_.columns, shape_.outputs, true}, intercept_, forgetting_);
  result.counts_ = counts_;
  for (Index j = 0; j < width_; ++j) {
    result.table_.col(2 * j).tail<2>() = table_.col(j).tail<2>();  // the means
    for (Index to : {j < n_ ? 2 * j : n_ + j, j < n_ ? 2 * j + 1 : n_ + j}) {
      result.table_.col(to).head<2>() = table_.col(j).head<2>();
    }
  }
  return result;
}

}  // namespace sparselse::core
