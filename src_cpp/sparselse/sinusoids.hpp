// Sinusoids of given frequencies: the regression on them, and the lines that it finds.
#pragma once

#include "sparselse/record.hpp"
#include "sparselse/rows.hpp"

namespace sparselse {

/// The columns are cos and sin of 2 pi f t for each frequency, or exp(2 pi i f t) if y is complex,
/// and last, if `trend`, the time from the middle of the record. Built block by block.
class SinusoidRows : public Rows {
 public:
  using Values = Eigen::Ref<const Vector>;

  /// y is N x 1 and `weights` N x 1 or empty. The arguments' data must outlive this.
  SinusoidRows(const Values& t, const Values& frequencies, bool trend, const View& y,
               const View& weights = {});

  void load(Index first, Index size, Block& block) const override;

  /// How far rounding of the phases can move an entry: Structure::resolution.
  double resolution() const;
  double middle() const { return middle_; }

 private:
  Values t_, frequencies_;
  bool trend_;
  View y_, weights_;
  double middle_;
};

/// For each of the first `count` pairs of a fit on SinusoidRows, a column with the amplitude, the
/// phase at t = 0 of the cosine or exponential, and their standard errors. Zeros if not kept.
Matrix describe_lines(Record record, Index count, bool complex);

/// The sum over the frequencies of amplitude exp(i (2 pi f t + phase)), as rows (re, im).
Matrix synthesize(const SinusoidRows::Values& t, const SinusoidRows::Values& frequencies,
                  const SinusoidRows::Values& amplitudes, const SinusoidRows::Values& phases);

}  // namespace sparselse
