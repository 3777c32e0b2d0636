#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace lateen {

using Bytes = std::vector<uint8_t>;
using ByteSpan = std::span<const uint8_t>;

// Immutable bytes that are cheap to copy and to slice: a model's constants point into the file that they came from.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(Bytes bytes) : owner_(std::make_shared<const Bytes>(std::move(bytes))), span_(*owner_) {}

  [[nodiscard]] SharedBytes slice(size_t offset, size_t size) const {
    SharedBytes part = *this;
    part.span_ = span_.subspan(offset, size);
    return part;
  }
  [[nodiscard]] ByteSpan span() const { return span_; }
  [[nodiscard]] const uint8_t* data() const { return span_.data(); }
  [[nodiscard]] size_t size() const { return span_.size(); }
  [[nodiscard]] bool empty() const { return span_.empty(); }

 private:
  std::shared_ptr<const Bytes> owner_;
  ByteSpan span_;
};

// Little-endian, as every supported host is; the address need not be aligned.
template <typename T>
T load(const uint8_t* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
void store(uint8_t* address, T value) {
  std::memcpy(address, &value, sizeof(T));
}

template <typename T>
Bytes toBytes(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

}  // namespace lateen
