// What a stream remembers of its rows.
#pragma once

#include "sparselse/triangle.hpp"

namespace sparselse {

/// The triangle of all rows so far, or of the latest `window` of them.
///
/// Rows wait in a ring and are folded in blocks, since folding them singly loses accuracy. The
/// current triangle is a copy of the settled one plus the few rows that wait. A window never
/// subtracts a row: the triangles of its whole blocks are the leaves of a tree of merges, and its
/// oldest rows, whose block has begun to expire, are folded anew from the ring.
///
/// Only the constructors, and `append` with several threads, allocate.
class History {
 public:
  /// `window` is 0 for no window.
  History(const Shape& shape, bool intercept, double forgetting, Index window);

  /// Adds the rows; on BadEntry, none of them.
  void append(const Data& rows, int threads = 1);
  /// Throws the BadEntry that `append` would.
  void validate(const Data& rows) { rows.validate(0, rows.count, block_); }
  /// Adds the rows of `other`, as if they came after these. Not for windows.
  /// `shift`, unless null, is added to each of their columns of A.
  void merge(History& other, const double* shift);
  void clear();

  const Triangle& current();

  const Shape& shape() const { return settled_.shape(); }
  Index window() const { return window_; }
  /// How many rows were ever added, samples or not.
  Index time() const { return time_; }

  /// All that is needed to go on exactly as before.
  struct State {
    Triangle settled;  ///< empty for a window
    Matrix rows;       ///< the latest rows, not in `settled`: shape().width() values, then a weight
    Index time;
    Index fine_time;  ///< as `fine_time_`

    State as_complex() const;
  };
  State state() const;
  /// Refuses a state that does not fit this history's shape and window, or that no rows could give.
  void restore(const State& state);

 private:
  double* slot(Index time) { return ring_.data() + time % ring_.rows() * ring_.cols(); }
  void stage(const Data& rows, Index i);
  void commit();
  void settle();
  void fold_ring(Index first, Index last, Triangle& triangle);
  void restart(Index time);

  Index window_, batch_;
  Index leaves_ = 0;  // whole blocks that stay in the window until the next is complete
  Matrix ring_;
  Vector staged_, scratch_;
  Block block_;
  Triangle settled_, live_, spare_;
  std::vector<Triangle> tree_;  // node i merges 2i and 2i + 1; leaves_ + k is a block's
  Index time_ = 0;
  Index start_ = 0;         // the ring has no row before this time
  Index settled_time_ = 0;  // settled_ has the rows before this time
  Index live_time_ = -1;    // and live_ those before this one; -1 if it must be copied anew
  Index fine_time_ = 0;     // the rows from this time on were given in single precision
};

}  // namespace sparselse
