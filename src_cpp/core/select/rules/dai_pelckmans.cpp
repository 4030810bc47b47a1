// The paper's rule.
#include "core/select/selection.hpp"

namespace sparselse {

using namespace core;

DaiPelckmans::DaiPelckmans(double epsilon, double noise_std)
    : epsilon_(epsilon), noise_std_(noise_std) {
  if (!(epsilon > 0 && epsilon < 1)) refuse("epsilon is ", epsilon, "; it must be in (0, 1)");
  if (!(noise_std > 0 && std::isfinite(noise_std))) {
    refuse("noise_std is ", noise_std, "; it must be positive and finite");
  }
}

void DaiPelckmans::select(const FullModel& full, Workspace&, Selection& selection) const {
  const double n = double(full.terms().shape.columns), N = full.samples();
  selection.threshold.setConstant(noise_std_ * std::sqrt(2 * n / std::pow(N, 1 - epsilon_)));
  selection.apply_threshold(full);
}

}  // namespace sparselse
