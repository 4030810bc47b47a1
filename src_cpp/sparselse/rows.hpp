// Sources of rows: whatever can fill a block with a range of the rows of [A y].
#pragma once

#include "sparselse/block.hpp"
#include "sparselse/view.hpp"

namespace sparselse {

/// Several threads may load from one source at a time, each into its own block.
class Rows {
 public:
  virtual ~Rows() = default;

  /// Fills `block` with rows [first, first + size), and sets its `rows` and `weighted`.
  virtual void load(Index first, Index size, Block& block) const = 0;
  /// Tells `block` where in memory those rows lie, if prefetching them can help.
  virtual void locate(Index /*first*/, Index /*size*/, Block& /*block*/) const {}
  /// The number by which the caller knows a row.
  virtual Index origin(Index row) const { return row; }

  /// Throws BadEntry for the first unusable entry in those rows, if any. Overwrites `block`.
  void validate(Index first, Index size, Block& block) const;

  Shape shape;
  Index count = 0;
  /// Rows of working space that `load` needs in a block, past `size`.
  Index slack = 0;
  /// As View::precision, for the entries of A.
  double precision = 0;
  /// The source that will be folded next, if its first rows are worth prefetching.
  const Rows* successor = nullptr;

 protected:
  Rows() = default;
  Rows(const Rows&) = default;
  Rows& operator=(const Rows&) = default;
};

/// Rows of arrays in memory.
class Data : public Rows {
 public:
  /// A is N x n, y is N x m, and `weights` is N x 1 or empty. Refuses shapes that disagree.
  Data(const View& A, const View& y, const View& weights = {});

  void load(Index first, Index size, Block& block) const override {
    load_at(first, size, block, 0);
  }
  /// Loads those rows after the first `offset` rows of the block.
  void load_at(Index first, Index size, Block& block, Index offset) const;
  void locate(Index first, Index size, Block& block) const override;

  /// The same rows with one of the outputs.
  Data output(Index k) const;

  View A, y, weights;
  /// Whether a row that holds a NaN has weight 0.
  bool drop_missing = false;

 private:
  View all_y_;  // after `output`: every output, whose missing values count too
};

/// Loads rows of `weights`, if it has data, for the last `size` rows of the block, and clears those
/// of weight 0. With `drop_missing`, a row that holds a NaN gets that weight. Throws BadEntry.
void load_weights(const View& weights, Index first, Index size, Block& block,
                  bool drop_missing = false);

/// Throws BadEntry unless the `shape.width()` values of one row, and its weight, are usable.
/// A row of weight 0 may hold anything.
void validate_row(const Shape& shape, const double* values, Index stride, double weight, Index row);

}  // namespace sparselse
