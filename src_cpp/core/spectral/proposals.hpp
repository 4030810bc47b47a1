// Where the next line may be: peaks of a hypothesis's residual.
#pragma once

#include <functional>
#include <vector>

#include "core/spectral/hypothesis.hpp"
#include "core/spectral/periodogram.hpp"

namespace sparselse::core {

/// Lines within so many bins of each other are neighbours.
inline constexpr double kNeighbour = 2.5;

/// Where to look.
struct Territory {
  Band band;  ///< of the fundamentals
  Index harmonics = 1;
  /// Whether a family at that frequency is wanted. If empty, all in the band are.
  std::function<bool(double)> admits = {};
};

/// The band that has to be scanned for a territory.
Band scanned_band(const Samples& samples, const Territory& territory);

/// A family with all its tones up to the Nyquist frequency.
Family whole_family(const Samples& samples, double frequency, Index harmonics);

class Proposer {
 public:
  /// Frequencies of peaks: those to try one at a time, and clear ones to try at once. The best come
  /// first.
  struct Proposals {
    std::vector<double> alone, together;
  };

  /// The arguments must outlive this.
  Proposer(const Hypotheses& hypotheses, const Territory& territory)
      : hypotheses_(hypotheses),
        samples_(hypotheses.samples()),
        territory_(territory),
        scan_(samples_, scanned_band(samples_, territory)),
        bin_(samples_.bin()),
        price_(hypotheses.prices().family) {}

  Proposals propose(const Hypothesis& now);
  /// That peak is not proposed again.
  void refuse(double peak) { refused_.push_back(peak); }
  /// The families that a peak may belong to.
  Families explanations(double peak) const;
  /// Whether times, gaps or weights that follow a rhythm give each line other strong peaks.
  bool has_aliases();

 private:
  struct Peak {
    double frequency, gain, power;
  };

  bool is_open(double f) const;
  std::vector<Peak> peaks_of(const Vector& power, const Vector& floor, double least) const;

  const Hypotheses& hypotheses_;
  const Samples& samples_;
  const Territory& territory_;
  Periodogram scan_;
  double bin_, price_;
  std::vector<double> refused_;
};

}  // namespace sparselse::core
