#include "core/sysid/free_run.hpp"

#include "core/kernels/filters.hpp"
#include "core/sysid/series.hpp"

namespace sparselse::core {
namespace {

constexpr Index kPiece = 128;
// A run has forgotten its start when it depends on it by less than this.
constexpr double kForgotten = 1e-3;

// Takes the first `count` columns out of a sequence of rows, by least squares. Each row is rotated
// against those before it, and the first few are used up.
class Elimination {
 public:
  Elimination(Index count, Index width) : held_(count, width) {}
  void clear() { held_.setZero(); }

  // Returns the factor by which the row's error has shrunk; 0 if nothing is left of it.
  double reduce(double* row, double root_weight) {
    double shrinkage = 1;
    for (Index i = 0; i < held_.rows(); ++i) {
      double* pivot = &held_(i, 0);
      if (std::abs(row[i]) < 1e-9 * root_weight + kForgotten * std::abs(pivot[i])) continue;
      const bool empty = pivot[i] == 0;
      const double inverse = 1 / std::sqrt(pivot[i] * pivot[i] + row[i] * row[i]);
      const double cosine = pivot[i] * inverse, sine = row[i] * inverse;
      for (Index j = i; j < held_.cols(); ++j) {
        const double before = pivot[j];
        pivot[j] = cosine * before + sine * row[j];
        row[j] = cosine * row[j] - sine * before;
      }
      if (empty) return 0;
      shrinkage *= cosine;
    }
    return shrinkage;
  }

 private:
  Matrix held_;
};

}  // namespace

bool FreeRun::run(const Vector& coef) {
  equation_.emplace(terms_, coef, signals_.cols());
  return std::all_of(spans_.begin(), spans_.end(), [&](Recording::Span span) {
    return equation_->run(signals_.data(), span.first, span.last) == span.last;
  });
}

void FreeRun::write_terms(const Indices& columns, Index time, Eigen::Ref<Matrix> rows) const {
  const Monomials::Signals signals = signals_;
  Eigen::Matrix<double, 4, kPiece, Eigen::RowMajor> values;
  const Index size = rows.rows();
  for (Index c = 0; c < rows.cols(); c += 4) {  // a few at a time, since they are turned into rows
    const Index count = std::min<Index>(4, rows.cols() - c);
    for (Index k = 0; k < count; ++k) {
      if (columns[c + k] >= terms_.count()) {
        values.row(k).setConstant(columns[c + k] == terms_.count());
      } else {
        terms_.evaluate(columns[c + k], signals, time, size, &values(k, 0));
      }
    }
    if (count == 4) {
      for (Index i = 0; i < size; ++i) rows.block<1, 4>(i, c) = values.col(i).transpose();
    } else {
      for (Index k = 0; k < count; ++k) rows.col(c + k) = values.row(k).head(size).transpose();
    }
  }
}

// A row is [derivatives by the starting state | by the coefficients | error]. A derivative is the
// term's own value, plus what comes back through the earlier outputs.
void FreeRun::linearize(const Indices& columns, const Measure& measure,
                        const std::function<void(Piece)>& visit) const {
  const Index order = equation_->order(), taps = measure.phi.size(),
              history = std::max(order, taps);
  const Index count = Index(columns.size());
  const Vector filter = -measure.phi;
  const double *simulated = signals_.data(), *measured = recording_.output();
  const Index most_states = measure.free_start ? order : 0;
  const auto width_with = [&](Index states) {
    return states + count > 0 ? kernels::padded(states + count + 1) : 1;
  };
  Vector space((history + kPiece) * width_with(most_states) + kernels::padded(1)),
      result(space.size());
  Vector errors(history + kPiece + kernels::padded(1)), filtered(errors.size()), slopes(order);
  Elimination start(most_states, most_states + count + 1);
  int used[kPiece];
  for (const auto [first, last] : spans_) {
    Index states = most_states, whole = 0;  // the samples since a gap
    space.head(history * width_with(states)).setZero();
    errors.setZero();
    for (Index lag = 1; lag <= states; ++lag)
      space[(history - lag) * width_with(states) + lag - 1] = 1;
    start.clear();
    for (Index time = first, size; time < last; time += size) {
      size = std::min(states > 0 ? kPiece / 4 : kPiece, last - time);
      const Index width = width_with(states);
      checkpoint(double(size * width * (history + 4)));
      Eigen::Map<Matrix> past(space.data(), history, width),
          now(space.data() + past.size(), size, width), rows(result.data(), size, width);
      if (states + count > 0) {
        now.setZero();
        write_terms(columns, time, now.middleCols(states, count));
        for (Index i = 0; i < size; ++i) {
          if (i == 0 || !equation_->linear_in_output())
            equation_->slopes(simulated + time + i, slopes.data());
          kernels::add_earlier(slopes.data(), order, width, &now(i, 0), &now(i, 0), width);
        }
        kernels::add_earlier(filter.data(), taps, width, now.data(), rows.data(), now.size());
      }
      for (Index i = 0; i < size; ++i) {
        const double e = measured[time + i] - simulated[time + i];
        whole = e == e ? whole + 1 : 0;
        used[i] = whole > (measure.partial_rows ? 0 : taps);
        errors[history + i] = e == e ? e : 0;
      }
      kernels::add_earlier(filter.data(), taps, 1, &errors[history], filtered.data(),
                           kernels::padded(size));
      rows.col(states + count) = filtered.head(size);
      for (Index c = count - 1; c >= 0 && columns[c] > terms_.count(); --c)
        rows.col(states + c) = errors.segment(history - (columns[c] - terms_.count()), size);

      double shrinkage = 1;
      for (Index i = 0; i < size; ++i) {
        if (recording_.weights()) rows.row(i) *= recording_.root_weight(time + i);
        const double own =
            states > 0 && used[i] ? start.reduce(&rows(i, 0), recording_.root_weight(time + i)) : 1;
        if (own == 0) used[i] = 0;
        // Models of any order lose the same rows to their start, so that their scores compare.
        if (measure.free_start && time + i - first < terms_.reach(0)) used[i] = 0;
        if (!used[i]) rows.row(i).setZero();
        if (used[i]) shrinkage *= own;
      }
      visit({rows.middleCols(states, count + 1), used, time, shrinkage});

      std::copy_n(space.data() + now.size(), past.size(), space.data());
      std::copy_n(errors.data() + size, history, errors.data());
      if (states > 0 && past.leftCols(states).cwiseAbs().maxCoeff() < kForgotten) {
        const Matrix derivatives = past.middleCols(std::exchange(states, 0), count);
        Matrix::Map(space.data(), history, width_with(0)).setZero().leftCols(count) = derivatives;
      }
    }
  }
}

Vector FreeRun::errors(const Measure& measure, double* price_of_starts) const {
  Vector all = Vector::Constant(recording_.length(), NAN);
  linearize({}, measure, [&](Piece piece) {
    if (price_of_starts) *price_of_starts -= 2 * std::log(piece.shrinkage);
    for (Index i = 0; i < piece.rows.rows(); ++i) {
      const double e = piece.rows(i, 0);
      if (piece.used[i]) all[piece.time + i] = e == e ? e : HUGE_VAL;
    }
  });
  return all;
}

double FreeRun::cost(const Vector& coef, const Measure& measure) {
  const double rms = run(coef) ? Spread(errors(measure)).rms() : HUGE_VAL;
  return rms >= 0 ? rms : HUGE_VAL;
}

}  // namespace sparselse::core
