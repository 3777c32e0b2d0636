#include "simulate/u55/register_file.h"

#include <algorithm>

#include "base/integers.h"

namespace lateen::u55::sim {

const RegisterFile::Value& RegisterFile::read(Opcode opcode) {
  Value& value = values_.at(indexOf(opcode));
  if (!value.isSet) log_.report(HazardKind::UnsetRegister, "{} is needed but was never set", toString(opcode));
  value.isSet = true;
  return value;
}

int32_t RegisterFile::limited(Opcode opcode, uint32_t value, uint32_t most) {
  if (value <= most) return static_cast<int32_t>(value);
  log_.report(HazardKind::RegisterLimit, "{} holds {} where {} is the most", toString(opcode), value, most);
  return 0;
}

int32_t RegisterFile::quantity(Opcode opcode, bool isSigned) {
  return isSigned ? static_cast<int16_t>(number(opcode)) : number(opcode);
}

uint32_t RegisterFile::flags(Opcode opcode, uint32_t allowed) {
  const uint32_t value = read(opcode).parameter;
  if ((value & ~allowed) != 0) {
    log_.report(HazardKind::RegisterLimit, "{} has the reserved bits {:#x} set", toString(opcode), value & ~allowed);
  }
  return value;
}

int64_t RegisterFile::address(Opcode opcode) {
  const int64_t high = number(opcode, accelerator_.family == NpuFamily::U55 ? 0 : 0xFF);
  return (high << 32) | read(opcode).data;
}

// Two's complement over the width of an address, with whatever the sign spills into the rest of the parameter.
int64_t RegisterFile::stride(Opcode opcode) {
  const Value& value = read(opcode);
  if (accelerator_.family == NpuFamily::U55) return static_cast<int32_t>(value.data);
  return (static_cast<int8_t>(value.parameter) * (int64_t{1} << 32)) + value.data;
}

FeatureMap RegisterFile::readMap(const MapRegisters& registers, Hwc shape, Field size) {
  const uint32_t precision = read(registers.precision).parameter;
  FeatureMap map{.region = number(registers.region, kRegions - 1),
                 .shape = shape,
                 .elementBytes = 1 << limited(registers.precision, size.unpack(precision), 2),
                 .isSigned = field::kSigned.unpack(precision) != 0,
                 .bricks = field::kBricks.unpack(precision) != 0};
  map.zeroPoint = quantity(registers.zeroPoint, map.isSigned);
  const int64_t brickBytes = int64_t{16} * map.elementBytes;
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
  return map;
}

void RegisterFile::readWindow(KernelStep& kernel) {
  const uint32_t bits = flags(Opcode::KernelStride, 0x25F);
  const auto strideOf = [&](Field low, Field high) {
    return limited(Opcode::KernelStride, low.unpack(bits) + (2 * high.unpack(bits)), 2) + 1;
  };
  kernel.stride = {strideOf(field::kStrideYLow, field::kStrideYHigh),
                   strideOf(field::kStrideXLow, field::kStrideXHigh)};
  kernel.dilation = {field::kDilationYM1.unpack(bits) == 0 ? 1 : 2, field::kDilationXM1.unpack(bits) == 0 ? 1 : 2};
  kernel.partKernelFirst = kernel.operation == Operation::Convolution && field::kPartKernelFirst.unpack(bits) != 0;
  kernel.extent = {number(Opcode::KernelHeightM1) + 1, number(Opcode::KernelWidthM1) + 1};
  kernel.padBefore = {number(Opcode::IfmPadTop, 127), number(Opcode::IfmPadLeft, 127)};
  kernel.padAfter = {number(Opcode::IfmPadBottom, 128), number(Opcode::IfmPadRight, 128)};
  kernel.wideAccumulators = number(Opcode::AccFormat, 1) == static_cast<int>(AccumulatorFormat::Int40);
}

void RegisterFile::readSecondOperand(KernelStep& kernel) {
  const uint32_t broadcast = flags(Opcode::Ifm2Broadcast, 0xC7);
  const uint32_t precision = flags(Opcode::Ifm2Precision, 0x4D);
  kernel.swapOperands = field::kSwapOperands.unpack(broadcast) != 0;
  if (1 << field::kIfmSize.unpack(precision) != kernel.input.elementBytes) {
    log_.report(HazardKind::RegisterLimit, "the two inputs differ in their element size");
  }
  if (field::kUseScalar.unpack(broadcast) != 0) {
    const bool isSigned = field::kSigned.unpack(precision) != 0;
    kernel.scalar = quantity(Opcode::Ifm2Scalar, isSigned) - quantity(Opcode::Ifm2ZeroPoint, isSigned);
  } else {
    const auto extent = [&](Field repeated, int32_t whole) { return repeated.unpack(broadcast) != 0 ? 1 : whole; };
    const Hwc& shape = kernel.output.shape;
    kernel.input2 = readMap(kIfm2Registers,
                            {extent(field::kBroadcastHeight, shape.h), extent(field::kBroadcastWidth, shape.w),
                             extent(field::kBroadcastDepth, shape.c)},
                            field::kIfmSize);
    kernel.input2BanksStart = number(Opcode::Ifm2IbStart);
  }
  if (kernel.operation == Operation::Add || kernel.operation == Operation::Sub) {
    const uint32_t first = read(Opcode::IfmPrecision).parameter;
    kernel.operandScaling = limited(Opcode::IfmPrecision, field::kOperandScaling.unpack(first), 2);
    kernel.operandRounding =
        static_cast<RoundingMode>(limited(Opcode::IfmPrecision, field::kRounding.unpack(first), 2));
    kernel.factorA = factor(Opcode::OpaScale);
    if (kernel.operandScaling == 0) kernel.factorB = factor(Opcode::OpbScale);
  }
}

void RegisterFile::readWeights(KernelStep& kernel) {
  const auto range = [&](Opcode region, Opcode base, Opcode length) {
    const int64_t size = read(length).data;
    return size == 0 ? ByteRange{} : ByteRange{number(region, kRegions - 1), address(base), size};
  };
  kernel.weights[0] = range(Opcode::WeightRegion, Opcode::WeightBase, Opcode::WeightLength);
  kernel.records[0] = range(Opcode::ScaleRegion, Opcode::ScaleBase, Opcode::ScaleLength);
  if (accelerator_.cores == 1) return;
  kernel.weights[1] = range(Opcode::WeightRegion, Opcode::Weight1Base, Opcode::Weight1Length);
  kernel.records[1] = range(Opcode::ScaleRegion, Opcode::Scale1Base, Opcode::Scale1Length);
}

void RegisterFile::readOutputStage(KernelStep& kernel) {
  const uint32_t precision = flags(Opcode::OfmPrecision, 0xC147);
  kernel.rounding = static_cast<RoundingMode>(limited(Opcode::OfmPrecision, field::kRounding.unpack(precision), 2));
  if (field::kGlobalScale.unpack(precision) != 0) kernel.globalScale = factor(Opcode::OfmScale);

  const uint32_t activation = flags(Opcode::Activation, field::kActivationFunction.mask() | field::kClipRange.mask());
  const auto function = static_cast<int>(field::kActivationFunction.unpack(activation));
  const uint32_t clip = field::kClipRange.unpack(activation);
  const int firstTable = static_cast<int>(ActivationFunction::Table);
  const bool isTable = function >= firstTable && function < firstTable + 8;
  if ((isTable || function == 0 || function == 3 || function == 4) && clip != 1 && clip != 4 && clip < 6) {
    kernel.activation = static_cast<ActivationFunction>(std::min(function, firstTable));
    kernel.tableSlot = std::max(0, function - firstTable);
    kernel.clipRange = static_cast<ClipRange>(clip);
  } else {
    log_.report(HazardKind::RegisterLimit, "ACTIVATION holds {:#x}, which has no meaning", activation);
  }
  const bool isSigned = kernel.clipLimits().first < 0;
  kernel.clampMin = quantity(Opcode::ActivationMin, isSigned);
  kernel.clampMax = quantity(Opcode::ActivationMax, isSigned);
}

KernelStep RegisterFile::readKernel(Opcode start, uint32_t mode) {
  const auto among = [&](Operation first, Operation last) {
    const auto most = static_cast<uint32_t>(last) - static_cast<uint32_t>(first);
    return static_cast<Operation>(static_cast<int>(first) + limited(start, mode, most));
  };
  KernelStep kernel;
  switch (start) {
    case Opcode::OpConv: kernel.operation = Operation::Convolution; break;
    case Opcode::OpDepthwise: kernel.operation = Operation::Depthwise; break;
    case Opcode::OpPool: kernel.operation = among(Operation::MaxPool, Operation::ReduceSum); break;
    default: kernel.operation = among(Operation::Mul, Operation::Shl);
  }
  if (accelerator_.family == NpuFamily::U65 && number(Opcode::ParallelMode) != accelerator_.cores - 1) {
    log_.report(HazardKind::RegisterLimit, "PARALLEL_MODE must be {}", accelerator_.cores - 1);
  }

  const Hwc shape{number(Opcode::OfmHeightM1) + 1, number(Opcode::OfmWidthM1) + 1, number(Opcode::OfmDepthM1) + 1};
  kernel.output = readMap(kOfmRegisters, shape, field::kOfmSize);
  kernel.upscale = static_cast<UpscaleMode>(number(Opcode::IfmUpscale, 2));
  if (!kernel.isElementwise()) readWindow(kernel);

  // No register holds the input's height or width.
  const auto positions = [&](int32_t outputs, int32_t step, int32_t extent, int32_t padding) {
    const int32_t upscaled = ((outputs - 1) * step) + extent - padding;
    if (upscaled < 1) log_.report(HazardKind::RegisterLimit, "the padding leaves nothing to read");
    return divideUp(std::max(upscaled, 1), kernel.upscale == UpscaleMode::None ? 1 : 2);
  };
  flags(Opcode::IfmPrecision, 0xC34D);
  kernel.input = readMap(kIfmRegisters,
                         {positions(shape.h, kernel.stride.y, kernel.extent.y, kernel.padBefore.y + kernel.padAfter.y),
                          positions(shape.w, kernel.stride.x, kernel.extent.x, kernel.padBefore.x + kernel.padAfter.x),
                          kernel.readsAllChannels() ? number(Opcode::IfmDepthM1) + 1 : shape.c},
                         field::kIfmSize);
  const bool isUnary = kernel.operation >= Operation::LeakyRelu && kernel.operation <= Operation::Clz;
  if (kernel.isElementwise() && !isUnary) readSecondOperand(kernel);
  if (kernel.hasWeights()) readWeights(kernel);
  readOutputStage(kernel);

  kernel.block = {number(Opcode::OfmBlkHeightM1) + 1, number(Opcode::OfmBlkWidthM1) + 1,
                  number(Opcode::OfmBlkDepthM1) + 1};
  kernel.inputBanksEnd = number(Opcode::IfmIbEnd);
  kernel.accumulatorBanksStart = number(Opcode::AbStart);
  kernel.blockDependency = number(Opcode::Blockdep, kMaxBlockDependency);
  return kernel;
}

TransferStep RegisterFile::readTransfer() {
  const auto side = [&](Opcode region, Opcode offset) {
    const uint32_t bits =
        flags(region, field::kDmaRegion.mask() | field::kDmaShram.mask() | field::kDmaDimensionsM1.mask());
    if (field::kDmaDimensionsM1.unpack(bits) != 0) {
      log_.report(HazardKind::Unconfirmed, "transfers of more than one dimension are not simulated");
    }
    return ByteRange{field::kDmaShram.unpack(bits) != 0 ? kShram : static_cast<int>(field::kDmaRegion.unpack(bits)),
                     address(offset), address(Opcode::Dma0Len)};
  };
  return {side(Opcode::Dma0SrcRegion, Opcode::Dma0Src), side(Opcode::Dma0DstRegion, Opcode::Dma0Dst)};
}

}  // namespace lateen::u55::sim
