#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "base/bytes.h"
#include "target/program.h"

namespace lateen {

// The read-only region. Everything in it starts and ends on 16 bytes.
class ConstantPool {
 public:
  explicit ConstantPool(bool share) : share_(share) {}

  Range append(ByteSpan bytes);
  // The place of equal bytes that were added this way, if there is one.
  Range appendOnce(ByteSpan bytes);
  [[nodiscard]] int64_t size() const { return std::ssize(bytes_); }
  Bytes take() { return std::move(bytes_); }

 private:
  bool share_;
  Bytes bytes_;
  std::multimap<size_t, Range> byHash_;
};

}  // namespace lateen
