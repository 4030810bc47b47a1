#include "core/drivers/stream.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse::core {
namespace {

// Refuses a memory so short that the stream could never be ready.
Index usable_window(const Shape& shape, const Options& options, Index window) {
  const Index needed = shape.columns + options.intercept + 1;
  if (window != 0 && window < needed) {
    refuse("window is ", window, ", but an estimate of ", shape.columns, " columns needs at least ",
           needed, " rows; lengthen it");
  }
  const double f = options.forgetting;
  if (f > 0 && f < 1) {
    const double oldest = window ? std::pow(f, double(window)) : 0;
    const double effective = (1 + f) / (1 - f) * (1 - oldest) / (1 + oldest);
    if (effective <= double(needed) * (1 + 1e-12)) {
      refuse("forgetting ", f, " leaves an effective ", effective, " samples, but an estimate of ",
             shape.columns, " columns needs more than ", needed, "; move it closer to 1");
    }
  }
  return window;
}

}  // namespace

Stream::Stream(const Shape& shape, const Options& options, Index window)
    : Stream({shape, options.intercept, options.forgetting,
              usable_window(checked(shape), options, window)},
             options, !shape.complex) {}

Stream::Stream(Memory memory, const Options& options, bool real_at_first)
    : options_(options),
      memory_(std::move(memory)),
      estimator_(shape(), options),
      coef_(shape().outputs * shape().unknowns()),
      level_(shape().outputs * shape().parts()),
      intercept_(level_.size()),
      row_(shape().width()),
      real_at_first_(real_at_first) {}

// Runs job(stream) on this stream, or on a complex one that replaces it if the job succeeds.
template <class F>
void Stream::change(bool complex, F job) {
  stale_ = true;
  if (!complex || shape().complex) return job(*this);
  Stream widened = as_complex();
  job(widened);
  *this = std::move(widened);
}

ArrayRows Stream::checked_rows(const Problem& rows) const {
  require_row_shape(shape(), rows.A, &rows.y, "stream");
  ArrayRows source(rows, options_.drop_missing);
  source.shape = shape();
  return source;
}

void Stream::update(const Problem& rows, int threads) {
  change(rows.A.complex() || rows.y.complex(),
         [&](Stream& stream) { stream.memory_.append(stream.checked_rows(rows), threads); });
}

const double* Stream::coefficients() {
  if (!stale_) return coef_.data();
  if (const Triangle& triangle = memory_.current(); triangle.ready()) {
    estimator_.for_each_output(
        triangle, false,
        [&](Index k, const Estimate& estimate) {
          double *coef = &coef_[k * shape().unknowns()], *level = &level_[k * shape().parts()];
          write_model(estimate.full, estimate.kept, coef, level);
          write_intercept(estimate.full.terms(), {coef, level}, &intercept_[k * shape().parts()]);
        },
        memory_.update_since(std::exchange(designed_time_, -1)));
    designed_time_ = memory_.time();
  } else {
    for (Vector* values : {&coef_, &level_, &intercept_}) values->setZero();
  }
  stale_ = false;
  return coef_.data();
}

// Leaves the row in row_.
void Stream::predict_row(const View& A, Index i, double* y) {
  const Shape& form = shape();
  const double* coef = coefficients();
  copy_row(A, i, row_.data(), form.complex);
  for (Index k = 0; k < form.outputs; ++k) {
    const LinearModel model{coef + k * form.unknowns(), &level_[k * form.parts()]};
    for (Index part = 0; part < form.parts(); ++part)
      *y++ = model.level[part] + model.combine(form, row_.data(), part);
  }
}

void Stream::predict(const View& A, double* y) {
  require_row_shape(shape(), A, nullptr, "stream");
  if (A.complex() && !shape().complex) return as_complex().predict(A, y);
  for (Index i = 0; i < A.rows; ++i) {
    if (i % 256 == 255) checkpoint(256.0 * double(coef_.size()));
    predict_row(A, i, y + i * level_.size());
    validate_row({shape().columns, 0, shape().complex}, row_.data(), 1, 1, i);
  }
}

void Stream::run(const Problem& rows, double* coef, double* intercept, double* error) {
  const View &A = rows.A, &y = rows.y;
  if ((A.complex() || y.complex()) && !shape().complex) {
    return change(true, [&](Stream& stream) { stream.run(rows, coef, intercept, error); });
  }
  const ArrayRows source = checked_rows(rows);
  memory_.validate(source);
  for (Index i = 0; i < A.rows; ++i) {
    checkpoint(1e3 * double(coef_.size()));
    predict_row(A, i, error);
    copy_row(y, i, row_.data(), shape().complex);
    for (Index k = 0; k < intercept_.size(); ++k, ++error) *error = row_[k] - *error;
    memory_.append_valid(source, i);
    stale_ = true;
    coef = std::copy_n(coefficients(), coef_.size(), coef);
    intercept = std::copy(intercept_.begin(), intercept_.end(), intercept);
  }
}

void Stream::merge(StreamCore& given) {
  Stream& other = static_cast<Stream&>(given);
  if (memory_.window() || other.memory_.window()) {
    refuse("a stream with a window cannot be merged; pass the other's rows to update instead");
  }
  const auto match = [](const char* what, double own, double others) {
    if (own != others)
      refuse("cannot merge streams whose ", what, " differs: ", own, " and ", others);
  };
  match("number of columns", double(shape().columns), double(other.shape().columns));
  match("number of outputs", double(shape().outputs), double(other.shape().outputs));
  match("intercept", options_.intercept, other.options_.intercept);
  match("forgetting", options_.forgetting, other.options_.forgetting);
  if (shape().complex && !other.shape().complex) {
    Stream widened = other.as_complex();
    return merge(widened);
  }
  const std::vector<double>&from = other.options_.structure.origin, &to = options_.structure.origin;
  std::vector<double> shift(from == to ? 0 : size_t(shape().columns));
  for (size_t j = 0; j < shift.size(); ++j)
    shift[j] = (from.empty() ? 0 : from[j]) - (to.empty() ? 0 : to[j]);
  change(other.shape().complex, [&](Stream& stream) {
    stream.memory_.merge(other.memory_, from == to ? nullptr : shift.data());
  });
}

void Stream::reset() {
  if (shape().complex && real_at_first_)
    *this = Stream({shape().columns, shape().outputs}, options_, memory_.window());
  memory_.clear();
  designed_time_ = -1;
  stale_ = true;
}

void Stream::configure(std::shared_ptr<const Rule> rule, const Structure& structure) {
  Options options = options_;
  options.rule = std::move(rule);
  options.structure = structure;
  estimator_ = Estimator(shape(), options);
  options_ = std::move(options);
  designed_time_ = -1;
  stale_ = true;
}

void Stream::restore(const Memory::State& state) {
  change(state.complex, [&](Stream& stream) { stream.memory_.restore(state); });
}

double Stream::step_cycles() const {
  const double n = double(shape().unknowns());
  return n * n * n / 8 + double(shape().outputs) * (2000 + 60 * n * n);
}

}  // namespace sparselse::core

auto sparselse::detail::StreamCore::make(const Shape& shape, const Options& options, Index window)
    -> std::unique_ptr<StreamCore> {
  return std::make_unique<core::Stream>(shape, options, window);
}
