#include "core/select/subset.hpp"

#include <algorithm>
#include <cmath>

#include "core/kernels/triangular.hpp"

namespace sparselse::core {
namespace {

// So few fill one vector, and cost no more than the members alone.
constexpr Index kMostColumnsToReflectAtOnce = 8;

}  // namespace

Subset::Subset(Index columns, Index largest_group)
    : width_(padded(columns)),
      stride_(width_ % 64 == 0 ? width_ + 8
                               : width_),  // or a column would fill one set of the cache
      w_(columns, stride_),
      l_(columns, stride_),
      v_(columns, stride_),
      group_(largest_group + 1, width_),
      z_(Vector::Zero(width_)),
      residual_(z_),
      gain_(width_),
      variance_(width_),
      members_(size_t(columns)),
      heights_(size_t(columns)),
      reflections_(size_t(columns)) {}

void Subset::copy_rows(Table from) {
  for (Index i = 0; i < rows_; ++i) kernels::copy(from.row(i), w(i), width_);
}

void Subset::restart(Index rows) {
  rows_ = rows;
  triangle_ = {};
  size_ = reach_ = 0;
  reflected_ = banded_ = whole_ = false;
  parent_version_ = -1;
  ++version_;
}

void Subset::assign_all(const Factor& factor) {
  restart(factor.n);
  triangle_ = {factor.row(0), factor.table.cols()};
  size_ = reach_ = factor.n;
  banded_ = whole_ = true;
  double* inverse = gain_.data();
  for (Index j = 0; j < size_; ++j) {
    members_[j] = j;
    inverse[j] = 1 / factor.row(j)[j];
  }
  kernels::invert_triangle(triangle_.data, triangle_.stride, inverse, size_, stride_, l(0),
                           variance_.data());
}

void Subset::update_all(const Factor& factor, const RowUpdate& update) {
  triangle_ = {factor.row(0), factor.table.cols()};
  ++version_;
  kernels::rotate_inverse(update.rotations.data(), 1 / update.fade, size_, stride_, l(0),
                          variance_.data());
}

void Subset::assign_independent(const Factor& factor, const Indices& order,
                                const double* uncertainty) {
  restart(factor.n);
  copy_rows({factor.row(0), factor.table.cols()});
  for (Index j = 0; j < rows_; ++j) heights_[j] = j + 1;
  for (Index column : order) append(column, uncertainty);
}

void Subset::load(const double* z, Index stride, double rss) {
  for (Index i = 0; i < rows_; ++i) z_[i] = z[i * stride];
  outer_rss_ = rss;
  ++loads_;
  for (Index k = 0; reflected_ && k < size_; ++k) reflect(k, z_.data());
}

void Subset::assign(const Subset& parent, const Mask& chosen, const Indices& term_of) {
  bool same = parent_version_ == parent.version_;
  Index count = 0;
  for (Index i = 0; same && i < parent.size_; ++i) {
    const Index column = parent.members_[i];
    if (chosen[term_of[column]]) same = count < size_ && members_[count++] == column;
  }
  if (!same || count != size_) {
    restart(parent.size_);
    if (parent.whole_ && rows_ > kMostColumnsToReflectAtOnce) {
      triangle_ = parent.triangle_;
      for (Index j = 0; j < rows_; ++j) {
        heights_[j] = j + 1;
        members_[size_] = j;
        size_ += chosen[term_of[j]] != 0;
      }
      reflect_members();
    } else {
      copy_rows(parent.held());
      for (Index i = 0; i < rows_; ++i) {
        const Index column = parent.members_[i];
        heights_[column] = i + 1;
        if (chosen[term_of[column]]) append(column, nullptr);
      }
    }
    parent_version_ = parent.version_;
  } else if (parent_loads_ == parent.loads_) {
    return;
  }
  parent_loads_ = parent.loads_;
  load(parent.z_.data(), 1, parent.rss());
}

void Subset::assign_for_pruning(const Subset& parent) {
  restart(parent.size_);
  copy_rows(parent.held());
  size_ = reach_ = rows_;
  kernels::copy(parent.l(0), l(0), size_ * stride_);
  members_ = parent.members_;
  banded_ = std::is_sorted(members(), members() + size_);
  load(parent.z_.data(), 1, parent.rss());
}

// Records the reflection that leaves of a column, from row k to `end`, only what it returns.
// `alpha` is the first of those entries, and `below` the squares of the others.
inline double Subset::choose_reflection(Index k, Index end, double alpha, double below) {
  reflections_[k] = {k, 0, 0};
  if (end == k + 1) return alpha;
  const double squared = alpha * alpha + below, beta = -std::copysign(std::sqrt(squared), alpha);
  reflections_[k] = {end, alpha - beta, 1 / (squared - alpha * beta)};
  reflected_ = true;
  return beta;
}

// Each member's column is laid out in the row of v_ that is to hold its reflection. Above that, it
// keeps its part of the small triangle.
void Subset::reflect_members() {
  for (Index k = 0; k < size_; ++k) {
    const Index column = members_[k];
    double* x = v(k);
    kernels::clear_last(x, padded(reach_ = column + 1));
    for (Index i = 0; i <= column; ++i) x[i] = triangle_.row(i)[column];
  }
  for (Index k = 0; k < size_; ++k) {
    checkpoint_square(width_);
    const Index column = members_[k], end = column + 1;
    double* x = v(k);
    for (Index i = 0; i < k; ++i) reflect(i, x);
    for (Index i = 0; i < k; ++i) w(i)[column] = x[i];
    const double beta = w(k)[column] =
        choose_reflection(k, end, x[k], kernels::squares_between(x, k + 1, end));
    kernels::extend_inverse(w(0), k, column, 1 / beta, width_, stride_, l(0));
  }
}

// The members keep their values to the bit, so no result depends on whether this has run.
void Subset::reflect_others() {
  if (!triangle_.data) return;
  for (Index k = 0; k < size_; ++k) residual_[k] = w(k)[members_[k]];
  copy_rows(std::exchange(triangle_, {}));
  for (Index k = 0; k < size_; ++k) {
    checkpoint_square(width_);
    const auto [end, head, gamma] = reflections_[k];
    v(k)[k] = head;
    if (end > k) kernels::reflect_rows(v(k), gamma, k, end, width_, stride_, w(0));
  }
  for (Index k = 0; k < size_; ++k) {
    for (Index i = 0; i < k; ++i) w(i)[members_[k]] = v(k)[i];
    w(k)[members_[k]] = residual_[k];
  }
}

// Makes `column` the next member by one Householder reflection of W, which it records.
bool Subset::append(Index column, const double* uncertainty) {
  const Index k = size_, end = std::max(reach_, heights_[column]), stride = stride_;
  if (end <= k) return false;
  checkpoint_square(width_);
  double *W = w(0), *x = v(k);
  double below = 0;
  for (Index i = k + 1; i < end; ++i) {
    x[i] = W[i * stride + column];
    below += x[i] * x[i];
  }
  const double inverse = 1 / choose_reflection(k, end, W[k * stride + column], below);
  kernels::extend_inverse(W, k, column, inverse, width_, stride, l(0));
  if (uncertainty) {
    // |R_jj| <= u_j + sum |c_i| u_i, divided by |R_jj|
    double relative_error = std::abs(inverse) * uncertainty[column];
    for (Index i = 0; i < k; ++i)
      relative_error += std::abs(l(k)[members_[i]]) * uncertainty[members_[i]];
    if (!(relative_error < 1)) return false;
  }

  x[k] = reflections_[k].head;
  if (end > k + 1) kernels::reflect_rows(x, reflections_[k].gamma, k, end, width_, stride, W);
  members_[size_++] = column;
  reach_ = end;
  return true;
}

inline void Subset::reflect(Index k, double* x) {
  const auto [end, head, gamma] = reflections_[k];
  if (end > k) kernels::reflect_vector(head, v(k), gamma, k, end, x);
}

void Subset::add(Index column) {
  reflect_others();
  append(column, nullptr);
  reflect(size_ - 1, z_.data());
  parent_version_ = -1;
}

// The rotations that restore the triangle also restore its inverse, whose last row then goes.
void Subset::drop(Index column) {
  reflect_others();
  checkpoint_square(width_);
  Index i = std::find(members(), members() + size_, column) - members();
  for (--size_; i < size_; ++i) {
    const Index next = members_[i] = members_[i + 1];
    const double a = w(i)[next], b = w(i + 1)[next], squared = a * a + b * b;
    const double inverse = std::sqrt(squared) * (1 / squared), c = a * inverse, s = b * inverse;
    kernels::rotate(c, s, w(i), w(i + 1), banded_ ? next : 0, width_);
    kernels::rotate(c, s, l(i), l(i + 1), 0, banded_ ? padded(next + 1) : width_);
    const double z = z_[i];
    z_[i] = c * z + s * z_[i + 1];
    z_[i + 1] = c * z_[i + 1] - s * z;
  }
  for (i = 0; i < size_; ++i) l(i)[column] = 0;
  parent_version_ = -1;
}

double Subset::rss(Index count) const {
  return outer_rss_ + kernels::squares_between(z_.data(), count, rows_);
}

void Subset::solve(double* x) const {
  const Index* member = members();
  const Table W = held();
  for (Index i = size_ - 1; i >= 0; --i) {
    const double* row = W.row(i);
    double even = z_[i], odd = 0;
    Index k = size_ - 1;
    for (; k > i + 1; k -= 2) {
      even -= row[member[k]] * x[member[k]];
      odd -= row[member[k - 1]] * x[member[k - 1]];
    }
    if (k > i) even -= row[member[k]] * x[member[k]];
    x[member[i]] = (even + odd) * (1 / row[member[i]]);  // the quotient does not wait for the sum
  }
}

// gain_j = (m_j . z)^2 / (m_j . m_j) over those rows: of L for members, of W for the others.
void Subset::score(const double* rows, Index first, Index last, double* squares) {
  checkpoint_square(width_);
  kernels::project_columns(rows, z_.data(), first, last, width_, stride_,
                           banded_ ? members() : nullptr, gain_.data(), squares);
}

void Subset::score_members() {
  if (!whole_) return score(l(0), 0, size_, variance_.data());
  checkpoint_square(width_);
  kernels::project_inverse(l(0), size_, stride_, z_.data(), variance_.data(), gain_.data());
}

void Subset::score_others() {
  reflect_others();
  score(w(0), size_, rows_, nullptr);
}

// A column is at least as far from the members as from all other columns, which is 1 / variance.
bool Subset::bound_others(const double* variance) {
  if (!triangle_.data) return false;
  residual_ = z_;
  residual_.head(size_).setZero();
  for (Index k = size_ - 1; k >= 0; --k) reflect(k, residual_.data());
  kernels::weighted_products(triangle_.data, triangle_.stride, rows_, residual_.data(), variance,
                             gain_.data());
  return true;
}

// The squared length of z's projection on those columns, by modified Gram-Schmidt.
double Subset::joint_gain(const Index* columns, Index count, bool members) const {
  const Index first = members ? 0 : size_, length = members ? size_ : rows_ - size_;
  if (count == 2) {  // as in every complex fit; the same without a copy
    const double *rows = (members ? l_ : w_).data() + first * stride_, *z = z_.data() + first;
    const double *a = rows + columns[0], *b = rows + columns[1];
    double aa = 1e-300, ab = 0, az = 0, bb = 1e-300, bz = 0;
    for (Index i = 0; i < length; ++i) {
      const double own = a[i * stride_];
      aa += own * own, ab += own * b[i * stride_], az += own * z[i];
    }
    for (Index i = 0; i < length; ++i) {
      const double rest = b[i * stride_] - ab / aa * a[i * stride_];
      bb += rest * rest, bz += rest * (z[i] - az / aa * a[i * stride_]);
    }
    return az * az / aa + bz * bz / bb;
  }
  auto x = group_.leftCols(length);
  for (Index c = 0; c < count; ++c)
    x.row(c) = (members ? l_ : w_).col(columns[c]).segment(first, length);
  x.row(count) = z_.segment(first, length);
  double gain = 0;
  for (Index c = 0; c < count; ++c) {
    checkpoint_square(count);
    const double inverse = 1 / (x.row(c).squaredNorm() + 1e-300);
    for (Index later = c + 1; later <= count; ++later) {
      const double product = x.row(c).dot(x.row(later));
      if (later == count) gain += product * product * inverse;
      if (c + 1 < count) x.row(later) -= product * inverse * x.row(c);
    }
  }
  return gain;
}

}  // namespace sparselse::core
