// Least squares on some of a triangle's columns, kept up to date as columns come and go.
#pragma once

#include "core/factor/triangle.hpp"

namespace sparselse::core {

/// Holds W = Q'R and z = Q'z for an orthogonal Q that makes the members' columns triangular, and
/// the transposed inverse L of that small triangle. Columns keep their numbers; the rows of W and L
/// follow the order of `members()`. Everything is in the triangle's scaled units.
///
/// A subset of a whole triangle reflects only its members at first. The other columns follow when
/// they are needed, so the triangle must stay as it is. Only the constructor allocates.
class Subset {
 public:
  /// `largest_group` bounds the size passed to `joint_gain`.
  Subset(Index columns, Index largest_group);

  // Choosing the columns. The first three take no right-hand side.

  /// All columns, in order. Dependent ones leave huge or non-finite values in `variance()`.
  void assign_all(const Factor& factor);
  /// The same in O(n^2), if it holds all columns of the factor as that was before the update.
  void update_all(const Factor& factor, const RowUpdate& update);
  /// The columns in `order`, less each that `uncertainty` (a norm for each column) cannot tell
  /// from a combination of those before it.
  void assign_independent(const Factor& factor, const Indices& order, const double* uncertainty);
  /// Takes a right-hand side: a strided column of Z, and its residual sum of squares.
  void load(const double* z, Index stride, double rss);

  /// Those members of `parent` whose term is in `chosen`, with its right-hand side. If these are
  /// the columns held already, only a new right-hand side is transformed.
  void assign(const Subset& parent, const Mask& chosen, const Indices& term_of);
  /// All members of `parent`, with its right-hand side. Only members may then be dropped or
  /// scored: the other columns are not kept up to date.
  void assign_for_pruning(const Subset& parent);

  void add(Index column);
  void drop(Index column);

  // Reading the fit.

  Index size() const { return size_; }
  const Index* members() const { return members_.data(); }
  double rss() const { return rss(size_); }
  /// Of the fit on that many leading members.
  double rss(Index count) const;
  /// Writes the members' coefficients, by back substitution, at their column numbers.
  void solve(double* x) const;

  /// Turns the padded x from the fit on the members before number i into the fit that includes it.
  void add_share(Index i, double* x) const { kernels::add_multiple(z_[i], l(i), x, width_); }

  /// Sets `gain()` and `variance()` for the members: the rise in RSS on dropping each, and the
  /// diagonal of the inverse Gram matrix.
  void score_members();
  /// Sets `gain()` for the other columns: the fall in RSS on adding each.
  void score_others();
  /// Sets `gain()` for them to upper bounds, in one sweep of the triangle, if that is quicker than
  /// `score_others`. `variance` is that of all its columns. Returns whether it did.
  bool bound_others(const double* variance);
  const double* gain() const { return gain_.data(); }
  const double* variance() const { return variance_.data(); }
  /// The gain of several columns together, all members or all not.
  double joint_gain(const Index* columns, Index count, bool members) const;
  /// Entry (i, column) of L, where L'L = G, the members' inverse Gram matrix.
  double inverse(Index i, Index column) const { return l(i)[column]; }
  /// a' G a for the vector of entry(j).
  template <class F>
  double inverse_gram(F entry) const {
    auto a = group_.row(0).setZero();
    for (Index i = 0; i < size_; ++i) a[members_[i]] = entry(members_[i]);
    double sum = 0;
    for (Index i = 0; i < size_; ++i) sum += std::pow(kernels::dot(l(i), a.data(), width_), 2);
    return sum;
  }

 private:
  struct Reflection {
    Index end;           // it acts on the rows from its own number to this one
    double head, gamma;  // `head` is the first entry of its vector
  };
  struct Table {
    const double* data = nullptr;
    Index stride = 0;
    const double* row(Index i) const { return data + i * stride; }
  };

  double* w(Index i) { return w_.data() + i * stride_; }
  double* l(Index i) { return l_.data() + i * stride_; }
  const double* l(Index i) const { return l_.data() + i * stride_; }
  double* v(Index i) { return v_.data() + i * stride_; }
  Table held() const { return whole_ ? triangle_ : Table{w_.data(), stride_}; }

  void restart(Index rows);
  void copy_rows(Table from);
  void reflect_members();
  void reflect_others();
  double choose_reflection(Index k, Index end, double alpha, double below);
  bool append(Index column, const double* uncertainty);
  void reflect(Index k, double* x);
  void score(const double* rows, Index first, Index last, double* squares);

  Index width_, stride_;
  Table triangle_;        // of a factor that has columns which are not in w_; else null
  bool whole_ = false;    // whether W is that triangle, and not in w_ at all
  Matrix w_, l_, v_;      // row k of v_ is the vector of reflection k
  mutable Matrix group_;  // scratch space
  Vector z_, residual_, gain_, variance_;
  Indices members_, heights_;  // heights_[j]: the rows that column j filled at the restart
  std::vector<Reflection> reflections_;
  Index size_ = 0, rows_ = 0, reach_ = 0;  // rows below reach_ are as at the restart
  double outer_rss_ = 0;                   // of the rows not held
  bool reflected_ = false;
  bool banded_ = false;  // only members count, and they ascend, so W and L are triangular as stored
  Index version_ = 0, parent_version_ = -1;  // -1: the reflections do not tell how W was made
  Index loads_ = 0, parent_loads_ = -1;      // count right-hand sides, as versions count columns
};

}  // namespace sparselse::core
