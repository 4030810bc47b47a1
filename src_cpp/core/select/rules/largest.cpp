// The k largest terms.
#include <set>

#include "core/select/selection.hpp"

namespace sparselse {

using namespace core;

Largest::Largest(Index k) : k_(k) {
  if (k < 0) refuse("Largest has k = ", k, "; it must be 0 or more");
}

void Largest::check(const Terms& terms) const {
  if (k_ > terms.count()) refuse("Largest has k = ", k_, " but A has ", terms.count(), " terms");
}

std::shared_ptr<const Rule> Largest::spread(const Indices& owners, Index) const {
  const Index items = Index(std::set<Index>(owners.begin(), owners.end()).size());
  return k_ > items ? std::make_shared<Largest>(items) : nullptr;
}

void Largest::select(const FullModel& full, Workspace& space, Selection& selection) const {
  Vector& size = space.magnitudes;
  const auto first = space.ranking.begin();
  auto last = first;
  for (Index t = 0; t < full.terms().count(); ++t) {
    size[t] = full.magnitude(t);
    if (full.terms().open(t)) *last++ = t;
  }
  const auto cut = first + std::min(k_, last - first);
  std::nth_element(first, cut, last, [&](Index a, Index b) {
    return size[a] > size[b] || (size[a] == size[b] && a < b);
  });
  std::for_each(first, cut, [&](Index t) { selection.chosen[t] = 1; });
  selection.threshold.setConstant(cut == last ? 0 : size[*cut]);
}

}  // namespace sparselse
