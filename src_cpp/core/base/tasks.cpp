#include "core/base/tasks.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace sparselse::core {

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

}  // namespace sparselse::core
