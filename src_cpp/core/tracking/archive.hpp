// A tracker's state as named tables of numbers, for storing.
#pragma once

#include <map>
#include <string>

#include "core/base/errors.hpp"
#include "core/factor/triangle.hpp"

namespace sparselse::core {

/// Each part of a tracker has one function that passes all its state to an Archive, which either
/// saves or restores it.
class Archive {
 public:
  using Tables = std::map<std::string, Matrix>;

  /// Restores from `tables` if they hold anything, and otherwise saves into them.
  explicit Archive(Tables& tables) : tables_(tables), restoring_(!tables.empty()) {}

  template <class M>
  void table(const std::string& name, M&& values) {
    if (!restoring_) return void(tables_[name] = values);
    const Matrix& stored = find(name);
    if (stored.rows() != values.rows() || stored.cols() != values.cols() || !stored.allFinite())
      refuse("its ", name, " does not fit");
    values = stored;
  }

  void number(const std::string& name, double& value) {
    table(name, Eigen::Matrix<double, 1, 1>::Map(&value));
  }

  /// A whole number from 0 to `most`.
  template <class T>
  void count(const std::string& name, T& value, Index most = Index{1} << 53) {
    double stored = double(value);
    number(name, stored);
    if (stored < 0 || stored > double(most)) refuse("its ", name, " is out of range");
    value = T(stored);
  }

  /// The first `size` entries of a list of those.
  template <class T>
  void counts(const std::string& name, std::vector<T>& values, Index size, Index most) {
    auto own = Eigen::Matrix<T, Eigen::Dynamic, 1>::Map(values.data(), size);
    Vector stored = own.template cast<double>();
    table(name, stored);
    if ((stored.array() < 0 || stored.array() > double(most)).any())
      refuse("its ", name, " is out of range");
    own = stored.cast<T>();
  }

  void triangle(const std::string& name, Triangle& value) {
    Matrix stored = value.table();
    Counts own = value.counts();
    table(name, stored);
    count(name + " samples", own.samples);
    number(name + " weight", own.sum_fv);
    number(name + " updates", own.updates);
    number(name + " precision", own.precision);
    own.time = 0;
    own.sum_f = own.sum_f2 = double(own.samples);
    if (restoring_) value = value.restored(stored, own, own.samples);
  }

 private:
  const Matrix& find(const std::string& name) const {
    const auto found = tables_.find(name);
    if (found == tables_.end()) refuse("it lacks its ", name);
    return found->second;
  }

  Tables& tables_;
  bool restoring_;
};

}  // namespace sparselse::core
