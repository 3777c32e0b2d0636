#include "kernels/activation.h"

#include <algorithm>

namespace lateen {
namespace {

constexpr int kByteTableSize = 256;

int32_t clampToOutput(const Kernel& kernel, int64_t value) {
  const DataType type = kernel.output.type;
  return static_cast<int32_t>(
      std::clamp(std::clamp<int64_t>(value, kernel.clampMin, kernel.clampMax), minValue(type), maxValue(type)));
}

bool hasByteTable(const Kernel& kernel) {
  return kernel.activation == ActivationKind::Table && byteSize(kernel.output.type) == 1 &&
         kernel.table.size() == kByteTableSize;
}

int64_t activateByte(const Kernel& kernel, int64_t value) {
  const DataType type = kernel.output.type;
  const int64_t clamped = clampToOutput(kernel, value);
  return hasByteTable(kernel) ? loadInteger(type, kernel.table.data() + (clamped - minValue(type))) : clamped;
}

template <typename Function>
void setByteTable(Kernel& kernel, Function function) {
  Bytes table(kByteTableSize);
  for (int i = 0; i < kByteTableSize; ++i) table[i] = static_cast<uint8_t>(function(minValue(kernel.output.type) + i));
  removeActivation(kernel);
  kernel.activation = ActivationKind::Table;
  kernel.table = SharedBytes(std::move(table));
}

}  // namespace

bool clamps(const Kernel& kernel) {
  const DataType type = kernel.output.type;
  return byteSize(type) < 4 && (kernel.clampMin > minValue(type) || kernel.clampMax < maxValue(type));
}

bool isPlainCopy(const Kernel& kernel) {
  return kernel.kind == KernelKind::Copy && kernel.activation == ActivationKind::None && !clamps(kernel);
}

bool sameActivation(const Kernel& a, const Kernel& b) {
  return a.output.type == b.output.type && a.activation == b.activation &&
         clampToOutput(a, INT32_MIN) == clampToOutput(b, INT32_MIN) &&
         clampToOutput(a, INT32_MAX) == clampToOutput(b, INT32_MAX) &&
         std::ranges::equal(a.table.span(), b.table.span());
}

void moveClampIntoTable(Kernel& kernel) {
  if (!hasByteTable(kernel) || !clamps(kernel)) return;
  setByteTable(kernel, [&](int64_t value) { return activateByte(kernel, value); });
}

bool canAppendActivation(const Kernel& kernel, const Kernel& copy) {
  const DataType type = kernel.output.type;
  if (type != copy.input.type || type != copy.output.type || byteSize(type) == 4 || kernel.isIndexed() || kernel.wraps)
    return false;
  if (byteSize(type) == 1) return true;
  if (kernel.activation != ActivationKind::None) return false;
  return copy.activation == ActivationKind::None || (copy.activation == ActivationKind::Table && !clamps(kernel));
}

void appendActivation(Kernel& kernel, const Kernel& copy) {
  if (hasByteTable(kernel) || hasByteTable(copy)) {
    setByteTable(kernel, [&](int64_t value) { return activateByte(copy, activateByte(kernel, value)); });
    return;
  }
  const int32_t lowest = clampToOutput(copy, clampToOutput(kernel, INT32_MIN));
  kernel.clampMax = clampToOutput(copy, clampToOutput(kernel, INT32_MAX));
  kernel.clampMin = lowest;
  kernel.activation = copy.activation;
  kernel.table = copy.table;
}

void removeActivation(Kernel& kernel) {
  kernel.clampMin = INT32_MIN;
  kernel.clampMax = INT32_MAX;
  kernel.activation = ActivationKind::None;
  kernel.table = {};
}

}  // namespace lateen
