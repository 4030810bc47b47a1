#include "core/select/subset.hpp"

#include <algorithm>
#include <cmath>

#include "core/kernels/triangular.hpp"

namespace sparselse::core {

Subset::Subset(Index columns, Index largest_group)
    : width_(padded(columns)),
      w_(columns, width_),
      l_(columns, width_),
      v_(columns, width_),
      group_(largest_group + 1, width_),
      z_(width_),
      gain_(width_),
      variance_(width_),
      members_(size_t(columns)),
      heights_(size_t(columns)),
      reflections_(size_t(columns)) {}

void Subset::restart(const double* rows, Index stride, Index count) {
  for (Index i = 0; i < count; ++i) kernels::copy(rows + i * stride, w(i), width_);
  rows_ = count;
  size_ = reach_ = 0;
  reflected_ = banded_ = false;
  parent_version_ = -1;
  ++version_;
}

void Subset::assign_all(const Factor& factor) {
  restart(factor.row(0), factor.table.cols(), factor.n);
  size_ = reach_ = factor.n;
  banded_ = true;
  double* inverse = gain_.data();
  for (Index j = 0; j < size_; ++j) {
    members_[j] = j;
    inverse[j] = 1 / w(j)[j];
  }
  kernels::invert_triangle(w(0), inverse, size_, width_, l(0), variance_.data());
}

void Subset::update_all(const Factor& factor, const RowUpdate& update) {
  // What lies left of the diagonal's vector is 0 already.
  for (Index i = 0; i < size_; ++i) {
    const Index from = padded(i + 1) - padded(1);
    kernels::copy(factor.row(i) + from, w(i) + from, width_ - from);
  }
  ++version_;
  kernels::rotate_inverse(update.rotations.data(), 1 / update.fade, size_, width_, l(0),
                          variance_.data());
}

void Subset::assign_independent(const Factor& factor, const Indices& order,
                                const double* uncertainty) {
  restart(factor.row(0), factor.table.cols(), factor.n);
  for (Index j = 0; j < rows_; ++j) heights_[j] = j + 1;
  for (Index column : order) append(column, uncertainty);
}

void Subset::load(const double* z, Index stride, double rss) {
  for (Index i = 0; i < rows_; ++i) z_[i] = z[i * stride];
  outer_rss_ = rss;
  ++loads_;
  for (Index k = 0; reflected_ && k < size_; ++k) reflect_z(k);
}

void Subset::assign(const Subset& parent, const Mask& chosen, const Indices& term_of) {
  bool same = parent_version_ == parent.version_;
  Index count = 0;
  for (Index i = 0; same && i < parent.size_; ++i) {
    const Index column = parent.members_[i];
    if (chosen[term_of[column]]) same = count < size_ && members_[count++] == column;
  }
  if (!same || count != size_) {
    restart(parent.w(0), width_, parent.size_);
    for (Index i = 0; i < rows_; ++i) {
      const Index column = parent.members_[i];
      heights_[column] = i + 1;
      if (chosen[term_of[column]]) append(column, nullptr);
    }
    parent_version_ = parent.version_;
  } else if (parent_loads_ == parent.loads_) {
    return;
  }
  parent_loads_ = parent.loads_;
  load(parent.z_.data(), 1, parent.rss());
}

void Subset::assign_for_pruning(const Subset& parent) {
  restart(parent.w(0), width_, parent.size_);
  size_ = reach_ = rows_;
  kernels::copy(parent.l(0), l(0), size_ * width_);
  members_ = parent.members_;
  banded_ = std::is_sorted(members(), members() + size_);
  load(parent.z_.data(), 1, parent.rss());
}

// Makes `column` the next member by one Householder reflection of W, which it records.
bool Subset::append(Index column, const double* uncertainty) {
  const Index k = size_, end = std::max(reach_, heights_[column]), width = width_;
  if (end <= k) return false;
  checkpoint_square(width);
  double *W = w(0), *L = l(0), *v = v_.data() + k * width;
  const double alpha = W[k * width + column];
  double below = 0;
  for (Index i = k + 1; i < end; ++i) {
    v[i] = W[i * width + column];
    below += v[i] * v[i];
  }
  const double squared = alpha * alpha + below;
  const double beta = end == k + 1 ? alpha : -std::copysign(std::sqrt(squared), alpha);

  const double inverse = 1 / beta;
  kernels::extend_inverse(W, k, column, inverse, width, L);
  if (uncertainty) {
    // |R_jj| <= u_j + sum |c_i| u_i, divided by |R_jj|
    double relative_error = std::abs(inverse) * uncertainty[column];
    for (Index i = 0; i < k; ++i)
      relative_error += std::abs(l(k)[members_[i]]) * uncertainty[members_[i]];
    if (!(relative_error < 1)) return false;
  }

  reflections_[k] = {k, 0};
  if (end > k + 1) {
    v[k] = alpha - beta;
    const double gamma = 1 / (squared - alpha * beta);
    reflections_[k] = {end, gamma};
    reflected_ = true;
    kernels::reflect_rows(v, gamma, k, end, width, W);
  }
  members_[size_++] = column;
  reach_ = end;
  return true;
}

void Subset::reflect_z(Index k) {
  const auto [end, gamma] = reflections_[k];
  const double* v = v_.data() + k * width_;
  double* z = z_.data();
  double even = 0, odd = 0;
  Index i = k;
  for (; i + 1 < end; i += 2) {
    even += v[i] * z[i];
    odd += v[i + 1] * z[i + 1];
  }
  if (i < end) even += v[i] * z[i];
  const double d = (even + odd) * gamma;
  for (i = k; i < end; ++i) z[i] -= d * v[i];
}

void Subset::add(Index column) {
  append(column, nullptr);
  reflect_z(size_ - 1);
  parent_version_ = -1;
}

// The rotations that restore the triangle also restore its inverse, whose last row then goes.
void Subset::drop(Index column) {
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
  double rest = 0;
  for (Index i = count; i < rows_; ++i) rest += z_[i] * z_[i];
  return outer_rss_ + rest;
}

void Subset::solve(double* x) const {
  const Index* member = members();
  for (Index i = size_ - 1; i >= 0; --i) {
    const double* row = w(i);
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
  kernels::project_columns(rows, z_.data(), first, last, width_, banded_ ? members() : nullptr,
                           gain_.data(), squares);
}

void Subset::score_members() { score(l(0), 0, size_, variance_.data()); }

void Subset::score_others() { score(w(0), size_, rows_, nullptr); }

// The squared length of z's projection on those columns, by modified Gram-Schmidt.
double Subset::joint_gain(const Index* columns, Index count, bool members) const {
  const Index first = members ? 0 : size_, length = members ? size_ : rows_ - size_;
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
