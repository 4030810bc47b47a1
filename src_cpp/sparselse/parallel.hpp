// Threads, started for one job and joined at its end, so that a forked process inherits none.
#pragma once

#include <functional>

#include "sparselse/triangle.hpp"

namespace sparselse {

/// `requested` if positive; else the CPUs that the process may use, within OMP_NUM_THREADS.
int thread_count(int requested);

/// Roughly the processor cycles that folding those rows takes.
double fold_cost(const Shape& shape, Index rows);
/// Below this cost a job is not worth a thread of its own.
inline constexpr double kThreadCost = 3e5;

using Task = std::function<void(Index task, int thread)>;

/// Runs tasks 0 to count - 1 on up to `threads` threads, of which the caller's is number 0.
/// Rethrows the exception of the earliest task that failed.
///
/// If given, `finish` is called for each task that is done, one at a time and in their order, and
/// no task starts until the one `backlog` before it has been finished.
void run_tasks(Index count, int threads, const Task& work, const Task& finish = {},
               Index backlog = 0);

/// Triangle::fold for all of `source`. The rows are split by their number alone, so the result is
/// the same bit for bit with any `threads` (0: automatic). Small inputs allocate nothing, nor
/// does one thread that may overwrite a `spare` triangle like the first.
void fold_all(const Rows& source, Triangle& triangle, Block& scratch, int threads, Index epoch = 0,
              Triangle* spare = nullptr);

}  // namespace sparselse
