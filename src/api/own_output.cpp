#include "api/own_output.h"

#include "formats/tflite/reader.h"
#include "report/text.h"

namespace lateen {

Model readOwnOutput(const SharedBytes& file) {
  try {
    return readTflite(file);
  } catch (const InputError& error) {
    failInternal("its output can't be read back ({})", error.what());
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
