#pragma once

#include <cstdint>

namespace lateen {

enum RawRegion : uint8_t { kReadOnlyRegion, kScratchRegion, kFastRegion, kInputRegion, kOutputRegion, kRawRegions };

}  // namespace lateen
