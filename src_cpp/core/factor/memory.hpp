// What a stream remembers of its rows.
#pragma once

#include "core/factor/triangle.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::core {

/// The triangle of all rows so far, or of the latest `window` of them.
///
/// Rows wait in a ring and are absorbed in blocks, since absorbing them singly loses accuracy. The
/// current triangle is a copy of the settled one plus the few rows that wait. A window never
/// subtracts a row: the triangles of its whole blocks are the leaves of a tree of merges, and its
/// oldest rows, whose block has begun to expire, are absorbed anew from the ring.
///
/// Only the constructors, and `append` with several threads, allocate.
class Memory {
 public:
  /// `window` is 0 for no window.
  Memory(const Shape& shape, bool intercept, double forgetting, Index window);

  /// Adds the rows; on BadEntry, none of them.
  void append(const ArrayRows& rows, int threads = 1);
  /// Throws the BadEntry that `append` would.
  void validate(const ArrayRows& rows) { rows.validate(0, rows.count, scratch_.block); }
  /// Adds one of the rows, which `validate` has passed.
  void append_valid(const ArrayRows& rows, Index i);
  /// Adds the rows of `other`, as if they came after these. Not for windows.
  /// `shift`, unless null, is added to each of their columns of A.
  void merge(Memory& other, const double* shift);
  void clear();
  /// The memory of the same rows, read as complex numbers.
  Memory as_complex() const;

  const Triangle& current();
  /// What turned the triangle that `current` gave at time `since` into the one that it gave last;
  /// null if that was more than one row's update.
  const RowUpdate* update_since(Index since) const {
    return !window_ && update_.complete && since == live_time_ - 1 && since >= settled_time_
               ? &update_
               : nullptr;
  }

  const Shape& shape() const { return settled_.shape(); }
  Index window() const { return window_; }
  /// How many rows were ever added, samples or not.
  Index time() const { return time_; }

  /// All that is needed to go on exactly as before.
  struct State {
    bool complex;
    Matrix table;  ///< with `counts`, of the settled triangle, which for a window is empty
    Counts counts;
    Matrix rows;  ///< the latest rows, not in that triangle: shape().width() values, then a weight
    Index time;
    Index fine_time;  ///< as `fine_time_`
  };
  State state() const;
  /// Refuses a state that does not fit this memory's shape and window, or that no rows could give.
  void restore(const State& state);

 private:
  double* slot(Index time) { return ring_.data() + time % ring_.rows() * ring_.cols(); }
  void commit();
  void settle();
  void absorb_ring(Index first, Index last, Triangle& triangle);
  void restart(Index time);

  Index window_, batch_;
  Index leaves_ = 0;  // whole blocks that stay in the window until the next is complete
  Matrix ring_;
  Vector staged_, row_scratch_;
  RowUpdate update_;
  Scratch scratch_;
  Triangle settled_, live_, spare_;
  std::vector<Triangle> tree_;  // node i merges 2i and 2i + 1; leaves_ + k is a block's
  Index time_ = 0;
  Index start_ = 0;         // the ring has no row before this time
  Index settled_time_ = 0;  // settled_ has the rows before this time
  Index live_time_ = -1;    // and live_ those before this one; -1 if it must be copied anew
  Index fine_time_ = 0;     // the rows from this time on were given in single precision
};

}  // namespace sparselse::core
