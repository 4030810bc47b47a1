// Everything that runs on several threads, for the thread sanitizer.
#include "check.hpp"
#include "core/base/tasks.hpp"

using namespace sparselse;

using namespace sparselse::core;

static Options with_threads(int threads) {
  Options options;
  options.noise = Noise::autoregressive;
  options.threads = threads;
  return options;
}

int main() {
  Table A = gaussian(200'000, 10);
  const Eigen::VectorXd y = A.col(3) + gaussian(1, A.rows(), 0.9).transpose();
  const Fit alone = fit(A, y, with_threads(1));
  for (int threads : {2, 3, 7}) CHECK(fit(A, y, with_threads(threads)).coef_lse == alone.coef_lse);

  Stream one({10}), several({10});
  one.update(A, y, {}, 1);
  several.update(A, y, {}, 4);
  CHECK(one.coefficients() == several.coefficients());

  const auto first = fit_stack(A, y, 2000, with_threads(1)),
             second = fit_stack(A, y, 2000, with_threads(4));
  for (size_t k = 0; k < first.size(); ++k) CHECK(first[k].coef == second[k].coef);
  CHECK(fit_outputs(A, y.replicate(1, 3).eval(), with_threads(4))[2].coef == alone.coef);

  const Table wide = gaussian(1000, 100);
  const std::vector<std::shared_ptr<const Rule>> rules(4);
  CHECK(cross_validate(wide, wide.col(1), rules, 5, with_threads(4)).fit.support[1]);

  bool stopped = false;
  try {
    const Watch watch([] { throw Interrupted(); });
    run_tasks(8, 4, [](Index, int) {
      for (;;) checkpoint(1e4);
    });
  } catch (const Interrupted&) {
    stopped = true;
  }
  CHECK(stopped);

  A(150'001, 2) = A(190'000, 1) = std::nan("");
  try {
    fit(A, y, with_threads(4));
    CHECK(false);
  } catch (const BadEntry& bad) {
    CHECK(bad.row == 150'001);
  }
}
