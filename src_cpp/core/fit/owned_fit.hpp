// A fit of one output that owns its record.
#pragma once

#include <vector>

#include "core/fit/report.hpp"

namespace sparselse::core {

struct OwnedFit {
  explicit OwnedFit(const Shape& given) : shape(given), values(size_t(Record::size(shape))) {}
  Record record() { return {{values.data(), &pool}, shape}; }
  /// Of a real fit: the coefficients, and then the constant.
  Vector coef() {
    return (Vector(shape.columns + 1) << Vector::Map(record().coef(), shape.columns),
            *record().intercept())
        .finished();
  }

  Shape shape;
  std::vector<double> values, pool;
};

}  // namespace sparselse::core
