// The boundary of the compiled library. It is not for callers: the other headers wrap it.
//
// No Eigen object crosses it. Their alignment and allocator depend on the compiler's flags, so
// they are made only by inline code, which is compiled with the caller's.
#pragma once

#include "sparselse/fields.hpp"
#include "sparselse/options.hpp"

namespace sparselse {

/// A signal's value `lag` samples ago. Signal 0 is the output and the others are the inputs.
struct Lagged {
  Index signal, lag;
  bool operator==(const Lagged& other) const { return signal == other.signal && lag == other.lag; }
};
/// A product of lagged signals.
using Term = std::vector<Lagged>;

namespace detail {

enum class Kind { Number, Real, Count, Flag, List, Rows, Numbers, Reals, Errors, Flags };

/// Where fits are written: consecutive records, and a pool that their lists are added to.
struct Results {
  double* records;
  std::vector<double>* pool;
};

/// A field of any length. The record holds its start in the pool, and its size.
struct PooledList {
  double* place;
  std::vector<double>* pool;

  Index size() const { return Index(place[1]); }
  /// It lasts until the pool grows.
  double* data() const { return pool->data() + Index(place[0]); }
  /// Makes it a new list of zeros.
  double* assign(Index count) const {
    place[0] = double(pool->size());
    place[1] = double(count);
    pool->resize(pool->size() + size_t(count));
    return data();
  }
};

/// One output's fields, in `size(shape)` doubles that someone else owns. A Number or list takes
/// two, and a plural one for each column of the real form; flags are 0 or 1.
class Record {
 public:
#define SPARSELSE_NAME(kind, name, initial, meaning) name,
#define SPARSELSE_KIND(kind, name, initial, meaning) Kind::kind,
  enum class Field { SPARSELSE_FIELDS(SPARSELSE_NAME) end };
  static constexpr Kind kKinds[] = {SPARSELSE_FIELDS(SPARSELSE_KIND)};
#undef SPARSELSE_NAME
#undef SPARSELSE_KIND

  static constexpr bool is_list(Kind kind) { return kind == Kind::List || kind == Kind::Rows; }

  /// A field starts after so many single doubles and so many plurals.
  struct Place {
    Index singles = 0, plurals = 0;
  };
  static constexpr Place place(Field field) {
    Place at;
    for (int i = 0; i < int(field); ++i) {
      at.plurals += kKinds[i] >= Kind::Numbers;
      at.singles += (kKinds[i] < Kind::Numbers) + (kKinds[i] == Kind::Number) + is_list(kKinds[i]);
    }
    return at;
  }
  static Index size(const Shape& shape) {
    constexpr Place end = place(Field::end);
    return end.singles + end.plurals * shape.unknowns();
  }

  /// Number `output` of the results.
  Record(Results results, const Shape& shape, Index output = 0)
      : data_(results.records + output * size(shape)),
        pool_(results.pool),
        unknowns_(shape.unknowns()) {}

  double* data() const { return data_; }
  /// The results from this record on.
  operator Results() const { return {data_, pool_}; }

 private:
  template <Field field>
  double* start() const {
    constexpr Place first = place(field);
    return data_ + first.singles + first.plurals * unknowns_;
  }
  template <Field field>
  decltype(auto) at() const {
    double* values = start<field>();
    if constexpr (is_list(kKinds[int(field)])) {
      return PooledList{values, pool_};
    } else if constexpr (kKinds[int(field)] == Kind::Number ||
                         kKinds[int(field)] >= Kind::Numbers) {
      return values;
    } else {
      return *values;
    }
  }

 public:
  // Each field by name: a double& for a single real value, a PooledList, or else a double*.
#define SPARSELSE_ACCESSOR(kind, name, initial, meaning) \
  decltype(auto) name() const { return at<Field::name>(); }
  SPARSELSE_FIELDS(SPARSELSE_ACCESSOR)
#undef SPARSELSE_ACCESSOR

  /// For when its pool has been appended to one of that size.
  void move_lists(Index offset) const {
#define SPARSELSE_MOVE(kind, name, initial, meaning) \
  if constexpr (is_list(Kind::kind)) *start<Field::name>() += double(offset);
    SPARSELSE_FIELDS(SPARSELSE_MOVE)
#undef SPARSELSE_MOVE
  }

 private:
  double* data_;
  std::vector<double>* pool_;
  Index unknowns_;
};

/// A, y and weights (N x 1, or without data).
struct Problem {
  View A, y, weights;
};

/// Returns `shape`, or refuses one that is empty or past the limits.
const Shape& checked(const Shape& shape);
/// Refuses parts that disagree, too.
Shape shape_of(const Problem& problem);

/// Writes a Record for each output.
void fit(const Problem& problem, const Options& options, Results results);

/// Problems of one shape and size, each that many bytes on from the one before.
struct Stack {
  Problem first;
  Index count, A_step, y_step, weights_step;
};
void fit_stack(const Stack& stack, const Options& options, Results results);

/// The t with P(|T| < t) = level, for Student's T with `df` degrees of freedom, or infinitely many.
double student_quantile(double level, double df);

/// y = A coef + level, for rows of consecutive doubles. Returns false for others, or unless y is
/// finite.
bool predict(const double* coef, double level, const View& A, double* y);

/// What the uncertainty of a fit's predictions depends on: its fields of those names.
struct Uncertainty {
  Shape shape;
  const double *coef, *level, *support, *center, *covariance_root;
  Index root_size;
  double residual_std, df;
};
/// For each row of A, less any origin, writes parts() bounds on a new y. Returns whether A was
/// finite.
bool prediction_bounds(const Uncertainty& fit, const View& A, const View& weights, double coverage,
                       double* low, double* high);

/// Writes, for each output and column, the share of the resamples in which it is kept.
void stability(const Problem& problem, const Options& options, Index resamples, Index seed,
               double* frequency);

/// The members of BasicPath in the real form, row by row.
struct FlatPath {
  std::vector<double> thresholds, rss, coef_lp, coef, intercept, aliased;
};
FlatPath trace_path(const Problem& problem, const Options& options, bool standardize);

/// Fold k is the rows order[bounds[k]], ..., order[bounds[k + 1] - 1]. A null order is 0, 1, ...
struct Folds {
  Indices bounds;
  const Index* order = nullptr;
};
Folds contiguous_folds(Index rows, Index count);
/// Writes the errors, rule by fold, and the winner's records. Returns the winner's number.
Index cross_validate(const Problem& problem, const Folds& folds,
                     const std::vector<std::shared_ptr<const Rule>>& rules, const Options& options,
                     double* errors, Results results);

// In these two, coefficients are unknowns() doubles for each output, and intercepts parts().

class SolverCore {
 public:
  static std::unique_ptr<SolverCore> make(const View& A, const Options& options,
                                          const View& weights);
  virtual ~SolverCore() = default;

  /// The shape of the results for that y: complex if A or y is.
  virtual Shape shape_for(const View& y) const = 0;
  /// Throws BadEntry before it writes the bad column's result.
  virtual void solve(const View& y, double* coef, double* intercept) = 0;
  virtual void fit(const View& y, Results results) = 0;
};

/// What a stream and a tracker have in common.
class OnlineCore {
 public:
  virtual ~OnlineCore() = default;

  virtual const Shape& shape() const = 0;
  virtual void update(const Problem& rows, int threads) = 0;
  /// Writes each step's coefficients and intercepts, and the error of the prediction before it.
  virtual void run(const Problem& rows, double* coef, double* intercept, double* error) = 0;
  virtual void reset() = 0;
  virtual bool ready() = 0;
  virtual Index samples() = 0;
  virtual const double* coefficients() = 0;
  virtual const double* intercept() = 0;
  virtual void predict(const View& A, double* y) = 0;
  virtual void fit(Results results) = 0;
};

class StreamCore : public OnlineCore {
 public:
  static std::unique_ptr<StreamCore> make(const Shape& shape, const Options& options, Index window);
  virtual std::unique_ptr<StreamCore> copy() const = 0;
  virtual void merge(StreamCore& other) = 0;
};

class TrackerCore : public OnlineCore {
 public:
  static constexpr size_t kMostChanges = 256;

  static std::unique_ptr<TrackerCore> make(const Shape& shape, const Options& options);
  virtual std::unique_ptr<TrackerCore> copy() const = 0;
  virtual double noise_std(Index output) const = 0;
  virtual const Indices& changes() const = 0;
};

/// All products of up to `degree` signals at their `lags`, lowest degree first.
std::vector<Term> candidate_terms(const std::vector<Indices>& lags, Index degree);

/// Signals of `length` samples, one after another, the output first. A NaN is a missing sample.
struct Signals {
  double* data;
  Index count, length;
};

/// What predicts a signal besides its terms.
struct Predictor {
  const double* coef;
  double constant;
  const double* noise_filter;
  Index noise_order;
  /// Whether the noise adds to the free run, and not to the equation.
  bool noise_on_output;
};

/// The candidate terms of `identify`. Without lags it chooses them, and with degree 0 that too.
struct Orders {
  std::vector<Indices> lags;
  Index degree = 0;
  /// Whether the loop is closed, if the caller knows.
  std::optional<bool> feedback = {};
  /// Whether lag 0 of an input stays even if that is fed back.
  bool fixed = true;
};

struct Identified {
  std::vector<Indices> lags;
  Index degree = 1;
  sysid::Method method = sysid::Method::one_step;
  sysid::Loop loop = sysid::Loop::open;
  double validation_error = NAN;
  Indices outliers;
  Shape shape;
  std::vector<double> record, pool;
};

/// Overwrites spikes with NaN. `weights` may be null. Of the options' structure it takes `keep`.
Identified identify(const Signals& signals, const double* weights, const Orders& orders,
                    const Options& options);

/// A list of terms, with what can be done on signals.
class TermsCore {
 public:
  /// `memory` is the number of samples that precede the first row: at least the longest lag.
  static std::shared_ptr<const TermsCore> make(const std::vector<Term>& terms, Index signals,
                                               Index memory);
  virtual ~TermsCore() = default;

  /// Writes `length` predictions, each from the outputs up to `steps` samples before it. The first
  /// `memory`, also after a gap in an input, are the output itself. Returns as `simulate` does.
  virtual Index predict(const Signals& signals, const Predictor& model, Index steps,
                        double* y) const = 0;
  /// Overwrites the output from time `start` >= memory on with the model's own. Returns the time at
  /// which it diverged, or the length if it did not.
  virtual Index simulate(const Signals& signals, Index start, const double* coef,
                         double constant) const = 0;
};

/// As BasicLines.
struct FlatLines {
  std::vector<spectral::Line> lines;
  std::vector<double> candidates;
  std::vector<spectral::Status> status;
  std::vector<double> columns;  ///< the frequencies of the fit's columns, in their order
  Complex mean, slope;
  double t_mid;
  double step;  ///< the usual one, or 0 if the times are uneven
  std::pair<double, double> band;
  Shape shape;
  std::vector<double> record, pool;
};
/// `frequencies`, t and `weights` may each be an empty View.
FlatLines fit_lines(const View& y, const View& frequencies, const View& t,
                    const spectral::Request& request, const Options& options, const View& weights);

}  // namespace detail
}  // namespace sparselse
