// A self-tuning regulator: it holds its set point through a halved gain and a changed delay.
#include <algorithm>
#include <iostream>
#include <random>
#include <sparselse/sparselse.hpp>

using Row = Eigen::Matrix<double, 1, 8>;  // y[k-1..k-4], then u[k-1..k-4]

// Puts a new value at the front of the four lags that start at `first`.
static void push(Row& row, int first, double value) {
  for (int j = first + 3; j > first; --j) row[j] = row[j - 1];
  row[first] = value;
}

// The model's output four steps on, if the input stays at u.
static double forecast(const Eigen::VectorXd& model, Row row, double u) {
  for (int step = 0; step < 4; ++step) {
    push(row, 4, u);
    push(row, 0, row.dot(model));
  }
  return row[0];
}

int main() {
  sparselse::Tracker tracker({8});
  std::mt19937 engine(1);
  std::normal_distribution<double> noise;
  Row past = Row::Zero();
  double miss = 0;
  for (int k = 0; k < 3000; ++k) {
    const double target = k / 150 % 2 ? 2 : 1, gain = k < 1400 ? 1 : 0.5;
    const double y =
        1.2 * past[0] - 0.5 * past[1] + gain * past[k < 2200 ? 4 : 6] + 0.01 * noise(engine);
    const Eigen::VectorXd& model = tracker.step(past, y);  // allocates nothing
    push(past, 0, y);
    const double idle = forecast(model, past, 0);
    const double u =
        k < 50 ? 0.3 * noise(engine) : (target - idle) / (forecast(model, past, 1) - idle);
    push(past, 4, std::clamp(u, -3.0, 3.0));
    if (k >= 100) miss += std::abs(y - target) / 2900;
  }
  std::cout << "model: " << tracker.coefficients().transpose()
            << "\nalarms: " << tracker.changes().size() << "\nmean error: " << miss << "\n";
  return miss < 0.06 ? 0 : 1;
}
