#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/integers.h"
#include "simulate/machine/hazard_log.h"
#include "simulate/machine/parts.h"

namespace lateen::machine {

// The registers' values at one point of a stream. Reading one reports it if nobody set it or its value has no meaning,
// and then gives a stand-in.
template <typename Opcode>
class RegisterValues {
 public:
  RegisterValues(bool wideAddresses, HazardLog& log) : wideAddresses_(wideAddresses), log_(log) {}

  void set(Opcode opcode, uint32_t parameter, uint32_t data) { values_.at(indexOf(opcode)) = {data, parameter, true}; }

 protected:
  struct Value {
    uint32_t data = 0;
    uint32_t parameter = 0;
    bool isSet = false;
  };

  HazardLog& log() { return log_; }
  void forget(Opcode opcode) { values_.at(indexOf(opcode)).isSet = false; }

  const Value& read(Opcode opcode) {
    Value& value = values_.at(indexOf(opcode));
    if (!value.isSet) log_.report(HazardKind::UnsetRegister, "{} is needed but was never set", toString(opcode));
    value.isSet = true;
    return value;
  }

  // `value`, which is all or part of the register, if it is at most `most`.
  int32_t limited(Opcode opcode, uint32_t value, uint32_t most) {
    if (value <= most) return static_cast<int32_t>(value);
    log_.report(HazardKind::RegisterLimit, "{} holds {} where {} is the most", toString(opcode), value, most);
    return 0;
  }
  int32_t number(Opcode opcode, uint32_t most = UINT16_MAX) { return limited(opcode, read(opcode).parameter, most); }
  int32_t quantity(Opcode opcode, bool isSigned) {
    return isSigned ? static_cast<int16_t>(number(opcode)) : number(opcode);
  }

  uint32_t flags(Opcode opcode, uint32_t allowed) {
    const uint32_t value = read(opcode).parameter;
    if ((value & ~allowed) != 0) {
      log_.report(HazardKind::RegisterLimit, "{} has the reserved bits {:#x} set", toString(opcode), value & ~allowed);
    }
    return value;
  }

  int64_t address(Opcode opcode) {
    const int64_t high = number(opcode, wideAddresses_ ? 0xFF : 0);
    return (high << 32) | read(opcode).data;
  }

  // Two's complement over the width of an address, with whatever the sign spills into the rest of the parameter.
  int64_t stride(Opcode opcode) {
    const Value& value = read(opcode);
    if (!wideAddresses_) return static_cast<int32_t>(value.data);
    return (static_cast<int8_t>(value.parameter) * (int64_t{1} << 32)) + value.data;
  }

  // Empty if the length is 0.
  ByteRange range(Opcode region, Opcode base, Opcode length) {
    const int64_t size = read(length).data;
    return size == 0 ? ByteRange{} : ByteRange{number(region, kRegions - 1), address(base), size};
  }

  Hwc outputShape() {
    return {number(Opcode::OfmHeightM1) + 1, number(Opcode::OfmWidthM1) + 1, number(Opcode::OfmDepthM1) + 1};
  }
  Hwc outputBlock() {
    return {number(Opcode::OfmBlkHeightM1) + 1, number(Opcode::OfmBlkWidthM1) + 1, number(Opcode::OfmBlkDepthM1) + 1};
  }

  // Where a map of a known shape, element size and format lies.
  void readPlace(const MapOpcodes<Opcode>& registers, FeatureMap& map) {
    const Hwc& shape = map.shape;
    const int64_t brickBytes = int64_t{16} * map.elementBytes;
    map.region = number(registers.region, kRegions - 1);
    map.strideY = stride(registers.strideY);
    map.strideX = map.bricks ? brickBytes : stride(registers.strideX);
    map.strideC = map.bricks ? stride(registers.strideC) : brickBytes;

    const int32_t leftWidth = std::min(shape.w, number(registers.width0M1) + 1);
    for (int side = 0; side < (leftWidth < shape.w ? 2 : 1); ++side) {
      const int32_t top = std::min(shape.h, number(side == 0 ? registers.height0M1 : registers.height1M1) + 1);
      const int32_t x = side * leftWidth;
      const int32_t width = side == 0 ? leftWidth : shape.w - leftWidth;
      map.tiles.at(side) = {{0, x}, {top, width}, address(registers.base(side))};
      if (top < shape.h) map.tiles.at(side + 2) = {{top, x}, {shape.h - top, width}, address(registers.base(side + 2))};
    }
  }

  // All but the upscaling.
  void readWindow(Window& window) {
    const uint32_t bits = flags(Opcode::KernelStride, 0x25F);
    const auto stride = [&](Field low, Field high) {
      return limited(Opcode::KernelStride, low.unpack(bits) + (2 * high.unpack(bits)), 2) + 1;
    };
    const auto dilation = [&](Field field) { return field.unpack(bits) == 0 ? 1 : 2; };
    window.stride = {stride(stride_field::kYLow, stride_field::kYHigh),
                     stride(stride_field::kXLow, stride_field::kXHigh)};
    window.dilation = {dilation(stride_field::kDilationYM1), dilation(stride_field::kDilationXM1)};
    window.extent = {number(Opcode::KernelHeightM1) + 1, number(Opcode::KernelWidthM1) + 1};
    window.padBefore = {number(Opcode::IfmPadTop, 127), number(Opcode::IfmPadLeft, 127)};
    window.padAfter = {number(Opcode::IfmPadBottom, 128), number(Opcode::IfmPadRight, 128)};
  }

  // No register holds the input's height or width.
  Hwc inputShape(const Window& window, const Hwc& output, bool readsAllChannels) {
    const Yx covered = window.covered(output);
    if (covered.y < 1 || covered.x < 1) log_.report(HazardKind::RegisterLimit, "the padding leaves nothing to read");
    const int scale = window.upscale == UpscaleMode::None ? 1 : 2;
    return {divideUp(std::max(covered.y, 1), scale), divideUp(std::max(covered.x, 1), scale),
            readsAllChannels ? number(Opcode::IfmDepthM1) + 1 : output.c};
  }

 private:
  static size_t indexOf(Opcode opcode) { return (static_cast<size_t>(opcode) & 0xFFU) + (hasData(opcode) ? 256 : 0); }

  bool wideAddresses_;
  HazardLog& log_;
  std::array<Value, 512> values_{};
};

}  // namespace lateen::machine
