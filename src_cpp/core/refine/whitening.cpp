#include "core/refine/whitening.hpp"

#include <optional>
#include <utility>

#include "core/kernels/filters.hpp"
#include "core/refine/burg.hpp"
#include "core/refine/residuals.hpp"
#include "core/rows/whitened.hpp"

namespace sparselse::core {
namespace {

constexpr int kMostWhitenings = 6;

// The sum of squares that the filter would leave of a series with the autocovariance r.
double filtered_energy(const Autoregression& phi, const std::vector<Complex>& r) {
  const auto tap = [&](size_t k) { return k == 0 ? 1.0 : -phi[k - 1]; };
  double sum = 0;
  for (size_t i = 0; i <= phi.size(); ++i) {
    sum += std::norm(tap(i)) * r[0].real();
    for (size_t k = 0; k < i; ++k) sum += 2 * (tap(k) * std::conj(tap(i)) * r[i - k]).real();
  }
  return sum;
}

// Whether no order comes near paying its price. Small autocorrelations are nearly the reflections.
bool is_far_from_coloured(const std::vector<Complex>& r, double rows) {
  const double half_price = std::log(rows) / 2 / rows * std::norm(r[0]);
  double lead = 0;
  for (size_t lag = 1; lag < r.size() && lead <= 0; ++lag) lead += std::norm(r[lag]) - half_price;
  return lead <= 0;
}

// Fits autoregressions to residuals by Yule-Walker, with the order that BIC prefers. The first
// residuals are the full model's, and later ones the selected model's.
class Whitening final : public Refinement {
 public:
  Whitening(const Rows& source, const Triangle& triangle)
      : source_(source),
        residuals_(source, triangle, 0, false),
        intercept_(triangle.intercept()),
        forgets_(triangle.preparation().forgetting() < 1),
        samples_(triangle.counts().effective()),
        parts_(double(source.shape.parts())),
        most_order_(Index(10 * std::log10(samples_))),
        most_lost_(std::floor((samples_ - double(source.shape.columns + intercept_)) / 2)) {}

  const Rows* update(Record latest) override {
    if (!improve(std::exchange(first_, false) ? full_model_of(latest) : model_of(latest)))
      return nullptr;
    return &whitened_.emplace(source_, phi_, intercept_);
  }

  // Starts afresh from the filter of a random walk, or nearly.
  const Rows& differenced() { return whitened_.emplace(source_, phi_ = {0.995}, intercept_); }

  // Twice the negative log-likelihood of the model that was seen last, plus its filter's price.
  double misfit() const { return misfit_; }
  // The same for another model, under the best filter for it. The next update starts afresh.
  double misfit_of(LinearModel model) {
    phi_.clear();
    improve(model);
    phi_.clear();
    return misfit_;
  }
  double price_of_column() const { return 2 * std::log(samples_ * parts_); }

 private:
  struct Correlation {
    std::vector<Complex> sums;  // of e[t] conj(e[t - lag])
    Vector starved;   // by lag: the effective samples that have just so many since the last gap
    double ends = 0;  // the squares of the first and last residuals
  };

  // The first and last `ramp_` residuals are faded.
  Correlation correlate(LinearModel model) {
    const Index most = most_order_, end = residuals_.end();
    Correlation result{std::vector<Complex>(size_t(most + 1)), Vector::Zero(most + 1)};
    std::vector<Complex>& sums = result.sums;
    Vector& starved = result.starved;
    Matrix history = Matrix::Zero(2, most + residuals_.block().capacity() + padded(1));
    const double *re = history.row(0).data() + most, *im = history.row(1).data() + most;
    double remembered = 0;
    Index run = 0;
    residuals_.for_each_block(model, 0, residuals_.end(), true, [&](Index first) {
      const auto f = residuals_.memory(), roots = residuals_.roots();
      const Index size = f.size(), extent = padded(size);
      for (Index i = 0; i < size && (residuals_.block().weighted || run < most); ++i) {
        if (roots[i] > 0 && run < most) starved[run] += f[i];
        run = roots[i] > 0 ? run + 1 : 0;
      }
      remembered += residuals_.block().weighted ? (roots > 0).select(f, 0).sum() : f.sum();
      for (Index part = 0; part < source_.shape.parts(); ++part) {
        history.row(part).segment(most, size) = residuals_.values(part);
        history.row(part).segment(most + size, extent - size).setZero();
        double* e = &history(part, most);
        result.ends +=
            (first == 0) * e[0] * e[0] + (first + size == end) * e[size - 1] * e[size - 1];
        for (Index i = 0; (first < ramp_ || first + size > end - ramp_) && i < size; ++i) {
          const double inward =
              std::min(double(std::min(first + i + 1, end - first - i)) / double(ramp_ + 1), 1.0);
          e[i] *= inward * (2 - inward);
        }
      }
      kernels::correlate(re, re, extent, 1, sums);
      if (source_.shape.complex) {
        kernels::correlate(im, im, extent, 1, sums);
        kernels::correlate(im, re, extent, {0, 1}, sums);
        kernels::correlate(re, im, extent, {0, -1}, sums);
      }
      for (Index i = 0; i < most; ++i) history.col(i) = history.col(i + size);
    });
    starved *= samples_ / remembered;
    for (Complex& sum : sums) sum /= 1 - 14.0 / 15 * double(ramp_) / samples_;  // what fading takes
    if (starved[0] > 1.5 && !forgets_) {
      correlate_across_gaps(model, sums);
      result.ends = 0;
    }
    return result;
  }

  // The sums take each gap for a jump to 0 and back, which makes smooth noise look rough.
  void correlate_across_gaps(LinearModel model, std::vector<Complex>& sums) {
    Series series(residuals_.end(), source_.shape.parts());
    Eigen::ArrayXd known(series.rows());
    residuals_.for_each_block(model, 0, series.rows(), false, [&](Index first) {
      const Index size = residuals_.block().rows;
      known.segment(first, size) = (residuals_.roots() > 0).cast<double>();
      for (Index part = 0; part < series.cols(); ++part)
        series.col(part).segment(first, size) = residuals_.values(part);
    });
    for (auto part : series.colwise()) {  // slow noise leaves the constant poorly known
      if (intercept_) part.array() -= part.sum() / known.sum() * known;
    }
    sums[0] = series.squaredNorm();
    write_autocovariance(fit_burg(std::move(series), std::move(known)), sums);
  }

  // Replaces the filter if another is clearly better for the model's residuals.
  bool improve(LinearModel model) {
    const auto [r, starved, ends] = correlate(model);
    // The sums count all beyond the record as 0. Where that jump is much of all the change between
    // neighbours, it would hide how smooth the noise is.
    if (ramp_ == 0 && samples_ >= 20 && ends > 0.2 * (r[0].real() - std::abs(r[1]))) {
      ramp_ = Index(std::min(samples_ / 10, 200.0));
      return improve(model);
    }
    const double rows = samples_ * parts_;
    const auto bic = [&](double energy, size_t order) {
      return rows * std::log(energy) + double(order) * parts_ * std::log(rows);
    };
    misfit_ = bic(filtered_energy(phi_, r), phi_.size());
    double bar = misfit_ - (phi_.empty() ? 0 : 2);
    if (phi_.empty() && is_far_from_coloured(r, rows)) return false;
    bool improved = false;

    // Levinson's recursion. The filter may use up half of the spare samples, at the start and after
    // gaps.
    Autoregression next;
    next.reserve(size_t(most_order_));
    double energy = r[0].real(), lost = 0;
    for (Index order = 1; order <= most_order_ && (lost += starved[order - 1]) <= most_lost_;
         ++order) {
      Complex reflection = r[order];
      for (Index k = 1; k < order; ++k) reflection -= next[k - 1] * r[order - k];
      reflection /= energy;
      energy *= 1 - std::norm(reflection);
      if (!(energy > 0)) break;
      extend(next, reflection);
      if (const double score = bic(energy, next.size()); score < bar) {
        bar = misfit_ = score;
        phi_ = next;
        improved = true;
      }
    }
    return improved;
  }

  const Rows& source_;
  Residuals residuals_;
  bool intercept_, forgets_;
  double samples_, parts_;
  Index most_order_;
  double most_lost_;
  bool first_ = true;
  Index ramp_ = 0;
  Autoregression phi_;
  double misfit_ = 0;
  std::optional<WhitenedRows> whitened_;
};

bool has_slow_noise_and_a_weak_term(Record record, const Shape& shape) {
  const auto column = [&](const double* values) {
    return Eigen::ArrayXd::Map(values, shape.unknowns());
  };
  const detail::PooledList phi = record.noise_filter();
  return Vector::Map(phi.data(), phi.size()).sum() > 0.8 &&
         (column(record.coef()).abs() < 12 * column(record.standard_error())).any();
}

}  // namespace

void whiten(const Rows& rows, Fitter& fitter, int threads, Record record) {
  const Shape& shape = rows.shape;
  const FullModel full = fitter.full_model(0);
  const double full_rss = full.subset().rss(), scale = full.output().scale,
               energy = full.output().energy;
  if (full_rss <= full.rounding_floor()) return;  // rounding error is not noise to be modelled
  const Triangle raw = fitter.triangle();
  Vector scratch(shape.unknowns());
  const auto raw_rss = [&](Record fit) {
    return model_of(fit).squared_error(raw, 0, scale, scratch);
  };
  const auto kept = [&](Record fit) {
    return Eigen::ArrayXd::Map(fit.support(), shape.unknowns());
  };
  auto own = Vector::Map(record.data(), Record::size(shape));
  Vector copy = own;
  const Record rival({copy.data(), Results(record).pool}, shape);  // at first the white fit

  Whitening whitening(rows, raw);
  const double price = whitening.price_of_column();
  if (refine(whitening, kMostWhitenings, fitter, threads, record) == 0) {
    // The full fit's residual lacks the noise that unneeded columns absorbed, so the selected
    // model's may be coloured after all. Those that differ by less than an autocorrelation's error
    // are not.
    if ((raw_rss(record) / full_rss - 1) * std::sqrt(raw.counts().effective()) < 1) return;
    if (refine(whitening, kMostWhitenings, fitter, threads, record) == 0) return;
  }

  // Terms and noise can each stand in for the other, so the loop has several resting points.
  double misfit = whitening.misfit();
  const auto try_rival = [&] {
    refine(whitening, kMostWhitenings, fitter, threads, rival);
    if (!(whitening.misfit() + price * kept(rival).sum() < misfit + price * kept(record).sum()))
      return;
    misfit = whitening.misfit();
    own = copy;
  };
  // A term of the white fit may have been modelled as noise.
  if ((kept(rival) > kept(record)).any() && whitening.misfit_of(model_of(rival)) < misfit - price)
    try_rival();
  // Smooth columns may have taken the slow part of the noise.
  if (has_slow_noise_and_a_weak_term(record, shape)) {
    fitter.fit(whitening.differenced(), threads, rival, true);
    if ((kept(rival) < kept(record)).any()) try_rival();
  }
  if (record.noise_order() == 0) return;
  const double rss = raw_rss(record), parts = double(shape.parts());
  const double df = (raw.counts().effective() - raw.intercept()) * parts - kept(record).sum();
  record.r2() = 1 - rss / energy;
  record.residual_std() =
      std::sqrt(rss / df * parts * raw.counts().sum_f / raw.counts().sum_f2) / scale;
}

}  // namespace sparselse::core
