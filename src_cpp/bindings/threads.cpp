#include "bindings/threads.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <limits>

namespace sparselse::bindings {
namespace {

unsigned long main_thread = 0;  // the one that runs signal handlers
int forks = 0;

// Once Python is exiting, it ends a daemon thread that asks for the GIL by unwinding its stack,
// which aborts the process at the first destructor. Such a thread sleeps here instead.
[[gnu::noinline]] void take_gil(PyThreadState* state) {
  struct Sleeper {
    bool unwinding = true;
    ~Sleeper() {
      while (unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } sleeper;
  PyEval_RestoreThread(state);
  sleeper.unwinding = false;
}

}  // namespace

void prepare_threads() {
  main_thread = pybind11::module_::import("threading")
                    .attr("main_thread")()
                    .attr("ident")
                    .cast<unsigned long>();
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] {
    main_thread = PyThread_get_thread_ident();
    ++forks;
  });
#endif
}

void Unblock::release(bool interruptible) {
  if (interruptible && PyThread_get_thread_ident() == main_thread) {
    watch_.emplace([this] {
      take_gil(state_);
      std::optional<SignalRaised> raised;
      if (PyErr_CheckSignals() != 0) raised.emplace();
      state_ = PyEval_SaveThread();
      if (raised) throw *raised;
    });
  }
  state_ = PyEval_SaveThread();
}

void Unblock::reacquire() { take_gil(state_); }

void Turns::lock() {
  if (held_here()) {
    throw std::runtime_error(
        "a signal handler cannot do this while the call that it interrupted is using the same "
        "object");
  }
  if (!mutex_.try_lock()) {
    if (forks_ != forks) {
      throw std::runtime_error(
          "another thread was using this object when the process forked, so this copy is unusable; "
          "fork while it is idle, or send it to the child as an argument");
    }
    const Unblock unblock(std::numeric_limits<double>::infinity());
    while (!mutex_.try_lock_for(std::chrono::milliseconds(20))) checkpoint(kThreadCost);
  }
  holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  forks_.store(forks, std::memory_order_relaxed);
}

void Turns::unlock() {
  holder_.store({}, std::memory_order_relaxed);
  mutex_.unlock();
}

}  // namespace sparselse::bindings
