// An adaptive controller: it identifies the plant while it steers the output to a square wave.
#include <cmath>
#include <iostream>
#include <random>
#include <sparselse/sparselse.hpp>

int main() {
  sparselse::Options options;
  options.forgetting = 0.995;
  options.structure.keep = {4};  // the controller divides by this gain
  sparselse::Stream stream({8}, options);

  std::mt19937 engine(1);
  std::normal_distribution<double> noise;
  Eigen::RowVectorXd past = Eigen::RowVectorXd::Zero(8);  // y[k-1..k-4], then u[k..k-3]
  double miss = 0;
  for (int k = 0; k < 2000; ++k) {
    const double target = k / 100 % 2 ? 1 : -1;
    const Eigen::VectorXd& model = stream.coefficients();
    past[4] = 0;
    const double steering = k < 50 ? 0 : (target - past.dot(model)) / model[4];
    past[4] = steering + 0.1 * noise(engine);  // the dither keeps the plant excited

    const double y = 1.2 * past[0] - 0.5 * past[1] + 0.8 * past[4] + 0.01 * noise(engine);
    stream.step(past, y);  // allocates nothing

    for (int j = 7; j > 0; --j) past[j] = past[j - 1];
    past[0] = y;
    if (k >= 1000) miss += (y - target) * (y - target) / 1000;
  }
  std::cout << "model: " << stream.coefficients().transpose() << "\nRMS error: " << std::sqrt(miss)
            << "\n";
  return std::sqrt(miss) < 0.1 ? 0 : 1;
}
