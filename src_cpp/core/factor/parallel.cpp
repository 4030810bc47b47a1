#include "core/factor/parallel.hpp"

#include <algorithm>
#include <optional>

namespace sparselse::core {

void absorb_all(const Rows& source, Triangle& triangle, Scratch& scratch, int threads, Index epoch,
                Triangle* spare) {
  // Starting and merging a piece costs about as much as a few times n rows, so it has many more.
  const Index n = source.shape.unknowns();
  const double cycles = absorb_cycles(source.shape, source.count);
  Index pieces = 1;
  while (pieces < 256 && cycles / double(2 * pieces) >= kThreadCost * (pieces == 1 ? 1 : 2) &&
         source.count / (2 * pieces) >= (pieces == 1 ? 12 * n : std::max<Index>(64 * n, 8192))) {
    pieces *= 2;
  }
  if (pieces == 1) return triangle.absorb(source, 0, source.count, scratch, epoch);

  threads = int(std::min<Index>(thread_count(threads), pieces));
  const Index size = ((source.count + pieces - 1) / pieces + 7) & -8;
  const bool with_moments = triangle.has_moments();
  const auto absorb_piece = [&](Index piece, Triangle& part, Scratch& own) {
    part.clear(with_moments);
    part.absorb(source, piece * size, std::min((piece + 1) * size, source.count), own, epoch);
  };
  if (threads == 1 && spare) {
    for (Index piece = 0; piece < pieces; ++piece) {
      absorb_piece(piece, *spare, scratch);
      triangle.merge(*spare, scratch);
    }
    return;
  }

  // A few spare triangles let a fast thread go on while a slow one holds up the merging.
  const Index backlog = 3 * threads - 2;
  std::vector<std::optional<Triangle>> parts(static_cast<size_t>(backlog));
  std::vector<std::unique_ptr<Scratch>> others(static_cast<size_t>(threads));
  const auto own = [&](int thread) -> Scratch& { return thread == 0 ? scratch : *others[thread]; };
  const Builder& builder = triangle.builder();
  const bool intercept = triangle.intercept();
  const double forgetting = triangle.preparation().forgetting();
  run_tasks(
      pieces, threads,
      [&](Index piece, int thread) {
        if (thread > 0 && !others[thread])
          others[thread] =
              std::make_unique<Scratch>(source.shape, scratch.block.capacity(), source.slack);
        Triangle part(source.shape, intercept, forgetting, builder);
        absorb_piece(piece, part, own(thread));
        parts[piece % backlog] = std::move(part);
      },
      [&](Index piece, int thread) { triangle.merge(*parts[piece % backlog], own(thread)); },
      backlog);
}

}  // namespace sparselse::core
