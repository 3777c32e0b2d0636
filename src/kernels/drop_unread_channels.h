#pragma once

#include <span>

#include "kernels/kernel.h"

namespace lateen {

// Takes from both ends of the kernel's output the channels that none of `reads` touches, with their weights.
void dropUnreadChannels(Kernel& kernel, std::span<const View> reads);

}  // namespace lateen
