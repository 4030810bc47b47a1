#include "core/tracking/evidence.hpp"

#include <algorithm>

#include "core/rows/arrays.hpp"

namespace sparselse::core {
namespace {

constexpr Index kRowsAtOnce = 128;

}  // namespace

Evidence::Evidence(Index columns, bool intercept)
    : table_(kLookBack + kRowsAtOnce, columns + 1),
      weights_(table_.rows()),
      used_(table_.rows()),
      settled_({columns}, intercept, 1),
      past_(settled_),
      latest_(settled_),
      released_(settled_) {}

void Evidence::clear() {
  waiting_ = rows_ = 0;
  precision_ = kFloatPrecision;
  settled_.clear();
  past_.clear();
}

void Evidence::add(const double* a, double y, double weight, double precision) {
  *std::copy_n(a, table_.cols() - 1, &table_(waiting_, 0)) = y;
  weights_[waiting_] = used_[waiting_] = weight;
  precision_ = std::min(precision_, precision);
  ++waiting_, ++rows_;
}

bool Evidence::repeats(const double* a, double y) const {
  const Index n = table_.cols() - 1;
  return waiting_ > 0 && table_(waiting_ - 1, n) == y &&
         std::equal(a, a + n, &table_(waiting_ - 1, 0));
}

void Evidence::absorb_waiting(Index count, Triangle& triangle, Scratch& scratch) const {
  const View rows(table_), weights = (used_.head(count).array() != 1).any() ? View(used_) : View();
  const Index n = table_.cols() - 1;
  triangle.absorb(ArrayRows({rows.middle_cols(0, n), rows.middle_cols(n, 1), weights}), 0, count,
                  scratch);
}

void Evidence::drop_waiting(Index count) {
  waiting_ -= count;
  std::copy_n(table_.data() + count * table_.cols(), waiting_ * table_.cols(), table_.data());
  for (Vector* each : {&weights_, &used_})
    std::copy_n(each->data() + count, waiting_, each->data());
}

void Evidence::make_room(Scratch& scratch) {
  if (waiting_ < table_.rows()) return;
  absorb_waiting(kRowsAtOnce, settled_, scratch);
  drop_waiting(kRowsAtOnce);
}

const Triangle& Evidence::recent(Scratch& scratch, Index without) {
  latest_ = settled_;
  absorb_waiting(waiting_ - without, latest_, scratch);
  latest_.set_precision(precision_);
  return latest_;
}

const Triangle& Evidence::pool(Scratch& scratch, const Mask& moved, const Vector& base,
                               double weight) {
  released_ = past_;
  for (Index j = 0; j < base.size(); ++j) {
    if (moved[j]) released_.release(j, base[j] == 0);
  }
  latest_.merge_slopes(released_, scratch, weight);
  return latest_;
}

void Evidence::restart(Index count, bool reinstate, bool pooled) {
  if (pooled) past_ = latest_;
  settled_.clear();
  drop_waiting(waiting_ - count);
  if (reinstate) used_.head(count) = weights_.head(count);
  rows_ = count;
}

void Evidence::archive(Archive& state) {
  state.count("waiting", waiting_, table_.rows());
  state.count("rows", rows_);
  state.number("precision", precision_);
  state.table("waiting rows", table_.topRows(waiting_));
  state.table("weights", weights_.head(waiting_));
  state.table("weights used", used_.head(waiting_));
  state.triangle("settled", settled_);
  state.triangle("past", past_);
}

}  // namespace sparselse::core
