#pragma once

#include <cstdint>
#include <optional>

#include "simulate/machine/parts.h"

namespace lateen::machine {

// How a kernel goes through one of its inputs. A job is one block of the output with one slice of the input.
struct JobOrder {
  Window window;
  Hwc output;
  Hwc block;
  int32_t sliceDepth = 0;  // 0 if each output channel reads its own input channel
};

Hwc blockCounts(const Hwc& shape, const Hwc& block);
// Blocks run through depth first, then width, then height. None past the last.
std::optional<Box> blockAt(const Hwc& shape, const Hwc& block, int64_t index);
// What a job reads of an input. It may reach beyond the map, into the padding.
std::optional<Box> jobInput(const JobOrder& order, const Hwc& input, int job);

}  // namespace lateen::machine
