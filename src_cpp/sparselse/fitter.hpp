// The batch estimate: all rows at once.
#pragma once

#include <functional>
#include <limits>

#include "sparselse/estimator.hpp"
#include "sparselse/whiten.hpp"

namespace sparselse {

enum class Noise { white, autoregressive };

/// The working memory for fits of one shape. Reusing it saves small fits most of their set-up.
class Fitter {
 public:
  /// `most_rows` only bounds the scratch space; `slack` is that of the sources to come.
  Fitter(const Shape& shape, const Options& options,
         Index most_rows = std::numeric_limits<Index>::max(), Index slack = 0);

  /// Folds the rows, on up to `threads` threads (0: automatic). Refuses too few of them.
  const Triangle& fold(const Rows& rows, int threads = 0);

  /// Writes a Record for each output. Autoregressive noise needs a single output.
  void fit(const Rows& rows, double* records, Noise noise = Noise::white, int threads = 0);

  const Shape& shape() const { return triangle_.shape(); }
  const Options& options() const { return options_; }
  Estimator& estimator() { return estimator_; }

 private:
  static constexpr int kMostWhitenings = 6;

  void fit_whitened(const Rows& rows, Record record, int threads);
  void fit_filtered(const Whitened& rows, Record record, int threads);

  Options options_;
  Estimator estimator_;
  Triangle triangle_;
  Block block_;
};

/// Fits `count` independent problems of one shape and size, threaded across them.
/// `problem(i)` gives the rows of each. An error names the problem.
void fit_each(Index count, const std::function<Data(Index)>& problem, const Options& options,
              double* records, Noise noise = Noise::white, int threads = 0,
              const char* noun = "problem");

}  // namespace sparselse
