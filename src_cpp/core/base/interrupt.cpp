#include "core/base/interrupt.hpp"

#include <utility>

namespace sparselse::core {
namespace {

thread_local Watch* current_watch = nullptr;

}  // namespace

Watch::Watch(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(current_watch, this)) {}

Watch::~Watch() { current_watch = outer_; }

void checkpoint(double cycles) {
  using namespace std::chrono;
  Watch* watch = current_watch;
  if (!watch || (watch->cycles_ += cycles) < 1e5) return;
  watch->cycles_ = 0;
  if (steady_clock::now() - watch->checked_ < milliseconds(40)) return;
  current_watch = nullptr;  // the check may itself call the library
  watch->check_();
  current_watch = watch;
  watch->checked_ = steady_clock::now();
}

}  // namespace sparselse::core
