#include "sparselse/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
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

void run_tasks(Index count, int threads, const Task& work, const Task& finish, Index backlog) {
  std::atomic<Index> next{0}, finished{0}, failed{count};
  std::mutex mutex;
  std::vector<bool> done(finish ? size_t(count + 1) : 0);
  std::exception_ptr error;
  bool broken = false;  // `finish` has thrown, and must not be called again
  // An interruption counts as task -1, so that it stops all the others.
  const auto fail = [&](Index task) {
    const std::lock_guard lock(mutex);
    if (task < failed) failed = task, error = std::current_exception();
  };
  const auto serve = [&](int thread) {
    for (Index task = next++; task < failed; task = next++) {
      try {
        while (finish && task >= finished + backlog) {
          if (task > failed) return;
          checkpoint(kThreadCost);
          std::this_thread::yield();
        }
        work(task, thread);
        if (!finish) continue;
        const std::lock_guard lock(mutex);
        for (done[task] = true; done[finished] && !broken; ++finished) {
          broken = true;
          finish(finished, thread);
          broken = false;
        }
      } catch (const Interrupted&) {
        fail(-1);
      } catch (...) {
        fail(task);
      }
    }
  };
  std::vector<std::future<void>> helpers;
  try {
    for (int thread = 1; thread < std::min<Index>(threads, count); ++thread) {
      helpers.push_back(std::async(std::launch::async, [&, thread] {
        const Watch watch([&] {
          if (failed < 0) throw Interrupted();
        });
        serve(thread);
      }));
    }
  } catch (const std::system_error&) {
    // The system allows no more threads; those that run take all the tasks.
  }
  serve(0);
  try {
    for (const auto& helper : helpers) {
      while (failed >= 0 &&
             helper.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
        checkpoint(kThreadCost);
      }
    }
  } catch (const Interrupted&) {
    fail(-1);
  }
  helpers.clear();  // joins them
  if (error) std::rethrow_exception(error);
}

void fold_all(const Rows& source, Triangle& triangle, Block& scratch, int threads, Index epoch,
              Triangle* spare) {
  // A merge costs about as much as n rows, so a piece has many more.
  const Index n = source.shape.unknowns();
  const double cost = fold_cost(source.shape, source.count);
  Index pieces = 1;
  while (pieces < 256 && cost / double(2 * pieces) >= kThreadCost * (pieces == 1 ? 1 : 2) &&
         source.count / (2 * pieces) >= (pieces == 1 ? 4 : 24) * n) {
    pieces *= 2;
  }
  if (pieces == 1) return triangle.fold(source, 0, source.count, scratch, epoch);

  threads = int(std::min<Index>(thread_count(threads), pieces));
  const Index size = ((source.count + pieces - 1) / pieces + 7) & -8;
  if (threads == 1 && spare) {
    for (Index first = 0; first < source.count; first += size) {
      spare->clear();
      spare->fold(source, first, std::min(first + size, source.count), scratch, epoch);
      triangle.merge(*spare, scratch);
    }
    return;
  }

  // A few spare triangles let a fast thread go on while a slow one holds up the merging.
  const Index backlog = 3 * threads - 2;
  std::vector<std::optional<Triangle>> parts(static_cast<size_t>(backlog));
  std::vector<std::unique_ptr<Block>> blocks(static_cast<size_t>(threads));
  const auto block = [&](int thread) -> Block& { return thread == 0 ? scratch : *blocks[thread]; };
  const bool intercept = triangle.intercept();
  const double forgetting = triangle.forgetting();
  run_tasks(
      pieces, threads,
      [&](Index task, int thread) {
        if (thread > 0 && !blocks[thread]) {
          blocks[thread] = std::make_unique<Block>(source.shape, scratch.capacity(), source.slack);
        }
        Triangle part(source.shape, intercept, forgetting);
        part.fold(source, task * size, std::min((task + 1) * size, source.count), block(thread),
                  epoch);
        parts[task % backlog] = std::move(part);
      },
      [&](Index task, int thread) { triangle.merge(*parts[task % backlog], block(thread)); },
      backlog);
}

}  // namespace sparselse
