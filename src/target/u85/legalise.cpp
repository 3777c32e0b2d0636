#include "target/u85/legalise.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "kernels/activation.h"
#include "kernels/text.h"
#include "reference/tables.h"
#include "target/copies.h"

namespace lateen::u85 {
namespace {

// Bases and slopes of the sigmoid less one half, which is odd, over 512 intervals.
SharedBytes halfSigmoidTable(ActivationKind function) {
  const auto at = [](int index) {
    const int magnitude = reference::sigmoidTable().at(std::min(std::abs(index), 255)) - 32768;
    return index < 0 ? -magnitude : magnitude;
  };
  std::vector<int16_t> entries;
  for (int index = -256; index < 256; ++index) {
    entries.insert(entries.end(), {static_cast<int16_t>(at(index)), static_cast<int16_t>(at(index + 1) - at(index))});
  }
  // Far below zero, this slope rounds the sigmoid up to TFLite's 1.
  if (function == ActivationKind::Sigmoid) entries[1] = 1;
  return SharedBytes(toBytes(entries));
}

// The same factor with a multiplier of at most `most`, if dropping its low zeros gives one that rounds alike.
std::optional<Scale> narrowed(Scale scale, uint32_t most, Rounding rounding) {
  const int32_t leastShift = rounding == Rounding::Double && scale.shift > 31 ? scale.shift : 0;
  for (; scale.multiplier > most && scale.multiplier % 2 == 0 && scale.shift > leastShift; --scale.shift)
    scale.multiplier /= 2;
  return scale.multiplier <= most ? std::optional(scale) : std::nullopt;
}

// Accumulators of 48 bits take only 15-bit multipliers. TFLite and TOSA pair longer ones with 32-bit sums.
void legaliseScales(Kernel& kernel) {
  const auto allFit = [&](uint32_t most) {
    return narrowed(kernel.scale, most, kernel.rounding) &&
           std::ranges::all_of(kernel.channels, [&](const ChannelScale& channel) {
             return narrowed(channel.scale, most, kernel.rounding).has_value();
           });
  };
  const bool sumsProducts = kernel.weights || kernel.kind == KernelKind::MatMul;
  kernel.wideAccumulators = kernel.wideAccumulators && sumsProducts && allFit(INT16_MAX);
  const uint32_t most = kernel.wideAccumulators ? INT16_MAX : INT32_MAX;
  const auto narrow = [&](Scale& scale) {
    const std::optional<Scale> fitting = narrowed(scale, most, kernel.rounding);
    if (!fitting) failInternal("a multiplier is too long, in: {}", toText(kernel));
    scale = *fitting;
  };
  narrow(kernel.scale);
  for (ChannelScale& channel : kernel.channels) {
    narrow(channel.scale);
    if (!kernel.wideAccumulators && channel.bias != static_cast<int32_t>(channel.bias))
      failInternal("a bias is too long, in: {}", toText(kernel));
  }
}

// Clears what a Kernel of its kind ignores, and the hardware would not.
void dropIgnored(Kernel& kernel) {
  using enum KernelKind;
  const auto isAmong = [&](std::initializer_list<KernelKind> kinds) {
    return std::ranges::find(kinds, kernel.kind) != kinds.end();
  };
  const bool dividesItself =
      kernel.kind == AveragePool && kernel.window.padding != Padding{} && !kernel.window.repeatsEdge;
  if (dividesItself || !isAmong({AveragePool, ReduceSum, Resize, MatMul, Mul, Add, Sub, LeakyRelu, Abs}))
    kernel.scale = {};
  if (kernel.isElementwise() && byteSize(kernel.input.type) == 4) kernel.scale.multiplier = 1;
  if (!isAmong({Add, Sub, Equal, NotEqual, Greater, GreaterEqual})) kernel.operands = {};
  if (byteSize(kernel.output.type) == 4 && kernel.activation == ActivationKind::None) kernel.output.zeroPoint = 0;
}

class Legaliser {
 public:
  explicit Legaliser(IdVector<BufferId, Buffer>& buffers) : buffers_(buffers) {}

  void add(Kernel kernel) {
    if (kernel.output.shape.h == 1) kernel.output.strideY = std::abs(kernel.output.strideY);
    if (kernel.output.shape.w == 1) kernel.output.strideX = std::abs(kernel.output.strideX);
    const int reversals = int{kernel.output.strideY < 0} + int{kernel.output.strideX < 0};
    // Only kernels with a window can reverse their output, and along one axis.
    const int possible = kernel.kind <= KernelKind::MinPool || kernel.kind == KernelKind::Copy ? 1 : 0;
    if (reversals > possible) return addReversing(std::move(kernel));
    if (kernel.kind == KernelKind::Copy || kernel.kind == KernelKind::Transpose) legaliseCopy(kernel, reversals > 0);
    dropIgnored(kernel);
    if (!takesOutputZeroPoint(kernel.output)) return addWithOffset(std::move(kernel));
    if (kernel.isElementwise()) useScalar(kernel);
    legaliseScales(kernel);
    if (kernel.activation == ActivationKind::Tanh) kernel.table = tanh_;
    if (kernel.activation == ActivationKind::Sigmoid) kernel.table = sigmoid_;
    kernels_.push_back(std::move(kernel));
  }

  std::vector<Kernel> take() { return std::move(kernels_); }

 private:
  static bool takesOutputZeroPoint(const View& output) {
    const DataType byte = isSigned(output.type) ? DataType::Int8 : DataType::UInt8;
    return (output.zeroPoint >= minValue(byte) && output.zeroPoint <= maxValue(byte)) ||
           (output.type == DataType::UInt16 && output.zeroPoint == 32768);
  }

  static void legaliseCopy(Kernel& kernel, bool reverses) {
    if (!reverses) return copyByMaximum(kernel);
    copyInHalfWords(kernel);
    kernel.kind = KernelKind::MaxPool;
    kernel.input.zeroPoint = kernel.output.zeroPoint = 0;
  }

  View temporaryLike(const View& model, DataType type) {
    const int64_t pixel = int64_t{model.shape.c} * byteSize(type);
    const BufferId buffer =
        buffers_.add({.size = pixel * model.shape.w * model.shape.h, .namesake = buffers_[model.buffer].namesake});
    return {.buffer = buffer, .type = type, .shape = model.shape, .strideY = pixel * model.shape.w, .strideX = pixel};
  }

  // Writes a temporary, and copies it with one reversal. With two, the temporary is itself reversed.
  void addReversing(Kernel kernel) {
    Kernel copy{
        .input = temporaryLike(kernel.output, kernel.output.type), .output = kernel.output, .source = kernel.source};
    View written = copy.input;
    written.zeroPoint = kernel.output.zeroPoint;
    if (copy.output.strideY < 0 && copy.output.strideX < 0) {
      for (View* view : {&written, &copy.output}) {
        view->offset += (view->shape.w - 1) * view->strideX;
        view->strideX = -view->strideX;
      }
    }
    kernel.output = written;
    add(std::move(kernel));
    add(std::move(copy));
  }

  // Adds the zero point in a kernel of its own, which chaining will join to the first.
  void addWithOffset(Kernel kernel) {
    Kernel offset{.kind = KernelKind::Add,
                  .input = temporaryLike(kernel.output, DataType::Int32),
                  .input2 = {.type = DataType::Int32},
                  .scalar = kernel.output.zeroPoint,
                  .output = kernel.output,
                  .clampMin = kernel.clampMin,
                  .clampMax = kernel.clampMax,
                  .activation = kernel.activation,
                  .table = kernel.table,
                  .source = kernel.source};
    offset.output.zeroPoint = 0;
    kernel.output = offset.input;
    removeActivation(kernel);
    add(std::move(kernel));
    add(std::move(offset));
  }

  // The scalar register has 32 bits here.
  void useScalar(Kernel& kernel) const {
    View& second = kernel.input2;
    if (!second.valid() || second.shape.elements() != 1 || buffers_[second.buffer].constant.empty()) return;
    kernel.scalar =
        static_cast<int32_t>(loadInteger(second.type, buffers_[second.buffer].constant.data() + second.offset));
    second = {.type = second.type, .zeroPoint = second.zeroPoint};
  }

  IdVector<BufferId, Buffer>& buffers_;
  std::vector<Kernel> kernels_;
  SharedBytes tanh_ = halfSigmoidTable(ActivationKind::Tanh);
  SharedBytes sigmoid_ = halfSigmoidTable(ActivationKind::Sigmoid);
};

}  // namespace

void legaliseStage(Stage& stage, IdVector<BufferId, Buffer>& buffers) {
  if (stage.kernels.empty()) return;
  Legaliser legaliser(buffers);
  for (Kernel& kernel : stage.kernels) legaliser.add(std::move(kernel));
  stage.kernels = legaliser.take();
}

}  // namespace lateen::u85
