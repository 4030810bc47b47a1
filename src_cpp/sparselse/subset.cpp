#include "sparselse/subset.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/simd.hpp"

namespace sparselse {

using simd::in_groups;
using simd::unroll;
using simd::Vec;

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
  for (Index i = 0; i < count; ++i) simd::copy(rows + i * stride, w(i), width_);
  rows_ = count;
  size_ = reach_ = 0;
  reflected_ = banded_ = false;
  parent_version_ = -1;
  ++version_;
}

// Row j of L is (e_j - sum_i R_ij L_i) / R_jj. Four rows of one strip of lanes go together.
void Subset::assign_all(const Triangle& triangle) {
  const Index n = w_.rows(), width = width_;
  restart(triangle.row(0), triangle.stride(), n);
  size_ = reach_ = n;
  const double* R = w(0);
  double *L = l(0), *inverse = gain_.data();
  for (Index j = 0; j < n; ++j) {
    members_[j] = j;
    inverse[j] = 1 / R[j * width + j];
  }
  for (Index strip = 0; strip < n; strip += kLanes) {
    checkpoint_square(n);
    for (Index j = 0; j < strip; ++j) simd::store(L + j * width + strip, Vec{});
    const Vec numbers = simd::lane_numbers() + double(strip);
    Vec squares{};
    in_groups<4>(strip, n, [&](Index j, auto count) SPARSELSE_INLINE {
      Vec x[count];
      unroll<count>([&](auto q) SPARSELSE_INLINE {
        x[q] = numbers == double(j + q) ? simd::splat(1) : Vec{};
      });
      for (Index i = strip; i < j; ++i) {
        const Vec above = simd::load(L + i * width + strip);
        unroll<count>([&](auto q) SPARSELSE_INLINE { x[q] -= R[i * width + j + q] * above; });
      }
      unroll<count>([&](auto q) SPARSELSE_INLINE {
        unroll<q>([&](auto p) SPARSELSE_INLINE { x[q] -= R[(j + p) * width + j + q] * x[p]; });
        x[q] *= inverse[j + q];
        squares += x[q] * x[q];
        simd::store(L + (j + q) * width + strip, x[q]);
      });
    });
    simd::store(variance_.data() + strip, squares);
  }
}

void Subset::assign_independent(const Triangle& triangle, const Indices& order,
                                const double* uncertainty) {
  restart(triangle.row(0), triangle.stride(), w_.rows());
  for (Index j = 0; j < rows_; ++j) heights_[j] = j + 1;
  for (Index column : order) append(column, uncertainty);
}

void Subset::load(const double* z, Index stride, double rss) {
  for (Index i = 0; i < rows_; ++i) z_[i] = z[i * stride];
  outer_rss_ = rss;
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
  }
  load(parent.z_.data(), 1, parent.rss());
}

void Subset::assign_for_pruning(const Subset& parent) {
  restart(parent.w(0), width_, parent.size_);
  size_ = reach_ = rows_;
  simd::copy(parent.l(0), l(0), size_ * width_);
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
  in_groups<4>(0, width / kLanes, [&](Index first, auto count) SPARSELSE_INLINE {
    const Index at = first * kLanes;
    Vec x[count];
    unroll<count>([&](auto s) SPARSELSE_INLINE {
      x[s] = simd::lane_numbers() == double(column - at - s * kLanes) ? simd::splat(1) : Vec{};
    });
    for (Index i = 0; i < k; ++i) {
      unroll<count>([&](auto s) SPARSELSE_INLINE {
        x[s] -= W[i * width + column] * simd::load(L + i * width + at + s * kLanes);
      });
    }
    unroll<count>([&](auto s) SPARSELSE_INLINE {
      simd::store(L + k * width + at + s * kLanes, x[s] * inverse);
    });
  });
  if (uncertainty) {
    // |R_jj| <= u_j + sum |c_i| u_i, divided by |R_jj|
    double doubt = std::abs(inverse) * uncertainty[column];
    for (Index i = 0; i < k; ++i) doubt += std::abs(l(k)[members_[i]]) * uncertainty[members_[i]];
    if (!(doubt < 1)) return false;
  }

  reflections_[k] = {k, 0};
  if (end > k + 1) {
    v[k] = alpha - beta;
    const double gamma = 1 / (squared - alpha * beta);
    reflections_[k] = {end, gamma};
    reflected_ = true;
    in_groups<4>(0, width / kLanes, [&](Index first, auto count) SPARSELSE_INLINE {
      double* strip = W + first * kLanes;
      Vec d[count] = {};
      for (Index i = end - 1; i >= k; --i) {
        unroll<count>([&](auto s) SPARSELSE_INLINE {
          d[s] += v[i] * simd::load(strip + i * width + s * kLanes);
        });
      }
      unroll<count>([&](auto s) SPARSELSE_INLINE { d[s] *= gamma; });
      for (Index i = k; i < end; ++i) {
        const double factor = v[i];
        unroll<count>([&](auto s) SPARSELSE_INLINE {
          double* at = strip + i * width + s * kLanes;
          simd::store(at, simd::load(at) - factor * d[s]);
        });
      }
    });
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
    const Index first = banded_ ? next & -kLanes : 0, end = banded_ ? padded(next + 1) : width_;
    simd::rotate(c, s, w(i) + first, w(i + 1) + first, width_ - first);
    simd::rotate(c, s, l(i), l(i + 1), end);
    const double z = z_[i];
    z_[i] = c * z + s * z_[i + 1];
    z_[i + 1] = c * z_[i + 1] - s * z;
  }
  for (i = 0; i < size_; ++i) l(i)[column] = 0;
  parent_version_ = -1;
}

double Subset::rss() const {
  double rest = 0;
  for (Index i = size_; i < rows_; ++i) rest += z_[i] * z_[i];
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
  const Index width = width_;
  const double* z = z_.data();
  checkpoint_square(width);
  in_groups<4>(0, width / kLanes, [&](Index strip, auto count) SPARSELSE_INLINE {
    const Index at = strip * kLanes;
    Vec product[count] = {}, square[count] = {};
    while (banded_ && first < last && members_[first] < at) ++first;
    for (Index i = first; i < last; ++i) {
      unroll<count>([&](auto s) SPARSELSE_INLINE {
        const Vec x = simd::load(rows + i * width + at + s * kLanes);
        product[s] += x * z[i];
        square[s] += x * x;
      });
    }
    unroll<count>([&](auto s) SPARSELSE_INLINE {
      simd::store(gain_.data() + at + s * kLanes, product[s] * product[s] / (square[s] + 1e-300));
      if (squares) simd::store(squares + at + s * kLanes, square[s]);
    });
  });
}

void Subset::score_members() { score(l(0), 0, size_, variance_.data()); }

void Subset::score_others() { score(w(0), size_, rows_, nullptr); }

// The squared length of z's projection on those columns, by modified Gram-Schmidt.
double Subset::joint_gain(const Index* columns, Index count, bool members) {
  const Index first = members ? 0 : size_, length = members ? size_ : rows_ - size_;
  const Index extent = padded(length);
  const double* rows = members ? l(0) : w(first);
  for (Index c = 0; c <= count; ++c) {
    double* x = group_.row(c).data();
    simd::store(x + extent - kLanes, Vec{});
    for (Index i = 0; i < length; ++i) {
      x[i] = c < count ? rows[i * width_ + columns[c]] : z_[first + i];
    }
  }
  double gain = 0;
  for (Index c = 0; c < count; ++c) {
    const double* x = group_.row(c).data();
    const double inverse = 1 / (simd::squared_norm(x, extent) + 1e-300);
    checkpoint_square(count);
    for (Index later = c + 1; later <= count; ++later) {
      double* y = group_.row(later).data();
      const double product = simd::dot(x, y, extent);
      if (later == count) gain += product * product * inverse;
      if (c + 1 < count) simd::add_multiple(-product * inverse, x, y, extent);
    }
  }
  return gain;
}

double Subset::add_share(Index i, double* x) const {
  simd::add_multiple(z_[i], l(i), x, width_);
  return z_[i] * z_[i];
}

double Subset::inverse_gram(const double* a) const {
  double sum = 0;
  for (Index i = 0; i < size_; ++i) {
    const double product = simd::dot(l(i), a, width_);
    sum += product * product;
  }
  return sum;
}

double Subset::inverse_gram(Index a, Index b) const {
  double sum = 0;
  for (Index i = 0; i < size_; ++i) sum += l(i)[a] * l(i)[b];
  return sum;
}

}  // namespace sparselse
