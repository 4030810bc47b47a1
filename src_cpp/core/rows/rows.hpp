// Sources of rows: whatever can fill a block with a range of the rows of [A y].
#pragma once

#include <optional>

#include "core/base/errors.hpp"
#include "core/base/interrupt.hpp"
#include "core/rows/block.hpp"
#include "core/rows/reading.hpp"
#include "core/rows/shifts.hpp"

namespace sparselse::core {

/// What a filter has done to rows, as far as an estimate from them has to allow for it.
struct Filtering {
  Complex gain = 1;  ///< what it multiplies a constant by
  Index order = 0;
  const Complex* phi = nullptr;  ///< its coefficients, which the filtered rows own
};

/// Several threads may load from one source at a time, each into its own block.
class Rows {
 public:
  virtual ~Rows() = default;

  /// Fills `block` with rows [first, first + size), and sets its `rows` and `weighted`.
  virtual void load(Index first, Index size, Block& block) const = 0;
  /// Tells `block` where in memory those rows lie, if prefetching them can help.
  virtual void locate(Index /*first*/, Index /*size*/, Block& /*block*/) const {}
  /// The caller's arrays, if the rows are just those, without weights; else null.
  virtual const detail::Problem* arrays() const { return nullptr; }

  /// The rows as delayed signals, if they are long runs of those, and all samples of weight 1.
  virtual std::optional<Shifts> shifts(bool /*intercept*/) const { return {}; }
  /// Writes y - A coef for those rows, if they have weight 1 and that is quicker than loading them.
  virtual bool write_residuals(const double* /*coef*/, Index /*first*/, Index /*size*/,
                               double* /*e*/) const {
    return false;
  }

  /// The number by which the caller knows a row.
  virtual Index number_of(Index row) const { return row; }

  /// Throws BadEntry for the first unusable entry in those rows, if any. Overwrites `block`.
  void validate(Index first, Index size, Block& block) const;

  Shape shape;
  Index count = 0;
  /// Rows of working space that `load` needs in a block, past `size`.
  Index slack = 0;
  /// As `precision_of`, for the entries of A.
  double precision = 0;
  Filtering filtering;
  /// The source that will be absorbed next, if its first rows are worth prefetching.
  const Rows* successor = nullptr;

 protected:
  Rows() = default;
  Rows(const Rows&) = default;
  Rows& operator=(const Rows&) = default;
};

/// Loads rows of `weights`, if it has data, for the last `size` rows of the block, and clears those
/// of weight 0. With `drop_missing`, a row that holds a NaN gets that weight. Throws BadEntry.
void load_weights(const View& weights, Index first, Index size, Block& block,
                  bool drop_missing = false);

/// Throws BadEntry unless the `shape.width()` values of one row, and its weight, are usable.
/// A row of weight 0 may hold anything.
void validate_row(const Shape& shape, const double* values, Index stride, double weight, Index row);

}  // namespace sparselse::core
