#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/shape.h"
#include "base/text.h"
#include "simulate/hazard.h"
#include "target/u55/registers.h"

// The kernels and transfers of a U55 or U65 stream, as its registers describe them.
namespace lateen::u55::sim {

// The NPU's own memory, numbered after the regions.
inline constexpr int kShram = kRegions;

struct ByteRange {
  int region = 0;
  int64_t offset = 0;
  int64_t size = 0;
};

struct Box {
  Hwc start{0, 0, 0};
  Hwc shape;
};

struct FeatureMap {
  struct Tile {
    Yx start;
    Yx extent{0, 0};
    int64_t base = 0;

    [[nodiscard]] bool used() const { return extent.y > 0 && extent.x > 0; }
  };

  int region = 0;
  Hwc shape;  // what the kernel touches
  int elementBytes = 1;
  bool isSigned = false;
  bool bricks = false;
  int32_t zeroPoint = 0;
  std::array<Tile, 4> tiles;
  // Both formats in one form: the bytes between rows, between columns, and between groups of 16 channels.
  int64_t strideY = 0;
  int64_t strideX = 0;
  int64_t strideC = 0;

  [[nodiscard]] int64_t pixelOffset(int32_t y, int32_t x) const {
    const size_t side = x < tiles[0].extent.x ? 0 : 1;
    const Tile& tile = tiles[side + (y < tiles[side].extent.y ? 0 : 2)];
    return tile.base + ((y - tile.start.y) * strideY) + ((x - tile.start.x) * strideX);
  }
  [[nodiscard]] Box whole() const { return {.shape = shape}; }
};

// Elementwise operations follow in ElementwiseMode's order.
enum class Operation : uint8_t {
  Convolution,
  Depthwise,
  MaxPool,
  AveragePool,
  ReduceSum,
  Mul,
  Add,
  Sub,
  Min,
  Max,
  LeakyRelu,
  Abs,
  Clz,
  Shr,
  Shl,
};

// multiplier / 2^shift
struct Factor {
  uint32_t multiplier = 1;
  int32_t shift = 0;
};

struct KernelStep {
  Operation operation = Operation::Convolution;
  FeatureMap input;
  std::optional<FeatureMap> input2;  // in memory
  std::optional<int32_t> scalar;     // less its zero point
  FeatureMap output;

  Yx extent{1, 1};  // dilated
  Yx stride{1, 1};
  Yx dilation{1, 1};
  Yx padBefore;
  Yx padAfter;
  UpscaleMode upscale = UpscaleMode::None;

  bool partKernelFirst = false;
  std::array<ByteRange, 2> weights;  // by core
  std::array<ByteRange, 2> records;

  bool swapOperands = false;
  int operandScaling = 0;  // 0: both by their factors; 1: rescale A; 2: rescale B
  RoundingMode operandRounding = RoundingMode::Double;
  Factor factorA;
  Factor factorB;
  std::optional<Factor> globalScale;
  RoundingMode rounding = RoundingMode::Double;
  bool wideAccumulators = false;

  ActivationFunction activation = ActivationFunction::None;
  int tableSlot = 0;
  ClipRange clipRange = ClipRange::OutputType;
  int32_t clampMin = 0;
  int32_t clampMax = 0;

  Hwc block;
  int inputBanksEnd = 0;
  int input2BanksStart = 0;
  int accumulatorBanksStart = 0;
  int blockDependency = 0;

  [[nodiscard]] bool isElementwise() const { return operation >= Operation::Mul; }
  [[nodiscard]] bool hasWeights() const { return operation <= Operation::Depthwise; }
  [[nodiscard]] bool readsAllChannels() const {
    return operation == Operation::Convolution || operation == Operation::ReduceSum;
  }
  [[nodiscard]] bool isPadded() const { return padBefore != Yx{} || padAfter != Yx{}; }
  [[nodiscard]] bool hasTable() const { return activation == ActivationFunction::Table; }
  [[nodiscard]] Yx taps() const { return {((extent.y - 1) / dilation.y) + 1, ((extent.x - 1) / dilation.x) + 1}; }
  // The input channels that one job of a convolution or a sum takes.
  [[nodiscard]] int32_t sliceDepth() const { return input.elementBytes == 2 || partKernelFirst ? 16 : 32; }
  // What one job reads into SHRAM.
  [[nodiscard]] Hwc inputBlock(const Geometry& geometry) const;
  // The least and greatest value of the type that results are clipped to, which is also what a table is indexed by.
  [[nodiscard]] std::pair<int64_t, int64_t> clipLimits() const;
  [[nodiscard]] ByteRange table(const Geometry& geometry) const;
};

struct TransferStep {
  ByteRange source;
  ByteRange destination;
};

// Collects the hazards of one stream.
class HazardLog {
 public:
  void moveTo(int32_t word) { word_ = word; }

  template <typename... Args>
  void report(HazardKind kind, fmt::format_string<Args...> pattern, Args&&... args) {
    hazards_.push_back({kind, word_, formatText(pattern, std::forward<Args>(args)...)});
  }

  [[nodiscard]] size_t count() const { return hazards_.size(); }
  // More would tell nobody anything new.
  [[nodiscard]] bool isFull() const { return count() >= 100; }
  [[nodiscard]] std::vector<Hazard> take() { return std::move(hazards_); }

 private:
  std::vector<Hazard> hazards_;
  int32_t word_ = 0;
};

}  // namespace lateen::u55::sim
