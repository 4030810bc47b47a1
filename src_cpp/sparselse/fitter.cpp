#include "sparselse/fitter.hpp"

#include <algorithm>
#include <cmath>

#include "sparselse/parallel.hpp"

namespace sparselse {

Fitter::Fitter(const Shape& shape, const Options& options, Index most_rows, Index slack)
    : options_(options),
      estimator_(shape, options),
      triangle_(shape, options.intercept, options.forgetting),
      block_(shape, std::clamp<Index>(most_rows, 8, Block::best_capacity(shape)), slack) {}

const Triangle& Fitter::fold(const Rows& rows, int threads) {
  require_samples(shape(), options_.intercept, double(rows.count), rows.count);
  triangle_.clear();
  fold_all(rows, triangle_, block_, threads);
  return triangle_;
}

void Fitter::fit(const Rows& rows, double* records, Noise noise, int threads) {
  fold(rows, threads);
  if (noise == Noise::white) return estimator_.estimate_all(triangle_, records);
  if (shape().outputs > 1) refuse("each output has its own noise: whiten them one at a time");
  fit_whitened(rows, {records, shape()}, threads);
}

void Fitter::fit_whitened(const Rows& rows, Record record, int threads) {
  estimator_.factor(triangle_);
  Problem& problem = estimator_.problem();
  problem.load(0);
  problem.full.score_members();
  // The filter may take half of the spare samples. Rounding error is not noise to be modelled.
  const double samples = triangle_.effective_samples(), rss = problem.full.rss();
  const NoiseLimits limits{options_.intercept,
                           std::sqrt(rss) / triangle_.scale()[problem.target()],
                           Index(10 * std::log10(samples)),
                           std::floor((samples - double(shape().columns + options_.intercept)) / 2),
                           samples,
                           options_.forgetting,
                           triangle_.counts.time};
  if (rss <= problem.rounding_floor()) return estimator_.estimate(0, record);

  // The full fit's residual lacks the noise that unneeded columns absorbed, so the noise is
  // modelled again from the selected model's, until that makes no difference.
  double *coef = record[Record::coef], *intercept = &record[Record::level];
  estimator_.coefficients(problem.full, coef, intercept);
  Autoregression phi;
  for (int round = 0; round < kMostWhitenings; ++round) {
    if (improve_noise_model(rows, coef, intercept, limits, phi)) {
      fit_filtered(Whitened(rows, phi, options_.intercept), record, threads);
    } else if (round == 0) {
      estimator_.estimate(0, record);
      // Residuals that differ by less than an autocorrelation's standard error are both white.
      if ((problem.kept.rss() / rss - 1) * std::sqrt(samples) < 1) return;
    } else {
      return;
    }
  }
}

void Fitter::fit_filtered(const Whitened& rows, Record record, int threads) {
  Block block(shape(), block_.capacity(), rows.slack);
  triangle_.clear();
  fold_all(rows, triangle_, block, threads);
  estimator_.factor(triangle_);
  estimator_.estimate(0, record, std::abs(rows.gain()));
  const auto level = std::complex(record[Record::level], record[Record::level_imag]) / rows.gain();
  record[Record::level] = level.real();
  record[Record::level_imag] = level.imag();
  estimator_.find_intercept(record[Record::coef], &record[Record::level],
                            &record[Record::intercept]);
  record[Record::intercept_stderr] /= std::abs(rows.gain());
  record[Record::noise_order] = double(rows.order());
}

void fit_each(Index count, const std::function<Data(Index)>& problem, const Options& options,
              double* records, Noise noise, int threads, const char* noun) {
  if (count == 0) return;
  const Data first = problem(0);
  const Shape shape = checked(first.shape);
  const double cost = fold_cost(shape, first.count + 200);
  const Index batch = Index(kThreadCost / cost) + 1, tasks = std::max<Index>(1, count / batch);
  threads = tasks > 1 || cost > kThreadCost ? thread_count(threads) : 1;
  const int across = int(std::min<Index>(threads, tasks));
  std::vector<std::unique_ptr<Fitter>> fitters(static_cast<size_t>(across));
  run_tasks(tasks, across, [&](Index task, int thread) {
    auto& fitter = fitters[thread];
    if (!fitter) fitter = std::make_unique<Fitter>(shape, options, first.count);
    const Index first_problem = task * count / tasks, end = (task + 1) * count / tasks;
    Data next = problem(first_problem);
    for (Index i = first_problem; i < end; ++i) {
      checkpoint(cost);
      Data data = next;
      if (i + 1 < end) data.successor = &(next = problem(i + 1));
      const auto place = [&] { return std::string(noun) + " " + std::to_string(i); };
      try {
        fitter->fit(data, records + i * shape.outputs * Record::size(shape), noise,
                    threads / across);
      } catch (const BadEntry& bad) {
        throw BadEntry(bad.argument, bad.row, bad.column, bad.value, " (" + place() + ")");
      } catch (const std::invalid_argument& error) {
        refuse(place(), ": ", error.what());
      }
    }
  });
}

}  // namespace sparselse
