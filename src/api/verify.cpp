#include "api/api.h"
#include "formats/model_file.h"
#include "formats/npy/npy.h"
#include "formats/raw/reader.h"
#include "report/format.h"

namespace lateen {
namespace {

// Given the original, it reads the compiled one.
Model readOneOfTwo(const SharedBytes& file, const Graph* original) {
  try {
    return readCompiledModel(file, original);
  } catch (const InputError& error) {
    failInput("The {} model can't be read. {}", original ? "compiled" : "original", error.what());
  }
}

Bytes inputElements(const Bytes& npy, const Tensor& input) {
  NpyArray array = readNpy(npy);
  if (array.type != input.type && (array.type != DataType::Int64 || input.type != DataType::Int48)) {
    failInput("The array for the input '{}' is {}. Save it as {}, the input's own type.", input.name,
              toString(array.type), toString(input.type));
  }
  const int64_t elements = elementCount(array.shape);
  if (input.elements() > 0 && (elements == 0 || elements % input.elements() != 0)) {
    failInput("The array for the input '{}' is {}. Give it the shape {}, or stack several such arrays.", input.name,
              toString(array.shape), toString(input.shape));
  }
  return std::move(array.data);
}

}  // namespace

Verification verify(const SharedBytes& original, const SharedBytes& compiled, const std::vector<Bytes>& inputs,
                    VerifyOptions options) {
  constexpr int kMostRuns = 10'000;
  if (options.runs < 1 || options.runs > kMostRuns) failInput("Give a number of runs from 1 to {}.", kMostRuns);
  if (options.tolerance < 0) failInput("The tolerance is {}. Give 0 or more.", options.tolerance);
  const Model source = readOneOfTwo(original, nullptr);
  if (isRawOutput(original.span())) failInput("Raw output can't be the original. Give the original first.");
  const Graph& main = source.subgraphs[0];
  if (!inputs.empty() && inputs.size() != main.inputs.size()) {
    failInput("The model has {}, and there are {}. Give one for each input, in order.",
              counted(std::ssize(main.inputs), "input"), counted(std::ssize(inputs), ".npy file"));
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    options.inputs.push_back(inputElements(inputs[index], main.tensors[main.inputs[index]]));
  }
  return verifyModel(source, readOneOfTwo(compiled, &main), options);
}

}  // namespace lateen
