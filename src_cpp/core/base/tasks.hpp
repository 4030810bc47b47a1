// Threads, started for one job and joined at its end, so that a forked process inherits none.
#pragma once

#include <functional>

#include "core/base/interrupt.hpp"
#include "sparselse/types.hpp"

namespace sparselse::core {

/// `requested` if positive; else the CPUs that the process may use, within OMP_NUM_THREADS.
int thread_count(int requested);

/// Below this many cycles a job is not worth a thread of its own.
inline constexpr double kThreadCost = 3e5;

using Task = std::function<void(Index task, int thread)>;

/// Runs tasks 0 to count - 1 on up to `threads` threads, of which the caller's is number 0.
/// Rethrows the exception of the earliest task that failed.
///
/// If given, `finish` is called for each task that is done, one at a time and in their order, and
/// no task starts until the one `backlog` before it has been finished.
void run_tasks(Index count, int threads, const Task& work, const Task& finish = {},
               Index backlog = 0);

}  // namespace sparselse::core
