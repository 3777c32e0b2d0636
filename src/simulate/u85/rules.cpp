#include "simulate/u85/rules.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "base/integers.h"
#include "simulate/machine/order_checker.h"
#include "simulate/u85/block_rules.h"

namespace lateen::u85::sim {
namespace {

void checkOperand(const Operand& operand, std::string_view name, bool isInput, HazardLog& log) {
  if (!operand.isPresent()) return;
  if (operand.isInMemory()) machine::checkMap(operand, name, isInput, log);
  const int32_t zeroPoint = operand.zeroPoint;
  const bool isByte = zeroPoint >= INT8_MIN && zeroPoint <= (operand.isSigned ? INT8_MAX : UINT8_MAX);
  const bool isMiddle = zeroPoint == 32768 && operand.elementBytes == 2;
  if (zeroPoint != 0 && !isMiddle && !(isByte && (!isInput || operand.elementBytes == 1))) {
    log.report(HazardKind::RegisterLimit, "the {}-bit {} has the zero point {}", 8 * operand.elementBytes, name,
               zeroPoint);
  }
  if (isInput && operand.elementBytes >= 4 && !operand.isSigned)
    log.report(HazardKind::Unconfirmed, "the wide {} is unsigned", name);
}

void checkWindow(const Operation& operation, HazardLog& log) {
  const Yx extent = operation.extent;
  const int64_t area = int64_t{extent.y} * extent.x;
  bool fits = area <= 65536;
  if (operation.hasWeights()) fits = extent.y <= 64 && area <= 4096;
  if (operation.is(PoolMode::Average)) fits = extent.y <= 8 && extent.x <= 8;
  if (operation.isArgMax()) fits = area <= 32768 && (operation.is(PoolMode::ArgMaxX) ? extent.y : extent.x) == 1;
  if (operation.kind == OperationKind::MatMul || operation.is(PoolMode::None)) {
    fits = area == 1 && operation.stride == Yx{1, 1} && !operation.isPadded() && !operation.partKernelFirst;
  }
  if (!fits) log.report(HazardKind::RegisterLimit, "the operation can't take this window of {}x{}", extent.y, extent.x);
  if ((extent.y - 1) % operation.dilation.y != 0 || (extent.x - 1) % operation.dilation.x != 0) {
    log.report(HazardKind::RegisterLimit, "a dilated window must have an odd extent");
  }
  if (operation.upscale != UpscaleMode::None && (operation.stride != Yx{1, 1} || !operation.accumulates())) {
    log.report(HazardKind::RegisterLimit, "upscaling needs a window with a stride of 1");
  }
  if (operation.kind != OperationKind::Pool) return;
  if (operation.dilation != Yx{1, 1}) log.report(HazardKind::Unconfirmed, "a pool has a dilated window");
  if (operation.isArgMax() && operation.isPadded()) log.report(HazardKind::Unconfirmed, "an arg-max is padded");
  if (operation.is(PoolMode::Average) && (std::max(operation.padBefore.y, operation.padAfter.y) >= extent.y ||
                                          std::max(operation.padBefore.x, operation.padAfter.x) >= extent.x)) {
    log.report(HazardKind::Unconfirmed, "an average has a window that lies wholly in the padding");
  }
}

void checkTypes(const Operation& operation, HazardLog& log) {
  const int bytes = operation.input.elementBytes;
  const bool takesWords = operation.isElementwise() || operation.is(PoolMode::ReduceSum) ||
                          operation.is(PoolMode::Max) || operation.is(PoolMode::Min);
  if (bytes > (takesWords ? 4 : 2))
    log.report(HazardKind::RegisterLimit, "the operation can't take a {}-bit input", 8 * bytes);
  if (operation.accumulatorInput == AccumulatorInput::Ifm2) {
    if (operation.kind == OperationKind::MatMul ||
        operation.input2.elementBytes != (operation.wideAccumulators ? 8 : 4)) {
      log.report(HazardKind::RegisterLimit, "the second input does not hold accumulators of this format");
    }
  } else if (operation.input2.isPresent() && operation.input2.elementBytes != bytes) {
    log.report(HazardKind::RegisterLimit, "the two inputs differ in their element size");
  }
  if (operation.input.home == Operand::Home::Scalar && operation.input2.home == Operand::Home::Scalar) {
    log.report(HazardKind::RegisterLimit, "both inputs are scalars");
  }
  if (operation.is(PoolMode::ReduceSum) && (operation.shape.c != 1 || operation.wideAccumulators)) {
    log.report(HazardKind::RegisterLimit, "a sum over channels has one output channel and 32-bit accumulators");
  }
  if ((operation.is(ElementwiseMode::Clz) || operation.is(ElementwiseMode::Div)) && bytes != 4) {
    log.report(HazardKind::Unconfirmed, "a division or a count of leading zeros has narrow inputs");
  }
  if (!operation.accumulates() && !operation.output.isPresent())
    log.report(HazardKind::RegisterLimit, "the operation has no output");
}

void checkScaling(const Operation& operation, HazardLog& log) {
  using enum ElementwiseMode;
  const Operand& input = operation.input;
  const Scaling& scaling = operation.output.scaling;
  const bool scalesInputs = !operation.is(Mul) && !operation.is(Div) &&
                            (input.elementBytes == 1 || (input.elementBytes == 2 && input.isSigned));
  if (!scalesInputs && !(input.scaling.isUnit() && operation.input2.scaling.isUnit())) {
    log.report(HazardKind::Unconfirmed, "inputs that can't be scaled have a scale other than 1");
  }
  bool isKnown = true;
  if (operation.is(Shr) || operation.is(Shl) || operation.is(Lsr) || operation.is(Div)) isKnown = scaling.isUnit();
  if (operation.kind == OperationKind::Resize) isKnown = scaling.multiplier == 1 && scaling.shift >= 16;
  if (operation.isArgMax())
    isKnown = scaling.multiplier == 1 && scaling.shift == 16 && scaling.rounding == RoundingMode::Down;
  const bool mayUseRecords = operation.accumulates() && !operation.isArgMax() && !operation.is(PoolMode::Average) &&
                             !operation.is(PoolMode::ReduceSum);
  if (operation.usesRecords ? !mayUseRecords : !isKnown) {
    log.report(HazardKind::Unconfirmed, "the operation is not known to take this output scale");
  }
}

void checkOutput(const Operation& operation, HazardLog& log) {
  using enum ActivationFunction;
  if (operation.clamps && operation.clampMin > operation.clampMax)
    log.report(HazardKind::RegisterLimit, "ACTIVATION_MIN is above ACTIVATION_MAX");
  const ActivationFunction function = operation.activation;
  int bytes = function <= S8ToS8 ? 1 : 2;
  if (function == S8ToS32 || function == S16ToS32) bytes = 4;
  if (function != None && bytes != operation.output.elementBytes) {
    log.report(HazardKind::RegisterLimit, "the table's results and the output differ in their size");
  }
  if (function >= Tanh &&
      (operation.output.zeroPoint != 0 || (operation.clamps && operation.clampMax - operation.clampMin < UINT16_MAX))) {
    log.report(HazardKind::Unconfirmed, "tanh or sigmoid is combined with a zero point or a narrower clamp");
  }
  const Transposition order = operation.transposition;
  const bool isTransposed = order != Transposition::Hwc;
  if ((isTransposed && operation.reversal != Reversal::None) ||
      (operation.isRearranged() && operation.output.isChained())) {
    log.report(HazardKind::RegisterLimit, "an output can only be one of transposed, reversed and chained");
  }
  if (isTransposed && !operation.accumulates() &&
      !(operation.isElementwise() && (order == Transposition::Hcw || order == Transposition::Chw))) {
    log.report(HazardKind::RegisterLimit, "the operation can't transpose its output in this way");
  }
}

void checkStreams(const Geometry& geometry, const Operation& operation, HazardLog& log) {
  int64_t allBits = operation.records.offset | operation.records.size;
  for (const ByteRange& stream : operation.weights) allBits |= stream.offset | stream.size;
  if (allBits % 16 != 0)
    log.report(HazardKind::Alignment, "the addresses and lengths of weights and records must be multiples of 16");
  const int32_t records = roundUp(operation.shape.c, std::max(operation.microBlock.shape.c, 16));
  if (operation.usesRecords && operation.records.size != int64_t{records} * kRecordBytes) {
    log.report(HazardKind::WeightStream, "there are {} bytes of records where the kernel takes {}",
               operation.records.size, records * kRecordBytes);
  }
  if (!operation.hasWeights()) return;
  if (operation.kind == OperationKind::Depthwise && (operation.fastDecoder || operation.sparse)) {
    log.report(HazardKind::RegisterLimit, "a depthwise kernel takes neither the fast decoder nor sparse weights");
  }
  const auto streams =
      std::ranges::count_if(operation.weights, [](const ByteRange& stream) { return stream.size > 0; });
  if (operation.weights[0].size == 0 || streams != (operation.fastDecoder ? 1 : geometry.weightDecoders)) {
    log.report(HazardKind::WeightStream, "each decoder in use needs one stream of weights");
  }
}

void checkResize(const Operation& operation, HazardLog& log) {
  if (operation.resizeMode == ResizeMode::Replicate) log.report(HazardKind::Unconfirmed, "a resize replicates");
  const auto checkAxis = [&](const ResizeAxis& axis, int32_t block) {
    if (axis.offset < -axis.unit || axis.offset >= axis.unit)
      log.report(HazardKind::RegisterLimit, "a resize's offset is a whole position or more");
    if (axis.blockStep != int64_t{block - 1} * axis.step)
      log.report(HazardKind::RegisterLimit, "a resize's steps don't suit its block");
  };
  checkAxis(operation.resizeY, operation.block.h);
  checkAxis(operation.resizeX, operation.block.w);
}

void checkChain(const KernelStep& kernel, HazardLog& log) {
  const Operation& first = kernel.operations.front();
  std::array<int, kMaxChainLength> bufferBytes{};  // of an element; 0 while a buffer holds nothing
  int inputs = 0;
  for (const Operation& operation : kernel.operations) {
    for (const Operand* input : {&operation.input, &operation.input2}) {
      inputs += input->isInMemory() ? 1 : 0;
      if (input->isChained() &&
          (bufferBytes.at(input->buffer) != input->elementBytes || input->shape != operation.shape)) {
        log.report(HazardKind::RegisterLimit, "chaining buffer {} does not hold what the operation reads",
                   input->buffer);
      }
    }
    if (operation.output.isChained()) bufferBytes.at(operation.output.buffer) = operation.output.elementBytes;
    if (&operation == &first) continue;
    if (!operation.isElementwise() || !(operation.input.isChained() || operation.input2.isChained())) {
      log.report(HazardKind::RegisterLimit,
                 "a chain goes on only with elementwise operations that read a chaining buffer");
    }
    if (operation.shape != first.shape || operation.block != first.block ||
        operation.microBlock.shape != first.microBlock.shape) {
      log.report(HazardKind::RegisterLimit, "the operations of a chain differ in their shape or block");
    }
    if (operation.isRearranged()) log.report(HazardKind::Unconfirmed, "a chain's output is transposed or reversed");
  }
  if (inputs > kMaxChainInputs)
    log.report(HazardKind::RegisterLimit, "a chain reads more than {} feature maps", kMaxChainInputs);
  if (first.output.isChained() && (first.kind == OperationKind::Resize || first.is(PoolMode::None))) {
    log.report(HazardKind::RegisterLimit, "the operation can't start a chain");
  }
}

}  // namespace

void checkRules(const Accelerator& accelerator, const KernelStep& kernel, HazardLog& log) {
  for (const Operation& operation : kernel.operations) {
    checkOperand(operation.input, "input", true, log);
    checkOperand(operation.input2, "second input", true, log);
    checkOperand(operation.output, "output", false, log);
    checkWindow(operation, log);
    checkTypes(operation, log);
    checkStreams(geometryOf(accelerator), operation, log);
    if (operation.kind == OperationKind::Resize) checkResize(operation, log);
    if (!operation.output.isPresent()) continue;
    checkScaling(operation, log);
    checkOutput(operation, log);
  }
  checkBlock(accelerator, kernel.operations.front(), log);
  checkChain(kernel, log);
}

void checkRules(const TransferStep& transfer, HazardLog& log) {
  const ByteRange& source = transfer.source.run;
  const ByteRange& destination = transfer.destination.run;
  if (source.size == 0 || transfer.runs() == 0) log.report(HazardKind::RegisterLimit, "the transfer is empty");
  if (source.region == machine::kInternal)
    log.report(HazardKind::RegisterLimit, "a transfer can't read the table memory");
  if (transfer.source.isIndexed && transfer.destination.isIndexed)
    log.report(HazardKind::RegisterLimit, "both sides of the transfer are indexed");
  if ((transfer.indices.offset | transfer.indexStride) % 4 != 0)
    log.report(HazardKind::Alignment, "the transfer's indices must lie at multiples of 4");
  for (const TransferStep::Side& side : {transfer.source, transfer.destination}) {
    if (side.isIndexed &&
        static_cast<double>(transfer.maxIndex) * static_cast<double>(std::abs(side.strides[0])) > 0x1p40) {
      log.report(HazardKind::OutOfBounds, "the transfer's indices reach beyond any address");
    }
  }
  if (destination.region != machine::kInternal) return;
  if ((source.offset | destination.offset | source.size) % 16 != 0)
    log.report(HazardKind::Alignment, "a table's addresses and length must be multiples of 16");
  if (transfer.runs() > 1 || transfer.indices.size > 0)
    log.report(HazardKind::Unconfirmed, "a table is loaded with strides or indices");
}

}  // namespace lateen::u85::sim
