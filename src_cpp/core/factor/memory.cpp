#include "core/factor/memory.hpp"

#include <algorithm>
#include <utility>

#include "core/factor/parallel.hpp"

namespace sparselse::core {
namespace {

// From this many rows on, a block goes to the kernel without waiting in the ring.
constexpr Index kDirectRows = 16;
// Times stay far enough from the largest integer to be added.
constexpr Index kLatestTime = Index{1} << 60;

Index checked_window(const Shape& shape, Index window) {
  const double bytes = 32.0 * double(window) * double(padded(shape.width() + 1));
  if (bytes > kMaxStateBytes) {
    refuse("a window of ", window, " rows needs ", std::ceil(bytes / 1e9),
           " GB, past the limit of ", kMaxStateBytes / 1e9, " GB; shorten it or use forgetting");
  }
  return window;
}

}  // namespace

Memory::Memory(const Shape& shape, bool intercept, double forgetting, Index window)
    : window_(checked_window(shape, window)),
      batch_(window ? std::min(window, std::max<Index>(16, (shape.columns / 2 + 7) & -8)) : 64),
      ring_(window ? window : batch_, shape.width() + 1),
      staged_(shape.width() + 1),
      row_scratch_(2 * padded(shape.width())),
      update_(shape),
      scratch_(shape, Block::best_capacity(shape)),
      settled_(shape, intercept, forgetting),
      live_(settled_),
      spare_(settled_) {
  if (!window && forgetting == 1) scratch_.reserve_gram();
  if (window) leaves_ = (window - batch_ + 1) / batch_;
  tree_.assign(size_t(2 * leaves_), settled_);
}

void Memory::restart(Index time) {
  settled_.clear();
  for (Triangle& node : tree_) node.clear();
  time_ = start_ = settled_time_ = time;
  live_time_ = -1;
}

void Memory::clear() {
  restart(0);
  fine_time_ = 0;
}

void Memory::commit() {
  std::copy_n(staged_.data(), staged_.size(), slot(time_));
  ++time_;
  if (window_ ? time_ % batch_ == 0 : time_ - settled_time_ == batch_) settle();
}

void Memory::append_valid(const ArrayRows& rows, Index i) {
  rows.load_row(i, staged_.data());
  commit();
  if (rows.precision == 0) fine_time_ = time_;
}

void Memory::append(const ArrayRows& rows, int threads) {
  if (rows.count == 0) return;
  if (rows.count == 1) {
    rows.load_row(0, staged_.data());
    validate_row(shape(), staged_.data(), 1, staged_[shape().width()], 0);
    commit();
  } else if (window_ || rows.count < kDirectRows) {
    validate(rows);
    const Index skipped = window_ ? std::max<Index>(0, rows.count - window_) : 0;
    if (skipped > 0) restart(time_ + skipped);
    for (Index i = skipped; i < rows.count; ++i) {
      checkpoint(1e2 * double(shape().width()));
      append_valid(rows, i);
    }
  } else {
    spare_ = settled_;
    absorb_ring(settled_time_, time_, spare_);
    live_time_ = -1;
    absorb_all(rows, spare_, scratch_, threads, time_, &live_);
    std::swap(settled_, spare_);
    settled_time_ = time_ += rows.count;
  }
  if (rows.precision == 0) fine_time_ = time_;
}

void Memory::absorb_ring(Index first, Index last, Triangle& triangle) {
  const Shape& form = shape();
  for (first = std::max(first, start_); first < last;) {
    const Index at = first % ring_.rows(), count = std::min(last - first, ring_.rows() - at);
    const View all(ring_.middleRows(at, count));
    View A = all.middle_cols(0, form.columns), y = all.middle_cols(form.unknowns(), form.outputs);
    if (form.complex) {
      A.dtype = y.dtype = Dtype::c128;
      A.col_stride = y.col_stride = 16;
    }
    const bool weighted = (ring_.col(form.width()).segment(at, count).array() != 1).any();
    triangle.absorb(ArrayRows({A, y, weighted ? all.middle_cols(form.width(), 1) : View{}}), 0,
                    count, scratch_, first);
    first += count;
  }
}

void Memory::settle() {
  if (!window_) {
    absorb_ring(settled_time_, time_, settled_);
  } else {
    settled_.clear();
    if (leaves_ > 0) {
      Index node = leaves_ + time_ / batch_ % leaves_;
      tree_[node].clear();
      absorb_ring(time_ - batch_, time_, tree_[node]);
      for (node /= 2; node > 0; node /= 2) {
        tree_[node] = tree_[2 * node];
        tree_[node].merge(tree_[2 * node + 1], scratch_);
      }
      settled_ = tree_[1];
    }
    // Rows before the whole blocks that will not expire until the next call.
    absorb_ring(time_ + batch_ - 1 - window_, time_ - leaves_ * batch_, settled_);
  }
  settled_time_ = time_;
  live_time_ = -1;
}

const Triangle& Memory::current() {
  if (live_time_ < 0) {
    live_ = settled_;
    live_time_ = settled_time_;
  }
  for (; live_time_ < time_; ++live_time_) {
    const double* row = slot(live_time_);
    live_.absorb_row(row, row[shape().width()], live_time_, row_scratch_.data(), update_);
  }
  // As in one array of the remembered rows, which is of floats only if they all are.
  const Index oldest = window_ ? std::max<Index>(time_ - window_, 0) : 0;
  live_.set_precision(fine_time_ > oldest ? 0 : kFloatPrecision);
  const Index expiring = (window_ ? time_ - time_ % batch_ : 0) + batch_ - 1 - window_;
  if (!window_ || std::max(time_ - window_, start_) >= expiring) return live_;
  spare_ = live_;
  absorb_ring(time_ - window_, expiring, spare_);
  return spare_;
}

void Memory::merge(Memory& other, const double* shift) {
  const Index added = other.time_;
  if (added > kLatestTime - time_) refuse("the merged stream would have too many rows to count");
  spare_ = other.settled_;
  other.absorb_ring(other.settled_time_, added, spare_);
  if (shift) spare_.shift_columns(shift);
  settle();
  settled_.merge(spare_, scratch_, time_);
  if (other.fine_time_ > 0) fine_time_ = time_ + other.fine_time_;
  settled_time_ = time_ += added;
}

Memory::State Memory::state() const {
  const Index first = window_ ? std::max(time_ - window_, start_) : settled_time_;
  const Triangle settled =
      window_ ? Triangle(shape(), settled_.intercept(), settled_.preparation().forgetting())
              : settled_;
  State state{
      shape().complex, settled.table(), settled.counts(), Matrix(time_ - first, ring_.cols()),
      time_,           fine_time_};
  for (Index t = first; t < time_; ++t) state.rows.row(t - first) = ring_.row(t % ring_.rows());
  return state;
}

void Memory::restore(const State& state) {
  const Index count = state.rows.rows();
  if ((window_ && state.counts.samples) || state.rows.cols() != ring_.cols() ||
      count > ring_.rows() || count > state.time || state.time > kLatestTime ||
      state.fine_time < 0 || state.fine_time > state.time) {
    refuse("its parts do not fit together");
  }
  const Triangle settled = settled_.restored(state.table, state.counts, state.time - count);
  restart(state.time - count);
  settled_ = settled;
  fine_time_ = state.fine_time;
  for (Index i = 0; i < count; ++i) {
    staged_ = state.rows.row(i);
    validate_row(shape(), staged_.data(), 1, staged_[shape().width()], i);
    commit();
  }
}

Memory Memory::as_complex() const {
  if (shape().complex) return *this;
  State wide = state();
  const Matrix rows =
      std::exchange(wide.rows, Matrix::Zero(wide.rows.rows(), 2 * ring_.cols() - 1));
  for (Index j = 0; j < rows.cols(); ++j) wide.rows.col(2 * j) = rows.col(j);
  const Triangle settled = settled_.restored(wide.table, wide.counts, time_).as_complex();
  wide.table = settled.table();
  Memory result(settled.shape(), settled.intercept(), settled.preparation().forgetting(), window_);
  result.restore(wide);
  return result;
}

}  // namespace sparselse::core
