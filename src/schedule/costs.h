#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "schedule/layout.h"
#include "schedule/workload.h"
#include "target/target.h"

namespace lateen {

// What a kernel reads from read-only memory: weights, records and constant operands.
struct NodeConstants {
  int32_t sameWeightsAs = 0;  // the first node whose weights are encoded alike
  int32_t allSameAs = 0;      // the first whose records and operands are the same too
  bool partKernelFirst = false;
  int64_t weightBytes = 0;  // estimated
  int64_t operandBytes = 0;
};

// How a kernel gets its constants: from where they are, or from a copy in SRAM, all at once or some channels at a time.
enum class Supply : uint8_t { Direct, Whole, WideSlices, NarrowSlices };

// Prices kernels for the search, through the target's cost model.
class Costs {
 public:
  Costs(const Workload& workload, const Layout& layout, Target& target, Optimisations optimisations);

  [[nodiscard]] Target& target() const { return target_; }
  [[nodiscard]] const NodeConstants& constants(int32_t node) const { return constants_[node]; }
  [[nodiscard]] bool canStage(int32_t node) const { return staging_ && constantBytes(node) > 0; }
  [[nodiscard]] int32_t sliceChannels(int32_t node, Supply supply) const;
  // Estimated, for so many of the output channels, or all.
  [[nodiscard]] int64_t constantBytes(int32_t node, int32_t channels = INT32_MAX) const;
  [[nodiscard]] int64_t totalConstantBytes() const { return totalConstantBytes_; }
  [[nodiscard]] StepCost fetchCost(int64_t bytes) const;
  // The cycles that a step's commands are worth: without it, the search would buy any gain with any amount of flash.
  [[nodiscard]] int64_t stepPenalty() const { return stepPenalty_; }

  // None only if no block of `blockDepth` fits.
  [[nodiscard]] std::optional<PricedTiling> tile(const Layout& layout, int32_t node, int32_t rows, int32_t channels,
                                                 bool staged, std::optional<int32_t> blockDepth) const;
  [[nodiscard]] PricedTiling bestTiling(const Layout& layout, int32_t node, int32_t rows, int32_t channels,
                                        bool staged) const;
  // The whole kernel in so many stripes, in the first layout, without the time to fetch a copy of its constants.
  int64_t cycles(int32_t node, int32_t stripes, Supply supply);
  // Of all the kernels that touch a buffer, each in one piece.
  [[nodiscard]] int64_t cyclesAround(const Layout& layout, BufferId id) const;

 private:
  void groupConstants(bool share);
  void chooseTraversal(int32_t node);

  const Workload& workload_;
  const Layout& layout_;
  Target& target_;
  bool staging_;
  std::vector<NodeConstants> constants_;
  std::vector<std::map<int32_t, std::array<int64_t, 4>>> cycles_;  // by node, stripe height and supply
  int64_t totalConstantBytes_ = 0;
  int64_t stepPenalty_ = 0;
};

// The part of a constant operand that a kernel needs, widened so that a transfer can take it.
Range alignedExtent(const Access& access);

}  // namespace lateen
