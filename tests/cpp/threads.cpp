// Everything that runs on several threads, for the thread sanitizer.
#include "check.hpp"
#include "sparselse/parallel.hpp"

using namespace sparselse;

static Vector fitted(const Data& data, int threads) {
  Vector record(Record::size(data.shape));
  Fitter(data.shape, {}).fit(data, record.data(), Noise::autoregressive, threads);
  return record;
}

int main() {
  Matrix A = gaussian(200'000, 10);
  const Vector y = A.col(3) + gaussian(1, A.rows(), 0.9).transpose();
  const Vector alone = fitted({A, y}, 1);
  for (int threads : {2, 3, 7}) CHECK(fitted({A, y}, threads) == alone);

  Stream one({10}), several({10});
  one.update(A, y, {}, 1);
  several.update(A, y, {}, 4);
  CHECK(one.coefficients() == several.coefficients());

  const auto problem = [&](Index i) {
    return Data(A.middleRows(100 * i, 100), y.segment(100 * i, 100));
  };
  Vector first(2000 * alone.size()), second = first;
  fit_each(2000, problem, {}, first.data(), Noise::white, 1);
  fit_each(2000, problem, {}, second.data(), Noise::white, 4);
  CHECK(first == second);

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
    fitted({A, y}, 4);
    CHECK(false);
  } catch (const BadEntry& bad) {
    CHECK(bad.row == 150'001);
  }
}
