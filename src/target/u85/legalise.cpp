#include "target/u85/legalise.h"

#include <algorithm>
#include <utility>

#include "kernels/activation.h"
#include "reference/tables.h"
#include "target/copies.h"
#include "target/u85/ranges.h"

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
  if (!isAmong({Add, Sub, LeakyRelu, Equal, NotEqual, Greater, GreaterEqual})) kernel.operands = {};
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
    if (!takesOutputZeroPoint(kernel.output.type, kernel.output.zeroPoint)) return addWithOffset(std::move(kernel));
    if (kernel.isElementwise()) useScalar(kernel);
    fitToRegisters(kernel);
    if (kernel.activation == ActivationKind::Tanh) kernel.table = tanh_;
    if (kernel.activation == ActivationKind::Sigmoid) kernel.table = sigmoid_;
    kernels_.push_back(std::move(kernel));
  }

  std::vector<Kernel> take() { return std::move(kernels_); }

 private:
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
    if (written.type == DataType::Int64) {
      for (View* view : {&copy.input, &copy.output}) {
        view->type = DataType::Int32;
        view->shape.c *= 2;
      }
    }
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
