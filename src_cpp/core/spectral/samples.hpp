// A record as it was given, put in the order of time.
#pragma once

#include "core/base/arrays.hpp"
#include "sparselse/types.hpp"

namespace sparselse::core {

struct Band {
  double low, high;
};

/// Missing samples are left out, and those of one time are averaged. If the rest are `even`, a row
/// of weight 0 stands for each gap, so that no filter reaches across it.
struct Samples {
  /// Without `times` they are 0, 1, ... Throws BadEntry.
  Samples(const View& values, const View& times, const View& given_weights);

  Index rows() const { return t.size(); }
  bool complex() const { return y.cols() == 2; }
  double span() const { return t[rows() - 1] - t[0]; }
  double middle() const { return (t[0] + t[rows() - 1]) / 2; }
  /// The distance in frequency that the record resolves.
  double bin() const { return 1 / (span() + step); }
  double total_weight() const { return weights.size() ? weights.sum() : double(rows()); }
  /// The lowest frequency that gives the same samples as that one.
  double folded(double frequency) const;
  /// The largest distance of a value from the mean.
  double extent() const;
  /// The deviation below which residuals are rounding errors, for lines up to that frequency.
  double rounding(double frequency) const;

  void center(Series& series) const;
  /// Multiplies each row by its weight to that power, which is 0.5 or 1.
  void weigh(Series& series, double power) const;

  Vector t, weights;  ///< the latter is empty if all are 1
  Series y;
  Index count;          ///< of rows that are samples
  double step = 1;      ///< the usual one
  bool even = true;     ///< whether most steps are near it
  bool on_grid = true;  ///< whether all are multiples of it

 private:
  void sort_and_merge();
  void find_step();
  void mark_gaps();

  double precision_;
};

}  // namespace sparselse::core
