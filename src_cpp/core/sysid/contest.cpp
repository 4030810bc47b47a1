#include "core/sysid/contest.hpp"

#include "core/base/tasks.hpp"

namespace sparselse::core {
namespace {

using sysid::Method;

constexpr double kTrainingShare = 0.7;
// Factors on the least free-run error: within the first, the fewest terms win; within the second, a
// model that passes for the true one does.
constexpr double kAsGood = 1.03, kNearEnough = 1.25;
// A fit has gone astray if its training error exceeds the one-step fit's by this factor, and has
// diverged if it exceeds the output's deviation by that one.
constexpr double kAstray = 1.1, kDiverged = 10;
constexpr int kPolishingSteps = 15, kFewTerms = 20;

// Where the Box-Jenkins fit starts: the one-step fit with no more lags of the output than `order`.
// With too many, poles and zeros cancel, and steps cannot tell which to drop. 0 stands for all
// terms.
Vector start_of_order(const Candidates& candidates, const Recording& recording, Index order) {
  if (order == 0) return candidates.one_step(recording).coef();
  Indices places;
  const Candidates few = candidates.subset(
      [&](Index j) {
        const Term& term = candidates.terms[j];
        return term.size() == 1 && (term[0].signal > 0 || term[0].lag <= order);
      },
      places);
  return candidates.widened(few.one_step(recording).coef(), places);
}

// The entrants of one set of candidates.
class Heat {
 public:
  Heat(const Candidates& candidates, const Recording& recording, Index split)
      : candidates_(candidates),
        all_(recording),
        early_(recording.part(0, split)),
        late_(recording.part(std::max<Index>(split - candidates.monomials.memory(), 0),
                             recording.length())),
        on_all_(candidates, all_),
        on_early_(candidates, early_),
        on_late_(candidates.monomials, late_),
        judge_{{}, recording.runs(0).size() > 1},
        can_hold_out_(candidates.has_rows(early_, 1.2)) {}

  std::vector<Entrant> one_step_alone(Noise noise) && {
    enter_one_step(noise);
    return std::move(field_);
  }

  // Each fit starts from the earlier ones. Unless the heat is `alone`, others offer the low orders.
  std::vector<Entrant> all_entrants(bool closed_loop, bool alone) && {
    enter_one_step(Noise::white);
    enter_box_jenkins(closed_loop, alone);
    closed_loop ? enter_one_step(Noise::autoregressive) : enter_polished();
    return std::move(field_);
  }

 private:
  void enter_one_step(Noise noise) {
    OwnedFit fit = candidates_.one_step(all_, noise);
    Entrant entrant{0, Method::one_step, noise, fit.coef(), {}};
    const detail::PooledList phi = fit.record().noise_filter();
    entrant.noise_model.phi = Vector::Map(phi.data(), phi.size());
    entrant.noise_model.deviation =
        Spread(innovations(candidates_.errors(entrant.coef, all_), entrant.noise_model.phi)).rms();
    enter(std::move(entrant), [&] { return candidates_.one_step(early_, noise).coef(); });
  }

  void enter_box_jenkins(bool closed_loop, bool alone) {
    Scored best = on_all_.reselect(field_[0].coef);
    Index order = 0;
    const bool by_position = dynamic_cast<const Support*>(candidates_.options.rule.get());
    const Index most = by_position || (!alone && candidates_.count() > kFewTerms)
                           ? 0
                           : std::min<Index>(3, candidates_.monomials.reach(0));
    const bool linear = candidates_.terms.back().size() == 1;
    for (Index trial = 1; trial <= most; ++trial) {
      if (!linear && trial != std::min<Index>(2, most)) continue;
      const Scored found = on_all_.reselect(start_of_order(candidates_, all_, trial), best);
      if (!(found.score < best.score - 1)) continue;
      best = found;
      order = trial;
    }
    if (!std::isfinite(best.score)) return;
    if (closed_loop) best = on_all_.settle(best);
    if (!by_position) best = on_all_.simplify(best);
    if (closed_loop) best = on_all_.settle(best);
    enter({0, Method::box_jenkins, Noise::white, best.coef, best.noise}, [&] {
      const Vector own = on_early_.reselect(start_of_order(candidates_, early_, order)).coef;
      // A search that is lost on the early samples says nothing of the model that was found.
      FreeRun& run = on_early_.free_run();
      const bool lost = run.cost(own, judge_) > 1.5 * run.cost(best.coef, judge_);
      return lost ? on_early_.polish(best.coef, {best.noise.phi, true}, kPolishingSteps) : own;
    });
  }

  // Each entrant so far, with its terms fixed and its free run's error minimized.
  void enter_polished() {
    for (size_t i = 0, count = field_.size(); i < count; ++i) {
      if (i > 0 && field_[i].coef == field_[0].coef) continue;
      const Scored polished = on_all_.scored(on_all_.polish(field_[i].coef, {}, kPolishingSteps));
      if (!std::isfinite(polished.score)) continue;
      enter({0, Method::free_run, Noise::white, polished.coef, polished.noise},
            [&] { return on_early_.polish(early_fits_[i], {}, kPolishingSteps); });
    }
  }

  template <class F>
  void enter(Entrant entrant, F fit_early) {
    entrant.training = on_all_.free_run().cost(entrant.coef, judge_);
    entrant.score = penalized_misfit(entrant.noise_model, kept_terms(entrant.coef), all_.known());
    if (can_hold_out_) {
      early_fits_.push_back(fit_early());
      entrant.held_out = on_late_.cost(early_fits_.back(), judge_);
    }
    field_.push_back(std::move(entrant));
  }

  const Candidates& candidates_;
  const Recording& all_;
  Recording early_, late_;
  GaussNewton on_all_, on_early_;
  FreeRun on_late_;
  Measure judge_;  // with many runs, the noise of their starts would count for too much
  bool can_hold_out_;
  std::vector<Entrant> field_;
  std::vector<Vector> early_fits_;
};

// The time by which that share of the output's samples has come.
Index split_time(const Recording& recording) {
  Index time = Index(kTrainingShare * double(recording.known()));
  for (Index gap : recording.gaps(0)) time += gap < time;
  return time;
}

// Whether the model leaves white noise that the inputs do not explain, as the true one would.
bool is_adequate(const Entrant& entrant, const Candidates& candidates, const Recording& recording) {
  FreeRun run(candidates.monomials, recording);
  if (entrant.method != Method::one_step && !run.run(entrant.coef)) return false;
  const Vector errors =
      entrant.method == Method::one_step
          ? innovations(candidates.errors(entrant.coef, recording), entrant.noise_model.phi)
          : run.errors({entrant.noise_model.phi, true});
  const Index lags = std::clamp<Index>(candidates.monomials.memory() + 5, 10, 40);
  return is_white(errors, Spread(errors)) && is_independent_of_inputs(errors, recording, lags);
}

using Fields = std::vector<std::vector<Entrant>>;  // the entrants of each set of candidates

Entrant winner_of(const Fields& fields, const std::vector<Candidates>& settings,
                  const Recording& recording, bool closed_loop) {
  std::vector<Entrant> field;
  for (const std::vector<Entrant>& heat : fields)
    field.insert(field.end(), heat.begin(), heat.end());
  const double deviation = deviation_of_output(recording, settings[0].options.intercept);
  const auto least = [&](auto measure) {
    return *std::min_element(field.begin(), field.end(), [&](const Entrant& a, const Entrant& b) {
      return measure(a) < measure(b);
    });
  };
  const auto keep_if_any = [&](auto wanted) {
    const auto end = std::stable_partition(field.begin(), field.end(), wanted);
    if (end != field.begin()) field.erase(end, field.end());
  };
  // A free-run fit has no better likelihood than its Box-Jenkins twin, except by chance.
  const auto likelihood = [](const Entrant& entrant) {
    return entrant.score + 4 * (entrant.method == Method::free_run);
  };
  // In a closed loop the input carries the noise, which biases the free run, and the plant may be
  // unstable.
  if (closed_loop || recording.inputs() == 0) return least(likelihood);

  keep_if_any([&](const Entrant& entrant) { return entrant.training < kDiverged * deviation; });
  const Entrant likeliest = least(likelihood);
  keep_if_any([&](const Entrant& entrant) {
    return entrant.training <= kAstray * fields[entrant.setting][0].training;
  });
  const double best = least([](const Entrant& entrant) { return entrant.held_out; }).held_out;
  const double best_training =
      least([](const Entrant& entrant) { return entrant.training; }).training;
  // No model can run closer to the record than one whose free run leaves only white noise.
  const bool unbeatable =
      likeliest.method == Method::box_jenkins && likeliest.noise_model.phi.size() == 0;
  const bool near =
      likeliest.held_out <= kNearEnough * best && likeliest.training <= kNearEnough * best_training;
  if ((unbeatable || near) && is_adequate(likeliest, settings[likeliest.setting], recording))
    return likeliest;
  if (!std::isfinite(best)) return least(likelihood);  // too few samples to hold any out
  keep_if_any([&](const Entrant& entrant) { return entrant.held_out <= kAsGood * best; });
  return least(
      [](const Entrant& entrant) { return std::pair(kept_terms(entrant.coef), entrant.held_out); });
}

// Several sets of candidates often give the same model. The set with the shortest memory loses the
// fewest samples at the start and after each gap.
Entrant shortest_twin(Entrant winner, const Fields& fields,
                      const std::vector<Candidates>& settings) {
  const auto model = [&](const Entrant& entrant) {
    std::vector<Term> terms;
    for (Index j = 0; j < settings[entrant.setting].count(); ++j) {
      if (entrant.coef[j] != 0) terms.push_back(settings[entrant.setting].terms[j]);
    }
    return std::tuple(entrant.method, entrant.noise_model.phi.size(), terms);
  };
  const auto memory = [&](const Entrant& entrant) {
    return settings[entrant.setting].monomials.memory();
  };
  const double tolerated = kAsGood * winner.noise_model.deviation;
  for (const std::vector<Entrant>& heat : fields) {
    for (const Entrant& entrant : heat) {
      if (memory(entrant) < memory(winner) && entrant.noise_model.deviation <= tolerated &&
          model(entrant) == model(winner))
        winner = entrant;
    }
  }
  return winner;
}

}  // namespace

Entrant hold_contest(const std::vector<Candidates>& settings, const Recording& recording,
                     std::optional<Noise> one_step, bool closed_loop) {
  Fields fields(settings.size());
  const int threads = settings.size() > 1 ? thread_count(settings[0].options.threads) : 1;
  run_tasks(Index(settings.size()), threads, [&](Index task, int) {
    const size_t i = settings.size() - 1 - size_t(task);  // the large ones first
    Heat heat(settings[i], recording, split_time(recording));
    fields[i] = one_step ? std::move(heat).one_step_alone(*one_step)
                         : std::move(heat).all_entrants(closed_loop, settings.size() == 1);
    for (Entrant& entrant : fields[i]) entrant.setting = i;
  });
  return shortest_twin(winner_of(fields, settings, recording, closed_loop), fields, settings);
}

}  // namespace sparselse::core
