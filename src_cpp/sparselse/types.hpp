// Array types, limits and errors shared by the whole core.
#pragma once

#include <Eigen/Core>
#include <stdexcept>
#include <string>
#include <vector>

#include "sparselse/interrupt.hpp"

namespace sparselse {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Indices = std::vector<Index>;
/// One flag for each term. Not char, whose stores make the compiler reload every pointer.
using Mask = std::vector<int>;

/// Doubles in one vector register.
#if defined(__AVX512F__)
inline constexpr Index kLanes = 8;
#elif defined(__AVX2__)
inline constexpr Index kLanes = 4;
#else
inline constexpr Index kLanes = 2;
#endif

/// `count` rounded up to whole vectors.
constexpr Index padded(Index count) { return (count + kLanes - 1) & -kLanes; }

/// Most real columns in one problem; a complex column counts twice.
inline constexpr Index kMaxColumns = 5000;
/// Most bytes that a window, or the folds of a cross-validation, may hold.
inline constexpr double kMaxStateBytes = 8e9;
/// Largest magnitude accepted in the data.
inline constexpr double kMaxValue = 1e300;

/// The form of a problem, apart from its number of rows.
struct Shape {
  Index columns = 0;
  Index outputs = 1;
  bool complex = false;

  /// Doubles in one entry.
  Index parts() const { return complex ? 2 : 1; }
  /// Columns of A in the real form, where a complex coefficient is the pair (re, im).
  Index unknowns() const { return columns * parts(); }
  /// Doubles in one row of [A y].
  Index width() const { return (columns + outputs) * parts(); }

  bool operator==(const Shape& other) const {
    return columns == other.columns && outputs == other.outputs && complex == other.complex;
  }
};

/// Throws std::invalid_argument with the parts, texts and numbers, joined.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts);

/// Returns `shape`, or refuses one that is empty or past the limits.
const Shape& checked(const Shape& shape);

/// An entry of the data that cannot be used.
class BadEntry : public std::invalid_argument {
 public:
  enum class Argument { A, y, weights };

  /// `place` is printed after the argument's name.
  BadEntry(Argument argument, Index row, Index column, double value, const std::string& place = "");

  Argument argument;
  Index row;
  Index column;
  double value;
};

inline std::string text(const std::string& value) { return value; }
std::string text(double value);

template <class... Parts>
void refuse(const Parts&... parts) {
  const auto part = [](const auto& value) {
    if constexpr (std::is_arithmetic_v<std::decay_t<decltype(value)>>) {
      return text(static_cast<double>(value));
    } else {
      return text(value);
    }
  };
  throw std::invalid_argument((part(parts) + ...));
}

}  // namespace sparselse
