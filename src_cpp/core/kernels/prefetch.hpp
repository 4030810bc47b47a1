// Fetching the next block's memory while working on this one.
#pragma once

#include <vector>

#include "core/kernels/simd.hpp"

namespace sparselse::kernels {

/// Memory that will be needed next: runs of `bytes` each.
struct Upcoming {
  std::vector<const char*> runs;
  Index bytes = 0;
};

/// Fetches items [first, last) of `size` bytes each, if they are small.
inline void prefetch(const char* items, Index size, Index first, Index last) {
  for (Index at = first * size; size > 0 && size <= 4096 && at < last * size; at += 64)
    __builtin_prefetch(items + at, 0, 2);
}

/// Hands each sweep over the block one run of the next block's memory to prefetch as it goes.
class Prefetcher {
 public:
  struct Run {
    const char* start;
    Index bytes_per_row;
    SPARSELSE_INLINE void operator()(Index row) const {
      __builtin_prefetch(start + row * bytes_per_row, 0, 2);
    }
  };

  Prefetcher(const Upcoming& upcoming, Index rows)
      : next_(upcoming.runs.data()),
        end_(next_ + upcoming.runs.size()),
        bytes_per_row_(next_ == end_ ? 0 : (upcoming.bytes + rows - 1) / rows) {}

  Run take(bool wanted = true) {
    if (wanted && next_ != end_) return {*next_++, bytes_per_row_};
    return {reinterpret_cast<const char*>(this), 0};
  }

 private:
  const char* const* next_;
  const char* const* end_;
  Index bytes_per_row_;
};

}  // namespace sparselse::kernels
