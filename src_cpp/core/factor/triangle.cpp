#include "core/factor/triangle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/factor/correlations.hpp"

namespace sparselse::core {

void Triangle::clear(bool with_moments) {
  factor_.moments.assign(with_moments ? size_t(shape().outputs) : 0, {});
  preparation_.clear();
  factor_.table.setZero();
}

template <class F>
void Triangle::for_each_block(const Rows& source, Index first, Index last, Index size,
                              Scratch& scratch, Index epoch, F take) {
  Block& block = scratch.block;
  for (; first < last; first += size) {
    const Index count = std::min(size, last - first), next = first + count;
    source.load(first, count, block);
    if (!intercept()) block.exclude_silence();
    const Index rows = preparation_.prepare_block(block, scratch.factors, epoch + first, factor_);
    if (rows <= 0) source.validate(first, count, block);
    if (rows < 0) refuse("the data or weights are too large to add up; rescale them");
    block.upcoming.runs.clear();
    if (next < last) {
      checkpoint(double(count * factor_.width));
      source.locate(next, std::min(size, last - next), block);
    } else if (source.successor) {
      source.successor->locate(0, std::min(size, source.successor->count), block);
    }
    if (rows == 0) continue;
    take(rows);
    for (size_t k = 0; k < factor_.moments.size(); ++k) {
      const auto sums = kernels::moments(block.column(factor_.n + Index(k)), rows);
      factor_.moments[k] += {sums[0], sums[1], sums[2], sums[3]};
    }
  }
}

// Returns false, and changes nothing, if that would be less accurate.
bool Triangle::absorb_by_gram(const Rows& source, Index first, Index last, Index size,
                              Scratch& scratch, Index epoch) {
  if (counts().samples <= shape().columns) return false;
  scratch.reserve_gram();
  GramBuilder& gram = scratch.gram;
  if (!gram.begin(factor_, preparation_.energy(), shape().complex,
                  double(counts().samples * shape().parts())))
    return false;
  auto& [preparation, factor] = *scratch.before;
  preparation = preparation_;
  factor = factor_;
  const auto unscaled = [](double scale) { return scale == 1; };
  bool in_range = true;
  if (const Problem* arrays = source.arrays();
      arrays && !intercept() && preparation_.forgetting() == 1 &&
      GramBuilder::reads_in_place(*arrays) &&
      std::all_of(preparation.scale(), preparation.scale() + factor_.width, unscaled)) {
    // The last rows are left, since it reads a little past each row.
    const Index end = first + ((last - first - 8) & -8);
    const Index samples = gram.add_in_place(source, *arrays, first, end, scratch.block,
                                            has_moments() ? &factor_.moments[0] : nullptr);
    in_range = preparation_.count_unprepared(samples, epoch + end - 1, gram.squares());
    first = end;
  }
  Index time = counts().time;
  const auto age = [&] {  // as each block ages the factor
    const Index gap = counts().time - std::exchange(time, counts().time);
    if (preparation_.forgetting() < 1) gram.fade(std::pow(preparation_.forgetting(), double(gap)));
  };
  for_each_block(source, first, last, size, scratch, epoch, [&](Index rows) {
    age();
    gram.add(scratch.block, rows);
  });
  age();
  const bool same_scales =
      std::equal(preparation.scale(), preparation.scale() + factor_.width, preparation_.scale());
  if (!in_range || !same_scales || !gram.finish(factor_, preparation_.energy())) {
    preparation_ = preparation;
    factor_ = factor;
    return false;
  }
  for (size_t k = 0; k < factor_.moments.size(); ++k)
    factor_.moments[k].sum -= gram.excess_sum(Index(k));
  return true;
}

void Triangle::absorb(const Rows& source, Index first, Index last, Scratch& scratch, Index epoch) {
  if (first >= last) return;
  set_precision(std::max(counts().precision, source.precision));
  Index size = scratch.block.capacity();
  if (last - first > size) {  // blocks of even size, so that the last is not a sliver
    const Index blocks = (last - first + size - 1) / size;
    size = std::min(size, ((last - first + blocks - 1) / blocks + 7) & -8);
  }
  const auto reflect = [&](Index end) {
    for_each_block(source, first, end, size, scratch, epoch,
                   [&](Index rows) { builder_->absorb(factor_, scratch.block, rows, rows); });
    first = end;
  };
  // The first rows tell whether the Gram matrix is worth a try, and give it a fit to start from.
  const Index columns = shape().columns,
              wanted = columns > 128 ? columns + columns / 4 : 3 * columns + 48;
  const Index pilot = std::max<Index>(wanted - counts().samples + 7, 0) & -8;
  // A short memory leaves the columns too nearly dependent.
  const bool remembers = (1 - preparation_.forgetting()) * double(wanted) < 0.5;
  if (builder_->allows_gram() && remembers && gram_pays(shape(), last - first - pilot)) {
    reflect(first + pilot);
    if (absorb_by_gram(source, first, last, size, scratch, epoch)) return;
  }
  reflect(last);
}

bool Triangle::absorb_shifts(const Rows& source) {
  std::optional<Shifts> shifts =
      preparation_.forgetting() == 1 ? source.shifts(intercept()) : std::nullopt;
  if (!shifts) return false;
  if (factor_shifts(std::move(*shifts), preparation_, factor_)) return true;
  clear(has_moments());
  return false;
}

void Triangle::absorb_row(const double* values, double weight, Index time, double* scratch,
                          RowUpdate& update) {
  const Index raw = shape().width(), n = factor_.n, width = factor_.width;
  const auto zero = [](double value) { return value == 0; };
  update.complete = false;
  if (weight == 0 || (!intercept() && std::all_of(values, values + raw, zero))) return;
  update.complete = !shape().complex && time == counts().time + 1;
  update.fade = preparation_.root_forgetting();
  preparation_.prepare_row(values, weight, time, scratch, factor_);
  for (Index part = 0; part < shape().parts(); ++part) {
    double* x = scratch + part * padded(raw);
    update.complete &= preparation_.scale_row(x, factor_);
    kernels::absorb_row(factor_.row(0), factor_.table.cols(), n, width, x, update.rotations.data());
    for (Index j = n; j < width; ++j) factor_.row(n)[j] += x[j] * x[j];
  }
}

void Triangle::merge(const Triangle& other, Scratch& scratch, Index delay, double weight) {
  if (counts().samples == 0 && other.counts().samples > 0 && delay == 0 && weight == 1)
    return void(*this = other);
  merge_rows(other, scratch, delay, weight, true);
}

void Triangle::merge_slopes(const Triangle& other, Scratch& scratch, double weight) {
  merge_rows(other, scratch, 0, weight, false);
}

// Rotations gather the column in the first row, which is then dropped.
void Triangle::release(Index column, bool known_zero) {
  auto entries = factor_.table.col(column).head(column + 1);
  if (!known_zero && entries.squaredNorm() > 0) {
    const Index extent = factor_.table.cols();
    for (Index i = column; i > 0; --i) {
      if (const double norm = std::hypot(entries[i - 1], entries[i]); norm > 0)
        kernels::rotate(entries[i - 1] / norm, entries[i] / norm, factor_.row(i - 1),
                        factor_.row(i), i - 1, extent);
    }
    std::copy(factor_.row(1), factor_.row(column + 1), factor_.row(0));
    factor_.table.row(column).setZero();
  }
  entries.setZero();
}

// The other's data is equivalent to these rows, in this order: one with its residual norms, one
// (two if complex) with the scatter between the means, and those of its [R Z].
void Triangle::merge_rows(const Triangle& other, Scratch& scratch, Index delay, double weight,
                          bool with_means) {
  if (other.counts().samples == 0) return;
  Block& block = scratch.block;
  const Index n = factor_.n, lead = 1 + shape().parts(), room = block.capacity() * shape().parts();
  block.upcoming.runs.clear();
  double root = 1;
  for (Index first = -lead; first < n; first += room) {
    const Index count = std::min(room, n - first), rows = padded(count);
    for (Index j = 0; j < shape().width(); ++j) std::fill_n(block.column(j), rows, 0.0);
    if (first < 0)
      root = preparation_.prepare_merge(other.preparation_, delay, weight, with_means,
                                        block.column(0) + 1, block.stride(), factor_);
    for (Index j = 0; j < factor_.width; ++j) {
      double* x = block.column(j);
      const double unit = root / other.preparation_.scale()[j];
      if (first < 0 && j >= n) x[0] = unit * std::sqrt(other.factor_.row(n)[j]);
      for (Index i = std::max<Index>(first, 0), end = std::min(first + count, j + 1); i < end;
           ++i) {
        x[i - first] = unit * other.factor_.row(i)[j];
      }
      preparation_.scale_values(j, x, rows, kernels::squared_norm(x, rows), factor_);
    }
    builder_->absorb(factor_, block, rows, -first);
  }
  for (size_t k = 0; other.has_moments() && k < factor_.moments.size(); ++k) {
    const Index j = n + Index(k);
    factor_.moments[k] +=
        other.factor_.moments[k] * (root * preparation_.scale()[j] / other.preparation_.scale()[j]);
  }
}

Output Triangle::output(Index k) const {
  const Index n = factor_.n, parts = shape().parts(), at = n + k * parts, last = at + parts - 1;
  const double *high = preparation_.mean_high(), *low = preparation_.mean_low();
  return {factor_.row(0) + n + k,
          factor_.table.cols(),
          factor_.row(n)[n + k],
          preparation_.energy()[n + k],
          preparation_.scale()[n + k],
          {{high[at], low[at]}, {high[last], low[last]}},
          counts()};
}

Triangle Triangle::as_complex() const {
  const Index n = factor_.n, m = shape().outputs;
  Factor wide(2 * n, m);
  for (Index i = 0; i < n; ++i) {
    for (Index j = i; j < n; ++j)
      wide.row(2 * i)[2 * j] = wide.row(2 * i + 1)[2 * j + 1] = factor_.row(i)[j];
  }
  for (Index i = 0; i <= n; ++i) std::copy_n(factor_.row(i) + n, m, wide.row(2 * i) + 2 * n);
  return {preparation_.as_complex(), std::move(wide), *builder_};
}

Matrix Triangle::table() const {
  Matrix table = Matrix::Zero(factor_.n + 5, shape().width());
  table.topLeftCorner(factor_.n + 1, factor_.width) = factor_.table.leftCols(factor_.width);
  table.bottomRows(4) = preparation_.table();
  return table;
}

Triangle Triangle::restored(const Matrix& table, const Counts& counts, Index rows) const {
  const Index n = factor_.n;
  if (table.rows() != n + 5 || table.cols() != shape().width())
    refuse("its triangle has the wrong size");
  const double forgetting = preparation_.forgetting(), samples = double(counts.samples),
               slack = 1 + 1e-6;
  Triangle result({shape(), intercept(), forgetting, table.bottomRows(4), counts}, factor_);
  result.factor_.table.leftCols(factor_.width) = table.topLeftCorner(n + 1, factor_.width);

  const auto within = [](double value, double most) { return value >= 0 && value <= most; };
  bool possible =
      table.allFinite() && within(samples, double(rows)) &&
      within(double(counts.time), double(rows)) && within(counts.sum_f, samples * slack) &&
      within(counts.sum_f2, counts.sum_f * slack) && within(counts.updates, 2 * samples) &&
      std::isfinite(counts.sum_fv) && (samples > 0 ? counts.sum_fv > 0 : counts.sum_fv == 0) &&
      counts.sum_f2 * slack >= (forgetting < 1 ? std::min(samples, 1.0) : samples);
  for (Index j = 0; possible && j < factor_.width; ++j) {
    const double rss = table(n, j), energy = result.preparation_.energy()[j];
    const double squares = table.col(j).head(std::min(j + 1, n)).squaredNorm() + rss;
    int exponent;
    possible = std::frexp(result.preparation_.scale()[j], &exponent) == 0.5 && rss >= 0 &&
               (j >= n || table(j, j) >= 0) && within(energy, 0x1p202) &&
               std::abs(squares - energy) <= 1e-6 * energy + Preparation::kSpentEnergy;
  }
  if (!possible) refuse("no rows could give its triangle and counts");
  return result;
}

}  // namespace sparselse::core
