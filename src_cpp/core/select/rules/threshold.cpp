// Thresholds that are given.
#include "core/select/selection.hpp"

namespace sparselse {

using namespace core;

Threshold::Threshold(double value) : Threshold(std::vector{value}) { shared_ = true; }

Threshold::Threshold(std::vector<double> values) : values_(std::move(values)) {
  for (double value : values_) {
    if (!(value >= 0)) refuse("Threshold has the value ", value, "; it must be 0 or more");
  }
}

double Threshold::value(const Terms& terms, Index column) const {
  return values_[shared_ ? 0 : column >> int(terms.shape.complex)];
}

void Threshold::check(const Terms& terms) const {
  if (shared_) return;
  if (Index(values_.size()) != terms.shape.columns) {
    refuse("Threshold has ", values_.size(), " values but A has ", terms.shape.columns,
           " columns; give one number, or one for each column");
  }
  for (Index j = 0; j < terms.shape.unknowns(); ++j) {
    if (value(terms, j) == value(terms, *terms.columns(terms.term_of[j]))) continue;
    refuse("Threshold differs within the group of column ", j / terms.shape.parts(),
           "; a group's norm is compared with one value");
  }
}

std::shared_ptr<const Rule> Threshold::spread(const Indices& owners, Index count) const {
  if (shared_) return nullptr;
  if (Index(values_.size()) != count)
    refuse("Threshold needs one value, or one for each of ", count, " frequencies");
  std::vector<double> each;
  for (Index k : owners) each.push_back(k < 0 ? 0 : values_[k]);
  return std::make_shared<Threshold>(std::move(each));
}

void Threshold::select(const FullModel& full, Workspace&, Selection& selection) const {
  const Terms& terms = full.terms();
  for (Index j = 0; j < terms.shape.unknowns(); ++j)
    selection.threshold[terms.term_of[j]] = value(terms, j);
  selection.apply_threshold(full);
}

}  // namespace sparselse
