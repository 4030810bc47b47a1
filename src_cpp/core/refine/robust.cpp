#include "core/refine/robust.hpp"

#include <random>

#include "core/refine/residuals.hpp"
#include "core/rows/reweighted.hpp"

namespace sparselse::core {
namespace {

// In robust deviations: how far out an entry of A must lie for its row to sit out the start, and a
// residual for its row to be an outlier.
constexpr double kFarEntry = 6, kFarResidual = 3.5;
// A row holds most of a column if its square there is so many times that of the rows fitted.
constexpr double kOwnColumn = 5;
constexpr int kMostRounds = 20;
// Medians are taken over about so many rows.
constexpr Index kEntrySample = 64, kResidualSample = 1024;

// It works on the full model, since the rows of a term that was dropped too early look like
// outliers. Weights first fall with the square of the residual, so that of a few rows which share a
// column the wrong one goes. In the end they are 0 or 1.
class Trimming final : public Refinement {
 public:
  Trimming(const Rows& source, Fitter& fitter)
      : fitter_(fitter),
        residuals_(source, fitter.triangle()),
        scale_(fitter.triangle().output(0).scale),
        samples_(fitter.triangle().counts().effective()),
        spare_(samples_ - double(source.shape.columns + fitter.triangle().intercept())),
        factors_(Vector::Ones(source.count)),
        rows_(source, factors_.data()) {}

  const Rows* update(Record latest) override {
    if (done_) return nullptr;
    if (rounds_++ == 0 && exclude_far_entries(latest)) return &rows_;
    const bool was_plain = rounds_ == 1;
    const double cut_before = cut_;
    measure_residuals(latest);
    // Settled, if the outliers are as near to the cut as before, and it has stopped falling.
    const auto distance = factors_.array().abs();
    const double nearness = (distance > cut_).select(cut_ / distance, 0).sum();
    const bool settled =
        std::abs(nearness - std::exchange(nearness_, nearness)) < 0.05 * std::sqrt(nearness) &&
        cut_ > 0.95 * cut_before;
    done_ = nearness == 0 || settled || rounds_ == kMostRounds;
    for (double& u : factors_) {
      u = !(std::abs(u) > cut_) ? 1
          : done_ || u < 0      ? 0
                                : std::max(std::pow(cut_ / u, 2) / 4, 1e-200);
    }
    return nearness == 0 && was_plain ? nullptr : &rows_;
  }

  Vector& factors() { return factors_; }

 private:
  Index first_remembered() const { return residuals_.end() - residuals_.remembered(); }

  // Calls visit(its row in the block) for about `count` of the remembered samples. Their spacing
  // varies, so that it cannot fall in with a period of the data.
  template <class F>
  void for_some_rows(LinearModel model, Index count, F visit) {
    const Index step = std::max<Index>(1, Index(samples_) / count);
    std::minstd_rand engine;
    Index wait = 0;
    residuals_.for_each_block(model, first_remembered(), residuals_.end(), false, [&](Index) {
      const auto roots = residuals_.roots();
      for (Index i = 0; i < roots.size(); ++i) {
        if (roots[i] == 0 || --wait > 0) continue;
        wait = step == 1 ? 1 : 1 + Index(engine()) % (2 * step - 1);
        visit(i);
      }
    });
  }

  // The least limit, from `least` up, that the distances of no more than that share of the spare
  // rows exceed.
  double bearable_limit(double least, double share) const {
    const auto recent = factors_.segment(first_remembered(), residuals_.remembered()).array();
    while (double((recent.abs() > least).count()) > share * (spare_ - 1) && std::isfinite(least))
      least *= 1.5;
    return least;
  }

  // A row far out in A pulls the fit to itself, so its residual would not show. A column that is
  // mostly one value, as a dummy or an impulse is, has no scale and does not count.
  bool exclude_far_entries(Record latest) {
    const Index n = rows_.shape.unknowns();
    std::vector<std::vector<double>> columns(static_cast<size_t>(n));
    for_some_rows(model_of(latest), kEntrySample, [&](Index i) {
      for (Index j = 0; j < n; ++j) columns[j].push_back(residuals_.block().column(j)[i]);
    });
    Vector median(n), scale(n);
    for (Index j = 0; j < n; ++j) scale[j] = robust_scale(columns[j], median[j]);
    factors_.setZero();
    residuals_.for_each_block(model_of(latest), 0, residuals_.end(), false, [&](Index row) {
      auto distance = factors_.segment(row, residuals_.block().rows).array();
      for (Index j = 0; j < n; ++j) {
        if (scale[j] > 0)
          distance = distance.max(residuals_.column(j, 0, median.data()).abs() * (1 / scale[j]));
      }
      distance = (residuals_.roots() > 0).select(distance, 0);
    });
    factors_ = (factors_.array() <= bearable_limit(kFarEntry, 0.25)).cast<double>();
    return factors_.minCoeff() == 0;
  }

  // The residual of a row that sat out, less what the uncertainty of its prediction explains. The
  // full model could fit almost any such row, so it judges only those that hold most of some
  // column.
  double distance_of_far_row(Index i, const FullModel& full, Record latest) const {
    const Shape& shape = rows_.shape;
    const Block& block = residuals_.block();
    const double root = residuals_.roots()[i], *energy = fitter_.triangle().preparation().energy();
    Vector row(shape.width());
    for (Index j = 0; j < row.size(); ++j) row[j] = block.column(j)[i];
    double kept = 0, largest = 0;
    for (Index j = 0; j < shape.unknowns(); ++j) {
      const double share = std::pow(root * (row[j] - latest.center()[j]) * full.scale()[j], 2) /
                           (energy[j] + 1e-300);
      largest = std::max(largest, share);
      if (latest.support()[j]) kept += share;
    }
    const auto distance = [&](LinearModel model, double leverage) {
      double size = 0;
      for (Index part = 0; part < shape.parts(); ++part) {
        size = std::hypot(size, row[shape.unknowns() + part] - model.level[part] -
                                    model.combine(shape, row.data(), part));
      }
      return size * root * scale_ / std::sqrt(1 + leverage);
    };
    if (largest < kOwnColumn) return distance(model_of(latest), kept);
    const auto entry = [&](Index j) { return real_form_entry(shape, row.data(), 0, j); };
    return distance(full_model_of(latest), root * root * full.leverage(entry));
  }

  // Sets each factor to its row's distance from the bulk of the residuals, negated if the row sat
  // out, and sets the cut for them.
  void measure_residuals(Record latest) {
    const Shape& shape = rows_.shape;
    const FullModel full = fitter_.full_model(0);
    std::vector<double> sample[2];
    for_some_rows(full_model_of(latest), kResidualSample, [&](Index i) {
      for (Index part = 0; part < shape.parts(); ++part)
        sample[part].push_back(residuals_.values(part)[i]);
    });
    // The real and imaginary parts may have different noise.
    double median, other;
    const double deviation =
        std::hypot(robust_scale(sample[0], median), robust_scale(sample[1], other)) *
        std::sqrt(samples_ / spare_);
    residuals_.for_each_block(full_model_of(latest), 0, residuals_.end(), false, [&](Index row) {
      const auto roots = residuals_.roots(), re = residuals_.values(0), im = residuals_.values(1);
      for (Index i = 0; i < roots.size(); ++i) {
        double& u = factors_[row + i];
        u = roots[i] == 0   ? 0
            : u == 0        ? -distance_of_far_row(i, full, latest)
            : shape.complex ? std::hypot(re[i], im[i])
                            : std::abs(re[i] - median);
      }
    });
    factors_.tail(factors_.size() - residuals_.end()).setZero();
    const double rounding = std::sqrt(full.rounding_floor()) * scale_ / full.output().scale;
    // The deviation is itself uncertain where there are few spare rows.
    cut_ = bearable_limit(std::max({kFarResidual * (1 + 8 / spare_) * deviation, rounding, 1e-300}),
                          0.5);
  }

  Fitter& fitter_;
  Residuals residuals_;
  double scale_, samples_, spare_;
  Vector factors_;  // between a pass and the next fit they hold distances instead
  ReweightedRows rows_;
  bool done_ = false;
  double cut_ = HUGE_VAL, nearness_ = 0;
  int rounds_ = 0;
};

}  // namespace

Vector leave_out_outliers(const Rows& rows, Fitter& fitter, int threads, Record record) {
  Trimming trimming(rows, fitter);
  refine(trimming, kMostRounds, fitter, threads, record);
  return std::move(trimming.factors());
}

}  // namespace sparselse::core
