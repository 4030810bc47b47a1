#include "core/spectral/hypothesis.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/fit/owned_fit.hpp"
#include "core/refine/burg.hpp"
#include "core/refine/loop.hpp"
#include "core/rows/sinusoids.hpp"

namespace sparselse::core {
namespace {

constexpr int kMostPolishes = 12;
// In bins: the longest step of a line, and its least distance from frequency 0.
constexpr double kLongestStep = 0.25, kLowestLine = 0.5;
// A line may be only this much larger than the signal. It is vague if its error is over a third of
// it.
constexpr double kHugeAmplitude = 1.5, kLeastCertainty = 3;

Vector frequencies_of(const Families& families) {
  Vector all(count_tones(families));
  Index k = 0;
  for (const Family& family : families) {
    for (const Tone& tone : family.tones) all[k++] = family.frequency * double(tone.multiple);
  }
  return all;
}

// The sinusoids, and then the derivative of each free family by its frequency.
class TunedRows final : public SinusoidRows {
 public:
  TunedRows(const Values& t, const Families& families, bool trend, const Series& y,
            const Vector& weights)
      : SinusoidRows(t, frequencies_of(families), trend, y, weights),
        families_(families),
        first_shift_(shape.unknowns()) {
    for (const Family& family : families) shape.columns += family.free;
  }

  void load(Index first, Index size, Block& block) const override {
    const auto column = [&](Index j) { return Eigen::ArrayXd::Map(block.column(j), size); };
    for (Index j = first_shift_; j < shape.unknowns(); ++j) column(j).setZero();
    SinusoidRows::load(first, size, block);
    const auto t = t_.segment(first, size).array();
    Index j = 0, shift = first_shift_;
    for (const Family& family : families_) {
      for (const Tone& tone : family.tones) {
        const Complex a = Complex(0, kernels::kTurn * double(tone.multiple)) * tone.amplitude;
        if (family.free) column(shift) += t * (a.real() * column(j) - a.imag() * column(j + 1));
        if (family.free && shape.complex)
          column(shift + 1) += t * (a.real() * column(j + 1) + a.imag() * column(j));
        j += 2;
      }
      shift += family.free * shape.parts();
    }
  }

  Index first_shift() const { return first_shift_; }

 private:
  const Families& families_;
  Index first_shift_;
};

// Gauss-Newton steps in all free frequencies.
class Polishing final : public Refinement {
 public:
  Polishing(const Samples& samples, const Vector& t, const Series& y, bool trend,
            Families& families, const Autoregression& phi)
      : samples_(samples), t_(t), y_(y), trend_(trend), families_(families), phi_(phi) {
    rebuild();
  }

  const TunedRows& tuned() const { return *tuned_; }
  const Rows& rows() const { return whitened_ ? static_cast<const Rows&>(*whitened_) : *tuned_; }

  const Rows* update(Record latest) override {
    const WaveFit fit(latest, rows().shape);
    bool settled = true;
    Index k = 0, shift = tuned_->first_shift();
    for (Family& family : families_) {
      for (Tone& tone : family.tones) {
        settled &= !family.free || tone.amplitude != 0.0 || fit.amplitude(k) == 0.0;
        tone.amplitude = fit.amplitude(k++);
      }
      if (!family.free) continue;
      const double step = latest.coef()[shift],
                   longest = kLongestStep * samples_.bin() / double(family.tones.back().multiple);
      settled &= std::abs(step) <=
                 std::clamp(latest.standard_error()[shift], 1e-13 * longest, 0.3 * longest);
      family.frequency += std::clamp(step, -longest, longest);
      shift += rows().shape.parts();
    }
    return settled || ++rounds_ == kMostPolishes ? nullptr : &rebuild();
  }

 private:
  const Rows& rebuild() {
    tuned_.emplace(t_, families_, trend_, y_, samples_.weights);
    if (!phi_.empty()) whitened_.emplace(*tuned_, phi_, true);
    return rows();
  }

  const Samples& samples_;
  const Vector& t_;
  const Series& y_;
  bool trend_;
  Families& families_;
  const Autoregression& phi_;
  std::optional<TunedRows> tuned_;
  std::optional<WhitenedRows> whitened_;
  int rounds_ = 0;
};

}  // namespace

void erase_tone(Families& families, size_t family, size_t tone) {
  std::vector<Tone>& tones = families[family].tones;
  tones.erase(tones.begin() + Index(tone));
  if (tones.empty()) families.erase(families.begin() + Index(family));
}

Hypotheses::Hypotheses(const Samples& samples, Series y, bool trend, const Options& options,
                       Prices prices, double highest)
    : samples_(samples),
      t_(samples.t.array() - samples.middle()),
      runs_(samples.rows()),
      y_(std::move(y)),
      unit_(std::max({samples.extent(), samples.rounding(highest), 1e-300})),
      trend_(trend),
      coloured_(options.noise != Noise::white),
      threads_(options.threads),
      prices_(prices) {
  samples.center(y_);
  y_ /= unit_;
  // White noise as large as the rounding errors hides their patterns, and keeps a filter from
  // predicting exact tones as well as lines do.
  rounding_ = std::max(samples.rounding(highest) / unit_, 1e-16);
  uint64_t state = 1;
  for (double& value : y_.reshaped())
    value += rounding_ * 0x1p-62 *
             double(int64_t(state = state * 6364136223846793005u + 1442695040888963407u));
  double run = -1;
  for (Index i = 0; i < runs_.size(); ++i)
    runs_[i] = run = samples.weights.size() && samples.weights[i] == 0 ? -1 : run + 1;
}

double Hypotheses::price(const Families& families, size_t i) const {
  const Family& own = families[i];
  const auto is_fundamental = [&](const Family& other) {
    const double multiple = std::rint(own.frequency / other.frequency);
    return multiple >= 2 && multiple <= kHighestOvertone &&
           std::abs(own.frequency - multiple * other.frequency) < samples_.bin() / 3 &&
           std::abs(other.tones[0].amplitude) > std::abs(own.tones[0].amplitude);
  };
  const bool overtone = std::any_of(families.begin(), families.end(), is_fundamental);
  return own.inflation *
         (overtone ? std::min(prices_.family,
                              prices_.overtone + 2 * std::log(double(families.size()) / 2))
                   : prices_.family);
}

bool Hypotheses::has_room(const Families& families) const {
  const Index tones = count_tones(families);
  return tones <= spectral::kMostLines &&
         2 * (2 * tones + Index(families.size()) + trend_) + 4 <= samples_.count;
}

// Returns the residual.
Series Hypotheses::polish(Families& families, const Autoregression& phi) const {
  Series residual = y_;
  if (families.empty() && !trend_) return residual;
  Polishing polishing(samples_, t_, y_, trend_, families, phi);
  const Shape shape = polishing.rows().shape;
  Options options{std::make_shared<Threshold>(0), true};
  options.structure.resolution = polishing.tuned().resolution();
  Fitter fitter(shape, options, samples_.rows());
  OwnedFit owned(shape);
  const Record record = owned.record();
  fitter.fit(polishing.rows(), threads_, record, false);
  refine(polishing, kMostPolishes, fitter, threads_, record);

  const WaveFit fit(record, shape);
  std::vector<Wave> waves;
  Index shift = polishing.tuned().first_shift();
  for (Family& family : families) {
    for (Tone& tone : family.tones) {
      const Index k = Index(waves.size());
      const double multiple = double(tone.multiple), size = std::abs(tone.amplitude);
      waves.push_back({family.frequency * multiple, tone.amplitude});
      tone.errors =
          family.free ? fit.errors(k, shift, multiple, -samples_.middle()) : fit.errors(k);
      const bool sound = size > rounding_ && size <= kHugeAmplitude &&
                         std::abs(family.frequency) > kLowestLine * samples_.bin();
      tone.gain = sound ? fit.gain(k) : 0;
      if (size <= kLeastCertainty * tone.errors.amplitude)
        tone.gain = std::min(tone.gain, kVagueGain);
    }
    shift += family.free * shape.parts();
  }
  add_waves(t_, waves, -1, residual);
  if (trend_) remove_trend(t_, 0, record.coef() + 2 * waves.size(), residual);
  return residual;
}

Series Hypotheses::whitened(Series series, const Autoregression& phi) const {
  const Index order = Index(phi.size()), size = series.rows() - order;
  Series work = Series::Zero(padded(size) + order, series.cols());
  work.topRows(series.rows()) = series;
  if (series.cols() == 2) {
    kernels::filter(phi.data(), order, &work(0, 0), &work(0, 1), padded(size));
  } else {
    kernels::filter(phi.data(), order, work.data(), padded(size));
  }
  series.bottomRows(size) = work.topRows(size);
  samples_.weigh(series, 0.5);
  for (auto part : series.colwise()) part = (runs_ >= double(order)).select(part, 0);
  return series;
}

Hypothesis Hypotheses::with_noise(Families families, Series residual) const {
  samples_.center(residual);
  Series weighted = residual;
  samples_.weigh(weighted, 0.5);
  Autoregression phi;
  if (coloured_) {
    const bool gaps = samples_.count < samples_.rows();
    phi = fit_burg(weighted, gaps ? Eigen::ArrayXd((runs_ >= 0).cast<double>()) : Eigen::ArrayXd())
              .phi;
  }
  if (!phi.empty()) weighted = whitened(residual, phi);
  // At uneven times, long steps bring both large innovations and large changes of a wave.
  for (Family& family : families) {
    family.inflation = 1;
    if (samples_.even || phi.empty()) continue;
    Series wave = Series::Zero(t_.size(), 2);
    add_waves(t_, {{family.frequency, 1}}, 1, wave);
    const Vector shape = whitened(std::move(wave), phi).rowwise().squaredNorm(),
                 squares = weighted.rowwise().squaredNorm();
    family.inflation = std::max(1.0, shape.dot(squares) / (shape.sum() * squares.mean()));
  }
  return {std::move(families), std::move(phi), std::move(residual), std::move(weighted)};
}

Hypothesis Hypotheses::fit(Families families, Autoregression phi) const {
  for (int round = 0;; ++round) {
    Series residual = polish(families, phi);
    Hypothesis found = with_noise(families, std::move(residual));
    if (round == 1 || families.empty() || (phi.empty() && found.phi.empty())) return found;
    phi = found.phi;
  }
}

Hypothesis Hypotheses::without(const Hypothesis& given, size_t family, size_t tone) const {
  Families families = given.families;
  const Tone& own = families[family].tones[tone];
  Series residual = given.residual;
  add_waves(t_, {{families[family].frequency * double(own.multiple), own.amplitude}}, 1, residual);
  erase_tone(families, family, tone);
  return with_noise(std::move(families), std::move(residual));
}

double Hypotheses::variance(const Hypothesis& hypothesis) const {
  return hypothesis.innovations.squaredNorm() /
         double((runs_ >= double(hypothesis.phi.size())).count());
}

// On the rows that both filters leave.
double Hypotheses::lead(const Hypothesis& a, const Hypothesis& b) const {
  const Eigen::ArrayXd common =
      (runs_ >= double(std::max(a.phi.size(), b.phi.size()))).cast<double>();
  const double rows = common.sum(), parts = double(y_.cols());
  const auto energy = [&](const Hypothesis& h) {
    double sum = 0;
    for (auto part : h.innovations.colwise()) sum += (common * part.array().square()).sum();
    return sum;
  };
  const auto unknowns = [&](const Hypothesis& h) {
    return double(2 * count_tones(h.families) + h.families.size()) + parts * double(h.phi.size());
  };
  const auto total_price = [&](const Hypothesis& h) {
    double sum = parts * double(h.phi.size()) * std::log(rows);
    for (size_t i = 0; i < h.families.size(); ++i)
      sum += price(h.families, i) + prices_.tone * double(h.families[i].tones.size() - 1);
    return sum;
  };
  return (rows * parts - std::max(unknowns(a), unknowns(b))) * std::log(energy(b) / energy(a)) -
         total_price(a) + total_price(b);
}

}  // namespace sparselse::core
