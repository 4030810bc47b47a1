// Estimates from rows that keep arriving.
#pragma once

#include "core/factor/memory.hpp"
#include "core/factor/parallel.hpp"
#include "core/fit/report.hpp"

namespace sparselse::core {

/// A real stream turns complex with the first complex rows that it accepts, until `reset`. A call
/// that refuses its input changes nothing; one that is interrupted should work on a copy.
class Stream final : public detail::StreamCore {
 public:
  /// `window` is the number of latest rows to remember, or 0 for all.
  Stream(const Shape& shape, const Options& options, Index window);
  /// Copies the rows and options, and none of the scratch space.
  Stream(const Stream& other) : Stream(other.memory_, other.options_, other.real_at_first_) {}
  Stream& operator=(Stream&&) = default;
  std::unique_ptr<StreamCore> copy() const override { return std::make_unique<Stream>(*this); }

  void update(const Problem& rows, int threads) override;
  void run(const Problem& rows, double* coef, double* intercept, double* error) override;
  void merge(StreamCore& other) override;
  void reset() override;
  /// Selects from now on with this rule and structure. The rows stay.
  void configure(std::shared_ptr<const Rule> rule, const Structure& structure);
  void restore(const Memory::State& state);

  const Shape& shape() const override { return memory_.shape(); }
  bool ready() override { return memory_.current().ready(); }
  Index samples() override { return memory_.current().counts().samples; }
  const double* coefficients() override;
  const double* intercept() override { return coefficients(), intercept_.data(); }
  /// The predictions are complex if the stream or A is.
  void predict(const View& A, double* y) override;
  void fit(Results results) override {
    designed_time_ = -1;
    write_records(estimator_, memory_.current(), results);
  }
  const Memory& memory() const { return memory_; }

  /// Roughly the processor cycles of one estimate, with a search.
  double step_cycles() const;
  double update_cycles(Index rows) const {
    return absorb_cycles(shape(), rows) * (memory_.window() ? 8 : 1);
  }
  Index time() const { return memory_.time(); }
  Index rows_held() const { return memory_.window(); }

 private:
  Stream(Memory memory, const Options& options, bool real_at_first);

  Stream as_complex() const { return {memory_.as_complex(), options_, real_at_first_}; }
  template <class F>
  void change(bool complex, F job);
  ArrayRows checked_rows(const Problem& rows) const;
  void predict_row(const View& A, Index i, double* y);

  Options options_;
  Memory memory_;
  Estimator estimator_;
  Vector coef_, level_, intercept_, row_;
  Index designed_time_ = -1;  // of the triangle that the estimator has last read; -1 if unknown
  bool real_at_first_, stale_ = true;
};

}  // namespace sparselse::core
