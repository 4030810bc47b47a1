#include "sparselse/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace sparselse {

int thread_count(int requested) {
  if (requested > 0) return requested;
#ifdef __linux__
  cpu_set_t allowed;
  int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
#else
  int count = int(std::thread::hardware_concurrency());
#endif
  const char* limit = std::getenv("OMP_NUM_THREADS");
  if (limit && std::atoi(limit) > 0) count = std::min(count, std::atoi(limit));
  return std::max(count, 1);
}

double fold_cost(const Shape& shape, Index rows) {
  const double n = double(shape.unknowns()), m = double(shape.outputs);
  return double(rows * shape.parts()) * (n * (n + 2 * m) / 8 + 1.5 * (n + m));
}

void run_tasks(Index count, int threads, const std::function<void(Index, int)>& work,
               const std::function<void(int)>& finish) {
  std::atomic<Index> next{0}, finished{0}, failed{count};
  std::mutex mutex;
  std::exception_ptr error;
  const auto serve = [&](int thread) {
    for (Index task = next++; task < failed; task = next++) {
      try {
        work(task, thread);
        if (!finish) continue;
        while (finished != task && task < failed) std::this_thread::yield();
        if (finished != task) return;
        finish(thread);
        ++finished;
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (task < failed) failed = task, error = std::current_exception();
      }
    }
  };
  std::vector<std::thread> helpers;
  try {
    for (int thread = 1; thread < std::min<Index>(threads, count); ++thread) {
      helpers.emplace_back(serve, thread);
    }
  } catch (const std::system_error&) {
    // The system allows no more threads; those that run take all the tasks.
  }
  serve(0);
  for (std::thread& helper : helpers) helper.join();
  if (error) std::rethrow_exception(error);
}

void fold_all(const Rows& source, Triangle& triangle, Block& scratch, int threads, Index epoch) {
  // A merge costs about as much as n rows, so a piece has many more.
  const Index n = source.shape.unknowns();
  const double cost = fold_cost(source.shape, source.count);
  Index pieces = 1;
  while (pieces < 256 && cost / double(2 * pieces) >= kThreadCost * (pieces == 1 ? 1 : 2) &&
         source.count / (2 * pieces) >= (pieces == 1 ? 4 : 24) * n) {
    pieces *= 2;
  }
  if (pieces == 1) return triangle.fold(source, 0, source.count, scratch, epoch);

  struct Worker {
    Triangle piece;
    std::optional<Block> own;
  };
  threads = int(std::min<Index>(thread_count(threads), pieces));
  std::vector<std::unique_ptr<Worker>> workers(static_cast<size_t>(threads));
  const auto block = [&](int thread) -> Block& {
    return thread == 0 ? scratch : *workers[thread]->own;
  };
  const Index size = ((source.count + pieces - 1) / pieces + 7) & -8;
  const bool intercept = triangle.intercept();
  const double forgetting = triangle.forgetting();
  run_tasks(
      pieces, threads,
      [&](Index task, int thread) {
        auto& worker = workers[thread];
        if (!worker) {
          worker.reset(new Worker{{source.shape, intercept, forgetting}, {}});
          if (thread > 0) worker->own.emplace(source.shape, scratch.capacity(), source.slack);
        }
        worker->piece.clear();
        worker->piece.fold(source, task * size, std::min((task + 1) * size, source.count),
                           block(thread), epoch);
      },
      [&](int thread) { triangle.merge(workers[thread]->piece, block(thread)); });
}

}  // namespace sparselse
