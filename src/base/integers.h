#pragma once

#include <cstdint>
#include <type_traits>

namespace lateen {

// For a value that is not negative and a positive divisor.
template <typename T>
constexpr T divideUp(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T roundUp(T value, std::type_identity_t<T> multiple) {
  return divideUp(value, multiple) * multiple;
}

// Towards minus infinity, for a positive divisor.
template <typename T>
constexpr T divideDown(T value, std::type_identity_t<T> divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

}  // namespace lateen
