// The QR factor of [A y]: all that an estimate needs to know of the rows.
#pragma once

#include "core/factor/scratch.hpp"
#include "core/rows/rows.hpp"

namespace sparselse::core {

/// What a triangle holds of one output, in the prepared, real form.
struct Output {
  const double* z;  ///< its column of Z
  Index stride;
  double rss, energy, scale;
  Mean mean[2];  ///< of its real and imaginary parts
  Counts counts;
};

/// How one real row has changed a factor: that was multiplied by `fade`, and then rotated.
struct RowUpdate {
  explicit RowUpdate(const Shape& shape) : rotations(2 * shape.unknowns()) {}

  Vector rotations;  ///< a cosine and a sine for each row of R
  double fade = 1;
  bool complete = false;  ///< whether nothing else has happened to it
};

/// A Preparation and the Factor of the rows that it has prepared. Both can be read, but change only
/// together, by adding rows. Only the constructors and the first moments allocate. After an
/// exception the contents are undefined.
class Triangle {
 public:
  Triangle(const Shape& shape, bool intercept, double forgetting,
           const Builder& builder = fastest_builder())
      : Triangle({shape, intercept, forgetting}, {shape.unknowns(), shape.outputs}, builder) {}
  Triangle(Preparation preparation, Factor factor, const Builder& builder = fastest_builder())
      : preparation_(std::move(preparation)), factor_(std::move(factor)), builder_(&builder) {}

  /// Empties it. From then on, blocks add to the factor's `moments` only if `with_moments`.
  void clear(bool with_moments = false);
  bool has_moments() const { return !factor_.moments.empty(); }

  /// Absorbs rows [first, last) of `source`. Row i has the time `epoch + i`, which may be earlier
  /// than those already absorbed. Throws BadEntry.
  void absorb(const Rows& source, Index first, Index last, Scratch& scratch, Index epoch = 0);
  /// Absorbs all rows of `source` into an empty triangle, from correlations, if they are delayed
  /// signals that allow it. Returns whether it did. It gathers no moments.
  bool absorb_shifts(const Rows& source);
  /// Absorbs one validated row of `shape().width()` values, later than all others. It is faster
  /// than a block of one, but its errors add up, so it is for short runs. `scratch` holds
  /// 2 * padded(width) doubles.
  void absorb_row(const double* values, double weight, Index time, double* scratch,
                  RowUpdate& update);
  /// Absorbs the rows of `other`, their times moved by `delay` and their weights multiplied by
  /// `weight`.
  void merge(const Triangle& other, Scratch& scratch, Index delay = 0, double weight = 1);

  /// The same for rows whose constant may differ from ours. They leave the means as they are.
  void merge_slopes(const Triangle& other, Scratch& scratch, double weight);

  /// Makes these rows say nothing of a column's coefficient, which in them was `known_zero`, or
  /// else any value. After that they are fit only to be merged into another triangle.
  void release(Index column, bool known_zero);

  // As in Preparation.
  void shift_columns(const double* shift) { preparation_.shift_columns(shift); }
  void set_precision(double precision) { preparation_.set_precision(precision); }
  /// The triangle of the same rows, read as complex numbers.
  Triangle as_complex() const;

  const Preparation& preparation() const { return preparation_; }
  const Factor& factor() const { return factor_; }
  const Builder& builder() const { return *builder_; }
  const Shape& shape() const { return preparation_.shape(); }
  const Counts& counts() const { return preparation_.counts(); }
  bool intercept() const { return preparation_.intercept(); }
  Output output(Index k) const;
  /// Whether there are enough samples for an estimate.
  bool ready() const { return counts().effective() >= double(shape().columns + intercept() + 1); }

  /// For storing: the factor's table above the preparation's, both shape().width() wide.
  Matrix table() const;
  /// A triangle like this one with stored contents. Refuses any that `rows` rows could not give.
  Triangle restored(const Matrix& table, const Counts& counts, Index rows) const;

 private:
  /// Prepares blocks of `size` rows, and calls take(the block's padded rows) for each.
  template <class F>
  void for_each_block(const Rows& source, Index first, Index last, Index size, Scratch& scratch,
                      Index epoch, F take);
  bool absorb_by_gram(const Rows& source, Index first, Index last, Index size, Scratch& scratch,
                      Index epoch);
  void merge_rows(const Triangle& other, Scratch& scratch, Index delay, double weight,
                  bool with_means);

  Preparation preparation_;
  Factor factor_;
  const Builder* builder_;
};

}  // namespace sparselse::core
