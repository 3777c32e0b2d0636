#pragma once

#include <string>
#include <vector>

#include "reference/interpreter.h"
#include "verify/arena.h"
#include "verify/verify.h"

namespace lateen {

// Runs a compiled model as TFLite Micro and the driver would: `ethos-u` operators on the simulator, and the others
// with the reference interpreter, all in one arena. Hazards and faults go to `findings`, once each.
class CompiledRunner {
 public:
  CompiledRunner(const Model& model, uint64_t seed, reference::Interpreter::Substitute substitute,
                 Verification& findings);

  std::vector<Bytes> run(const std::vector<Bytes>& inputs);

 private:
  void runOnNpu(const Graph& graph, const Operator& op, Arena& arena);
  std::vector<Bytes> runInCalledSubgraph(const Graph& graph, const Operator& op, std::span<const ByteSpan> inputs);
  void runOnCpu(const Operator& op);
  void checkApart(TensorId first, TensorId second, const std::string& role);

  const Model& model_;
  const Graph& graph_;
  Verification& findings_;
  Random random_;
  Arena arena_;
  reference::Interpreter interpreter_;
};

}  // namespace lateen
