#include "core/sysid/orders.hpp"

#include "core/sysid/candidates.hpp"

namespace sparselse::core {
namespace {

// The longest lag of the grid and of the long fit, and the most terms of either.
constexpr Index kLongestInGrid = 10, kLongest = 200, kMostTerms = 300;

double count_terms(const Setting& setting) {
  double variables = 0, count = 1;
  for (const Indices& lags : setting.lags) variables += double(lags.size());
  for (Index order = 1; order <= setting.degree; ++order)
    count *= (variables + double(order)) / double(order);
  return count - 1;
}

// The lags that a linear fit keeps when it may look far back.
// Empty if the record is too short.
std::vector<Indices> far_lags(const Recording& recording, const Indices& first, int threads) {
  const Index inputs = recording.inputs();
  for (Index reach = std::min(kLongest, kMostTerms / (inputs + 1)); reach > kLongestInGrid;
       reach = reach * 2 / 3) {
    std::vector<Indices> lags = even_lags(first, reach);
    if (inputs > 0) lags[0] = lag_range(1, std::min<Index>(reach, 30));
    const Candidates probe = linear_candidates(lags, threads);
    if (!probe.has_rows(recording, 4) ||
        2 * LaggedRows(probe.monomials, recording).usable() < recording.known())
      continue;
    OwnedFit fit = probe.one_step(recording);
    std::vector<Indices> kept(lags.size());
    for (Index j = 0; j < probe.count(); ++j) {
      if (fit.record().support()[j])
        kept[probe.terms[j][0].signal].push_back(probe.terms[j][0].lag);
    }
    return kept;
  }
  return {};
}

}  // namespace

std::vector<Indices> even_lags(const Indices& first, Index last) {
  std::vector<Indices> lags{lag_range(1, last)};
  for (Index least : first) lags.push_back(lag_range(least, last));
  return lags;
}

std::vector<Setting> settings_to_try(const Recording& recording, const Indices& first, Index degree,
                                     int threads) {
  const Index inputs = recording.inputs();
  std::vector<std::pair<Index, Index>> grid{
      {2, 1}, {5, 1}, {kLongestInGrid, 1}, {2, 2}, {inputs > 2 ? 3 : 5, 2}};
  if (inputs <= 2) grid.emplace_back(inputs == 2 ? 2 : 3, 3);
  if (degree > 1) grid = {{1, degree}, {2, degree}, {3, degree}, {5, degree}};

  std::vector<Setting> settings;
  const auto add = [&](Setting setting) {
    const bool wanted = degree == 0 || setting.degree == degree;
    if (wanted && (settings.empty() || count_terms(setting) <= kMostTerms))
      settings.push_back(std::move(setting));
  };
  for (const auto& [last, own_degree] : grid) add({even_lags(first, last), own_degree});

  const std::vector<Indices> far = far_lags(recording, first, threads);
  bool delayed = false, long_response = false;
  for (size_t s = 0; s < far.size(); ++s) {
    delayed |= s > 0 && !far[s].empty() && far[s].front() > 2;
    long_response |= !far[s].empty() && far[s].back() > kLongestInGrid;
  }
  // The smaller settings again, with each input's lags moved by its dead time.
  for (const auto& [last, own_degree] : grid) {
    if (!delayed || (degree == 0 && own_degree > 1 && last > 2)) break;
    Setting moved{even_lags(first, last), own_degree};
    for (size_t s = 1; s < far.size(); ++s) {
      if (!far[s].empty() && far[s].front() > 2)
        moved.lags[s] = lag_range(far[s].front() - (last > 3), far[s].front() - (last > 3) + last);
    }
    add(std::move(moved));
  }
  if (long_response) {
    Setting reaching{even_lags(first, kLongestInGrid), 1};
    for (size_t s = 0; s < far.size(); ++s) {
      for (Index lag : far[s]) {
        for (Index near = std::max(lag - 1, reaching.lags[s].back() + 1); near <= lag + 1; ++near)
          reaching.lags[s].push_back(near);
      }
    }
    add(std::move(reaching));
  }
  return settings;
}

}  // namespace sparselse::core
