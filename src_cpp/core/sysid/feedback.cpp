#include "core/sysid/feedback.hpp"

#include "core/sysid/candidates.hpp"

namespace sparselse::core {
namespace {

// For each term of the two readings, in the half prices of one.
constexpr double kClearLead = 0.2;

struct Reading {
  double score;
  Index terms;
  bool keeps_present, exact;
};

// Signal 0 on the past of all signals, and if asked also on the present of signal `other`.
std::optional<Reading> read(const Recording& recording, Index other, bool present, Index lags,
                            int threads) {
  std::vector<Indices> all(size_t(recording.inputs() + 1), lag_range(1, lags));
  all[other] = lag_range(present ? 0 : 1, lags);
  const Candidates candidates = linear_candidates(all, threads);
  if (!candidates.has_rows(recording, 2)) return {};
  OwnedFit fit = candidates.one_step(recording);
  const Index terms = kept_terms(fit.coef());
  const double samples = fit.record().n_samples();
  const double deviation =
      fit.record().noise_std() * std::sqrt(fit.record().df() / samples) + 1e-300;
  return Reading{2 * samples * std::log(deviation) + 2 * double(terms) * std::log(samples), terms,
                 present && fit.record().support()[other * lags], fit.record().r2() > 1 - 1e-14};
}

}  // namespace

sysid::Loop read_loop(const Recording& recording, Index input, Index lags, int threads) {
  Matrix table = recording.signals();
  table.row(0).swap(table.row(input));
  const Recording swapped(detail::Signals{table.data(), table.rows(), table.cols()}),
      unweighted(recording.signals());
  const auto direct = read(unweighted, input, true, lags, threads);
  if (!direct || !direct->keeps_present) return sysid::Loop::open;
  const Reading source = *read(swapped, input, false, lags, threads),
                plant = *read(unweighted, input, false, lags, threads);
  const auto controller = read(swapped, input, true, lags, threads);
  // Where rounding is all the noise, only the terms can be compared.
  const double lead =
      direct->exact ? 2 * double(source.terms + direct->terms - plant.terms - controller->terms)
                    : (source.score + direct->score - plant.score - controller->score) /
                          std::log(double(recording.known()));
  if (!controller->keeps_present) return sysid::Loop::open;
  // Readings with many terms differ by a few through the chance of selection alone.
  const double terms = double(source.terms + direct->terms + plant.terms + controller->terms);
  if (lead > std::max(1.0, kClearLead * terms)) return sysid::Loop::closed;
  // Without any excitation, a controller and a plant without memory look exactly alike.
  const bool tie = lead > -1 && source.terms > 0 && terms <= 6;
  return tie || lead > std::max(1.0, kClearLead / 2 * terms) ? sysid::Loop::ambiguous
                                                             : sysid::Loop::open;
}

}  // namespace sparselse::core
