#include "core/rows/block.hpp"

#include <algorithm>

namespace sparselse::core {

Block::Block(const Shape& shape, Index capacity, Index slack)
    : shape_(shape),
      capacity_(padded(capacity)),
      slack_(slack),
      data_(shape.width() + 1, stride_for(capacity_ * shape.parts() + padded(slack))) {
  upcoming.runs.reserve(size_t(shape.columns + shape.outputs + 2));
}

Index Block::best_capacity(const Shape& shape) {
  // A narrow block stays in the first-level cache, and a wide one in 3/4 MB of the second.
  constexpr Index kCachedDoubles = 768 * 1024 / sizeof(double);
  const Index width = shape.unknowns() + shape.outputs;
  const Index least = width > 2 * kMaxColumns ? 32 : 128, most = width <= 8 ? 512 : 384;
  return (std::clamp(kCachedDoubles / width, least, most) / shape.parts()) & -16;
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

}  // namespace sparselse::core
