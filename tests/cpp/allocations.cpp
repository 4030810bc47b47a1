// After set-up, the calls of a loop allocate nothing, and small fits start no thread.
#include <atomic>
#include <new>
#include <utility>

#include "check.hpp"

using namespace sparselse;

static std::atomic<long> allocations{0};

extern "C" {
void* __real_malloc(size_t);
void* __real_calloc(size_t, size_t);
void* __real_realloc(void*, size_t);
void* __wrap_malloc(size_t size) { return ++allocations, __real_malloc(size); }
void* __wrap_calloc(size_t count, size_t size) { return ++allocations, __real_calloc(count, size); }
void* __wrap_realloc(void* old, size_t size) { return ++allocations, __real_realloc(old, size); }
}

[[gnu::noinline]] void* operator new(size_t size) { return __wrap_malloc(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

template <class F>
[[gnu::noinline]] static long allocations_in(F call) {
  const long before = allocations;
  call();
  return allocations - before;
}

static void the_counter_fires() {
  static Eigen::VectorXd by_eigen;
  static Indices by_new;
  CHECK(allocations_in([] { by_eigen.resize(100); }) == 1);
  CHECK(allocations_in([] { by_new.resize(100); }) == 1);
  CHECK(allocations_in([] { Stream({3}).reset(); }) > 0);
}

static void loops_allocate_nothing(Options options, Index window, bool aliased) {
  constexpr Index rows = 600, n = 12;
  Table A = gaussian(rows, n, 0.99), Y = 0.3 * gaussian(rows, 40);
  if (aliased) A.col(7) = A.col(2);
  for (Index k = 0; k < Y.cols(); ++k) Y.col(k) += A.col(k % n) - A.col((5 * k + 1) % n);
  Eigen::VectorXd y(rows);
  for (Index i = 0; i < rows; ++i) y[i] = Y(i, i / 100);

  const Eigen::VectorXd plain = A.col(0) + gaussian(rows, 1);  // gives the noise check no doubts

  Solver solver(A, options);
  Stream stream({n}, options, window);
  Options steady = options;
  steady.forgetting = 1;
  Tracker tracker({n}, steady);
  Fit reused = fit(A, y, options);
  Table prediction(1, 1);
  long searches = 0, changes = 0;
  CHECK(allocations_in([&] {
          for (Index k = 0; k < Y.cols(); ++k) solver.solve(Y.col(k));
          solver.fit(y, reused);
          for (Index i = 0, kept = 0; i < rows; ++i) {
            const Index now = (stream.step(A.row(i), y[i], i % 2 + 1.0).array() != 0).count();
            changes += now != std::exchange(kept, now);
            tracker.step(A.row(i), y[i] + (i > 300) * 9 * A(i, 0));
            if (!stream.ready()) continue;
            stream.predict(A.row(i), prediction);
            stream.fit(reused);
            searches += reused.refined;
          }
          stream.update(A.topRows(3), y.head(3));
          stream.update(A, y);
          stream.reset();
          tracker.predict(A.row(0), prediction);
          fit(A, plain, reused, options);  // a thread would allocate, too
        }) == 0);
  CHECK(changes > 0);
  CHECK(options.rule || !tracker.changes().empty());
  CHECK(options.rule || searches > 0);
}

int main() {
  the_counter_fires();
  const std::shared_ptr<const Rule> rules[] = {
      nullptr,
      std::make_shared<Calibrated>(Calibrated::Settings{0.01, 0.3, 0.001, 2}),
      std::make_shared<DaiPelckmans>(),
      std::make_shared<Threshold>(0.5),
      std::make_shared<Largest>(2),
      std::make_shared<Support>(Indices{1, 2})};
  const Structure grouped{
      {11}, {0, 0, 0, 1, 1, 2, 3, 4, 5, 6, 7, 8}, {0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}, 0};
  for (const auto& rule : rules) {
    loops_allocate_nothing({rule, false, 1, {}}, 0, false);
    loops_allocate_nothing({rule, true, 0.98, grouped}, 0, true);
    loops_allocate_nothing({rule, true, 1, {}}, 90, false);
  }
}
