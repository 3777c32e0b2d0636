#pragma once

#include "base/bytes.h"

namespace lateen {

// The same commands in the second form of the driver's payload, which also says how much dedicated SRAM they need, and
// whether inputs and outputs have regions of their own. `first` is a COP1 payload that Lateen wrote.
Bytes toCop2(ByteSpan first, int64_t cacheBytes, bool separateIoRegions);

}  // namespace lateen
