#include "core/sysid/spikes.hpp"

#include "core/models/equation.hpp"
#include "core/refine/residuals.hpp"

namespace sparselse::core {
namespace {

// In robust deviations: how far out a spike lies, and how far the errors may that its repair
// leaves.
constexpr double kFar = 7, kNear = 5;
// The most bad samples in one spike.
constexpr int kLongestSpike = 3;

struct Suspect : Spike {
  bool predicted;  // whether it is the output of a row, or only among the regressors
};

double robust_deviation(const Eigen::Ref<const Vector>& series, double& median) {
  std::vector<double> values;
  const Index step = series.size() / 4096 * 2 + 1;
  for (Index i = 0; i < series.size(); i += step) {
    if (!std::isnan(series[i])) values.push_back(series[i]);
  }
  return robust_scale(values, median);
}

// The outputs that were predicted very badly, and the other samples that stand far out from both
// their neighbours. A first look at the largest value spares most records the medians.
std::vector<Suspect> find_suspects(const Recording& recording, const Vector& errors,
                                   const Spread& spread) {
  std::vector<Suspect> suspects;
  double median;
  if (has_far_values(spread)) {
    const double cut = kFar * robust_deviation(errors, median);
    for (Index time = 0; time < errors.size(); ++time) {
      if (std::abs(errors[time] - median) > cut) suspects.push_back({{0, time}, true});
    }
  }
  const Index last = recording.length() - 1;
  for (Index s = suspects.empty(); s <= recording.inputs(); ++s) {
    const auto u = Vector::Map(recording.signals().row(s).data(), recording.length());
    if (recording.gaps(s).empty()) {
      const auto size = (u.array() - u.mean()).abs();
      if (size.maxCoeff() <= kFar * size.mean()) continue;
    }
    const double cut = kFar * robust_deviation(u, median);
    for (Index time = 0; time <= last && cut > 0; ++time) {
      if (s == 0 && !std::isnan(errors[time])) continue;
      const auto far_from = [&](double other) { return !(std::abs(u[time] - other) <= cut); };
      if (std::abs(u[time] - median) > cut && (time == 0 || far_from(u[time - 1])) &&
          (time == last || far_from(u[time + 1])))
        suspects.push_back({{s, time}, false});
    }
  }
  return suspects;
}

// Judges suspects by a model that was fitted without them. A large error after a step is
// information, so a sample is a spike only if replacing it explains all the rows that it enters.
class Trial {
 public:
  Trial(const Recording& recording, const Monomials& terms, const Vector& coef, double deviation)
      : recording_(recording),
        terms_(terms),
        work_(recording.signals()),
        equation_(terms, coef, work_.cols()),
        deviation_(deviation) {}

  // Each of these adds the spikes that it finds, and leaves them repaired.
  void judge_output(Index time, std::vector<Spike>& spikes) {
    if (!(std::abs(error(time)) > kFar)) return;
    const Index end =
        std::min(time + std::max<Index>(equation_.order(), 1) + kLongestSpike, work_.cols());
    const double before = energy(time + 1, end);
    const Eigen::RowVectorXd given = work_.row(0).segment(time, end - time);
    std::vector<Spike> replaced;
    double after = 0;
    for (Index t = time; t < end; ++t) {
      if (std::abs(error(t)) > kNear) {
        work_(0, t) = equation_.value(&work_(0, t));
        replaced.push_back({0, t});
      }
      after += t > time ? energy(t, t + 1) : 0;
    }
    const bool explained = equation_.order() == 0 || after <= before / 2;
    if (explained && replaced.size() <= kLongestSpike &&
        (replaced.back().time < end - 1 || end == work_.cols())) {
      spikes.insert(spikes.end(), replaced.begin(), replaced.end());
    } else {
      work_.row(0).segment(time, end - time) = given;
    }
  }

  void judge_regressor(Spike sample, std::vector<Spike>& spikes) {
    const Index first = std::max(sample.time, terms_.memory()),
                end = std::min(sample.time + terms_.memory() + 1, work_.cols());
    double* u = &work_(sample.signal, sample.time);
    const bool from_past = sample.time > 0 && !std::isnan(u[-1]);
    if (!from_past && sample.time + 1 == work_.cols()) return;
    const double before = energy(first, end), given = std::exchange(*u, from_past ? u[-1] : u[1]);
    if (before > kFar * kFar && !std::isnan(*u) && energy(first, end) < before / 10) {
      spikes.push_back(sample);
    } else {
      *u = given;
    }
  }

 private:
  double error(Index time) const {
    return (work_(0, time) - equation_.value(&work_(0, time))) * recording_.root_weight(time) /
           deviation_;
  }
  double energy(Index first, Index last) const {
    double sum = 0;
    for (Index time = first; time < last; ++time) {
      if (const double e = error(time); !std::isnan(e)) sum += e * e;
    }
    return sum;
  }

  const Recording& recording_;
  const Monomials& terms_;
  Matrix work_;
  Equation equation_;
  double deviation_;
};

}  // namespace

bool has_far_values(const Spread& spread) { return kFar * spread.sizes / spread.count < 1; }

std::vector<Spike> find_spikes(const Recording& recording, const Candidates& candidates,
                               const Vector& errors, const Spread& spread) {
  const std::vector<Suspect> suspects = find_suspects(recording, errors, spread);
  if (suspects.empty()) return {};
  Matrix others = recording.signals();
  for (const Suspect& suspect : suspects) others(suspect.signal, suspect.time) = NAN;
  const Recording clean(detail::Signals{others.data(), others.rows(), others.cols()},
                        recording.weights());
  if (!candidates.has_rows(clean, 2)) return {};
  const Vector coef = candidates.one_step(clean).coef();
  const double deviation = std::max(Spread(candidates.errors(coef, clean)).rms(),
                                    1e-9 * deviation_of_output(clean, false));

  Trial trial(recording, candidates.monomials, coef, deviation);
  std::vector<Spike> spikes;
  for (const Suspect suspect : suspects) {
    if (!suspect.predicted) trial.judge_regressor(suspect, spikes);
  }
  for (Index time = candidates.monomials.memory(); time < recording.length(); ++time) {
    checkpoint(double(candidates.count()));
    trial.judge_output(time, spikes);
  }
  return spikes;
}

}  // namespace sparselse::core
