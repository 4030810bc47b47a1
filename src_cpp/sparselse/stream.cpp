#include "sparselse/stream.hpp"

#include <algorithm>
#include <cmath>

namespace sparselse {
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
    : options_(options),
      estimator_(shape, options),
      history_(shape, options.intercept, options.forgetting, usable_window(shape, options, window)),
      coef_(shape.outputs * shape.unknowns()),
      level_(shape.outputs * shape.parts()),
      intercept_(level_.size()),
      row_(shape.width()) {}

Stream::Stream(const Stream& other)
    : options_(other.options_),
      estimator_(other.shape(), options_),
      history_(other.history_),
      coef_(other.coef_),
      level_(other.level_),
      intercept_(other.intercept_),
      row_(other.row_),
      stale_(other.stale_) {}

Stream Stream::as_complex() const {
  Stream result({shape().columns, shape().outputs, true}, options_, history_.window());
  result.restore(shape().complex ? state() : state().as_complex());
  return result;
}

void Stream::check_columns(const View& A) const {
  if (A.cols != shape().columns) {
    refuse("a has ", A.cols, " values in a row but the stream has ", shape().columns, " columns");
  }
  if (A.complex() && !shape().complex) refuse("a is complex but the stream is real");
}

Data Stream::checked_rows(const View& A, const View& y, const View& weights) const {
  check_columns(A);
  Data rows(A, y, weights);
  if (y.cols != shape().outputs) {
    refuse("y has ", y.cols, " values in a row but the stream has ", shape().outputs,
           " outputs; n_outputs sets their number");
  }
  if (y.complex() && !shape().complex) refuse("y is complex but the stream is real");
  rows.shape = shape();
  rows.drop_missing = options_.drop_missing;
  return rows;
}

void Stream::update(const View& A, const View& y, const View& weights, int threads) {
  history_.append(checked_rows(A, y, weights), threads);
  stale_ = true;
}

const Vector& Stream::coefficients() {
  if (!stale_) return coef_;
  const Triangle& triangle = history_.current();
  if (triangle.ready()) {
    estimator_.factor(triangle);
    for (Index k = 0; k < shape().outputs; ++k) {
      estimator_.select(k);
      double *coef = &coef_[k * shape().unknowns()], *level = &level_[k * shape().parts()];
      estimator_.coefficients(coef, level);
      estimator_.find_intercept(coef, level, &intercept_[k * shape().parts()]);
    }
  } else {
    coef_.setZero();
    level_.setZero();
    intercept_.setZero();
  }
  stale_ = false;
  return coef_;
}

// Leaves the row in row_.
void Stream::predict_row(const View& A, Index i, double* y) {
  const Shape& form = shape();
  const Index n = form.unknowns();
  const double* coef = coefficients().data();
  A.copy_row(i, row_.data(), form.complex);
  for (Index k = 0; k < form.outputs; ++k) {
    for (Index part = 0; part < form.parts(); ++part) {
      double sum = level_[k * form.parts() + part];
      for (Index j = 0; j < n; ++j) {
        sum += real_form_entry(form, row_.data(), part, j) * coef[k * n + j];
      }
      *y++ = sum;
    }
  }
}

void Stream::predict(const View& A, double* y) {
  check_columns(A);
  for (Index i = 0; i < A.rows; ++i) {
    if (i % 256 == 255) checkpoint(256.0 * double(coef_.size()));
    predict_row(A, i, y + i * level_.size());
    validate_row({shape().columns, 0, shape().complex}, row_.data(), 1, 1, i);
  }
}

void Stream::run(const View& A, const View& y, const View& weights, double* coef, double* intercept,
                 double* error) {
  history_.validate(checked_rows(A, y, weights));
  for (Index i = 0; i < A.rows; ++i) {
    checkpoint(1e3 * double(coef_.size()));
    predict_row(A, i, error);
    y.copy_row(i, row_.data(), shape().complex);
    for (Index k = 0; k < intercept_.size(); ++k, ++error) *error = row_[k] - *error;
    update(A.middle_rows(i, 1), y.middle_rows(i, 1),
           weights.data ? weights.middle_rows(i, 1) : View{});
    coef = std::copy_n(coefficients().data(), coef_.size(), coef);
    intercept = std::copy(intercept_.begin(), intercept_.end(), intercept);
  }
}

void Stream::fit(double* records) { estimator_.estimate_all(history_.current(), records); }

void Stream::merge(Stream& other) {
  if (history_.window() || other.history_.window()) {
    refuse("a stream with a window cannot be merged; pass the other's rows to update instead");
  }
  const auto match = [](const char* what, double own, double others) {
    if (own != others)
      refuse("cannot merge streams whose ", what, " differs: ", own, " and ", others);
  };
  match("number of columns", double(shape().columns), double(other.shape().columns));
  match("number of outputs", double(shape().outputs), double(other.shape().outputs));
  match("use of complex numbers", shape().complex, other.shape().complex);
  match("intercept", options_.intercept, other.options_.intercept);
  match("forgetting", options_.forgetting, other.options_.forgetting);
  Vector shift = Vector::Zero(shape().columns);
  const std::vector<double>&from = other.options_.structure.origin, &to = options_.structure.origin;
  for (Index j = 0; j < shift.size(); ++j)
    shift[j] = (from.empty() ? 0 : from[j]) - (to.empty() ? 0 : to[j]);
  history_.merge(other.history_, from == to ? nullptr : shift.data());
  stale_ = true;
}

void Stream::reset() {
  history_.clear();
  stale_ = true;
}

void Stream::configure(const Options& options) {
  estimator_ = Estimator(shape(), options);
  options_.rule = options.rule;
  options_.structure = options.structure;
  stale_ = true;
}

void Stream::restore(const History::State& state) {
  stale_ = true;
  history_.restore(state);
}

}  // namespace sparselse
