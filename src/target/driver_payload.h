#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace lateen {

// Puts the words that the driver checks in front of the commands.
Bytes wrapCommands(const std::vector<uint32_t>& commands, uint32_t configuration, uint32_t architecture);

}  // namespace lateen
