#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/kernel.h"

namespace lateen {

// Where a copy takes each byte of its source.
class Relocation {
 public:
  Relocation(const View& from, const View& to);

  // The view of the same elements at the destination, if the copy takes them all and strides can express the result.
  [[nodiscard]] std::optional<View> apply(const View& view) const;

 private:
  // A source address is a number whose digits are the indices along the copy's axes.
  struct Digit {
    int64_t count;
    int64_t from;  // the stride on each side
    int64_t to;
  };
  using Digits = std::array<int64_t, 3>;

  [[nodiscard]] std::optional<Digits> digitsOf(int64_t address) const;

  View from_;
  View to_;
  std::vector<Digit> digits_;  // the least significant first
};

}  // namespace lateen
