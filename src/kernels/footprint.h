#pragma once

#include <cstdint>

#include "kernels/kernel.h"

// Which bytes a view covers.
namespace lateen {

struct ByteInterval {
  int64_t begin = 0;
  int64_t end = 0;
};

// From the view's first byte to just past its last.
ByteInterval footprint(const View& view);

// False only if the views have no byte in common.
bool mayOverlap(const View& a, const View& b);

}  // namespace lateen
