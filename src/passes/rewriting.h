#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

// What the passes have in common.
namespace lateen {

// Operator types that are to stay on the CPU. The passes neither rewrite nor create one.
using PinnedTypes = std::span<const std::string>;
bool isPinned(PinnedTypes pinned, std::string_view typeName);

// Each element of the output depends only on the inputs' elements at that index, after broadcasting.
bool isElementwise(OpKind kind);

// An 8-bit or 16-bit value that the graph computes, with at most one scale: one that the NPU can move about.
bool isNpuValue(const Tensor& tensor);
// The same bytes mean the same numbers.
bool haveSameEncoding(const Tensor& a, const Tensor& b);

// The elements of an operand that is an integer constant.
std::optional<std::vector<int32_t>> constantOperand(const Graph& graph, const Operator& op, size_t index);
TensorId addConstant(Graph& graph, std::string name, const Shape& shape, const std::vector<int32_t>& elements);
// A new value that is like `model` but for its shape.
TensorId addValueLike(Graph& graph, TensorId model, const Shape& shape);

// Axis i of the result is axis order[i] of the operand, as in TRANSPOSE.
using Permutation = std::vector<int32_t>;

template <typename T>
std::vector<T> permuted(const std::vector<T>& items, const Permutation& order) {
  std::vector<T> result;
  result.reserve(order.size());
  for (const int32_t axis : order) result.push_back(items.at(axis));
  return result;
}
Permutation inverted(const Permutation& order);

// Of a TRANSPOSE that only moves an NPU value.
std::optional<Permutation> permutationOf(const Graph& graph, const Operator& op);
// RESHAPE, SQUEEZE or EXPAND_DIMS of an NPU value.
bool isPlainReshape(const Graph& graph, const Operator& op);
Operator makeTranspose(Graph& graph, TensorId from, TensorId to, const Permutation& order, SourceId source);

}  // namespace lateen
