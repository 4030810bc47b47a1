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
// A line is not resolved if it is this much larger than the signal, or its error is over a third of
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
      unit_(std::max(samples.extent(), 1e-300)),
      rounding_(samples.rounding(highest) / unit_),
      trend_(trend),
      coloured_(options.noise != Noise::white),
      threads_(options.threads),
      prices_(prices) {
  samples.center(y_);
  y_ /= unit_;
  double run = -1;
  for (Index i = 0; i < runs_.size(); ++i)
    runs_[i] = run = samples.weights.size() && samples.weights[i] == 0 ? -1 : run + 1;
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
      const bool resolved = size <= kHugeAmplitude &&
                            size > kLeastCertainty * tone.errors.amplitude &&
                            std::abs(family.frequency) > kLowestLine * samples_.bin();
      tone.gain = resolved ? fit.gain(k) : 0;
    }
    shift += family.free * shape.parts();
  }
  add_waves(t_, waves, -1, residual);
  if (trend_) remove_trend(t_, 0, record.coef() + 2 * waves.size(), residual);
  return residual;
}

Hypothesis Hypotheses::with_noise(Families families, Series residual) const {
  samples_.center(residual);
  Series weighted = residual;
  samples_.weigh(weighted, 0.5);
  Autoregression phi;
  if (coloured_ && weighted.norm() > rounding_ * std::sqrt(double(samples_.count))) {
    const bool gaps = samples_.count < samples_.rows();
    phi = fit_burg(weighted, gaps ? Eigen::ArrayXd((runs_ >= 0).cast<double>()) : Eigen::ArrayXd())
              .phi;
  }
  if (const Index order = Index(phi.size()), size = residual.rows() - order; order > 0) {
    Series work = Series::Zero(padded(size) + order, residual.cols());
    work.topRows(residual.rows()) = residual;
    if (samples_.complex()) {
      kernels::filter(phi.data(), order, &work(0, 0), &work(0, 1), padded(size));
    } else {
      kernels::filter(phi.data(), order, work.data(), padded(size));
    }
    weighted.bottomRows(size) = work.topRows(size);
    samples_.weigh(weighted, 0.5);
    for (auto part : weighted.colwise()) part = (runs_ >= double(order)).select(part, 0);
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
  const double mean = hypothesis.innovations.squaredNorm() /
                      double((runs_ >= double(hypothesis.phi.size())).count());
  return mean > rounding_ * rounding_ ? mean : 0;
}

// On the rows that both filters leave.
double Hypotheses::lead(const Hypothesis& a, const Hypothesis& b) const {
  const Eigen::ArrayXd common =
      (runs_ >= double(std::max(a.phi.size(), b.phi.size()))).cast<double>();
  const double rows = common.sum(), parts = double(y_.cols());
  const auto energy = [&](const Hypothesis& h) {
    double sum = 0;
    for (auto part : h.innovations.colwise()) sum += (common * part.array().square()).sum();
    return std::max(sum, rows * rounding_ * rounding_ + 1e-300);
  };
  const auto unknowns = [&](const Hypothesis& h) {
    return double(2 * count_tones(h.families) + h.families.size()) + parts * double(h.phi.size());
  };
  const auto price = [&](const Hypothesis& h) {
    return (prices_.family - prices_.tone) * double(h.families.size()) +
           prices_.tone * double(count_tones(h.families)) +
           parts * double(h.phi.size()) * std::log(rows);
  };
  return (rows * parts - std::max(unknowns(a), unknowns(b))) * std::log(energy(b) / energy(a)) -
         price(a) + price(b);
}

}  // namespace sparselse::core
