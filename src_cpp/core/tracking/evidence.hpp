// What a tracker knows of one output: the rows since the latest alarm, and what is left of those
// before.
#pragma once

#include "core/rows/reading.hpp"
#include "core/tracking/archive.hpp"

namespace sparselse::core {

/// The latest rows wait outside the triangle, so that a change can be placed among them. Only the
/// constructor allocates.
class Evidence {
 public:
  /// So many rows can always be taken back.
  static constexpr Index kLookBack = 64;

  Evidence(Index columns, bool intercept);

  void clear();
  /// There must be room.
  void add(const double* a, double y, double weight, double precision);
  void mark_outlier() { used_[waiting_ - 1] = 0; }
  /// Whether that row equals the latest one.
  bool repeats(const double* a, double y) const;

  /// Of the rows since the latest alarm, outliers included.
  Index rows() const { return rows_; }
  Index waiting() const { return waiting_; }
  bool has_past() const { return past_.counts().samples > 0; }

  /// The triangle of the rows since the latest alarm, but for the last `without`. It lasts until
  /// the next call.
  const Triangle& recent(Scratch& scratch, Index without = 0);
  /// Adds the earlier rows to the triangle that `recent` gave. They say nothing of the columns in
  /// `moved`, whose earlier coefficients were `base`.
  const Triangle& pool(Scratch& scratch, const Mask& moved, const Vector& base, double weight);
  const Triangle& past() const { return past_; }

  /// Begins anew with the last `count` rows. If `pooled`, the latest triangle given becomes the
  /// past; if not, the past stays.
  void restart(Index count, bool reinstate, bool pooled);
  /// Absorbs waiting rows if there is no room for another.
  void make_room(Scratch& scratch);

  void archive(Archive& state);

 private:
  void absorb_waiting(Index count, Triangle& triangle, Scratch& scratch) const;
  void drop_waiting(Index count);

  Matrix table_;  // the waiting rows
  Vector weights_, used_;
  Index waiting_ = 0, rows_ = 0;
  double precision_ = kFloatPrecision;  // as in one array of all the rows
  Triangle settled_, past_;
  Triangle latest_, released_;  // scratch space
};

}  // namespace sparselse::core
