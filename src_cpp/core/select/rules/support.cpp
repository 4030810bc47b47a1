// A support that is given.
#include <limits>

#include "core/select/selection.hpp"

namespace sparselse {

using namespace core;

Support::Support(Indices columns, Index mask_length)
    : columns_(std::move(columns)), mask_length_(mask_length) {}

void Support::check(const Terms& terms) const {
  terms.check_length(mask_length_, "the mask of Support");
}

std::shared_ptr<const Rule> Support::spread(const Indices& owners, Index count) const {
  return std::make_shared<Support>(
      spread_positions(columns_, mask_length_, owners, count, "Support"));
}

void Support::select(const FullModel&, Workspace&, Selection& selection) const {
  selection.threshold.setConstant(std::numeric_limits<double>::infinity());
}

}  // namespace sparselse
