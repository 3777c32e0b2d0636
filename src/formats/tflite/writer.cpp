#include "formats/tflite/writer.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_map>

#include "base/error.h"
#include "formats/tflite/conventions.h"
#include "formats/tflite/table_copier.h"
#include "graph/text_form.h"

namespace lateen {
namespace {

using Position = TableCopier::Position;
using Changes = std::vector<TableCopier::Change>;

template <typename Table>
const Table* entryOf(const flatbuffers::Vector<flatbuffers::Offset<Table>>* tables, int32_t index) {
  return index >= 0 && std::cmp_less(index, tflite::sizeOf(tables)) ? tables->Get(index) : nullptr;
}

Bytes packNibbles(const Tensor& tensor) {
  const auto count = static_cast<size_t>(tensor.elements());
  Bytes packed((count + 1) / 2);
  for (size_t i = 0; i < count; ++i) packed[i / 2] |= (tensor.data.data()[i] & 15) << (i % 2 * 4);
  return packed;
}

// Block-wise and multi-axis quantisation keep their scales and zero points in other tensors.
template <typename Visit>
void visitQuantizationTensors(const tflite::Tensor* stored, Visit visit) {
  if (!stored || !stored->quantization()) return;
  if (const auto* details = stored->quantization()->details_as_BlockwiseQuantization()) visit(*details);
  if (const auto* details = stored->quantization()->details_as_MultiAxisQuantization()) visit(*details);
}

// The index that each tensor of a subgraph has in the new file.
class TensorNumbering {
 public:
  TensorNumbering(const Graph& graph, const tflite::SubGraph* stored, const std::vector<TensorId>& alsoUsed,
                  int32_t placeholders)
      : numbers_(graph.tensors.size(), -1), kept_(placeholders) {
    keep(alsoUsed);
    keep(graph.inputs);
    keep(graph.outputs);
    for (const Operator& op : graph.operators) {
      keep(op.inputs);
      keep(op.outputs);
      keep(op.intermediates);
    }
    for (const TensorId id : graph.tensors.ids()) {
      if (numbers_[id] < 0 || !stored) continue;
      visitQuantizationTensors(entryOf(stored->tensors(), id.index), [&](const auto& details) {
        keep({TensorId{details.scales()}, TensorId{details.zero_points()}});
      });
    }
    for (const TensorId id : graph.tensors.ids()) {
      if (numbers_[id] < 0) continue;
      numbers_[id] = static_cast<int32_t>(kept_.size());
      kept_.push_back(id);
    }
  }

  [[nodiscard]] const std::vector<TensorId>& kept() const { return kept_; }  // invalid for a placeholder
  [[nodiscard]] int32_t operator[](TensorId id) const { return exists(id) ? numbers_[id] : -1; }

 private:
  [[nodiscard]] bool exists(TensorId id) const { return id.valid() && id.index < numbers_.size(); }
  void keep(const std::vector<TensorId>& ids) {
    for (const TensorId id : ids) {
      if (exists(id)) numbers_[id] = 0;
    }
  }

  IdVector<TensorId, int32_t> numbers_;
  std::vector<TensorId> kept_;
};

class TfliteWriter {
 public:
  TfliteWriter(const Model& source, const Graph& main)
      : source_(source),
        main_(main),
        stored_(source.format == ModelFormat::Tflite && !source.file.empty() ? tflite::GetModel(source.file.data())
                                                                             : nullptr),
        copier_(source.file.span(), builder_),
        buffers_{copier_.copy<tflite::Buffer>(nullptr)} {}

  Bytes write(const IdVector<TensorId, int32_t>& arenaOffsets) {
    std::vector<Position> subgraphs;
    for (int32_t index = 0; index < std::max<int64_t>(1, std::ssize(source_.subgraphs)); ++index) {
      subgraphs.push_back(addSubgraph(index));
    }
    using Fields = tflite::Model;
    Changes changes{
        {Fields::VT_VERSION, tflite::kSchemaVersion},           {Fields::VT_SUBGRAPHS, copier_.addTables(subgraphs)},
        {Fields::VT_OPERATOR_CODES, copier_.addTables(codes_)}, {Fields::VT_METADATA, addMetadata(arenaOffsets)},
        {Fields::VT_METADATA_BUFFER, addMetadataBuffers()},     {Fields::VT_SIGNATURE_DEFS, addSignatures()}};
    changes.push_back({Fields::VT_BUFFERS, copier_.addTables(buffers_)});
    builder_.Finish(flatbuffers::Offset<void>(copier_.copy(stored_, changes)), tflite::ModelIdentifier());
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  uint32_t addBuffer(const SharedBytes& bytes, bool mayShare = true) {
    if (bytes.empty()) return 0;
    const auto next = static_cast<uint32_t>(buffers_.size());
    if (mayShare) {
      const std::string_view content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      const auto [entry, isNew] = bufferByContent_.try_emplace(content, next, bytes);
      if (!isNew) return entry->second.first;
    }
    buffers_.push_back(
        copier_.copy<tflite::Buffer>(nullptr, {{tflite::Buffer::VT_DATA, copier_.addBytes(bytes.span())}}));
    return next;
  }

  Position addIndices(const std::vector<TensorId>& ids, const TensorNumbering& numbers) {
    std::vector<int32_t> indices(ids.size());
    std::ranges::transform(ids, indices.begin(), [&](TensorId id) { return numbers[id]; });
    return builder_.CreateVector(indices).o;
  }

  Changes describeNewTensor(const Tensor& tensor) {
    const auto type = std::ranges::find(tflite::kTensorTypes, tensor.type, [](auto pair) { return pair.second; });
    ensure(type != tflite::kTensorTypes.end(), "a new tensor has a type that TFLite knows");
    Changes changes{{tflite::Tensor::VT_TYPE, static_cast<uint32_t>(type->first)},
                    {tflite::Tensor::VT_NAME, builder_.CreateString(tensor.name).o}};
    if (Quantization quantization = tensor.quantization; !quantization.scales.empty()) {
      quantization.zeroPoints.resize(quantization.scales.size(), quantization.zeroPoint());
      using Fields = tflite::QuantizationParameters;
      const Changes fields{{Fields::VT_SCALE, builder_.CreateVector(quantization.scales).o},
                           {Fields::VT_ZERO_POINT, builder_.CreateVector(quantization.zeroPoints).o},
                           {Fields::VT_QUANTIZED_DIMENSION, static_cast<uint32_t>(quantization.axis)}};
      changes.push_back({tflite::Tensor::VT_QUANTIZATION, copier_.copy<Fields>(nullptr, fields)});
    }
    return changes;
  }

  Position addTensor(const Tensor& tensor, const tflite::Tensor* stored, const TensorNumbering& numbers) {
    Changes changes = stored ? Changes{} : describeNewTensor(tensor);
    visitQuantizationTensors(stored, [&]<typename Details>(const Details& details) {
      const Position renumbered = copier_.copy(
          &details, {{Details::VT_SCALES, static_cast<uint32_t>(numbers[TensorId{details.scales()}])},
                     {Details::VT_ZERO_POINTS, static_cast<uint32_t>(numbers[TensorId{details.zero_points()}])}});
      changes.push_back(
          {tflite::Tensor::VT_QUANTIZATION,
           copier_.copy(stored->quantization(), {{tflite::QuantizationParameters::VT_DETAILS, renumbered}})});
    });
    const bool isUnpacked = tensor.type == DataType::Int4 && !tensor.isSparse && !tensor.data.empty();
    const SharedBytes data = isUnpacked ? SharedBytes(packNibbles(tensor)) : tensor.data;
    changes.push_back({tflite::Tensor::VT_BUFFER, addBuffer(data, !tensor.isVariable)});
    changes.push_back({tflite::Tensor::VT_IS_VARIABLE, tensor.isVariable ? 1U : 0U});
    if (!stored || !tensor.shape.empty())
      changes.push_back({tflite::Tensor::VT_SHAPE, builder_.CreateVector(tensor.shape).o});
    return copier_.copy(stored, changes);
  }

  uint32_t addOperatorCode(const Operator& op, const tflite::Operator* stored) {
    const tflite::OperatorCode* code = stored ? stored_->operator_codes()->Get(stored->opcode_index()) : nullptr;
    const auto [entry, isNew] =
        codeIndices_.try_emplace({stored ? int64_t{stored->opcode_index()} : -1, op.typeName}, codes_.size());
    if (!isNew) return entry->second;
    using Fields = tflite::OperatorCode;
    codes_.push_back(code ? copier_.copy(code)
                          : copier_.copy(code, {{Fields::VT_DEPRECATED_BUILTIN_CODE, tflite::BuiltinOperator_CUSTOM},
                                                {Fields::VT_BUILTIN_CODE, tflite::BuiltinOperator_CUSTOM},
                                                {Fields::VT_CUSTOM_CODE, builder_.CreateString(op.typeName).o}}));
    return entry->second;
  }

  Position addOperator(const Operator& op, const tflite::Operator* stored, const TensorNumbering& numbers) {
    ensure(stored || op.kind == OpKind::Custom, "a new operator is a custom one");
    using Fields = tflite::Operator;
    Changes changes{{Fields::VT_OPCODE_INDEX, addOperatorCode(op, stored)},
                    {Fields::VT_INPUTS, addIndices(op.inputs, numbers)},
                    {Fields::VT_OUTPUTS, addIndices(op.outputs, numbers)},
                    {Fields::VT_INTERMEDIATES, op.intermediates.empty() ? 0 : addIndices(op.intermediates, numbers)},
                    {Fields::VT_LARGE_CUSTOM_OPTIONS_OFFSET, 0},
                    {Fields::VT_LARGE_CUSTOM_OPTIONS_SIZE, 0}};
    const SharedBytes options =
        stored ? tflite::customOptionBytes(source_.file, *stored) : op.get<CustomAttributes>().options;
    if (!options.empty()) changes.push_back({Fields::VT_CUSTOM_OPTIONS, copier_.addBytes(options.span())});
    return copier_.copy(stored, changes);
  }

  // The tensor that a signature's entry stands for now. A pass may have put another in an output's place.
  [[nodiscard]] TensorId signatureTensor(const tflite::SignatureDef& signature, const tflite::TensorMap& entry,
                                         bool isOutput) const {
    const TensorId id{static_cast<int32_t>(entry.tensor_index())};
    if (signature.subgraph_index() != 0 || !isOutput) return id;
    const auto& outputs = source_.subgraphs[0].outputs;
    const size_t position = std::ranges::find(outputs, id) - outputs.begin();
    return position < outputs.size() ? main_.outputs.at(position) : id;
  }

  [[nodiscard]] std::vector<TensorId> tensorsInSignatures(int32_t subgraph) const {
    std::vector<TensorId> ids;
    for (uint32_t i = 0; stored_ && i < tflite::sizeOf(stored_->signature_defs()); ++i) {
      const tflite::SignatureDef& signature = *stored_->signature_defs()->Get(i);
      if (std::cmp_not_equal(signature.subgraph_index(), subgraph)) continue;
      for (const bool isOutput : {false, true}) {
        const auto* entries = isOutput ? signature.outputs() : signature.inputs();
        for (uint32_t j = 0; j < tflite::sizeOf(entries); ++j) {
          ids.push_back(signatureTensor(signature, *entries->Get(j), isOutput));
        }
      }
    }
    return ids;
  }

  // TFLite Micro looks up every subgraph's variables in the main one's part of the plan, and leaves without memory any
  // that it finds an offset for. So the main subgraph starts with as many empty, unplanned tensors as that reaches.
  [[nodiscard]] int32_t placeholdersInMain() const {
    int32_t count = 0;
    for (int32_t index = 1; stored_ && index < std::ssize(source_.subgraphs); ++index) {
      const Graph& graph = source_.subgraphs[index];
      if (std::ranges::none_of(graph.tensors, &Tensor::isVariable)) continue;
      const TensorNumbering numbers(graph, stored_->subgraphs()->Get(index), tensorsInSignatures(index), 0);
      for (const TensorId id : numbers.kept()) {
        if (graph.tensors[id].isVariable) count = std::max(count, numbers[id] + 1);
      }
    }
    return count;
  }

  // A runtime prepares even a subgraph that nothing calls, so one whose CALL_ONCE has gone is written empty.
  [[nodiscard]] bool isRetired(int32_t index) const {
    const auto callsOnce = [&](const Operator& op) {
      return op.kind == OpKind::CallOnce && op.get<CallAttributes>().subgraphs == std::vector{index};
    };
    return std::ranges::any_of(source_.subgraphs[0].operators, callsOnce) &&
           std::ranges::none_of(main_.operators, callsOnce);
  }

  Position addSubgraph(int32_t index) {
    Graph graph = index == 0 ? main_ : source_.subgraphs[index];
    if (index > 0 && isRetired(index)) graph.operators = {};
    const tflite::SubGraph* stored = stored_ ? stored_->subgraphs()->Get(index) : nullptr;
    const TensorNumbering& numbers =
        numberings_.emplace_back(graph, stored, tensorsInSignatures(index), index == 0 ? placeholdersInMain() : 0);
    const Tensor placeholder{.type = DataType::UInt8, .shape = {0}};
    std::vector<Position> tensors;
    for (const TensorId id : numbers.kept()) {
      const Tensor& tensor = id.valid() ? graph.tensors[id] : placeholder;
      tensors.push_back(addTensor(tensor, stored ? entryOf(stored->tensors(), id.index) : nullptr, numbers));
    }
    std::vector<Position> operators;
    for (const Operator& op : graph.operators) {
      ensure(!stored || !op.source.valid() || hasSourceOptions(op, source_.subgraphs[index]),
             "an operator on the CPU has the kind and options that the file gives it");
      operators.push_back(addOperator(op, stored ? entryOf(stored->operators(), op.source.index) : nullptr, numbers));
    }
    using Fields = tflite::SubGraph;
    Changes changes{{Fields::VT_TENSORS, copier_.addTables(tensors)},
                    {Fields::VT_OPERATORS, copier_.addTables(operators)},
                    {Fields::VT_INPUTS, addIndices(graph.inputs, numbers)},
                    {Fields::VT_OUTPUTS, addIndices(graph.outputs, numbers)}};
    if (!stored) changes.push_back({Fields::VT_NAME, builder_.CreateString(graph.name).o});
    return copier_.copy(stored, changes);
  }

  Position addArenaPlan(const IdVector<TensorId, int32_t>& arenaOffsets) {
    std::vector<int32_t> words{0, static_cast<int32_t>(numberings_.size()), 0};
    for (const TensorNumbering& numbers : numberings_) {
      const bool isMain = &numbers == numberings_.data();
      for (const TensorId id : numbers.kept()) {
        words.push_back(isMain && id.valid() && id.index < arenaOffsets.size() ? arenaOffsets[id] : -1);
      }
    }
    words[2] = static_cast<int32_t>(words.size() - 3);
    return copier_.copy<tflite::Metadata>(nullptr,
                                          {{tflite::Metadata::VT_NAME, builder_.CreateString(tflite::kArenaPlanName).o},
                                           {tflite::Metadata::VT_BUFFER, addBuffer(SharedBytes(toBytes(words)))}});
  }

  Position addMetadata(const IdVector<TensorId, int32_t>& arenaOffsets) {
    std::vector<Position> entries;
    for (uint32_t i = 0; stored_ && i < tflite::sizeOf(stored_->metadata()); ++i) {
      const tflite::Metadata* entry = stored_->metadata()->Get(i);
      const std::string_view name = tflite::textOf(entry->name());
      // Both of these number the tensors or operators of the source, and would now mislead a runtime.
      if (name == tflite::kArenaPlanName || name == "model_control_dependencies") continue;
      const uint32_t buffer = addBuffer(tflite::bufferBytes(source_.file, entry->buffer()));
      entries.push_back(copier_.copy(entry, {{tflite::Metadata::VT_BUFFER, buffer}}));
    }
    if (!arenaOffsets.empty()) entries.push_back(addArenaPlan(arenaOffsets));
    return entries.empty() ? 0 : copier_.addTables(entries);
  }

  Position addMetadataBuffers() {
    if (!stored_ || !stored_->metadata_buffer()) return 0;
    std::vector<uint32_t> buffers;
    for (const int32_t index : *stored_->metadata_buffer()) {
      buffers.push_back(addBuffer(tflite::bufferBytes(source_.file, index)));
    }
    return builder_.CreateVector(buffers).o;
  }

  Position addSignatureEntries(const tflite::SignatureDef& signature, bool isOutput) {
    const auto* stored = isOutput ? signature.outputs() : signature.inputs();
    if (!stored) return 0;
    std::vector<Position> entries;
    for (const tflite::TensorMap* entry : *stored) {
      const int32_t index = numberings_[signature.subgraph_index()][signatureTensor(signature, *entry, isOutput)];
      entries.push_back(copier_.copy(entry, {{tflite::TensorMap::VT_TENSOR_INDEX, static_cast<uint32_t>(index)}}));
    }
    return copier_.addTables(entries);
  }

  Position addSignatures() {
    if (!stored_ || !stored_->signature_defs()) return 0;
    std::vector<Position> signatures;
    for (const tflite::SignatureDef* signature : *stored_->signature_defs()) {
      using Fields = tflite::SignatureDef;
      signatures.push_back(copier_.copy(signature, {{Fields::VT_INPUTS, addSignatureEntries(*signature, false)},
                                                    {Fields::VT_OUTPUTS, addSignatureEntries(*signature, true)},
                                                    {kSignatureTagField, 0}}));
    }
    return copier_.addTables(signatures);
  }

  // Deprecated, and a string where the schema only says that the slot is taken.
  static constexpr flatbuffers::voffset_t kSignatureTagField = 10;

  const Model& source_;
  const Graph& main_;
  const tflite::Model* stored_;  // null when the source is not a TFLite file
  flatbuffers::FlatBufferBuilder builder_;
  TableCopier copier_;
  std::vector<Position> buffers_;
  // The bytes beside the index keep the key alive.
  std::unordered_map<std::string_view, std::pair<uint32_t, SharedBytes>> bufferByContent_;
  std::vector<Position> codes_;
  std::map<std::pair<int64_t, std::string>, uint32_t> codeIndices_;
  std::vector<TensorNumbering> numberings_;  // by subgraph
};

}  // namespace

Bytes writeTflite(const Model& source, const Graph& main, const IdVector<TensorId, int32_t>& arenaOffsets) {
  return TfliteWriter(source, main).write(arenaOffsets);
}

}  // namespace lateen
