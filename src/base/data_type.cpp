#include "base/data_type.h"

#include <algorithm>
#include <array>
#include <limits>

namespace lateen {
namespace {

struct TypeFacts {
  std::string_view name;
  int bytes;
  int integerBits;
  bool isSigned;
};

constexpr std::array<TypeFacts, 15> kTypes{{
    {"bool", 1, 1, false},
    {"int4", 1, 4, true},
    {"int8", 1, 8, true},
    {"uint8", 1, 8, false},
    {"int16", 2, 16, true},
    {"uint16", 2, 16, false},
    {"int32", 4, 32, true},
    {"uint32", 4, 32, false},
    {"int48", 8, 48, true},
    {"int64", 8, 64, true},
    {"uint64", 8, 64, false},
    {"float16", 2, 0, true},
    {"float32", 4, 0, true},
    {"float64", 8, 0, true},
    {"opaque", 0, 0, false},
}};

const TypeFacts& factsOf(DataType type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

std::string_view toString(DataType type) { return factsOf(type).name; }
int byteSize(DataType type) { return factsOf(type).bytes; }
bool isInteger(DataType type) { return factsOf(type).integerBits > 0; }
bool isSigned(DataType type) { return factsOf(type).isSigned; }

int64_t maxValue(DataType type) {
  const int valueBits = std::min(63, factsOf(type).integerBits - (isSigned(type) ? 1 : 0));
  return std::numeric_limits<int64_t>::max() >> (63 - std::max(0, valueBits));
}

int64_t minValue(DataType type) { return isSigned(type) ? -maxValue(type) - 1 : 0; }

int64_t loadInteger(DataType type, const uint8_t* address) {
  const TypeFacts& facts = factsOf(type);
  switch (facts.bytes) {
    case 1: return facts.isSigned ? int64_t{load<int8_t>(address)} : int64_t{*address};
    case 2: return facts.isSigned ? int64_t{load<int16_t>(address)} : int64_t{load<uint16_t>(address)};
    case 4: return facts.isSigned ? int64_t{load<int32_t>(address)} : int64_t{load<uint32_t>(address)};
    default: return load<int64_t>(address);
  }
}

void storeInteger(DataType type, uint8_t* address, int64_t value) { std::memcpy(address, &value, byteSize(type)); }

}  // namespace lateen
