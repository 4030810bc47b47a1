#include "core/tracking/tracker.hpp"

#include <algorithm>

namespace sparselse::core {
namespace {

[[noreturn]] void refuse_complex() {
  refuse("a tracker takes real data; use a Stream for complex data");
}

const Shape& checked_for_tracking(const Shape& shape, const Options& options) {
  if (shape.complex) refuse_complex();
  if (options.forgetting != 1) refuse("a tracker has no forgetting factor; leave it at 1");
  const double bytes = 8.0 * double(checked(shape).outputs) * double(shape.columns + 8) *
                       double(5 * shape.columns + 256);
  if (bytes > kMaxStateBytes)
    refuse("tracking ", shape.outputs, " outputs needs ", std::ceil(bytes / 1e9),
           " GB, past the limit of ", kMaxStateBytes / 1e9, " GB");
  return shape;
}

}  // namespace

Tracker::Tracker(const Shape& shape, const Options& options)
    : shape_(checked_for_tracking(shape, options)),
      options_(options),
      bench_(shape.columns, options),
      channels_(size_t(shape.outputs), Channel(shape.columns, options.intercept)),
      row_(shape.width() + 1),
      coef_(shape.outputs * shape.columns),
      intercept_(shape.outputs) {
  changes_.reserve(kMostChanges);
}

Tracker::Tracker(const Tracker& other) : Tracker(other.shape_, other.options_) {
  channels_ = other.channels_;
  time_ = other.time_;
  samples_ = other.samples_;
  changes_ = other.changes_;
}

void Tracker::configure(std::shared_ptr<const Rule> rule, const Structure& structure) {
  Options options = options_;
  options.rule = std::move(rule);
  options.structure = structure;
  bench_ = Bench(shape_.columns, options);
  options_ = std::move(options);
}

void Tracker::reset() {
  for (Channel& channel : channels_) channel.clear();
  time_ = samples_ = 0;
  changes_.clear();
}

void Tracker::load(const ArrayRows& rows, Index i) {
  rows.load_row(i, row_.data());
  validate_row(shape_, row_.data(), 1, row_[shape_.width()], i);
}

// Validates a block, so that a bad row in it changes nothing.
ArrayRows Tracker::checked_rows(const Problem& rows) {
  require_row_shape(shape_, rows.A, &rows.y, "tracker");
  if (rows.A.complex() || rows.y.complex()) refuse_complex();
  const ArrayRows source(rows, options_.drop_missing);
  for (Index i = 0; source.count > 1 && i < source.count; ++i) load(source, i);
  return source;
}

// With the row that is loaded.
void Tracker::step(double precision) {
  const double weight = row_[shape_.width()];
  bool alarm = false;
  for (Index k = 0; weight > 0 && k < shape_.outputs; ++k)
    alarm |= channels_[k].step(row_.data(), row_[shape_.columns + k], weight, precision, bench_);
  if (alarm && changes_.size() == kMostChanges) changes_.erase(changes_.begin());
  if (alarm) changes_.push_back(time_);
  samples_ += weight > 0 && (options_.intercept || !row_.head(shape_.width()).isZero(0));
  ++time_;
}

void Tracker::update(const Problem& rows, int) {
  const ArrayRows source = checked_rows(rows);
  for (Index i = 0; i < source.count; ++i) {
    if (i > 0) checkpoint(step_cycles());
    load(source, i);
    step(source.precision);
  }
}

void Tracker::run(const Problem& rows, double* coef, double* intercept, double* error) {
  const ArrayRows source = checked_rows(rows);
  for (Index i = 0; i < source.count; ++i) {
    checkpoint(step_cycles());
    copy_row(rows.A, i, row_.data(), false);
    copy_row(rows.y, i, error, false);
    for (Index k = 0; k < shape_.outputs; ++k) *error++ -= prediction(k);
    load(source, i);
    step(source.precision);
    coef = std::copy_n(coefficients(), coef_.size(), coef);
    intercept = std::copy_n(this->intercept(), shape_.outputs, intercept);
  }
}

bool Tracker::ready() {
  return std::all_of(channels_.begin(), channels_.end(),
                     [](const Channel& channel) { return channel.ready(); });
}

const double* Tracker::coefficients() {
  if (shape_.outputs == 1) return channels_[0].coef().data();
  for (Index k = 0; k < shape_.outputs; ++k)
    coef_.segment(k * shape_.columns, shape_.columns) = channels_[k].coef();
  return coef_.data();
}

const double* Tracker::intercept() {
  for (Index k = 0; k < shape_.outputs; ++k) {
    const double level = channels_[k].level();
    write_intercept(bench_.model.design().terms(), {channels_[k].coef().data(), &level},
                    &intercept_[k]);
  }
  return intercept_.data();
}

double Tracker::prediction(Index output) const {
  return channels_[output].level() + channels_[output].coef().dot(row_.head(shape_.columns));
}

void Tracker::predict(const View& A, double* y) {
  require_row_shape(shape_, A, nullptr, "tracker");
  if (A.complex()) refuse_complex();
  for (Index i = 0; i < A.rows; ++i) {
    if (i % 256 == 255) checkpoint(256.0 * double(coef_.size()));
    copy_row(A, i, row_.data(), false);
    validate_row({shape_.columns, 0}, row_.data(), 1, 1, i);
    for (Index k = 0; k < shape_.outputs; ++k) *y++ = prediction(k);
  }
}

void Tracker::fit(Results results) {
  for (Index k = 0; k < shape_.outputs; ++k) channels_[k].write_fit(bench_, {results, shape_, k});
}

void Tracker::archive(std::vector<Archive::Tables>& tables) {
  Archive own(tables[0]);
  own.count("time", time_);
  own.count("samples", samples_, time_);
  Index count = Index(changes_.size());
  own.count("change count", count, kMostChanges);
  changes_.resize(size_t(count));
  own.counts("changes", changes_, count, time_);
  for (Index k = 0; k < shape_.outputs; ++k) {
    Archive state(tables[k + 1]);
    channels_[k].archive(state);
  }
}

std::vector<Archive::Tables> Tracker::state() {
  std::vector<Archive::Tables> tables(channels_.size() + 1);
  archive(tables);
  return tables;
}

void Tracker::restore(std::vector<Archive::Tables> tables) {
  if (tables.size() != channels_.size() + 1 ||
      std::any_of(tables.begin(), tables.end(), [](const auto& own) { return own.empty(); }))
    refuse("its parts do not fit together");
  archive(tables);
}

}  // namespace sparselse::core

auto sparselse::detail::TrackerCore::make(const Shape& shape, const Options& options)
    -> std::unique_ptr<TrackerCore> {
  return std::make_unique<core::Tracker>(shape, options);
}
