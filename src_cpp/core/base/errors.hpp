// Refusing bad input.
#pragma once

#include "sparselse/detail.hpp"

namespace sparselse::core {

using detail::checked;
using detail::Results;

inline std::string text(const std::string& value) { return value; }
std::string text(double value);

/// Throws std::invalid_argument with the parts, texts and numbers, joined.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  const auto part = [](const auto& value) {
    if constexpr (std::is_arithmetic_v<std::decay_t<decltype(value)>>) {
      return text(static_cast<double>(value));
    } else {
      return text(value);
    }
  };
  throw std::invalid_argument((part(parts) + ...));
}

}  // namespace sparselse::core
