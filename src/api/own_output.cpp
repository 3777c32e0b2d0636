#include "api/own_output.h"

#include <algorithm>

#include "formats/tflite/reader.h"
#include "report/text.h"
#include "simulate/simulator.h"

namespace lateen {
namespace {

constexpr size_t kFixedRegions = 3;  // read-only data, scratch and fast scratch

int64_t spannedBytes(const Compilation& compilation, const std::vector<TensorId>& ids) {
  int64_t end = 0;
  for (const TensorId id : ids)
    end = std::max(end, compilation.arenaOffsets[id] + compilation.graph.tensors[id].bytes());
  return end;
}

}  // namespace

Model readOwnOutput(const SharedBytes& file) {
  try {
    return readTflite(file);
  } catch (const InputError& error) {
    failInternal("its output can't be read back ({})", error.what());
  }
}

void rejectHazards(const Compilation& compilation, bool separateIoRegions) {
  const Graph& graph = compilation.graph;
  for (const Operator& op : graph.operators) {
    if (!isNpuOperator(op)) continue;
    const auto [payload, regions] = readNpuPart(graph, op);
    std::vector<int64_t> sizes(regions.size());
    std::ranges::transform(regions, sizes.begin(), [&](TensorId id) { return graph.tensors[id].bytes(); });
    if (separateIoRegions) {
      sizes.resize(kFixedRegions);
      sizes.push_back(spannedBytes(compilation, graph.inputs));
      sizes.push_back(spannedBytes(compilation, graph.outputs));
    }
    const std::vector<Hazard> hazards = checkPayload(payload, sizes);
    if (!hazards.empty()) {
      failInternal("its command stream fails {} of its own checks, the first at {}", hazards.size(),
                   toString(hazards[0]));
    }
  }
}

Verification verifyOwnOutput(const Model& source, const Model& compiled, const Compilation& compilation,
                             const CompileOptions& options, const Progress& progress) {
  if (options.separateIoRegions && (compilation.graph.inputs.size() != 1 || compilation.graph.outputs.size() != 1)) {
    failInput(
        "With separate regions, only a model with one input and one output can be verified. Verify it without them.");
  }
  VerifyOptions verifyOptions;
  for (const OperatorReport& op : compilation.report.operators) verifyOptions.tolerance += op.errorBound;
  if (progress) verifyOptions.progress = [&](double fraction) { progress("verify", fraction); };
  Verification verification = verifyModel(source, compiled, verifyOptions);
  if (verification.passed) return verification;
  if (verifyOptions.tolerance > 0 && verification.hazards.empty() && verification.faults.empty()) {
    failInput(
        "{}The model has operators that the NPU rounds differently, and later layers can magnify that. Add --exact.",
        renderText(verification));
  }
  failInternal("the compiled model does not match the original:\n{}", renderText(verification));
}

}  // namespace lateen
