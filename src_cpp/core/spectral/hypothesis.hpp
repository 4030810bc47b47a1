// Lines of free frequency with a model of the noise, and how two such hypotheses compare.
#pragma once

#include <vector>

#include "core/rows/whitened.hpp"
#include "core/spectral/samples.hpp"
#include "core/spectral/waves.hpp"

namespace sparselse::core {

/// The most gain that a tone has if the record leaves its amplitude vague.
inline constexpr double kVagueGain = 1;

struct Tone {
  Index multiple;
  Complex amplitude = 0;  ///< in the middle of the record
  double gain = 0;  ///< as WaveFit's, or 0 if the tone is huge, too slow, or only rounding error
  WaveErrors errors = {};
};

/// Lines at multiples of one frequency.
struct Family {
  double frequency;
  std::vector<Tone> tones;
  bool free = true;
  /// How much more the noise can feign here than elsewhere, in variance.
  double inflation = 1;
};
using Families = std::vector<Family>;

inline Index count_tones(const Families& families) {
  Index count = 0;
  for (const Family& family : families) count += Index(family.tones.size());
  return count;
}

struct Hypothesis {
  Families families;
  Autoregression phi;
  Series residual;
  Series innovations;  ///< the residual, whitened and weighted; 0 where the filter lacks samples
};

inline constexpr double kHighestOvertone = 9;

/// What a hypothesis pays, in noise variances: for a family, for one that lies at a multiple of
/// another, and for each further tone of one.
struct Prices {
  double family, overtone, tone;
};

/// Fits hypotheses to one series.
class Hypotheses {
 public:
  /// `y` takes the place of the samples' own. They must outlive this.
  Hypotheses(const Samples& samples, Series y, bool trend, const Options& options, Prices prices,
             double highest);

  /// Polishes the frequencies, at first under the filter `phi`, and models the noise that is left.
  Hypothesis fit(Families families, Autoregression phi) const;
  /// Models the noise again without that tone. The others stay as they are.
  Hypothesis without(const Hypothesis& given, size_t family, size_t tone) const;
  /// Twice the log-likelihood by which `a` leads, less what it pays more.
  double lead(const Hypothesis& a, const Hypothesis& b) const;

  /// The price of family i's first tone.
  double price(const Families& families, size_t i) const;
  bool has_room(const Families& families) const;
  /// The variance of the innovations.
  double variance(const Hypothesis& hypothesis) const;
  /// The unit of all amplitudes and series: the farthest that a sample is from the mean.
  double unit() const { return unit_; }
  const Samples& samples() const { return samples_; }
  const Prices& prices() const { return prices_; }

 private:
  Series polish(Families& families, const Autoregression& phi) const;
  Series whitened(Series series, const Autoregression& phi) const;
  Hypothesis with_noise(Families families, Series residual) const;

  const Samples& samples_;
  Vector t_;             // from the middle
  Eigen::ArrayXd runs_;  // the samples since the last gap; -1 at a gap
  Series y_;             // centered
  double unit_, rounding_;
  bool trend_, coloured_;
  int threads_;
  Prices prices_;
};

/// Removes the tone, and its family if that has no other.
void erase_tone(Families& families, size_t family, size_t tone);

}  // namespace sparselse::core
