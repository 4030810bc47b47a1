// What a caller chooses about an estimate.
#pragma once

#include <memory>

#include "sparselse/rules.hpp"

namespace sparselse {

/// How the columns form terms. Empty lists mean: none kept, each column alone, one tier.
struct Structure {
  /// Columns that always stay, with their groups.
  Indices keep = {};
  /// A label for each column; a group stays or goes whole.
  Indices groups = {};
  /// A number for each column. Calibrated selects among the lowest tier first.
  Indices tiers = {};
  /// Absolute error of the entries of A, where it is known to exceed their rounding.
  double resolution = 0;
  /// If `keep` was read from a mask, its length, which is checked against the columns.
  Index mask_length = 0;
  /// What the caller has subtracted from each column, to keep the digits of large integers. It
  /// needs an intercept, which is then reported for the columns as they were.
  std::vector<double> origin = {};

  bool operator==(const Structure& other) const {
    return keep == other.keep && groups == other.groups && tiers == other.tiers &&
           resolution == other.resolution && mask_length == other.mask_length &&
           origin == other.origin;
  }
};

enum class Noise {
  automatic,  ///< checks the residuals under Calibrated with no given noise level; else white
  unequal,    ///< keeps least squares, with standard errors that allow for any variances
  white,
  autoregressive,  ///< whitens rows that are evenly spaced in time
};

/// What Noise::automatic found.
enum class NoiseFinding { unchecked, nothing, colour, unequal_variance, few_rows };

namespace sysid {

/// How a model was fitted: by its errors one step ahead; by those of its free run, whitened; or by
/// those of its free run as they are.
enum class Method { one_step, box_jenkins, free_run };

/// Whether an input reacts to the output at the same sample.
enum class Loop { open, closed, ambiguous };

}  // namespace sysid

namespace spectral {

/// The most lines that a search finds.
inline constexpr Index kMostLines = 300;

struct Request {
  /// Whether to fit a slope as well as the mean.
  bool trend = false;
  /// Where to search, if there are no candidates. By default up to half the usual sampling rate.
  std::optional<std::pair<double, double>> band = {};
  /// Each frequency has lines at 1 to so many times itself.
  Index harmonics = 1;
  /// Whether a candidate may move if the data shows that it is off.
  bool refine = true;
};

struct Line {
  Index candidate;                     ///< its position among the candidates
  double frequency, frequency_stderr;  ///< the error is 0 if the frequency is as it was given
  double amplitude, amplitude_stderr;
  double phase, phase_stderr;  ///< in radians, at t = 0
};

/// What became of a candidate.
enum class Status {
  refused,
  kept,
  aliased,    ///< it gives the same samples as a lower frequency, or as the mean
  one_phase,  ///< only one phase can be seen, as at the Nyquist frequency; it may be kept
  unresolved  ///< the record is too short to tell it from a line that was kept, or from the mean
};

}  // namespace spectral

struct Options {
  /// Null means Calibrated with its defaults.
  std::shared_ptr<const Rule> rule = nullptr;
  bool intercept = false;
  /// The weight of a row relative to the next one, in (0, 1]. Not for Solver or cross_validate.
  double forgetting = 1;
  Structure structure = {};
  /// Whether a row that holds a NaN has weight 0, and is not refused. Not for Solver.
  bool drop_missing = false;
  /// For `fit`, `stability`, `identify` and `lines`. All else takes the noise to be white.
  Noise noise = Noise::automatic;
  /// For `fit` and `stability`: whether to find outlying rows and leave them out.
  bool robust = false;
  /// The most threads for one call; 0 is automatic. The result does not depend on it.
  int threads = 0;
};

}  // namespace sparselse
