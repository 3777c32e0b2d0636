#include "simulate/u85/output_stage.h"

#include <algorithm>

namespace lateen::u85::sim {

OutputStage::OutputStage(const Operation& operation, ByteSpan records, ByteSpan table)
    : operation_(operation), table_(table) {
  Scaling scaling = operation.output.scaling;
  if (!operation.usesRecords) {
    if (operation.is(ElementwiseMode::Mul) && operation.input.elementBytes == 4) scaling.multiplier = 1;
    channels_.push_back({0, Scaler(scaling)});
    return;
  }
  for (size_t channel = 0; channel < static_cast<size_t>(operation.shape.c); ++channel) {
    const uint8_t* bytes = &records[channel * kRecordBytes];
    const bool isWide = operation.wideAccumulators;
    const int64_t bias =
        isWide ? (load<int16_t>(bytes + 4) * (int64_t{1} << 32)) + load<uint32_t>(bytes) : load<int32_t>(bytes);
    scaling.multiplier = isWide ? load<uint16_t>(bytes + 6) & 0x7FFFU : load<uint32_t>(bytes + 4) & 0x7FFFFFFFU;
    scaling.shift = bytes[8] % 64;
    channels_.push_back({bias, Scaler(scaling)});
  }
}

int64_t OutputStage::interpolate(int64_t value, int fractionBits) const {
  const uint8_t* entry = &table_[static_cast<size_t>(4 * ((value >> fractionBits) + 256))];
  return (load<int16_t>(entry) * (int64_t{1} << fractionBits)) +
         (load<int16_t>(entry + 2) * (value & ((1 << fractionBits) - 1)));
}

int64_t OutputStage::lookUp(int64_t value, Doubt& doubt) const {
  using enum ActivationFunction;
  const auto within = [&](int64_t least, int64_t most) {
    if (value < least || value > most) doubt = "a value beyond the ends of its table";
    return std::clamp(value, least, most);
  };
  const auto byteIndex = [&] { return static_cast<size_t>(within(INT8_MIN, INT8_MAX) + 128); };
  // Tanh and sigmoid round ties away from their middle.
  const int64_t tie = value < 0 ? 1 : 0;
  switch (operation_.activation) {
    case U8ToU8: return table_[static_cast<size_t>(within(0, UINT8_MAX))];
    case S8ToS8: return load<int8_t>(&table_[byteIndex()]);
    case S8ToS16: return load<int16_t>(&table_[2 * byteIndex()]);
    case S8ToS32: return load<int32_t>(&table_[4 * byteIndex()]);
    case S16ToS16: return (interpolate(within(INT16_MIN, INT16_MAX), 7) + 64) >> 7;
    case S16ToS32: return interpolate(within(INT16_MIN, INT16_MAX), 7);
    case Tanh:
      return std::min<int64_t>((interpolate(std::clamp<int64_t>(value, -65535, 65535), 8) + 128 - tie) >> 8, INT16_MAX);
    default:
      value = value <= -255 * 512 ? -131071 : std::min<int64_t>(value, 131071);
      return std::min<int64_t>((interpolate(value, 9) + (1 << 24) + 512 - tie) >> 10, INT16_MAX);
  }
}

void OutputStage::finish(std::span<int64_t> results, Doubt& doubt) const {
  const Operand& output = operation_.output;
  const int64_t most = output.elementBytes == 8 ? int64_t{1} << 62 : INT32_MAX;
  // Tanh and sigmoid take more than 16 bits, so the clamp does not come before them.
  const bool clamps = operation_.clamps && operation_.activation < ActivationFunction::Tanh;
  const int64_t low = clamps ? operation_.clampMin : -most - 1;
  const int64_t high = clamps ? operation_.clampMax : most;
  const int64_t zeroPoint = output.zeroPoint;
  for (auto result = results.begin(); result != results.end();) {
    for (const Channel& channel : channels_) {
      *result = std::clamp(channel.scale(*result + channel.bias) + zeroPoint, low, high);
      ++result;
    }
  }
  if (operation_.activation == ActivationFunction::None) return;
  for (int64_t& result : results) result = lookUp(result, doubt);
}

}  // namespace lateen::u85::sim
