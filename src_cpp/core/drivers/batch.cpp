#include "core/drivers/batch.hpp"

#include <algorithm>
#include <numeric>

#include "core/drivers/abreast.hpp"
#include "core/factor/parallel.hpp"
#include "core/refine/noise.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::core {
namespace {

// The working memory of wider fits is too much to hold on to, and little beside their time.
constexpr Index kMostWidthToKeep = 320;

bool suits(const Fitter& fitter, const Shape& shape, const Options& options) {
  const Options& own = fitter.options();
  return fitter.triangle().shape() == shape && own.rule == options.rule &&
         own.intercept == options.intercept && own.forgetting == options.forgetting &&
         own.structure == options.structure;
}

void fit_arrays(const ArrayRows& rows, Fitter& fitter, const Options& options, int threads,
                Results results);

// Fits `count` independent problems of one shape and size, threaded across them. Problem i is
// number place(i) of the results. An error gives that number, after the `noun`. If they are
// a `stack`, small ones are first tried side by side.
template <class F, class G>
void fit_each(Index count, F problem, G place, const Options& options, int most_threads,
              Results results, const char* noun, const detail::Stack* stack = nullptr) {
  if (count == 0) return;
  const ArrayRows first = problem(0);
  const Shape shape = checked(first.shape);
  const double cycles = absorb_cycles(shape, first.count + 200);
  const Index batch = Index(kThreadCost / cycles) + 1, tasks = std::max<Index>(1, count / batch);
  const int threads = tasks > 1 || cycles > kThreadCost ? thread_count(most_threads) : 1;
  const int across = int(std::min<Index>(threads, tasks));
  std::vector<std::unique_ptr<Fitter>> fitters(static_cast<size_t>(across));
  const bool abreast = stack && AbreastFitter::suits(*stack, options);
  std::vector<std::optional<AbreastFitter>> quick_fitters(fitters.size());
  std::vector<std::vector<double>> pools(across > 1 ? size_t(tasks) : 0);
  run_tasks(tasks, across, [&](Index task, int thread) {
    auto& fitter = fitters[thread];
    if (!fitter) fitter = std::make_unique<Fitter>(shape, options, first.count);
    auto& quick = quick_fitters[thread];
    if (abreast && !quick) quick.emplace(*stack, options);
    std::vector<double> pool;
    const Results own{results.records, across > 1 ? &pool : results.pool};
    const Index first_problem = task * count / tasks, end = (task + 1) * count / tasks;
    unsigned done = 0;
    for (Index i = first_problem; i < end; ++i, done >>= 1) {
      checkpoint(cycles);
      if (abreast && (i - first_problem) % kAbreast == 0)
        done = quick->fit(i, std::min(kAbreast, end - i), own);
      if (done & 1) continue;
      ArrayRows rows = problem(i);
      const ArrayRows next = problem(std::min(i + 1, end - 1));
      if (!abreast) rows.successor = &next;
      const auto where = [&] { return std::string(noun) + " " + std::to_string(place(i)); };
      try {
        fit_arrays(rows, *fitter, options, threads / across,
                   Record(own, shape, place(i) * shape.outputs));
      } catch (const BadEntry& bad) {
        throw BadEntry(bad.argument, bad.row, bad.column, bad.value, " (" + where() + ")");
      } catch (const std::invalid_argument& error) {
        refuse(where(), ": ", error.what());
      }
    }
    if (across > 1) pools[task] = std::move(pool);
  });
  for (Index task = 0; task < Index(pools.size()); ++task) {
    for (Index i = task * count / tasks; i < (task + 1) * count / tasks; ++i) {
      for (Index k = 0; k < shape.outputs; ++k)
        Record(results, shape, place(i) * shape.outputs + k)
            .move_lists(Index(results.pool->size()));
    }
    results.pool->insert(results.pool->end(), pools[task].begin(), pools[task].end());
  }
}

// Outputs share the white fit. One that needs more has its own noise, and is fitted again alone.
void fit_arrays(const ArrayRows& rows, Fitter& fitter, const Options& options, int threads,
                Results results) {
  const Shape& shape = rows.shape;
  if (shape.outputs == 1) return fit_with_noise(rows, fitter, options, threads, {results, shape});
  Indices alone;
  if (always_refines(options)) {
    alone.resize(size_t(shape.outputs));
    std::iota(alone.begin(), alone.end(), 0);
  } else {
    fitter.fit(rows, threads, results, options.noise == Noise::automatic);
    for (Index k = 0; options.noise == Noise::automatic && k < shape.outputs; ++k) {
      if (choose_noise([&] { return rows.output(k); }, fitter, k, {results, shape, k}) !=
          Noise::white)
        alone.push_back(k);
    }
  }
  try {
    fit_each(
        Index(alone.size()), [&](Index i) { return rows.output(alone[i]); },
        [&](Index i) { return alone[i]; }, options, threads, results, "output");
  } catch (const BadEntry&) {  // which lacks the output's column number
    Block block(shape, 64);
    rows.validate(0, rows.count, block);
    throw;
  }
}

// Each thread keeps the working memory of its last small fit, which a loop will ask for again.
template <class F>
void with_fitter(const Rows& rows, const Options& options, F use) {
  const Shape& shape = checked(rows.shape);
  if (shape.width() > kMostWidthToKeep) {
    Fitter fitter(shape, options, rows.count);
    return use(fitter);
  }
  thread_local std::unique_ptr<Fitter> last;
  std::unique_ptr<Fitter> fitter = std::move(last);  // a signal handler may fit meanwhile
  if (!fitter || !suits(*fitter, shape, options))
    fitter = std::make_unique<Fitter>(shape, options, Block::best_capacity(shape));
  use(*fitter);
  last = std::move(fitter);
}

}  // namespace

void fit_rows(const Rows& rows, const Options& options, Results results) {
  with_fitter(rows, options, [&](Fitter& fitter) {
    fit_with_noise(rows, fitter, options, options.threads, {results, rows.shape});
  });
}

}  // namespace sparselse::core

namespace sparselse::detail {

using namespace core;

Shape shape_of(const Problem& problem) { return checked(ArrayRows(problem).shape); }

void fit(const Problem& problem, const Options& options, Results results) {
  const ArrayRows rows(problem, options.drop_missing);
  with_fitter(rows, options,
              [&](Fitter& fitter) { fit_arrays(rows, fitter, options, options.threads, results); });
}

void fit_stack(const Stack& stack, const Options& options, Results results) {
  const auto problem = [&](Index i) {
    Problem own = stack.first;
    own.A.data += i * stack.A_step;
    own.y.data += i * stack.y_step;
    if (own.weights.data) own.weights.data += i * stack.weights_step;
    return ArrayRows(own, options.drop_missing);
  };
  fit_each(
      stack.count, problem, [](Index i) { return i; }, options, options.threads, results, "problem",
      &stack);
}

}  // namespace sparselse::detail
