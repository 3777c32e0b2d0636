#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace lateen {

struct NpzMember {
  std::string key;
  Bytes npy;
};

// An uncompressed zip archive, as numpy.savez writes.
Bytes writeNpz(const std::vector<NpzMember>& members);

}  // namespace lateen
