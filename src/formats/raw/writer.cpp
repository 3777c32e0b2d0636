#include "formats/raw/writer.h"

#include "base/error.h"
#include "formats/npy/npy.h"
#include "formats/raw/npz.h"
#include "formats/raw/regions.h"

namespace lateen {
namespace {

constexpr int kRawRank = 6;

// NumPy makes an empty list an array of floats.
Bytes emptyListNpy() { return writeNpy({DataType::Float64, {0}, {}}); }

Bytes scalarNpy(int64_t value) { return writeNpy({DataType::Int64, {}, toBytes<int64_t>({value})}); }

Bytes integersNpy(const std::vector<int64_t>& values, int32_t columns = 0) {
  if (values.empty()) return emptyListNpy();
  const auto count = static_cast<int32_t>(values.size());
  return writeNpy({DataType::Int64, columns > 0 ? Shape{count / columns, columns} : Shape{count}, toBytes(values)});
}

Bytes byteStringNpy(ByteSpan bytes) {
  constexpr uint8_t kZero = 0;
  if (bytes.empty()) bytes = {&kZero, 1};  // NumPy has no type for a string of length 0
  return writeNpy(formatText("|S{}", bytes.size()), {}, bytes);
}

// Pickle's first, textual protocol, for numpy.array(items, type).
std::string pickledArray(std::string_view items, std::string_view type) {
  return formatText("cnumpy\narray\n(({}lV{}\ntR", items, type);
}

std::string pickledQuantization(const Quantization& quantization) {
  std::string scales;
  std::string zeroPoints;
  for (size_t channel = 0; channel < quantization.scales.size(); ++channel) {
    scales += formatText("F{}\n", static_cast<double>(quantization.scale(channel)));
    zeroPoints += formatText("I{}\n", quantization.zeroPoint(channel));
  }
  std::string_view kind = quantization.perTensor() ? "per_tensor" : "per_channel";
  if (quantization.scales.empty()) kind = "none";
  return formatText("(Vquant_type\nV{}\nVscale\n{}Vzero_point\n{}d", kind, pickledArray(scales, "float32"),
                    pickledArray(zeroPoints, "int32"));
}

Bytes objectsNpy(const std::string& pickledItems, size_t count) {
  if (count == 0) return emptyListNpy();
  const std::string pickle = pickledArray(pickledItems, "object") + '.';
  return writeNpy("|O", {static_cast<int32_t>(count)},
                  {reinterpret_cast<const uint8_t*>(pickle.data()), pickle.size()});
}

std::vector<NpzMember> describeTensors(const std::string& role, const std::vector<TensorId>& ids, RawRegion region,
                                       const Graph& graph, const IdVector<TensorId, int32_t>& offsets) {
  std::vector<int64_t> shapes;
  std::vector<int64_t> elementSizes;
  std::vector<int64_t> places;
  std::string quantizations;
  for (const TensorId id : ids) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.rank() > kRawRank) {
      failInput("Raw output holds at most {} dimensions, and the {} '{}' has {}. Reshape it.", kRawRank, role,
                tensor.name, tensor.rank());
    }
    if (offsets[id] < 0) {
      failInput("Raw output has no place for the {} '{}', which the NPU does not touch. Remove it from the model.",
                role, tensor.name);
    }
    for (const int32_t extent : withRank(tensor.shape, kRawRank)) shapes.push_back(extent);
    elementSizes.push_back(byteSize(tensor.type));
    places.push_back(offsets[id]);
    quantizations += pickledQuantization(tensor.quantization);
  }
  return {{role + "_shape", integersNpy(shapes, kRawRank)},
          {role + "_elem_size", integersNpy(elementSizes)},
          {role + "_region", integersNpy(std::vector<int64_t>(ids.size(), region))},
          {role + "_offset", integersNpy(places)},
          {role + "_quantization", objectsNpy(quantizations, ids.size())}};
}

}  // namespace

Bytes writeRaw(const Graph& graph, const IdVector<TensorId, int32_t>& offsets, const RawLayout& layout) {
  ensure(graph.operators.size() == 1, "raw output is of one operator");
  const Operator& op = graph.operators[OperatorId{0}];
  std::vector<NpzMember> members{
      {"cmd_data", byteStringNpy(graph.tensors[op.inputs.at(0)].data.span())},
      {"weight_data", byteStringNpy(graph.tensors[op.inputs.at(1)].data.span())},
      {"weight_region", scalarNpy(kReadOnlyRegion)},
      {"scratch_shape", integersNpy({layout.arenaBytes})},
      {"scratch_region", scalarNpy(kScratchRegion)},
      {"scratch_size", scalarNpy(layout.arenaBytes)},
      {"scratch_fast_shape", integersNpy({layout.cacheBytes})},
      {"scratch_fast_region", scalarNpy(layout.cacheBytes > 0 ? kFastRegion : 0)},
      {"scratch_fast_size", scalarNpy(layout.cacheBytes)},
  };
  const auto add = [&](const std::string& role, const std::vector<TensorId>& ids, RawRegion region) {
    for (NpzMember& member : describeTensors(role, ids, region, graph, offsets)) members.push_back(std::move(member));
  };
  std::vector<TensorId> variables = op.inputs;
  std::erase_if(variables, [&](TensorId id) { return !graph.tensors[id].isVariable; });
  add("input", graph.inputs, layout.separateIoRegions ? kInputRegion : kScratchRegion);
  add("output", graph.outputs, layout.separateIoRegions ? kOutputRegion : kScratchRegion);
  add("variable", variables, kScratchRegion);
  return writeNpz(members);
}

}  // namespace lateen
