// How often each column is kept when the rows are resampled.
#include <random>

#include "core/drivers/batch.hpp"
#include "core/factor/parallel.hpp"
#include "core/rows/arrays.hpp"
#include "core/rows/reweighted.hpp"
#include "core/rows/whitened.hpp"

namespace sparselse::detail {
namespace {

using namespace core;

// Many rows are cut into this many blocks, and a resample is merged from their triangles.
constexpr Index kBlocks = 100;

// The Bayesian bootstrap: each unit gets an exponential weight. It varies as much as drawing with
// replacement does, but never loses the rank.
void draw_weights(Index seed, Index resample, Vector& weights) {
  std::seed_seq seeds{std::uint32_t(seed), std::uint32_t(std::uint64_t(seed) >> 32),
                      std::uint32_t(resample)};
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005u, 1442695040888963407u, 0>
      engine(seeds);
  for (double& weight : weights) weight = (double(engine() >> 12) + 0.5) * 0x1p-52;
  weights = -weights.array().log();
}

void resample(const Rows& rows, const Options& options, Index resamples, Index seed,
              double* frequency) {
  const Shape& shape = rows.shape;
  const Triangle empty(shape, options.intercept, options.forgetting);
  const Index capacity = std::min(Block::best_capacity(shape), std::max<Index>(rows.count, 8));
  // Rows that are forgotten to rounding take no part.
  const Index count = options.forgetting < 1
                          ? Index(std::min(double(rows.count), 40 / (1 - options.forgetting)))
                          : rows.count;
  const Index first = rows.count - count;
  const bool by_block = count >= kBlocks * (2 * shape.unknowns() + 30);
  const double cycles =
      absorb_cycles(shape, by_block ? kBlocks * (2 * shape.unknowns() + 30) : count);
  const int threads =
      cycles * double(resamples) > 2 * kThreadCost ? thread_count(options.threads) : 1;

  struct Worker {
    Scratch scratch;
    Triangle triangle;
    Estimator estimator;
    Vector weights, kept;
  };
  std::vector<Worker> workers;
  for (int thread = 0; thread < std::min<Index>(threads, resamples); ++thread) {
    workers.push_back({{shape, capacity, rows.slack},
                       empty,
                       {shape, options},
                       Vector(by_block ? kBlocks : rows.count),
                       Vector::Zero(shape.columns)});
  }
  std::vector<Triangle> blocks(by_block ? kBlocks : 0, empty);
  run_tasks(Index(blocks.size()), int(workers.size()), [&](Index k, int thread) {
    blocks[k].absorb(rows, first + k * count / kBlocks, first + (k + 1) * count / kBlocks,
                     workers[thread].scratch);
  });
  run_tasks(resamples, int(workers.size()), [&](Index r, int thread) {
    Worker& own = workers[thread];
    checkpoint(cycles);
    draw_weights(seed, r, own.weights);
    own.triangle.clear();
    for (Index k = 0; k < Index(blocks.size()); ++k)
      own.triangle.merge(blocks[k], own.scratch, 0, own.weights[k]);
    if (!by_block)
      own.triangle.absorb(ReweightedRows(rows, own.weights.data()), 0, rows.count, own.scratch);
    own.estimator.for_each_output(own.triangle, false, [&](Index, const Estimate& estimate) {
      for (Index i = 0; i < estimate.kept.size(); ++i) {
        const Index j = estimate.kept.members()[i];
        if (j % shape.parts() == 0) ++own.kept[j / shape.parts()];
      }
    });
  });
  auto share = Vector::Map(frequency, shape.columns);
  share.setZero();
  for (const Worker& own : workers) share += own.kept;
  share /= double(resamples);
}

}  // namespace

// The rows are those that the fit ended with: without its outliers, and whitened by its filter.
void stability(const Problem& problem, const Options& options, Index resamples, Index seed,
               double* frequency) {
  if (resamples < 1) refuse("resamples is ", resamples, "; it must be 1 or more");
  const ArrayRows all(problem, options.drop_missing);
  const Shape shape = checked(all.shape);
  std::vector<double> records(size_t(shape.outputs * Record::size(shape))), pool;
  fit(problem, options, {records.data(), &pool});
  for (Index k = 0; k < shape.outputs; ++k) {
    const Record record({records.data(), &pool}, shape, k);
    const ArrayRows given = all.output(k);
    Vector factors = Vector::Ones(record.outliers().size() > 0 ? given.count : 0);
    for (Index i = 0; i < record.outliers().size(); ++i)
      factors[Index(record.outliers().data()[i])] = 0;
    const ReweightedRows trimmed(given, factors.data());
    const Rows& rows = factors.size() > 0 ? static_cast<const Rows&>(trimmed) : given;

    Autoregression phi;
    for (Index i = 0; i < record.noise_filter().size(); i += shape.parts()) {
      const double* tap = record.noise_filter().data() + i;
      phi.emplace_back(tap[0], shape.complex ? tap[1] : 0);
    }
    const WhitenedRows whitened(rows, phi, options.intercept);
    resample(phi.empty() ? rows : whitened, options, resamples, seed,
             frequency + k * shape.columns);
  }
}

}  // namespace sparselse::detail
