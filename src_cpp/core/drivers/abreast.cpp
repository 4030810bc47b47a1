#include "core/drivers/abreast.hpp"

#include "core/kernels/pack.hpp"
#include "core/refine/checks.hpp"
#include "core/rows/reading.hpp"
#include "core/select/significance.hpp"

namespace sparselse::core {
namespace {

// Larger problems fill the vectors well enough alone.
constexpr Index kMostAbreastRows = 384, kMostAbreastWork = 60'000;

const Calibrated::Settings* default_rule_of(const Options& options) {
  static const Calibrated plain;
  const auto* rule = options.rule ? dynamic_cast<const Calibrated*>(options.rule.get()) : &plain;
  return rule ? &rule->settings() : nullptr;
}

}  // namespace

bool AbreastFitter::suits(const detail::Stack& stack, const Options& options) {
  const auto& [A, y, weights] = stack.first;
  const Calibrated::Settings* rule = default_rule_of(options);
  return stack.count >= 4 && !A.complex() && !y.complex() && y.cols == 1 && !weights.data &&
         A.rows > A.cols + options.intercept && A.rows <= kMostAbreastRows &&
         A.rows * A.cols * A.cols <= kMostAbreastWork && rule && !rule->noise_std &&
         rule->min_effect == 0 && !rule->max_terms && options.forgetting == 1 &&
         options.structure == Structure{} && !options.robust &&
         (options.noise == Noise::automatic || options.noise == Noise::white);
}

AbreastFitter::Model::Model(Index columns, Index all_columns)
    : n(columns),
      width(all_columns),
      used(size_t(n), kernels::splat(1)),
      triangle(size_t((n + 1) * width)),
      inverse(size_t(n * n)),
      coef(used),
      variance(used) {}

void AbreastFitter::Model::solve() {
  const auto R = [&](Index i, Index j) { return triangle[i * width + j]; };
  rss = R(n, n);
  for (Index i = n - 1; i >= 0; --i) {
    Abreast rest = R(i, n);
    for (Index k = n - 1; k > i; --k) rest -= R(i, k) * coef[k];
    coef[i] = used[i] > 0 ? rest * R(i, i) : Abreast{};
    inverse[i * n + i] = R(i, i);
    variance[i] = R(i, i) * R(i, i);
    for (Index j = i + 1; j < n; ++j) {
      Abreast entry{};
      for (Index k = j; k > i; --k) entry -= R(i, k) * inverse[j * n + k];
      inverse[j * n + i] = entry *= R(i, i);
      variance[i] += entry * entry;
    }
  }
}

Abreast AbreastFitter::Model::leverage(const Numbers& mean) const {
  Abreast sum{};
  for (Index j = 0; j < n; ++j) {
    Abreast entry{};
    for (Index i = 0; i <= j; ++i) entry += inverse[j * n + i] * mean[i];
    sum += entry * entry;
  }
  return sum;
}

AbreastFitter::AbreastFitter(const detail::Stack& stack, const Options& options)
    : stack_(stack),
      n_(stack.first.A.cols),
      rows_(stack.first.A.rows),
      intercept_(options.intercept),
      checks_noise_(options.noise == Noise::automatic),
      spare_(double(rows_ - intercept_)),
      error_bound_(fastest_builder().error_bound(double(rows_), 2)),
      data_(size_t((rows_ | 1) * (n_ + 1))),
      small_(size_t(n_ * (2 * n_ + 1))),
      pivot_(size_t(n_ + 1)),
      offset_(pivot_),
      mean_(pivot_),
      energy_(pivot_),
      raw_energy_(pivot_),
      full_(n_, n_ + 1),
      kept_(n_, 2 * n_ + 1),
      record_(size_t(Record::size({n_}))) {
  Quantiles quantiles;
  quantiles.set_level(default_rule_of(options)->alpha.value_or(0), double(rows_), n_);
  for (Index size = 0; size <= n_; ++size) {
    limits_.push_back({quantiles.ratio(1, spare_ - double(size)),
                       Significance::usual_loss(double(n_ - size)) / (spare_ - double(n_))});
  }
}

// A row or a column of all the problems is a matrix that has a row for each problem.
void AbreastFitter::load(const View& view, Index step, Index first, Index count, Index column) {
  const bool by_row = view.cols > 1 && std::abs(view.col_stride) <= std::abs(view.row_stride);
  const Index stride = data().stride;
  View across = by_row ? view : view.transposed();
  const Index lines = std::exchange(across.rows, count),
              line_step = std::exchange(across.row_stride, step);
  const bool direct = count == kAbreast && across.dtype == Dtype::f64 && across.col_stride == 8;
  const Index to_stride = kAbreast * (by_row ? stride : 1);
  for (Index line = 0; line < lines; ++line) {
    across.data = view.data + first * step + line * line_step;
    double* to = reinterpret_cast<double*>(data().column(column) + line * (by_row ? 1 : stride));
    if (direct) {
      kernels::transpose(across.data, step, across.cols, to, to_stride);
    } else {
      copy_columns(across, to, to_stride, false);
    }
  }
}

// Centers the columns. Returns which problems need no scaling, and have no row that may be silent.
AbreastFitter::Flags AbreastFitter::prepare() {
  const kernels::AbreastColumns A = data();
  Flags usual = Abreast{} == 0;
  for (Index j = 0; j <= n_; ++j) {
    Abreast* x = A.column(j);
    if (intercept_) {
      const Abreast pivot = pivot_[j] = x[0];
      const Abreast offset = offset_[j] =
          kernels::sum_abreast(rows_, [=](Index i) { return x[i] - pivot; }) / double(rows_);
      for (Index i = 0; i < rows_; ++i) x[i] = (x[i] - pivot) - offset;
      mean_[j] = pivot + offset;
    }
    energy_[j] = kernels::sum_abreast(rows_, [=](Index i) { return x[i] * x[i]; });
    raw_energy_[j] = energy_[j] + double(rows_) * mean_[j] * mean_[j];
    usual &= (energy_[j] > 1e-50) & (raw_energy_[j] < 1e50);
  }
  const Abreast *a = A.column(0), *y = A.column(n_);
  const auto is_silent = [=](Index i) {
    return a[i] * a[i] + y[i] * y[i] == 0 ? kernels::splat(1) : Abreast{};
  };
  return intercept_ ? usual : usual & (kernels::sum_abreast(rows_, is_silent) == 0);
}

// Whether the rank test and the rounding floor, with a wide margin, have no say.
AbreastFitter::Flags AbreastFitter::is_clear_of_rounding() const {
  Abreast inflation{}, reach = raw_energy_[n_];
  for (Index j = 0; j < n_; ++j) {
    inflation += full_.variance[j] * raw_energy_[j];
    reach += full_.coef[j] * full_.coef[j] * raw_energy_[j];
  }
  const double precision = std::max(error_bound_, precision_of(stack_.first.A)),
               margin = 16 * double(n_ + 1);
  return (margin * precision * precision * inflation < 1) &
         (margin * error_bound_ * error_bound_ * reach <
          std::min(limits_[0].ratio, 1.0) * full_.rss);
}

// Steps 2 and 3. Returns for which problems Search::acceptable would hold.
AbreastFitter::Flags AbreastFitter::select() {
  const kernels::AbreastColumns A{small_.data(), n_, n_, 2 * n_ + 1};
  size_ = Abreast{};
  for (Index j = 0; j <= n_; ++j) {
    for (Index i = 0; i < n_; ++i) {
      const Abreast entry = full_.triangle[i * full_.width + j];
      A.column(j)[i] = i < j ? entry : i == j ? 1 / entry : Abreast{};
    }
    if (j == n_) break;
    std::copy_n(A.column(j), n_, A.column(n_ + 1 + j));
    const Flags passes =
        full_.coef[j] * full_.coef[j] > limits_[n_].ratio * full_.rss * full_.variance[j];
    size_ += kept_.used[j] = passes ? kernels::splat(1) : Abreast{};
  }
  kernels::orthogonalize(A, n_, kept_.used.data(), kept_.triangle.data());
  kept_.solve();
  const Abreast lost = kept_.rss, rss = kept_.rss += full_.rss;

  Abreast to_stay{}, to_enter{}, loss{};
  for (Index size = 0; size <= n_; ++size) {
    const Flags own = size_ == double(size);
    to_stay = own ? kernels::splat(limits_[size].ratio) : to_stay;
    to_enter = own ? kernels::splat(limits_[std::min(size + 1, n_)].ratio) : to_enter;
    loss = own ? kernels::splat(limits_[size].loss) : loss;
  }
  Flags accepted = lost <= loss * full_.rss;
  for (Index j = 0; j < n_; ++j) {
    const Abreast* left = A.column(n_ + 1 + j);  // of column j, outside the model
    const Abreast product = kept_.triangle[n_ * kept_.width + n_ + 1 + j];
    const Abreast squares = kernels::sum_abreast(n_, [=](Index i) { return left[i] * left[i]; });
    accepted &= kept_.used[j] > 0
                    ? kept_.coef[j] * kept_.coef[j] > to_stay * rss * kept_.variance[j]
                    : product * product * (1 + to_enter) <= to_enter * rss * squares;
  }
  return accepted;
}

// As write_record. The fields that it leaves out stay 0.
void AbreastFitter::write_fields() {
  using Field = Record::Field;
  using kernels::root, kernels::splat;
  const double rows = double(rows_), full_df = spare_ - double(n_);
  const Abreast full_sigma = root(full_.rss / full_df), bar = root(limits_[n_].ratio * full_.rss);
  sigma_ = root(kept_.rss / (spare_ - size_));
  for (Index j = 0; j < n_; ++j) {
    const Abreast lse = full_.coef[j], spread = root(full_.variance[j]), threshold = bar * spread;
    field<Field::coef>()[j] = kept_.coef[j];
    field<Field::coef_lse>()[j] = lse;
    field<Field::coef_lp>()[j] = lse > threshold    ? lse - threshold
                                 : lse < -threshold ? lse + threshold
                                                    : Abreast{};
    field<Field::threshold>()[j] = threshold;
    field<Field::support>()[j] = kept_.used[j];
    field<Field::standard_error>()[j] = sigma_ * root(kept_.variance[j]);
    field<Field::standard_error_lse>()[j] = full_sigma * spread;
    field<Field::center>()[j] = mean_[j];
  }
  const Abreast r2 = 1 - kept_.rss / energy_[n_];
  *field<Field::r2>() = r2 > 0 ? r2 : Abreast{};
  *field<Field::rss>() = kept_.rss;
  *field<Field::residual_std>() = *field<Field::noise_std>() = sigma_;
  *field<Field::df>() = spare_ - size_;
  *field<Field::df_lse>() = splat(full_df);
  *field<Field::n_samples>() = *field<Field::n_effective>() = splat(rows);
  if (checks_noise_) *field<Field::noise_finding>() = splat(double(NoiseFinding::nothing));
  if (!intercept_) return;

  const auto level = [&](const Model& model) {
    Abreast high = pivot_[n_], low = offset_[n_];
    for (Index j = 0; j < n_; ++j)
      high -= model.coef[j] * pivot_[j], low -= model.coef[j] * offset_[j];
    return high + low;
  };
  *field<Field::intercept>() = *field<Field::level>() = level(kept_);
  *field<Field::level_lse>() = level(full_);
  *field<Field::intercept_stderr>() = sigma_ * root(1 / rows + kept_.leverage(mean_));
  *field<Field::intercept_stderr_lse>() = full_sigma * root(1 / rows + full_.leverage(mean_));
}

void AbreastFitter::write_root(Index lane, Record record) const {
  Index members[64], size = 0;  // kMostAbreastWork allows fewer columns
  for (Index j = 0; j < n_; ++j) {
    members[size] = j;
    size += record.support()[j] != 0;
  }
  const Index side = size + intercept_;
  const double sigma = sigma_[lane];
  double* root = record.covariance_root().assign(side * side);
  for (Index i = 0; i < size; ++i) {
    for (Index k = 0; k <= i; ++k)
      root[i * side + k] = sigma * kept_.inverse[members[i] * n_ + members[k]][lane];
  }
  if (intercept_) root[side * side - 1] = sigma / std::sqrt(double(rows_));
}

unsigned AbreastFitter::fit(Index first, Index count, Results results) {
  const View &A = stack_.first.A, &y = stack_.first.y;
  load(A, stack_.A_step, first, count, 0);
  load(y, stack_.y_step, first, count, n_);
  const Shape shape{n_};
  const Index size = Record::size(shape);
  kernels::prefetch(reinterpret_cast<const char*>(results.records), 8 * size, first, first + count);
  Flags usual = prepare();
  const auto start_of = [&](Index i) {
    return A.data + std::min(i, stack_.count - 1) * stack_.A_step;
  };
  kernels::orthogonalize(data(), n_, full_.used.data(), full_.triangle.data(),
                         start_of(first + kAbreast), start_of(first + 2 * kAbreast));
  full_.solve();
  kernels::prefetch(y.data, stack_.y_step, first + kAbreast,
                    std::min(first + 2 * kAbreast, stack_.count));
  usual &= is_clear_of_rounding() & select();
  write_fields();

  Abreast sum{}, lagged{}, fourth{}, before{};
  for (Index i = 0; checks_noise_ && i < rows_; ++i) {
    const Abreast e = data().column(n_)[i];
    sum += e, lagged += e * before, fourth += (e * e) * (e * e), before = e;
  }
  if (checks_noise_ && !intercept_)
    *field<Record::Field::mean_score>() = sum / kernels::root(full_.rss);

  copy_columns(
      Matrix::Map(reinterpret_cast<const double*>(record_.data()), size, kAbreast).leftCols(count),
      Record(results, shape, first).data(), size, false);
  unsigned done = 0;
  for (Index lane = 0; lane < count; ++lane) {
    const Moments moments{sum[lane], full_.rss[lane], lagged[lane], fourth[lane]};
    if (!usual[lane] || (checks_noise_ && looks_unusual(moments, double(rows_)))) continue;
    write_root(lane, {results, shape, first + lane});
    done |= 1u << lane;
  }
  return done;
}

}  // namespace sparselse::core
