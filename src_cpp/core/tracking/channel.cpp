#include "core/tracking/channel.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {
namespace {

// Errors below this share of the output's size may be rounding.
constexpr double kRoundingShare = 1e-11;
// Alarms wait until the noise is known with so many degrees of freedom.
constexpr double kLeastDf = 10;
// With fewer than this, a change can fit by chance, and be wild.
constexpr double kLeastDfOfChange = 7;
// Earlier rows count at most this much more, or less, than recent ones.
constexpr double kMostWeight = 1e8;

// Marks in a Mask of terms, besides 1 for those that the rule has chosen.
constexpr int kInDoubt = -1, kHeld = 2;

Options options_for_change(const Options& options) {
  Options own;
  own.structure.groups = options.structure.groups;
  own.structure.tiers = options.structure.tiers;
  return own;
}

// Selections come at every row at first, and then ever more rarely; sooner so where they cost more.
Index rows_until_selection(Index rows, Index columns) {
  const double share = std::clamp(double(columns) / 256, 1.0 / 16, 1.0 / 3);
  return std::clamp<Index>(Index(share * double(rows - columns / 2)), 1,
                           std::max<Index>(1000, 32 * columns));
}

double noise_of(const Estimate& estimate) {
  const auto& [full, selection, kept] = estimate;
  return std::sqrt(kept.rss() / full.df(kept.size())) / full.output().scale;
}

double score_of(const Estimate& estimate) {
  const double rows = estimate.full.samples();
  return rows * std::log(estimate.kept.rss() + estimate.full.rounding_floor()) +
         2 * std::log(rows) * double(estimate.kept.size());
}

// Whether the rows would clearly have shown each term of `base` that the estimate lacks.
bool refutes_dropped_terms(const Estimate& estimate, const Vector& base) {
  const auto& [full, selection, kept] = estimate;
  const double variance = kept.rss() / full.df(kept.size());
  for (Index j = 0; j < base.size(); ++j) {
    if (base[j] == 0 || selection.chosen[full.terms().term_of[j]]) continue;
    if (std::count(full.subset().members(), full.subset().members() + full.subset().size(), j) == 0)
      return false;
    kept.add(j);
    kept.score_members();
    const bool shown = std::pow(base[j] / full.unit(j), 2) > 16 * variance * kept.variance()[j];
    kept.drop(j);
    if (!shown) return false;
  }
  return true;
}

}  // namespace

Bench::Bench(Index columns, const Options& options)
    : model({columns}, options),
      change({columns}, options_for_change(options)),
      scratch({columns}, Block::best_capacity({columns})),
      z(columns),
      coef(columns),
      chosen(model.design().terms().forced) {}

Channel::Channel(Index columns, bool intercept)
    : evidence_(columns, intercept),
      recursion_(columns, intercept),
      alarms_(columns),
      drift_(columns),
      coef_(columns),
      base_(columns),
      moved_(size_t(columns)),
      anchor_(columns) {
  clear();
}

void Channel::clear() {
  evidence_.clear();
  recursion_.clear();
  drift_.clear();
  std::fill(moved_.begin(), moved_.end(), 0);
  alarms_.clear();
  for (Vector* each : {&coef_, &base_, &anchor_}) each->setZero();
  level_ = noise_ = rounding_ = squares_ = df_ = past_noise_ = past_weight_ = 0;
  holding_ = true;
  next_selection_ = coef_.size() + 1;
}

bool Channel::step(const double* a, double y, double weight, double precision, Bench& bench) {
  // Rows of zeros, and rows that repeat, are what a sensor that is off or stuck gives.
  if ((y == 0 && Vector::Map(a, coef_.size()).isZero(0)) || evidence_.repeats(a, y)) return false;
  evidence_.make_room(bench.scratch);
  evidence_.add(a, y, weight, precision);
  const bool alarm = !holding_ && raises_alarm(a, y, weight, bench);
  if (evidence_.rows() >= next_selection_) {
    holding_ = !select(bench, 0);
    next_selection_ =
        evidence_.rows() + (holding_ ? 1 : rows_until_selection(evidence_.rows(), coef_.size()));
  }
  if (drift_.active()) drift_.follow(a, y, coef_, level_, noise_ / std::sqrt(weight), alarms_);
  return alarm;
}

// Otherwise the model learns from the row, unless that is an outlier.
bool Channel::raises_alarm(const double* a, double y, double weight, Bench& bench) {
  const double root_weight = weight == 1 ? 1 : std::sqrt(weight);
  const Recursion::Surprise surprise = recursion_.look(a, y, root_weight);
  const double floor = std::max(rounding_, kRoundingShare * root_weight * std::abs(y)) / noise_;
  const double error = surprise.error / noise_ / std::sqrt(surprise.variance);
  if (df_ >= kLeastDf) {
    const double variance = squares_ / (df_ - 4),
                 score = error / std::sqrt(variance + floor * floor);
    if (const auto alarm = alarms_.test(a, score, surprise.error / root_weight, coef_,
                                        recursion_.size(), variance > 1e4 * floor * floor))
      return restart(*alarm, bench), true;
    if (!(std::abs(score) <= Alarms::kOutlier)) return evidence_.mark_outlier(), false;
  }
  if (!std::isfinite(error * error + surprise.variance))
    return false;  // it waits for the next selection
  squares_ += error * error;
  df_ += 1;
  recursion_.accept(surprise);
  level_ = recursion_.write(coef_.data());
  return false;
}

// The model goes back to what the rows before the change gave, and is held until the new ones are
// enough.
void Channel::restart(Alarm alarm, Bench& bench) {
  const Index rows =
      std::clamp<Index>(alarm.rows, 1, std::min(evidence_.waiting(), Evidence::kLookBack));
  const bool pooled = select(bench, rows);
  if (pooled) {
    drift_.review(base_, coef_, moved_, evidence_.rows() - rows, noise_, alarms_);
    base_ = coef_;
    past_noise_ = noise_;
  }
  evidence_.restart(rows, alarm.all_rows, pooled);
  alarms_.clear();
  holding_ = true;
  next_selection_ = coef_.size() + 1;
}

void Channel::measure_noise(const Estimate& estimate) {
  const Output& y = estimate.full.output();
  const double size =
      std::sqrt(y.energy) / y.scale + std::abs(y.mean[0].pivot) * std::sqrt(y.counts.sum_fv);
  rounding_ = std::max(kRoundingShare * size / std::sqrt(estimate.full.samples()), 1e-300);
  const double measured = noise_of(estimate);
  noise_ = std::max(measured, rounding_);
  df_ = estimate.full.df(estimate.kept.size());
  squares_ = df_ * std::pow(measured / noise_, 2);
}

// The default rule, on what the earlier model leaves of the recent rows.
void Channel::find_moved(const Triangle& recent, Bench& bench) {
  const Index n = coef_.size();
  Output rest = recent.output(0);
  bench.coef = base_.cwiseQuotient(Vector::Map(recent.preparation().scale(), n)) * rest.scale;
  for (Index i = 0; i < n; ++i)
    bench.z[i] = rest.z[i * rest.stride] -
                 Vector::Map(recent.factor().row(i) + i, n - i).dot(bench.coef.tail(n - i));
  rest.z = bench.z.data();
  rest.stride = 1;
  Design& design = bench.change.design().assign(recent);
  const auto adopt = [&](const Estimate& estimate) {
    for (Index i = 0; i < estimate.kept.size(); ++i) moved_[estimate.kept.members()[i]] = 1;
    measure_noise(estimate);
  };
  const FullModel leftover = design.fit(rest);
  const Estimate change = bench.change.estimate(leftover);
  std::fill(moved_.begin(), moved_.end(), 0);
  adopt(change);

  // Where all terms are new, the model is sparser than the change, and so is found from fewer rows.
  const double score = score_of(change);
  if (change.kept.size() >= 3 ||
      change.kept.rss() > 9 * std::pow(past_noise_ * rest.scale, 2) * df_) {
    const Output output = recent.output(0);
    const FullModel full = design.fit(output);
    const Estimate fresh = bench.change.estimate(full);
    if (score_of(fresh) < score && refutes_dropped_terms(fresh, base_)) {
      for (Index j = 0; j < n; ++j) moved_[j] = base_[j] != 0;
      adopt(fresh);
    }
  }
  past_weight_ = std::clamp(std::pow(noise_ / past_noise_, 2), 1 / kMostWeight, kMostWeight);
}

// A term that the rule drops stays while the rows allow it half of its last value, and can tell
// that from 0.
Estimate Channel::with_held_terms(const Estimate& estimate, Bench& bench) {
  const FullModel& full = estimate.full;
  const Terms& terms = full.terms();
  Mask& chosen = bench.chosen = estimate.selection.chosen;
  bool any = false;
  for (Index j = 0; j < coef_.size(); ++j) {
    int& own = chosen[terms.term_of[j]];
    if (anchor_[j] != 0 && !own) own = kInDoubt, any = true;
  }
  const Calibrated::Settings* rule = bench.model.calibrated();
  if (!any || !rule || rule->max_terms || rule->min_effect > 0) return estimate;

  const Estimate wide = bench.model.amend(full, chosen);
  double level;
  write_model(full, wide.kept, bench.coef.data(), &level);
  wide.kept.score_members();
  const double variance = wide.kept.rss() / full.df(wide.kept.size());
  for (Index i = 0; i < wide.kept.size(); ++i) {
    const Index j = wide.kept.members()[i];
    const double doubt = 2 * std::sqrt(variance * wide.kept.variance()[j]) * full.unit(j),
                 last = std::abs(anchor_[j]);
    if (int& own = chosen[terms.term_of[j]];
        own == kInDoubt && doubt < last && std::abs(bench.coef[j]) + doubt > last / 2)
      own = kHeld;
  }
  for (int& own : chosen) own = std::max(own, 0);
  return bench.model.amend(full, chosen);
}

// Returns false, and keeps the model, if the rows since the alarm, `without` the last few, are too
// few.
bool Channel::select(Bench& bench, Index without) {
  const Triangle* triangle = &evidence_.recent(bench.scratch, without);
  if (!triangle->ready()) return false;
  alarms_.calibrate(*triangle);
  if (evidence_.has_past()) {
    find_moved(*triangle, bench);
    if (df_ < kLeastDfOfChange) return false;
    triangle = &evidence_.pool(bench.scratch, moved_, base_, past_weight_);
  }
  const Output output = triangle->output(0);
  const FullModel full = bench.model.design().assign(*triangle).fit(output);
  const Estimate estimate = with_held_terms(bench.model.estimate(full), bench);
  if (!evidence_.has_past()) measure_noise(estimate);
  write_model(full, estimate.kept, coef_.data(), &level_);
  for (Index j = 0; j < coef_.size(); ++j) {
    if (estimate.selection.chosen[full.terms().term_of[j]] != kHeld) anchor_[j] = coef_[j];
  }
  recursion_.start(estimate, coef_.data());
  return true;
}

void Channel::write_fit(Bench& bench, Record record) {
  const Triangle* triangle = &evidence_.recent(bench.scratch);
  if (evidence_.has_past())
    triangle =
        holding_ ? &evidence_.past() : &evidence_.pool(bench.scratch, moved_, base_, past_weight_);
  const Output output = triangle->output(0);
  const FullModel full = bench.model.design().assign(*triangle).fit(output);
  bench.model.estimate(full, true);
  bench.chosen = full.terms().forced;
  for (Index j = 0; j < coef_.size(); ++j) bench.chosen[full.terms().term_of[j]] |= coef_[j] != 0;
  write_record(bench.model.amend(full, bench.chosen), record);
  for (Index j = 0; j < coef_.size(); ++j) record.coef()[j] = record.support()[j] ? coef()[j] : 0;
  *record.level() = level();
  write_intercept(full.terms(), model_of(record), record.intercept());
}

void Channel::archive(Archive& state) {
  evidence_.archive(state);
  recursion_.archive(state);
  alarms_.archive(state);
  drift_.archive(state);
  state.table("coef", coef_);
  state.table("base", base_);
  state.counts("moved", moved_, coef_.size(), 1);
  state.table("anchor", anchor_);
  state.number("level", level_);
  state.number("noise", noise_);
  state.number("rounding", rounding_);
  state.number("squares", squares_);
  state.number("df", df_);
  state.number("past noise", past_noise_);
  state.number("pooling weight", past_weight_);
  state.count("holding", holding_, 1);
  state.count("next selection", next_selection_);
}

}  // namespace sparselse::core
