#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "graph/graph.h"
#include "tosa_generated.h"

namespace lateen::tosa {

using Cause = TosaUnsupportedAttributes::Cause;

// Thrown for an operator that can't be read as a supported one.
struct Refusal {
  TosaUnsupportedAttributes reason;
};

template <typename... Args>
void expect(bool condition, Cause cause, fmt::format_string<Args...> found, Args&&... args) {
  if (!condition) throw Refusal{{cause, formatText(found, std::forward<Args>(args)...)}};
}

// One operator of the file, and the checks that turning it into one of the graph has in common. Each throws Refusal.
class Operands {
 public:
  Operands(const Node& node, Graph& graph, Operator& op) : node_(node), graph_(graph), op_(op) {}

  [[nodiscard]] Op code() const { return node_.op(); }
  [[nodiscard]] size_t count() const { return op_.inputs.size(); }
  [[nodiscard]] TensorId id(size_t index) const { return op_.inputs.at(index); }
  // Valid until the next addConstant().
  [[nodiscard]] const Tensor& input(size_t index) const { return graph_.tensors[id(index)]; }
  [[nodiscard]] const Tensor& output() const { return graph_.tensors[op_.outputs.at(0)]; }

  [[nodiscard]] bool hasOptions() const {
    return node_.options() != nullptr &&
           std::cmp_equal(static_cast<int>(node_.options_type()), static_cast<uint32_t>(code()));
  }
  template <typename Table>
  [[nodiscard]] const Table& options() const {
    expect(hasOptions(), Cause::Malformed, "it has no attributes");
    return *static_cast<const Table*>(node_.options());
  }

  void expectInputs(size_t inputs) const;
  void expectTypes(bool condition) const;
  void expectShapes(bool condition) const;
  // The output, and the inputs from `first` up to `end`, have one of these types, all the same.
  void expectOneType(std::initializer_list<DataType> types, size_t first, size_t end) const;
  // The first inputs broadcast to the output.
  void expectBroadcast(size_t inputs) const;

  [[nodiscard]] std::vector<int32_t> parameters(size_t index, size_t size) const;
  [[nodiscard]] int32_t parameter(size_t index) const { return parameters(index, 1).front(); }
  // Of a value of this type.
  [[nodiscard]] int32_t zeroPoint(size_t index, DataType type, bool isUnsigned = false) const;
  [[nodiscard]] int32_t axis(int rank) const;

  TensorId addConstant(const Shape& shape, const std::vector<int32_t>& elements);
  void become(OpKind kind, std::vector<TensorId> inputs, Attributes attributes = {});

 private:
  const Node& node_;
  Graph& graph_;
  Operator& op_;
};

std::vector<int32_t> listOf(const flatbuffers::Vector<int32_t>* numbers, size_t size);
bool isOneOf(DataType type, std::initializer_list<DataType> types);

}  // namespace lateen::tosa
