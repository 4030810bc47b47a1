// One pass: from a source of rows to an estimate.
#pragma once

#include <algorithm>

#include "core/factor/parallel.hpp"
#include "core/factor/triangle.hpp"
#include "core/fit/report.hpp"

namespace sparselse::core {

/// The working memory for fits of one shape. Reusing it saves small fits most of their set-up.
class Fitter {
 public:
  /// `most_rows` only bounds the scratch space.
  Fitter(const Shape& shape, const Options& options, Index most_rows)
      : options_(options),
        estimator_(shape, options),
        triangle_(shape, options.intercept, options.forgetting),
        scratch_(shape, std::clamp<Index>(most_rows, 8, Block::best_capacity(shape))) {}

  /// The triangle of just these rows, on up to `threads` threads. Refuses too few of them.
  const Triangle& absorb(const Rows& rows, int threads, bool with_moments = false) {
    require_samples(rows.shape, options_.intercept, double(rows.count), rows.count);
    Block& block = scratch_.block;
    if (rows.slack > block.slack()) block = Block(rows.shape, block.capacity(), rows.slack);
    triangle_.clear(with_moments);
    if (!triangle_.absorb_shifts(rows)) absorb_all(rows, triangle_, scratch_, threads);
    return triangle_;
  }

  /// Absorbs the rows, and writes a Record for each output, taking their noise to be white.
  void fit(const Rows& rows, int threads, Results results, bool with_moments) {
    write_records(estimator_, absorb(rows, threads, with_moments), results, rows.filtering);
  }

  /// Step 1 once more, for an output of the latest `fit`. It lasts until the next call of any
  /// method.
  FullModel full_model(Index k) { return estimator_.design().fit(output_ = triangle_.output(k)); }

  const Options& options() const { return options_; }
  const Triangle& triangle() const { return triangle_; }
  Estimator& estimator() { return estimator_; }

 private:
  Options options_;
  Estimator estimator_;
  Triangle triangle_;
  Scratch scratch_;
  Output output_{};
};

}  // namespace sparselse::core
