#include "formats/tosa/reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "formats/tosa/translate.h"
#include "graph/limits.h"
#include "graph/validate.h"

namespace lateen {
namespace tosa {
namespace {

using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

[[noreturn]] void failDamaged(const std::string& fault) {
  failInput("The TOSA file is not valid: {}. Export it again from the tool that made it.", fault);
}

std::string textOf(const flatbuffers::String* text) { return text != nullptr ? text->str() : ""; }

template <typename T>
std::vector<const T*> entriesOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables) {
  return tables != nullptr ? std::vector<const T*>(tables->begin(), tables->end()) : std::vector<const T*>();
}

const Block& mainBlock(const SharedBytes& file) {
  if (std::cmp_greater(file.size(), kMaxFileBytes)) failInput("The file is over {} MiB.", kMaxFileBytes >> 20);
  const auto isWhole = [&]<typename Root>(const Root*) {
    return flatbuffers::Verifier(file.data(), file.size()).VerifyBuffer<Root>(FileIdentifier());
  };
  if (isWhole(static_cast<const Header*>(nullptr))) {
    const Version& version = *flatbuffers::GetRoot<Header>(file.data())->version();
    if (version.major_number() != 1 || version.minor_number() < 0 || version.minor_number() > 1) {
      failInput("The file is TOSA {}.{}, and Lateen reads 1.0 and 1.1. Export the model for TOSA-1.0+INT.",
                version.major_number(), version.minor_number());
    }
  }
  if (!isWhole(static_cast<const File*>(nullptr))) failDamaged("it is damaged or cut short");
  std::vector<const Block*> blocks;
  for (const Region* region : entriesOf(GetFile(file.data())->regions())) {
    if (blocks.empty() || textOf(region->name()) == "main") blocks = entriesOf(region->blocks());
  }
  if (blocks.empty()) failDamaged("it holds no graph");
  return *blocks.front();
}

DataType typeOf(Type type) {
  switch (type) {
    case Type_BOOL: return DataType::Bool;
    case Type_INT4: return DataType::Int4;
    case Type_INT8: return DataType::Int8;
    case Type_INT16: return DataType::Int16;
    case Type_INT32: return DataType::Int32;
    case Type_INT48: return DataType::Int48;
    case Type_INT64:
    case Type_SHAPE: return DataType::Int64;
    case Type_FP16: return DataType::Float16;
    case Type_FP32: return DataType::Float32;
    default: return DataType::Opaque;
  }
}

// The file packs int4 two to a byte and int48 in six, and may pad any data.
SharedBytes unpackedData(const Tensor& tensor, const SharedBytes& stored) {
  const int bits =
      tensor.type == DataType::Int4 ? 4 : (tensor.type == DataType::Int48 ? 48 : 8 * byteSize(tensor.type));
  if (stored.empty() || bits == 0) return stored;
  double needed = bits / 8.0;
  for (const int32_t extent : tensor.shape) needed *= extent;
  if (needed > static_cast<double>(stored.size())) failDamaged(formatText("'{}' holds too little data", tensor.name));
  if (needed <= 0) return {};
  if (bits != 4 && bits != 48) return stored.slice(0, static_cast<size_t>(tensor.bytes()));
  Bytes bytes(static_cast<size_t>(tensor.bytes()));
  for (size_t i = 0; std::cmp_less(i, tensor.elements()); ++i) {
    if (bits == 4) {
      bytes[i] = static_cast<uint8_t>(((stored.data()[i / 2] >> (i % 2 * 4) & 15) ^ 8) - 8);
    } else {
      const uint8_t* element = stored.data() + (6 * i);
      store(&bytes[8 * i], (int64_t{load<int16_t>(element + 4)} << 32) + load<uint32_t>(element));
    }
  }
  return SharedBytes(std::move(bytes));
}

class BlockReader {
 public:
  BlockReader(const SharedBytes& file, const Block& block) : file_(file), block_(block) {}

  Graph read() {
    graph_.name = textOf(block_.name());
    const std::vector<const Node*> nodes = entriesOf(block_.nodes());
    const std::vector<const Array*> arrays = entriesOf(block_.arrays());
    const std::vector<const Numbers*> lists = entriesOf(block_.lists());
    if (nodes.size() > kMaxTensors || arrays.size() + lists.size() > kMaxTensors) {
      failInput("The model has more operators or tensors than Lateen's limit of {}.", kMaxTensors);
    }
    for (const Array* array : arrays) addArray(*array);
    for (const Numbers* list : lists) {
      const auto count = static_cast<int32_t>(std::min<uint32_t>(list->count(), INT32_MAX));
      add({.name = textOf(list->name()), .type = DataType::Int64, .shape = {count}}, bytesOf(list->data()));
    }
    graph_.inputs = resolve(block_.inputs());
    graph_.outputs = resolve(block_.outputs());
    for (const TensorId input : graph_.inputs) graph_.tensors[input].data = {};
    for (const TensorId output : graph_.outputs) {
      if (graph_.tensors[output].type != DataType::Int4) continue;
      failInput("The output '{}' is int4, which only weights may be (rule tosa-types). Make it int8.",
                graph_.tensors[output].name);
    }

    std::vector<const Node*> computed;
    for (int32_t position = 0; position < std::ssize(nodes); ++position) {
      const Node* node = nodes[position];
      if (node->op() == Op_CONST || node->op() == Op_CONST_SHAPE) continue;
      const std::string name = EnumNameOp(node->op());
      computed.push_back(node);
      graph_.operators.add(
          {.kind = OpKind::TosaUnsupported,
           .typeName = name.empty() ? formatText("OPERATOR_{}", static_cast<uint32_t>(node->op())) : name,
           .inputs = resolve(node->inputs()),
           .outputs = resolve(node->outputs()),
           .listedAt = position});
      for (const TensorId output : graph_.operators[{graph_.operators.size() - 1}].outputs)
        graph_.tensors[output].data = {};
    }
    if (computed.size() > kMaxOperators)
      failInput("The model has more operators than Lateen's limit of {}.", kMaxOperators);
    requireFixedShapes();

    const std::vector<OperatorId> order = executionOrder();
    IdVector<OperatorId, Operator> listed = std::exchange(graph_.operators, {});
    for (const OperatorId id : order) {
      listed[id].source = SourceId{graph_.operators.size()};
      graph_.operators.add(std::move(listed[id]));
    }
    validateGraph(graph_);
    for (const OperatorId id : graph_.operators.ids())
      translate(*computed[order[id.index].index], graph_, graph_.operators[id]);
    return std::move(graph_);
  }

 private:
  [[nodiscard]] SharedBytes bytesOf(const flatbuffers::Vector<uint8_t>* data) const {
    return data != nullptr ? file_.slice(data->data() - file_.data(), data->size()) : SharedBytes();
  }

  void addArray(const Array& array) {
    Tensor tensor{.name = textOf(array.name()), .type = typeOf(array.type()), .isVariable = array.is_variable()};
    if (array.shape() != nullptr) tensor.shape.assign(array.shape()->begin(), array.shape()->end());
    if (array.is_unranked()) tensor.shape = {-1};
    SharedBytes stored = bytesOf(array.data());
    if (stored.empty() && array.offset() > 1) {
      if (array.offset() > file_.size() || array.size() > file_.size() - array.offset()) failDamaged("it is cut short");
      stored = file_.slice(static_cast<size_t>(array.offset()), static_cast<size_t>(array.size()));
    }
    add(std::move(tensor), stored);
  }

  void add(Tensor tensor, const SharedBytes& stored) {
    if (isFixed(tensor)) tensor.data = unpackedData(tensor, stored);
    if (!ids_.try_emplace(tensor.name, TensorId{graph_.tensors.size()}).second) {
      failDamaged(formatText("two tensors are called '{}'", tensor.name));
    }
    graph_.tensors.add(std::move(tensor));
  }

  [[nodiscard]] std::vector<TensorId> resolve(const Names* names) const {
    std::vector<TensorId> ids;
    for (const flatbuffers::String* name : entriesOf(names)) {
      const auto entry = ids_.find(name->str());
      if (entry == ids_.end()) failDamaged(formatText("it has no tensor '{}'", name->str()));
      ids.push_back(entry->second);
    }
    return ids;
  }

  static bool isFixed(const Tensor& tensor) {
    return std::ranges::all_of(tensor.shape, [](int32_t extent) { return extent >= 0; });
  }

  void requireFixedShapes() const {
    std::string list;
    for (const Operator& op : graph_.operators) {
      std::vector<TensorId> operands = op.inputs;
      operands.insert(operands.end(), op.outputs.begin(), op.outputs.end());
      const auto open = std::ranges::find_if_not(operands, [&](TensorId id) { return isFixed(graph_.tensors[id]); });
      if (open == operands.end()) continue;
      list += formatText("\n  {}: '{}' is {}", op.typeName, graph_.tensors[*open].name,
                         toString(graph_.tensors[*open].shape));
    }
    if (list.empty()) return;
    failInput(
        "The NPU needs fixed shapes, and these operators have dynamic ones (rule fixed-shapes). Export the model with "
        "fixed input shapes; in a TFLite file that you convert, clear each tensor's shape_signature.{}",
        list);
  }

  // The file's own order, as far as that lets each operator follow its operands.
  [[nodiscard]] std::vector<OperatorId> executionOrder() const {
    const Uses uses(graph_);
    IdVector<OperatorId, int32_t> waiting(graph_.operators.size());
    std::set<OperatorId> ready;
    for (const OperatorId id : graph_.operators.ids()) {
      for (const TensorId input : graph_.operators[id].inputs) waiting[id] += uses.producer[input].valid() ? 1 : 0;
      if (waiting[id] == 0) ready.insert(id);
    }
    std::vector<OperatorId> order;
    while (!ready.empty()) {
      order.push_back(ready.extract(ready.begin()).value());
      for (const TensorId output : graph_.operators[order.back()].outputs) {
        if (uses.producer[output] != order.back()) continue;
        for (const OperatorId reader : uses.consumers[output]) {
          if (--waiting[reader] == 0) ready.insert(reader);
        }
      }
    }
    if (std::ssize(order) != graph_.operators.size()) failDamaged("its operators form a cycle");
    return order;
  }

  const SharedBytes& file_;
  const Block& block_;
  Graph graph_;
  std::map<std::string, TensorId> ids_;
};

}  // namespace
}  // namespace tosa

Model readTosa(const SharedBytes& file) {
  Model model{.format = ModelFormat::Tosa, .file = file};
  model.subgraphs.push_back(tosa::BlockReader(file, tosa::mainBlock(file)).read());
  validateModel(model);
  return model;
}

}  // namespace lateen
