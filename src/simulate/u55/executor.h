#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "simulate/simulator.h"
#include "simulate/u55/arithmetic.h"
#include "simulate/u55/stream_reader.h"
#include "simulate/u55/weight_order.h"

namespace lateen::u55::sim {

// Carries out steps, each to its end before the next. It trusts that Checker found them fit to run.
class Executor {
 public:
  Executor(const Accelerator& accelerator, const RegionMemory& memory, HazardLog& log);

  // Throws InputError for a kernel that is too large to simulate.
  void run(const KernelStep& kernel);
  void run(const TransferStep& transfer);
  void run(const WaitStep& /*wait*/) {}

 private:
  std::span<uint8_t> writable(int region);
  ByteSpan readable(int region) { return region == 0 ? memory_.readOnly : writable(region); }
  ByteSpan bytesOf(const ByteRange& range);
  void chargeFor(const KernelStep& kernel);
  Plane read(const FeatureMap& map);
  void writeRow(const FeatureMap& map, int32_t y, std::span<const int64_t> row);
  std::span<const int16_t> weightsOf(const KernelStep& kernel, const WeightLayout& layout);
  std::vector<Record> recordsOf(const KernelStep& kernel);

  Accelerator accelerator_;
  const RegionMemory& memory_;
  HazardLog& log_;
  Bytes shram_;
  double work_ = 0;
  // Keyed by content, as a buffer holds different weights at different times.
  std::map<std::pair<WeightLayout, std::array<Bytes, 2>>, std::vector<int16_t>> weightCache_;
  size_t cachedWeights_ = 0;
};

}  // namespace lateen::u55::sim
