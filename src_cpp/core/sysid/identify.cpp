// From a recording to a model: spikes, feedback, the candidates, and the contest.
#include "core/sysid/contest.hpp"
#include "core/sysid/feedback.hpp"
#include "core/sysid/orders.hpp"
#include "core/sysid/spikes.hpp"

namespace sparselse::core {
namespace {

using detail::Identified;
using sysid::Loop;
using sysid::Method;

constexpr int kMostSpikeRounds = 3;

class Identification {
 public:
  Identification(const detail::Signals& signals, const double* weights, const Options& options)
      : signals_(signals),
        weights_(weights),
        options_(options),
        recording_(std::in_place, signals, weights) {
    const Rule* rule = options.rule.get();
    const auto* calibrated = dynamic_cast<const Calibrated*>(rule);
    by_default_ = !rule || (calibrated && !calibrated->settings().noise_std);
    automatic_ = options.noise == Noise::automatic && options.forgetting == 1 &&
                 (by_default_ || dynamic_cast<const Support*>(rule));
  }

  Identified with_lags(const detail::Orders& orders) {
    Setting setting{orders.lags, orders.degree};
    Candidates candidates = candidates_of(setting);
    const bool recursive = !setting.lags[0].empty();
    const Noise noise = options_.noise != Noise::automatic ? options_.noise
                        : recursive                        ? Noise::white
                                                           : Noise::autoregressive;
    Outcome first = fit_without_spikes(candidates, noise);

    result_.loop = orders.feedback.value_or(false) ? Loop::closed : Loop::open;
    const auto needs_contest = [&] {
      return automatic_ && recursive && recording_->inputs() > 0 && !first.settled;
    };
    for (Index s = 1; s < signals_.count && !orders.feedback && by_default_ && recursive; ++s) {
      const bool at_stake = !orders.fixed && keeps_lag_zero(candidates, first.fit.coef(), s);
      if (!at_stake && !needs_contest()) continue;
      const Loop loop = read_loop(
          *recording_, s, std::clamp<Index>(candidates.monomials.memory(), 2, 6), options_.threads);
      if (loop == Loop::closed ||
          (loop == Loop::ambiguous && at_stake && result_.loop == Loop::open))
        result_.loop = loop;
      if (loop != Loop::closed || !at_stake) continue;
      Indices places;
      Candidates plant =
          candidates.subset([&](Index j) { return !has_lag_zero(candidates.terms[j], s); }, places);
      if (setting.lags[s].size() == 1 || keeps_lag_zero(plant, Vector::Ones(plant.count()), s))
        continue;  // by `keep`
      setting.lags[s].erase(setting.lags[s].begin());
      candidates = std::move(plant);
      first = fit_without_spikes(candidates, noise);
    }
    if (!needs_contest()) return finish(setting, std::move(first.fit));
    return by_contest({setting}, {candidates});
  }

  Identified without_lags(const detail::Orders& orders) {
    Indices first(size_t(recording_->inputs()), orders.feedback.value_or(false));
    result_.loop = orders.feedback.value_or(false) ? Loop::closed : Loop::open;
    Indices doubtful;
    Index lags = 5;
    while (lags > 1 && !linear_candidates(even_lags(first, lags), 1).has_rows(*recording_, 3))
      --lags;
    fit_without_spikes(linear_candidates(even_lags(first, lags), options_.threads), Noise::white);
    for (Index s = 1; s < signals_.count && !orders.feedback; ++s) {
      const Loop loop = read_loop(*recording_, s, lags, options_.threads);
      if (loop == Loop::closed) result_.loop = loop;
      if (loop == Loop::ambiguous) doubtful.push_back(s);
      first[s - 1] = loop == Loop::closed;
    }
    const std::vector<Setting> grid =
        settings_to_try(*recording_, first, orders.degree, options_.threads);

    const double largest =
        Spread(Vector::Map(signals_.data, signals_.count * signals_.length)).unit;
    std::vector<Setting> settings;
    std::vector<Candidates> all;
    for (const Setting& setting : grid) {
      if (!all.empty() && setting.degree > 1 && std::pow(largest, setting.degree) > 1e290) continue;
      Candidates candidates = candidates_of(setting);
      if (!all.empty() && !candidates.has_rows(*recording_, 3)) continue;
      settings.push_back(setting);
      all.push_back(std::move(candidates));
    }
    Identified found = by_contest(settings, all);
    const Candidates winner = candidates_of({found.lags, found.degree});
    const Vector coef =
        Vector::Map(Record({found.record.data(), &found.pool}, found.shape).coef(), winner.count());
    const auto at_stake = [&](Index s) { return keeps_lag_zero(winner, coef, s); };
    if (found.loop == Loop::open && std::any_of(doubtful.begin(), doubtful.end(), at_stake))
      found.loop = Loop::ambiguous;
    return found;
  }

 private:
  struct Outcome {
    OwnedFit fit;
    bool settled;  // whether no other kind of model could do better
  };

  static bool has_lag_zero(const Term& term, Index signal) {
    return std::any_of(term.begin(), term.end(),
                       [&](Lagged factor) { return factor.signal == signal && factor.lag == 0; });
  }
  static bool keeps_lag_zero(const Candidates& candidates, const Vector& coef, Index signal) {
    for (Index j = 0; j < candidates.count(); ++j) {
      if (coef[j] != 0 && has_lag_zero(candidates.terms[j], signal)) return true;
    }
    return false;
  }
  // Many terms can whiten the noise of a sensor, and so mimic a plant that has few.
  static bool may_be_inflated(const Candidates& candidates, const Vector& coef) {
    Indices linear(size_t(candidates.monomials.signals()));
    for (Index j = 0; j < candidates.count(); ++j)
      linear[candidates.terms[j][0].signal] += coef[j] != 0 && candidates.terms[j].size() == 1;
    return kept_terms(coef) > 6 ||
           std::any_of(linear.begin() + 1, linear.end(), [](Index terms) { return terms > 2; });
  }

  Candidates candidates_of(const Setting& setting) const {
    return {detail::candidate_terms(setting.lags, setting.degree), signals_.count, options_};
  }

  // Large spikes hide smaller ones, so it looks again.
  Outcome fit_without_spikes(const Candidates& candidates, Noise noise) {
    for (int round = 0;; ++round) {
      OwnedFit fit = candidates.one_step(*recording_, noise);
      if (!automatic_ || fit.record().r2() == 1) return {std::move(fit), true};
      const Vector coef = fit.coef(), errors = candidates.errors(coef, *recording_);
      const Spread spread(errors);
      std::vector<Spike> spikes;
      if (round < kMostSpikeRounds) spikes = find_spikes(*recording_, candidates, errors, spread);
      if (spikes.empty())
        return {std::move(fit), !may_be_inflated(candidates, coef) && !has_far_values(spread) &&
                                    is_white(errors, spread)};
      for (const Spike& spike : spikes) {
        signals_.data[spike.signal * signals_.length + spike.time] = NAN;
        result_.outliers.push_back(spike.time);
      }
      recording_.emplace(signals_, weights_);
    }
  }

  Identified by_contest(const std::vector<Setting>& settings, const std::vector<Candidates>& all) {
    std::optional<Noise> one_step;
    if (!automatic_ || recording_->inputs() == 0)
      one_step = options_.noise == Noise::automatic ? Noise::white : options_.noise;
    const bool closed = result_.loop == Loop::closed;
    const Entrant winner = hold_contest(all, *recording_, one_step, closed);
    const Candidates& candidates = all[winner.setting];

    result_.method = winner.method;
    if (candidates.has_rows(*recording_, 2) || std::isfinite(winner.held_out))
      result_.validation_error = winner.held_out;
    if (winner.method == Method::one_step)
      return finish(settings[winner.setting], candidates.one_step(*recording_, winner.noise));
    const Measure measure = winner.method == Method::box_jenkins
                                ? Measure{winner.noise_model.phi, true, false, closed}
                                : Measure{};
    return finish(settings[winner.setting],
                  GaussNewton(candidates, *recording_).report(winner.coef, measure));
  }

  Identified finish(const Setting& setting, OwnedFit fit) {
    Indices& outliers = result_.outliers;
    std::sort(outliers.begin(), outliers.end());
    outliers.erase(std::unique(outliers.begin(), outliers.end()), outliers.end());
    result_.lags = setting.lags;
    result_.degree = setting.degree;
    result_.shape = fit.shape;
    result_.record = std::move(fit.values);
    result_.pool = std::move(fit.pool);
    return std::move(result_);
  }

  detail::Signals signals_;
  const double* weights_;
  const Options& options_;
  std::optional<Recording> recording_;  // made anew when spikes have been removed
  bool by_default_, automatic_;
  Identified result_;
};

}  // namespace

}  // namespace sparselse::core

namespace sparselse::detail {

Identified identify(const Signals& signals, const double* weights, const Orders& orders,
                    const Options& options) {
  for (Index time = 0; weights && time < signals.length; ++time) {
    if (!(weights[time] >= 0 && weights[time] <= kMaxValue))
      throw BadEntry(BadEntry::Argument::weights, time, 0, weights[time]);
    if (weights[time] == 0) signals.data[time] = NAN;
  }
  for (Index s = 0; s < signals.count && signals.length > 0; ++s) {
    const double* first = signals.data + s * signals.length;
    if (std::all_of(first, first + signals.length, [](double x) { return std::isnan(x); }))
      core::refuse(s == 0 ? "y" : "u column " + std::to_string(s - 1),
                   " has no sample that is not missing");
  }
  core::Identification identification(signals, weights, options);
  if (orders.lags.empty()) return identification.without_lags(orders);
  if (Index(orders.lags.size()) != signals.count)
    core::refuse("u has ", signals.count - 1, " inputs, but there are lags for ",
                 orders.lags.size() - 1);
  return identification.with_lags(orders);
}

}  // namespace sparselse::detail
