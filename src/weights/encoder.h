#pragma once

#include <cstdint>
#include <span>

#include "base/bytes.h"

namespace lateen {

// Compresses weights of -255 to 255, already in the order that the NPU reads them. The length is a multiple of 16.
Bytes encodeWeights(std::span<const int16_t> weights);

// About how long encodeWeights() would be for `weights` with `paddingZeros` more zeros among them in regular runs.
// It looks at a bounded sample.
int64_t estimateEncodedBytes(std::span<const int16_t> weights, int64_t paddingZeros);

}  // namespace lateen
