#include "sparselse/block.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/simd.hpp"

namespace sparselse {

Block::Block(const Shape& shape, Index capacity, Index slack)
    : shape_(shape),
      capacity_(padded(capacity)),
      data_(shape.width() + 4, stride_for(capacity_ * shape.parts() + padded(slack))) {
  ahead.reserve(size_t(shape.columns + shape.outputs + 2));
}

Index Block::best_capacity(const Shape& shape) {
  // A narrow block stays in the first-level cache, and a wide one in the second.
  const Index width = shape.unknowns() + shape.outputs;
  const Index least = width > 2 * kMaxColumns ? 32 : 128, most = width <= 8 ? 512 : 384;
  const Index rows = std::clamp(98304 / width, least, most);
  return (rows / shape.parts()) & -16;
}

void Block::exclude_silence() {
  const double* y = column(shape_.unknowns());
  Index zeros = 0;
  for (Index i = 0; i < rows; ++i) zeros += y[i] == 0;
  for (Index i = 0; zeros > 0 && i < rows; ++i) {
    Index j = shape_.width() - 1;
    while (j >= 0 && column(j)[i] == 0) --j;
    if (j >= 0) continue;
    if (!weighted) std::fill_n(weights(), rows, 1.0);
    weighted = true;
    weights()[i] = 0;
  }
}

// decay[capacity - 1 - age] = forgetting^age, cut off long before it would be denormal.
void Block::tabulate_decay(double forgetting) {
  if (tabulated_ == forgetting) return;
  tabulated_ = forgetting;
  double f = 1;
  for (Index i = capacity_ - 1; i >= 0; --i) {
    decay()[i] = f;
    f = f > 1e-150 ? f * forgetting : 0;
  }
}

Block::Tally Block::weigh(double forgetting, bool intercept) {
  using namespace simd;
  const Index count = rows, extent = padded(rows), whole = rows & -kLanes;
  if (!intercept) exclude_silence();
  const auto real = lane_numbers() < double(count - whole);
  if (whole < count) {
    for (Index j = 0; j <= shape_.width(); ++j) {
      store(column(j) + whole, real ? load(column(j) + whole) : Vec{});
    }
  }
  uniform_ = !weighted && forgetting == 1;
  heaviest_ = 0;
  if (uniform_) return {count, count - 1, double(count), double(count), double(count)};

  double *v = weights(), *fv = shares(), *root = roots();
  if (!weighted) std::fill(std::fill_n(v, count, 1.0), v + extent, 0.0);
  Tally tally;
  tally.last = count - 1;
  while (tally.last >= 0 && v[tally.last] == 0) --tally.last;
  if (tally.last < 0) return tally;
  for (Index i = 0; i < count; ++i) tally.samples += v[i] != 0;

  if (forgetting == 1) {
    tally.sum_f = tally.sum_f2 = double(tally.samples);
  } else {
    tabulate_decay(forgetting);
    const double* f = decay() + (capacity_ - 1 - tally.last);
    for (Index i = 0; i <= tally.last; ++i) root[i] = v[i] != 0 ? f[i] : 0;
    std::fill(root + tally.last + 1, root + extent, 0.0);
    tally.sum_f = total(extent, [=](Index i) { return load(root + i); });
    tally.sum_f2 = squared_norm(root, extent);
    for (Index i = 0; i < extent; ++i) v[i] *= root[i];
  }
  tally.sum_fv = total(extent, [=](Index i) { return load(v + i); });
  for (Index i = 0; i < extent; ++i) root[i] = std::sqrt(v[i]);
  if (intercept) {
    const double inverse = 1 / tally.sum_fv;
    for (Index i = 0; i < extent; ++i) fv[i] = v[i] * inverse;
    // Any row of at least half the average weight lies near enough to the mean to serve as pivot.
    heaviest_ = tally.last;
    while (heaviest_ > 0 && fv[heaviest_] * double(count) < 0.5) --heaviest_;
  }
  return tally;
}

Block::Mean Block::mean(const double* x) const {
  using namespace simd;
  const double pivot = x[heaviest_];
  if (!uniform_) {
    const double* share = shares();
    return {pivot,
            total(padded(rows), [=](Index i) { return (load(x + i) - pivot) * load(share + i); })};
  }
  const Index whole = rows & -kLanes;
  double offset = total(whole, [=](Index i) { return load(x + i) - pivot; });
  if (whole < rows) {
    offset += sum(lane_numbers() < double(rows - whole) ? load(x + whole) - pivot : Vec{});
  }
  return {pivot, offset / double(rows)};
}

double Block::center(double* x, Mean about) const {
  using namespace simd;
  const auto centered = [=](Index i) { return (load(x + i) - about.pivot) - about.offset; };
  const auto put = [=](Index i, Vec value) { return store(x + i, value), value * value; };
  if (!uniform_) {
    const double* root = roots();
    return total(padded(rows), [=](Index i) { return put(i, centered(i) * load(root + i)); });
  }
  const Index whole = rows & -kLanes;
  double energy = total(whole, [=](Index i) { return put(i, centered(i)); });
  if (whole < rows) {
    energy += sum(put(whole, lane_numbers() < double(rows - whole) ? centered(whole) : Vec{}));
  }
  return energy;
}

double Block::apply_weights(double* x) const {
  return uniform_ ? simd::squared_norm(x, padded(rows)) : center(x, {0, 0});
}

Index Block::to_real_form() {
  const Index half = padded(rows);
  if (shape_.complex) real_form(shape_, column(0), column(0) + half, stride(), half);
  return half * shape_.parts();
}

void real_form(const Shape& shape, double* top, double* bottom, Index stride, Index rows) {
  const Index n = shape.unknowns();
  for (Index j = 0; j < n; j += 2) {
    const Index re = j * stride, im = re + stride;
    for (Index i = 0; i < rows; ++i) bottom[re + i] = top[im + i];
    for (Index i = 0; i < rows; ++i) bottom[im + i] = top[re + i];
    for (Index i = 0; i < rows; ++i) top[im + i] = -top[im + i];
  }
  for (Index k = 0; k < shape.outputs; ++k) {
    const Index to = (n + k) * stride, re = (n + 2 * k) * stride, im = re + stride;
    for (Index i = 0; i < rows; ++i) top[to + i] = top[re + i];
    for (Index i = 0; i < rows; ++i) bottom[to + i] = top[im + i];
  }
}

}  // namespace sparselse
