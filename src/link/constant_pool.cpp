#include "link/constant_pool.h"

#include <algorithm>
#include <string_view>

#include "base/integers.h"

namespace lateen {

Range ConstantPool::append(ByteSpan bytes) {
  const Range range{Region::ReadOnly, size(), roundUp<int64_t>(std::ssize(bytes), 16)};
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  bytes_.resize(range.end());
  return range;
}

Range ConstantPool::appendOnce(ByteSpan bytes) {
  if (!share_ || bytes.empty()) return append(bytes);
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const auto [first, last] = byHash_.equal_range(hash);
  for (auto entry = first; entry != last; ++entry) {
    Range held = entry->second;
    if (!std::ranges::equal(bytes, ByteSpan(bytes_).subspan(held.offset, held.length))) continue;
    held.length = roundUp(held.length, 16);
    return held;
  }
  byHash_.emplace(hash, Range{Region::ReadOnly, size(), std::ssize(bytes)});
  return append(bytes);
}

}  // namespace lateen
