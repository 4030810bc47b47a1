// Which lags and degrees are tried when none are given.
#pragma once

#include "core/rows/recording.hpp"

namespace sparselse::core {

struct Setting {
  std::vector<Indices> lags;  ///< of the output, and of each input
  Index degree;
};

/// 1 to `last` for the output, and from `first` of each input to `last`.
std::vector<Indices> even_lags(const Indices& first, Index last);

/// A small grid, and what a long linear fit shows of dead times and slow responses. `first` has the
/// least lag of each input. A `degree` of 0 leaves it open.
std::vector<Setting> settings_to_try(const Recording& recording, const Indices& first, Index degree,
                                     int threads);

}  // namespace sparselse::core
