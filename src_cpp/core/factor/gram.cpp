#include "core/factor/gram.hpp"

#include <cmath>

#include "core/kernels/gram.hpp"
#include "core/kernels/products.hpp"
#include "core/rows/reading.hpp"

namespace sparselse::core {

void GramBuilder::reserve(const Shape& shape) {
  n_ = shape.unknowns();
  width_ = n_ + shape.outputs;
  products_.resize(n_ + 1, padded(width_));
  pilots_.setZero(shape.outputs, padded(n_));
  sums_.resize(kSumRows, padded(n_));
  raw_pilots_.setZero(2, padded(n_));
  squares_.resize(width_);
  excess_.resize(shape.outputs);
  v_.resize(n_);
  condition_.reserve(n_);
}

bool GramBuilder::begin(const Factor& factor, const double* energy, bool complex, double rows) {
  // Few rows exaggerate the condition.
  if (!condition_.is_moderate(factor.table, energy, 1 - double(n_) / rows)) return false;
  complex_ = complex;
  products_.setZero();
  sums_.setZero();
  for (Index k = 0; k < pilots_.rows(); ++k) {
    pilots_.row(k).head(n_) = factor.table.col(n_ + k).head(n_);
    back_substitute(factor.table, &pilots_(k, 0));
  }
  return true;
}

void GramBuilder::add(Block& block, Index rows) {
  const kernels::Columns columns{block.column(0), block.stride(), rows, rows};
  kernels::Prefetcher prefetcher(block.upcoming, rows);
  for (Index j = n_; j < width_; ++j) {
    kernels::subtract_prediction(columns, n_, &pilots_(j - n_, 0), block.column(j),
                                 &sums_(j == n_ ? kSums : kUnwanted, 0), prefetcher);
    products_(n_, j) += kernels::squared_norm(block.column(j), rows);
  }
  kernels::add_products(columns, n_, width_, complex_ ? rows / 2 : rows, products_.data(),
                        products_.cols(), prefetcher);
}

void GramBuilder::fade(double weight) {
  kernels::fade(weight, products_.data(), 0, products_.size());
  kernels::fade(std::sqrt(weight), &sums_(kSums, 0), 0, sums_.cols());
}

// Wide columns of the caller's would not stay in the cache, and narrow rows do not fill a vector.
bool GramBuilder::reads_in_place(const detail::Problem& arrays) {
  const View& A = arrays.A;
  if (arrays.y.cols != 1) return false;
  if (A.dtype == Dtype::c128)
    return uintptr_t(A.data) % 8 == 0 && A.col_stride == 16 && A.row_stride == 16 * A.cols &&
           A.cols >= 6;
  return holds_aligned_doubles(A) &&
         (A.row_stride == 8 ? A.cols <= 48
                            : A.col_stride == 8 && A.row_stride == 8 * A.cols && A.cols >= 12);
}

Index GramBuilder::add_in_place(const Rows& source, const detail::Problem& arrays, Index first,
                                Index last, Block& block, Moments* moments) {
  const View &A = arrays.A, &y = arrays.y;
  const bool by_column = A.row_stride == 8;
  const Index most = by_column
                         ? block.capacity()
                         : std::min(block.capacity(), std::clamp<Index>(4096 / n_, 64, 256) & -8),
              stride = products_.cols();
  const Index parts = complex_ ? 2 : 1;
  double *e = block.column(0), *ones = block.column(parts);
  // With pairs (re, im) as the rows, each part of y has the first fit in another order.
  for (Index part = 0; part < parts; ++part) {
    for (Index j = 0; j < n_; ++j)
      raw_pilots_(part, j) = real_form_entry(block.shape(), pilots_.data(), part, j);
  }
  std::fill_n(ones, most, 1.0);
  Index samples = last - first;
  squares_[n_] = 0;
  double residual_squares = 0;
  for (Index rows; first < last; first += rows) {
    rows = std::min(most, last - first);
    checkpoint(double(rows * n_));
    copy_columns(y.middle_rows(first, rows), e, block.stride(), complex_);
    for (Index part = 0; part < parts; ++part)
      squares_[n_] += kernels::squared_norm(block.column(part), rows);
    const double* data = reinterpret_cast<const double*>(A.data + first * A.row_stride);
    for (Index i = 0, zeros = (Eigen::ArrayXd::Map(e, rows) == 0).count(); zeros > 0 && i < rows;
         ++i)
      samples -= e[i] == 0 && block.column(parts - 1)[i] == 0 &&
                 Vector::Map(data + i * A.row_stride / 8, n_,
                             Eigen::InnerStride<>(A.col_stride / 8 / parts))
                     .isZero(0);

    if (by_column) {
      block.upcoming.runs.clear();
      source.locate(first + rows, std::min(most, source.count - first - rows), block);
      kernels::Prefetcher prefetcher(block.upcoming, rows);
      const kernels::Columns columns{const_cast<double*>(data), A.col_stride / 8, rows, rows};
      kernels::subtract_prediction(columns, n_, pilots_.data(), e, &sums_(kSums, 0), prefetcher);
      kernels::add_products(columns, n_, n_, rows, products_.data(), stride, prefetcher);
      kernels::cross_products(e, 1, data, n_, columns.stride, rows, false, v_.data(), 0);
      sums_.row(kWithResiduals).head(n_) += v_;
    } else {
      kernels::add_row_products({data, n_, rows, n_}, products_.data(), stride);
      for (Index part = 0; part < parts; ++part) {
        kernels::subtract_row_prediction(
            {data, n_, rows, n_}, &raw_pilots_(part, 0), block.column(part),
            ones - block.column(part), &sums_(part ? kImaginary : kWithResiduals, 0), sums_.cols());
      }
    }
    for (Index part = 0; part < parts; ++part) {
      const auto own = kernels::moments(block.column(part), rows);
      residual_squares += own[1];
      if (moments) *moments += {own[0], own[1], own[2], own[3]};
    }
  }
  for (Index i = 0; !by_column && i < n_; ++i) {
    for (Index j = i + 1; j < n_; ++j) products_(i, j) = products_(j, i);
  }
  products_.rightCols(stride - n_).setZero();
  squares_.head(n_) = products_.diagonal().head(n_);
  if (complex_) pairs_to_real_form();
  products_.col(n_) << sums_.row(kWithResiduals).head(n_).transpose(), residual_squares;
  return samples;
}

// Rows [re im] were read where [re -im] and [im re] are meant.
void GramBuilder::pairs_to_real_form() {
  for (Index j = 0; j < n_; j += 2) {
    squares_[j] = squares_[j + 1] += squares_[j];
    for (Index row : {kWithResiduals, kSums}) {
      sums_(row, j) += sums_(kImaginary + row, j + 1);
      sums_(row, j + 1) = sums_(kImaginary + row, j) - sums_(row, j + 1);
    }
    products_.row(j + 1).head(n_) *= -1;
    products_.col(j + 1).head(n_) *= -1;
  }
}

// The products were those of the rows [re -im] alone. Those of [im re] follow from them.
void GramBuilder::add_conjugate_rows() {
  for (Index i = 0; i < n_; i += 2) {
    for (Index j = i; j < n_; j += 2) {
      auto pair = products_.block<2, 2>(i, j);
      const double same = pair.trace(), crossed = j > i ? pair(0, 1) - pair(1, 0) : 0;
      pair << same, crossed, -crossed, same;
    }
  }
}

bool GramBuilder::finish(Factor& factor, const double* energy) {
  if (complex_) add_conjugate_rows();
  factor.table.block(0, n_, n_, width_ - n_).setZero();  // what the first fit leaves of Z
  if (!kernels::cholesky(products_.data(), factor.row(0), n_, products_.cols())) return false;
  if (!condition_.is_moderate(products_, energy)) return false;
  for (Index j = n_; j < width_; ++j) {
    auto z = products_.col(j).head(n_);
    const double squares = products_(n_, j) + factor.table(n_, j), rss = squares - z.squaredNorm();
    if (!keeps_digits_of_rss(squares, rss, energy[j])) return false;
    products_(n_, j) = std::max(rss, 0.0);
    v_ = z;
    back_substitute(products_, v_.data());
    excess_[j - n_] = sums_.row(kSums).head(n_).dot(v_);
    for (Index i = 0; i < n_; ++i)
      z[i] += products_.row(i).segment(i, n_ - i).dot(pilots_.row(j - n_).segment(i, n_ - i));
  }
  factor.table = products_;
  return true;
}

}  // namespace sparselse::core
