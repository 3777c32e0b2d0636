#include "verify/interface.h"

#include <set>

#include "base/error.h"
#include "simulate/payload.h"

namespace lateen {
namespace {

std::string describeLayout(const Tensor& tensor) {
  // TFLite has no 48-bit type.
  const DataType type = tensor.type == DataType::Int48 ? DataType::Int64 : tensor.type;
  std::string text = formatText("{} {}", toString(tensor.shape), toString(type));
  if (!tensor.quantization.scales.empty() && byteSize(type) <= 2) {
    text += formatText(" (scale {}, zero point {})", tensor.quantization.scale(), tensor.quantization.zeroPoint());
  }
  return text;
}

std::string describeOperands(const Graph& graph, const Operator& op) {
  const auto list = [&](const std::vector<TensorId>& tensors) {
    std::string text;
    for (const TensorId id : tensors) {
      if (id.valid()) text += (text.empty() ? "" : ", ") + describeLayout(graph.tensors[id]);
    }
    return text;
  };
  return formatText("{} from [{}] to [{}]", op.typeName, list(op.inputs), list(op.outputs));
}

}  // namespace

std::vector<std::string> interfaceChanges(const Model& original, const Model& compiled) {
  const Graph& before = original.subgraphs.at(0);
  const Graph& after = compiled.subgraphs.at(0);
  std::vector<std::string> changes;
  const auto compare = [&](std::string_view role, const std::vector<TensorId>& from, const std::vector<TensorId>& to) {
    if (from.size() != to.size()) {
      failInput("the original has {} {}s and the compiled model {}; give the model that it was compiled from",
                from.size(), role, to.size());
    }
    for (size_t index = 0; index < from.size(); ++index) {
      const Tensor& was = before.tensors[from[index]];
      const Tensor& is = after.tensors[to[index]];
      const std::string change = formatText("{} {} was '{}' {}, and is '{}' {}", role, index, was.name,
                                            describeLayout(was), is.name, describeLayout(is));
      if (was.bytes() != is.bytes()) failInput("{}; give the model that it was compiled from", change);
      // A TOSA tensor has no quantisation, and compilers differ in what they make of its name.
      const bool isSame = original.format == ModelFormat::Tosa
                              ? was.shape == is.shape
                              : was.name == is.name && describeLayout(was) == describeLayout(is);
      if (!isSame) changes.push_back(change);
    }
  };
  compare("input", before.inputs, after.inputs);
  compare("output", before.outputs, after.outputs);

  std::set<std::string> known;
  for (const Operator& op : before.operators) known.insert(describeOperands(before, op));
  for (const Operator& op : after.operators) {
    if (isNpuOperator(op) || !known.insert(describeOperands(after, op)).second) continue;
    changes.push_back(formatText("the CPU runs {}, which the original does not have", describeOperands(after, op)));
  }
  return changes;
}

}  // namespace lateen
