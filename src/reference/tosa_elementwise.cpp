// TOSA's elementwise operators. Where the specification leaves a result unpredictable, it saturates here.

#include <bit>

#include "reference/call.h"

namespace lateen::reference {
namespace {

constexpr Limits kWord{INT32_MIN, INT32_MAX};

// TOSA's unsigned values travel in signed types.
Limits storedLimits(DataType type, bool isUnsigned) {
  const Limits limits = limitsOf(type);
  return isUnsigned ? Limits{0, limits.high - limits.low} : limits;
}

void tosaRescale(Call& call) {
  const auto attributes = call.op().get<TosaRescaleAttributes>();
  const int64_t mask = attributes.inputIsUnsigned ? storedLimits(call.input(0).type, true).high : -1;
  const Limits limits = storedLimits(call.output().type, attributes.outputIsUnsigned);
  const size_t channels = attributes.multipliers.size();
  require(channels > 0);
  size_t channel = 0;
  call.set(mapped(call.integers(0), [&](int64_t stored) {
    const int64_t value = (stored & mask) - attributes.zero.input;
    const int32_t shift = attributes.shifts[channel];
    int64_t product = (value * attributes.multipliers[channel]) + (int64_t{1} << shift >> 1);
    if (attributes.roundsTwice && shift > 31) product += value >= 0 ? 1 << 30 : -(1 << 30);
    channel = channel + 1 == channels ? 0 : channel + 1;
    return limits.clamp((product >> shift) + attributes.zero.output);
  }));
}

void tosaTable(Call& call) {
  const Integers table = call.integers(1);
  require(table.size() == 513 && call.input(0).type == DataType::Int16);
  call.set(mapped(call.integers(0), [&](int64_t value) {
    const auto index = static_cast<size_t>(256 + (value >> 7));
    return (table[index] * 128) + ((table[index + 1] - table[index]) * (value & 127));
  }));
}

void tosaUnary(Call& call) {
  const auto attributes = call.op().get<TosaAttributes>();
  const Limits limits = limitsOf(call.input(0).type);
  call.set(mapped(call.integers(0), [&](int64_t x) -> int64_t {
    switch (call.kind()) {
      case OpKind::TosaAbs: return limits.clamp(std::abs(x));
      case OpKind::TosaBitwiseNot: return ~x;
      case OpKind::TosaClamp: return Limits{attributes.lowest, attributes.highest}.clamp(x);
      case OpKind::TosaClz: return std::countl_zero(static_cast<uint32_t>(x));
      case OpKind::TosaLogicalNot: return int64_t{x == 0};
      case OpKind::TosaNegate: return limits.clamp(attributes.zero.input - x + attributes.zero.output);
      default: return int64_t{x != 0};
    }
  }));
}

int64_t shiftRounding(int64_t value, int64_t bits) { return (value + (int64_t{1} << bits >> 1)) >> bits; }

void tosaBinary(Call& call) {
  const auto attributes = call.op().get<TosaAttributes>();
  const Shape& shape = call.output().shape;
  const int64_t mask = storedLimits(call.input(0).type, true).high;
  const Integers right = broadcast(call.integers(1), call.input(1).shape, shape);
  auto next = right.begin();
  call.set(mapped(broadcast(call.integers(0), call.input(0).shape, shape), [&](int64_t a) -> int64_t {
    const int64_t b = *next++;
    const int64_t bits = Limits{0, 62}.clamp(b);
    switch (call.kind()) {
      case OpKind::TosaAdd: return kWord.clamp(a + b);
      case OpKind::TosaArithmeticRightShift: return attributes.rounds ? shiftRounding(a, bits) : a >> bits;
      case OpKind::TosaBitwiseAnd: return a & b;
      case OpKind::TosaBitwiseOr: return a | b;
      case OpKind::TosaBitwiseXor: return a ^ b;
      case OpKind::TosaEqual: return int64_t{a == b};
      case OpKind::TosaGreater: return int64_t{a > b};
      case OpKind::TosaGreaterEqual: return int64_t{a >= b};
      case OpKind::TosaLeftShift: return a << bits;
      case OpKind::TosaLogicalRightShift: return (a & mask) >> bits;
      case OpKind::TosaMul:
        return attributes.shift == 0 ? a * b : kWord.clamp((((a * b) >> (attributes.shift - 1)) + 1) >> 1);
      default: return kWord.clamp(a - b);
    }
  }));
}

}  // namespace

Function tosaElementwiseFunction(OpKind kind) {
  switch (kind) {
    case OpKind::TosaRescale:
    case OpKind::TosaRescalePerChannel: return tosaRescale;
    case OpKind::TosaSelect: return binaryFunction(OpKind::SelectV2);
    case OpKind::TosaTable: return tosaTable;
    case OpKind::TosaAbs:
    case OpKind::TosaBitwiseNot:
    case OpKind::TosaClamp:
    case OpKind::TosaClz:
    case OpKind::TosaLogicalNot:
    case OpKind::TosaNegate:
    case OpKind::TosaToBool: return tosaUnary;
    default: return isTosaElementwise(kind) ? tosaBinary : nullptr;
  }
}

}  // namespace lateen::reference
