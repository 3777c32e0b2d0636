#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace lateen {

// Int4 constants are unpacked to a byte each by the readers, and Int48 is stored in eight.
// Opaque is whatever only the CPU understands: strings, resources, complex numbers.
enum class DataType : uint8_t {
  Bool,
  Int4,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int48,
  Int64,
  UInt64,
  Float16,
  Float32,
  Float64,
  Opaque,
};

std::string_view toString(DataType type);
int byteSize(DataType type);  // 0 for Opaque
bool isInteger(DataType type);
bool isSigned(DataType type);
int64_t minValue(DataType type);  // integers only
int64_t maxValue(DataType type);

int64_t loadInteger(DataType type, const uint8_t* address);
void storeInteger(DataType type, uint8_t* address, int64_t value);  // keeps the low bytes

}  // namespace lateen
