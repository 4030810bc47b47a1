// Living beside Python's threads and signals: the GIL, Ctrl-C, and objects that threads share.
#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "core/base/tasks.hpp"

namespace sparselse::bindings {

using namespace core;

/// Call once, when the module loads.
void prepare_threads();

/// A signal handler raised this exception, such as KeyboardInterrupt.
struct SignalRaised : Interrupted {
  pybind11::error_already_set error;
};

/// Lets other Python threads run during a job whose `cycles` are enough to repay it. If the job is
/// `interruptible`, signal handlers run too, and the job throws SignalRaised if one raises.
class Unblock {
 public:
  explicit Unblock(double cycles, bool interruptible = true) {
    if (cycles > kThreadCost / 4) release(interruptible);
  }
  Unblock(const Unblock&) = delete;
  ~Unblock() {
    if (state_) reacquire();
  }

 private:
  void release(bool interruptible);
  void reacquire();

  PyThreadState* state_ = nullptr;
  std::optional<Watch> watch_;
};

/// Makes the threads that share an object take turns, with std::lock_guard. A thread waits without
/// the GIL. Where its turn could never come, it gets a RuntimeError instead.
class Turns {
 public:
  void lock();
  void unlock();
  /// Whether this thread has the turn already, and so is in a signal handler.
  bool held_here() const {
    return holder_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

 private:
  std::timed_mutex mutex_;
  std::atomic<std::thread::id> holder_{};
  std::atomic<int> forks_{0};  // how many the process had been through when the turn was taken
};

}  // namespace sparselse::bindings
