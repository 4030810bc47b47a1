#include "sparselse/triangle.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/kernel.hpp"
#include "sparselse/simd.hpp"

namespace sparselse {
namespace {

// Below this, a column that forgetting has starved of data is cleared.
constexpr double kSpentEnergy = 0x1p-400;

double flushed(double value, double below) { return std::abs(value) < below ? 0 : value; }

}  // namespace

Triangle::Triangle(const Shape& shape, bool intercept, double forgetting)
    : shape_(shape),
      n_(shape.unknowns()),
      width_(n_ + shape.outputs),
      intercept_(intercept),
      forgetting_(forgetting),
      root_forgetting_(std::sqrt(forgetting)),
      data_(n_ + 5, padded(shape.width())) {
  if (!(forgetting > 0 && forgetting <= 1)) {
    refuse("forgetting is ", forgetting, "; it must be in (0, 1], and 1 forgets nothing");
  }
  clear();
}

void Triangle::clear() {
  data_.setZero();
  std::fill_n(scale(), stride(), 1.0);
  counts = {};
}

// Multiplies the rows held by `root`.
void Triangle::decay(double root) {
  using namespace simd;
  const Index extent = padded(width_);
  const auto shrink = [=](double* x, Index first, double factor) {
    for (Index j = first; j < extent; j += kLanes) {
      const Vec value = load(x + j) * factor;
      store(x + j, (value < 0 ? -value : value) < 0x1p-500 ? Vec{} : value);
    }
  };
  const double f = root * root;
  for (Index i = 0; i < n_; ++i) shrink(row(i), i & -kLanes, root);
  shrink(rss(), n_ & -kLanes, f);
  shrink(energy(), 0, f);
  counts.sum_f *= f;
  counts.sum_f2 *= f * f;
  counts.sum_fv *= f;
  counts.folds *= root;
}

// Ages the rows held if `time` is later than they are. Returns the factor for rows of that time.
double Triangle::meet(Index time) {
  const Index gap = counts.samples == 0 ? 0 : time - counts.time;
  if (gap >= 0) counts.time = time;
  if (forgetting_ == 1 || gap == 0) return 1;
  const double root = gap == 1 ? root_forgetting_
                               : flushed(std::pow(forgetting_, double(std::abs(gap)) / 2), 1e-75);
  if (gap < 0) return root;
  decay(root);
  return 1;
}

Triangle::Blend Triangle::add_counts(const Counts& added, double root) {
  const double f = root * root, held = counts.sum_fv, weight = f * added.sum_fv;
  counts.samples += added.samples;
  counts.sum_f += f * added.sum_f;
  counts.sum_f2 += f * f * added.sum_f2;
  counts.sum_fv += weight;
  counts.folds += root * added.folds;
  counts.precision = std::max(counts.precision, added.precision);
  if (!intercept_ || held == 0) return {0, 1};
  return {held / counts.sum_fv, weight / counts.sum_fv};
}

// Moves mean j to that of all rows, starting from the heavier side. Returns added - held.
inline double Triangle::move_mean(Index j, Block::Mean added, Blend blend) {
  double &high = mean_high()[j], &low = mean_low()[j];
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
void Triangle::rescale(Index j, double largest) {
  const double old = scale()[j], norm = std::sqrt(energy()[j]);
  double factor = 0;
  if (largest * old > 0x1p-52 * norm || (norm == 0 && largest > 0)) {
    const int exponent = std::ilogb(std::max(largest, norm / old));
    scale()[j] = std::ldexp(1.0, std::clamp(-exponent, -1000, 1000));
    if (norm > 0) factor = scale()[j] / old;
  } else if (energy()[j] >= kSpentEnergy || norm == 0) {
    return;
  } else if (intercept_) {
    // What is left of the mean would otherwise come back as a column of its own.
    const Index first = j < n_ ? j : n_ + (j - n_) * shape_.parts();
    for (Index k = first; k < first + (j < n_ ? 1 : shape_.parts()); ++k) {
      mean_high()[k] = flushed(mean_high()[k], norm / old / std::sqrt(counts.sum_fv));
      mean_low()[k] = 0;
    }
  }
  for (Index i = 0; i < n_; ++i) row(i)[j] *= factor;
  rss()[j] = rss()[j] * factor * factor;
  energy()[j] = energy()[j] * factor * factor;
}

bool Triangle::take_scaled(Index j, double* x, Index count, double squares) {
  Eigen::Map<Vector> values(x, count);
  if (std::isnan(squares)) return false;
  const double largest = values.cwiseAbs().maxCoeff();
  if (largest > 1e6 * kMaxValue) return false;
  const double scaled = largest * scale()[j];
  if (!in_range(energy()[j] + scaled * scaled)) rescale(j, largest);
  values *= scale()[j];
  energy()[j] += values.squaredNorm();
  return true;
}

Index Triangle::admit(Block& block, Index time) {
  const Block::Tally tally = block.weigh(forgetting_, intercept_);
  if (tally.samples == 0) return 0;
  const double root = meet(time + tally.last);
  const Blend blend =
      add_counts({tally.samples, 0, tally.sum_f, tally.sum_f2, tally.sum_fv, 1, 0}, root);
  const bool direct = root == 1 && !shape_.complex;
  const double pull = std::sqrt(blend.held);
  for (Index j = 0; j < shape_.width(); ++j) {
    double* x = block.column(j);
    if (block.rows > 10'000) checkpoint(double(block.rows));
    double squares;
    if (intercept_) {
      // Centering on this point, between the two means, also adds the scatter between them.
      const Block::Mean mean = block.mean(x);
      squares = block.center(x, {mean.pivot, mean.offset - pull * move_mean(j, mean, blend)});
    } else {
      squares = block.apply_weights(x);
    }
    if (direct && !take_column(j, x, padded(block.rows), squares)) return -1;
  }
  const Index rows = block.to_real_form();
  for (Index j = 0; !direct && j < width_; ++j) {
    double* x = block.column(j);
    if (root != 1) Eigen::Map<Vector>(x, rows) *= root;
    if (!take_column(j, x, rows, simd::squared_norm(x, rows))) return -1;
  }
  return std::isfinite(counts.sum_fv) ? rows : -1;
}

void Triangle::reflect(Block& block, Index rows, Index lead) {
  kernel::fold_block(row(0), stride(), n_, width_, block, rows, lead);
  for (Index j = n_; j < width_; ++j) rss()[j] += simd::squared_norm(block.column(j), rows);
}

void Triangle::fold(const Rows& source, Index first, Index last, Block& scratch, Index epoch) {
  if (first >= last) return;
  counts.precision = std::max(counts.precision, source.precision);
  Index size = scratch.capacity();
  if (last - first > size) {  // blocks of even size, so that the last is not a sliver
    const Index blocks = (last - first + size - 1) / size;
    size = std::min(size, ((last - first + blocks - 1) / blocks + 7) & -8);
  }
  for (; first < last; first += size) {
    const Index count = std::min(size, last - first), next = first + count;
    source.load(first, count, scratch);
    const Index rows = admit(scratch, epoch + first);
    if (rows <= 0) source.validate(first, count, scratch);
    if (rows < 0) refuse("the data or weights are too large to add up; rescale them");
    scratch.ahead.clear();
    if (next < last) {
      checkpoint(double(count * width_));
      source.locate(next, std::min(size, last - next), scratch);
    } else if (source.successor) {
      source.successor->locate(0, std::min(size, source.successor->count), scratch);
    }
    if (rows > 0) reflect(scratch, rows, rows);
  }
}

void Triangle::fold_row(const double* values, double weight, Index time, double* scratch) {
  const Index raw = shape_.width(), extent = padded(raw);
  const auto zero = [](double value) { return value == 0; };
  if (weight == 0 || (!intercept_ && std::all_of(values, values + raw, zero))) return;
  const Blend blend = add_counts({1, 0, 1, 1, weight, 1, 0}, meet(time));
  double *x = scratch, *second = scratch + extent;
  simd::store(x + extent - kLanes, simd::Vec{});
  if (intercept_) {
    const double root = std::sqrt(weight * blend.held);
    for (Index j = 0; j < raw; ++j) x[j] = root * move_mean(j, {values[j], 0}, blend);
  } else {
    const double root = weight == 1 ? 1 : std::sqrt(weight);
    for (Index j = 0; j < raw; ++j) x[j] = root * values[j];
  }
  if (shape_.complex) {
    real_form(shape_, x, second, 1);
    std::fill(x + width_, x + extent, 0.0);
    std::fill(second + width_, second + extent, 0.0);
  }
  for (Index part = 0; part < shape_.parts(); ++part, x = second) {
    for (Index j = 0; j < width_; ++j) take_column(j, x + j, 1, x[j] * x[j]);
    kernel::fold_row(row(0), stride(), n_, width_, x);
    for (Index j = n_; j < width_; ++j) rss()[j] += x[j] * x[j];
  }
}

// The other's data is equivalent to these rows, in this order: one with its residual norms, one
// (two if complex) with the scatter between the means, and those of its [R Z].
void Triangle::merge(const Triangle& other, Block& scratch, Index delay) {
  if (other.counts.samples == 0) return;
  if (counts.samples == 0) {
    *this = other;
    counts.time += delay;
    return;
  }
  const double root = meet(other.counts.time + delay);
  const Blend blend = add_counts(other.counts, root);
  const Index lead = 1 + shape_.parts(), room = scratch.capacity() * shape_.parts();
  const Index step = scratch.stride();
  scratch.ahead.clear();
  for (Index first = -lead; first < n_; first += room) {
    const Index count = std::min(room, n_ - first), rows = padded(count);
    for (Index j = 0; j < shape_.width(); ++j) std::fill_n(scratch.column(j), rows, 0.0);
    if (first < 0 && intercept_) {
      const double factor = root * std::sqrt(other.counts.sum_fv * blend.held);
      for (Index j = 0; j < shape_.width(); ++j) {
        scratch.column(j)[1] =
            factor * move_mean(j, {other.mean_high()[j], other.mean_low()[j]}, blend);
      }
      if (shape_.complex) real_form(shape_, scratch.column(0) + 1, scratch.column(0) + 2, step);
    }
    for (Index j = 0; j < width_; ++j) {
      double* x = scratch.column(j);
      const double factor = root / other.scale()[j];
      if (first < 0 && j >= n_) x[0] = factor * std::sqrt(other.rss()[j]);
      for (Index i = std::max<Index>(first, 0), end = std::min(first + count, j + 1); i < end;
           ++i) {
        x[i - first] = factor * other.row(i)[j];
      }
      take_column(j, x, rows, simd::squared_norm(x, rows));
    }
    reflect(scratch, rows, -first);
  }
}

void Triangle::shift_columns(const double* shift) {
  for (Index j = 0; j < shape_.columns; ++j) {
    const Index at = j * shape_.parts();
    move_mean(at, {shift[j], mean_high()[at] + mean_low()[at]}, {0, 1});
  }
}

bool Triangle::plausible(Index rows) const {
  const auto within = [](double value, double most) { return value >= 0 && value <= most; };
  const double samples = double(counts.samples), slack = 1 + 1e-6;
  bool fine = table().allFinite() && within(samples, double(rows)) &&
              within(double(counts.time), double(rows)) && within(counts.sum_f, samples * slack) &&
              within(counts.sum_f2, counts.sum_f * slack) && within(counts.folds, 2 * samples) &&
              std::isfinite(counts.sum_fv) &&
              (samples > 0 ? counts.sum_fv > 0 : counts.sum_fv == 0) &&
              (forgetting_ < 1 ? counts.sum_f2 * slack >= std::min(samples, 1.0)
                               : counts.sum_f == samples && counts.sum_f2 == samples);
  for (Index j = 0; fine && j < width_; ++j) {
    const Index height = std::min(j + 1, n_);
    const double squares = data_.col(j).head(height).squaredNorm() + rss()[j];
    int exponent;
    fine = std::frexp(scale()[j], &exponent) == 0.5 && rss()[j] >= 0 &&
           (j >= n_ || row(j)[j] >= 0) && within(energy()[j], 0x1p202) &&
           std::abs(squares - energy()[j]) <= 1e-6 * energy()[j] + kSpentEnergy;
  }
  return fine;
}

Triangle Triangle::as_complex() const {
  Triangle result({shape_.columns, shape_.outputs, true}, intercept_, forgetting_);
  result.counts = counts;
  for (Index j = 0; j < width_; ++j) {
    result.mean_high()[2 * j] = mean_high()[j];
    result.mean_low()[2 * j] = mean_low()[j];
    for (Index part = 0; part < (j < n_ ? 2 : 1); ++part) {
      const Index to = j < n_ ? 2 * j + part : n_ + j;
      for (Index i = 0; i < std::min(n_, j + 1); ++i) result.row(2 * i + part)[to] = row(i)[j];
      result.rss()[to] = rss()[j];
      result.energy()[to] = energy()[j];
      result.scale()[to] = scale()[j];
    }
  }
  return result;
}

}  // namespace sparselse
