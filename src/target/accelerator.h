#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lateen {

enum class NpuFamily : uint8_t { U55, U65, U85 };

struct Accelerator {
  std::string_view name;  // "ethos-u55-128"
  NpuFamily family;
  int macs;  // per cycle, over all cores
  int cores;
};

std::span<const Accelerator> accelerators();
// Throws InputError, listing the names, for an unknown one.
const Accelerator& findAccelerator(std::string_view name);

}  // namespace lateen
