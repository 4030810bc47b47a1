// Stopping a long call part way.
#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>

namespace sparselse::core {

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "the call was interrupted"; }
};

/// While it lives, the long loops of this thread call `check` every 40 ms or so. That may throw
/// Interrupted, and what the loops were changing is then undefined.
class Watch {
 public:
  explicit Watch(std::function<void()> check);
  Watch(const Watch&) = delete;
  ~Watch();

 private:
  friend void checkpoint(double cycles);

  std::function<void()> check_;
  Watch* outer_;
  double cycles_ = 0;  // reported since the clock was last read
  std::chrono::steady_clock::time_point checked_ = std::chrono::steady_clock::now();
};

/// Reports roughly that many cycles of work to this thread's Watch, if it has one.
void checkpoint(double cycles);

/// For a step that reads a square matrix of that width. Narrow ones are over too soon to count.
inline void checkpoint_square(std::ptrdiff_t width) {
  if (width > 128) checkpoint(double(width * width));
}

}  // namespace sparselse::core
