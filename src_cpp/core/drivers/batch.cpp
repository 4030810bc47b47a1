#include "core/drivers/batch.hpp"

#include <algorithm>

#include "core/factor/parallel.hpp"
#include "core/refine/whitening.hpp"
#include "core/rows/arrays.hpp"

namespace sparselse::core {
namespace {

// The working memory of wider fits is too much to hold on to, and little beside their time.
constexpr Index kMostWidthToKeep = 128;

void fit_with(Fitter& fitter, const Rows& rows, Noise noise, int threads, double* records) {
  if (noise == Noise::white) return fitter.fit(rows, threads, records);
  fit_whitened(rows, fitter, threads, {records, rows.shape});
}

bool suits(const Fitter& fitter, const Shape& shape, const Options& options) {
  const Options& own = fitter.options();
  return fitter.triangle().shape() == shape && own.rule == options.rule &&
         own.intercept == options.intercept && own.forgetting == options.forgetting &&
         own.structure == options.structure;
}

// Fits `count` independent problems of one shape and size, threaded across them. An error gives the
// `noun` and number of its problem.
template <class F>
void fit_each(Index count, F problem, const Options& options, double* records, const char* noun) {
  if (count == 0) return;
  const ArrayRows first = problem(0);
  const Shape shape = checked(first.shape);
  const double cycles = absorb_cycles(shape, first.count + 200);
  const Index batch = Index(kThreadCost / cycles) + 1, tasks = std::max<Index>(1, count / batch);
  const int threads = tasks > 1 || cycles > kThreadCost ? thread_count(options.threads) : 1;
  const int across = int(std::min<Index>(threads, tasks));
  std::vector<std::unique_ptr<Fitter>> fitters(static_cast<size_t>(across));
  run_tasks(tasks, across, [&](Index task, int thread) {
    auto& fitter = fitters[thread];
    if (!fitter) fitter = std::make_unique<Fitter>(shape, options, first.count);
    const Index first_problem = task * count / tasks, end = (task + 1) * count / tasks;
    ArrayRows next = problem(first_problem);
    for (Index i = first_problem; i < end; ++i) {
      checkpoint(cycles);
      ArrayRows rows = next;
      if (i + 1 < end) rows.successor = &(next = problem(i + 1));
      const auto place = [&] { return std::string(noun) + " " + std::to_string(i); };
      try {
        fit_with(*fitter, rows, options.noise, threads / across,
                 Record(records, shape, i * shape.outputs).data());
      } catch (const BadEntry& bad) {
        throw BadEntry(bad.argument, bad.row, bad.column, bad.value, " (" + place() + ")");
      } catch (const std::invalid_argument& error) {
        refuse(place(), ": ", error.what());
      }
    }
  });
}

}  // namespace

void fit_rows(const Rows& rows, const Options& options, double* record) {
  Fitter fitter(rows.shape, options, rows.count);
  fit_with(fitter, rows, options.noise, options.threads, record);
}

}  // namespace sparselse::core

namespace sparselse::detail {

using namespace core;

Shape shape_of(const Problem& problem) { return checked(ArrayRows(problem).shape); }

void fit(const Problem& problem, const Options& options, double* records) {
  const ArrayRows rows(problem, options.drop_missing);
  const Shape& shape = checked(rows.shape);
  if (options.noise != Noise::white && shape.outputs > 1) {  // each has its own noise
    try {
      return fit_each(
          shape.outputs, [&](Index k) { return rows.output(k); }, options, records, "output");
    } catch (const BadEntry&) {  // which lacks the output's column number
      Block block(shape, 64);
      rows.validate(0, rows.count, block);
      throw;
    }
  }
  if (shape.width() > kMostWidthToKeep) return fit_rows(rows, options, records);

  // Each thread keeps the working memory of its last small fit, which a loop will ask for again.
  thread_local std::unique_ptr<Fitter> last;
  std::unique_ptr<Fitter> fitter = std::move(last);  // a signal handler may fit meanwhile
  if (!fitter || !suits(*fitter, shape, options))
    fitter = std::make_unique<Fitter>(shape, options, Block::best_capacity(shape));
  fit_with(*fitter, rows, options.noise, options.threads, records);
  last = std::move(fitter);
}

void fit_stack(const Stack& stack, const Options& options, double* records) {
  const auto problem = [&](Index i) {
    Problem own = stack.first;
    own.A.data += i * stack.A_step;
    own.y.data += i * stack.y_step;
    if (own.weights.data) own.weights.data += i * stack.weights_step;
    return ArrayRows(own, options.drop_missing);
  };
  const Index m = stack.first.y.cols;
  if (options.noise == Noise::white || m == 1)
    return fit_each(stack.count, problem, options, records, "problem");
  fit_each(
      stack.count * m, [&](Index i) { return problem(i / m).output(i % m); }, options, records,
      "output");
}

}  // namespace sparselse::detail
