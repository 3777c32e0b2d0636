#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "weights/stream_plan.h"

namespace lateen {

// How often each code occurs.
using Histogram = std::array<int32_t, kCodeCount>;

Histogram countCodes(std::span<const uint16_t> codes);

// Both give every code that occurs an index, except zero if it goes in runs.
Alphabet fitWithoutPalette(const Histogram& histogram, bool zeroRuns);
// The alphabet that makes the codes shortest as one slice. It has a palette only if that pays.
Alphabet fitAlphabet(const Histogram& histogram, bool zeroRuns);

}  // namespace lateen
