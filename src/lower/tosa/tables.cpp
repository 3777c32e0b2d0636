#include "lower/tosa/tables.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "lower/pointwise/tables.h"
#include "lower/tosa/operands.h"
#include "reference/interpreter.h"

namespace lateen::tosa {
namespace {

constexpr size_t kIntervals = 512;
constexpr size_t kShortestChain = 3;
constexpr size_t kLongestChain = 24;
constexpr size_t kChainEntries = 256;

// The NPU gives base + ((slope * fraction + 64) >> 7). `entry` maps the table's own pair to the one to use.
template <typename Entry>
Value lookUpPairs(Builder& builder, const Operator& table, const Entry& entry) {
  const std::vector<int64_t> points = builder.tensor(table.inputs[1]).integers();
  std::vector<int16_t> halves;
  for (size_t index = 0; index < kIntervals; ++index) {
    const int64_t slope = points[index + 1] - points[index];
    require(std::in_range<int16_t>(slope), kTableSlopes, "two are {} and {}", points[index], points[index + 1]);
    const std::array<int16_t, 2> pair = entry(static_cast<int16_t>(points[index]), static_cast<int16_t>(slope));
    halves.insert(halves.end(), pair.begin(), pair.end());
  }
  const Kernel copy = pointwise::withByteTable(elementwiseKernel(KernelKind::Copy), toBytes(halves));
  return pointwise::compute(builder, copy, builder.value(table.inputs[0]), std::nullopt, DataType::Int16);
}

bool isChainLink(const Builder& builder, const Operator& op) {
  const bool actsOnElements = isTosaElementwise(op.kind) || op.kind == OpKind::Cast || op.kind == OpKind::Lookup ||
                              op.kind == OpKind::Maximum || op.kind == OpKind::Minimum;
  const bool hasTable = op.kind == OpKind::TosaTable || op.kind == OpKind::Lookup;
  return actsOnElements &&
         std::ranges::all_of(std::span(op.inputs).first(hasTable ? 1 : op.inputs.size()), [&](TensorId id) {
           const Tensor& input = builder.tensor(id);
           return input.isConstant() ? input.elements() == 1 : input.shape == builder.tensor(op.outputs[0]).shape;
         });
}

struct Chain {
  TensorId root;
  int64_t lowest = 0;
  std::vector<const Operator*> operators;  // last first
};

// Walks back, latest value first, until all that is needed is one value with a small range.
std::optional<Chain> chainEndingAt(const Builder& builder, const Operator& last) {
  Chain chain;
  std::set<std::pair<OperatorId, TensorId>> needed;
  for (const Operator* op = &last;
       op != nullptr && isChainLink(builder, *op) && chain.operators.size() < kLongestChain;) {
    chain.operators.push_back(op);
    for (const TensorId input : op->inputs) {
      if (!builder.tensor(input).isConstant()) needed.insert({builder.uses().producer[input], input});
    }
    if (needed.empty()) break;
    chain.root = needed.rbegin()->second;
    needed.erase(std::prev(needed.end()));
    if (needed.empty() && chain.operators.size() >= kShortestChain) {
      const Interval range = intervalOf(builder, chain.root);
      chain.lowest = range.lowest;
      if (range.fits(DataType::Int32) && std::cmp_less(range.highest - range.lowest, kChainEntries)) return chain;
    }
    op = producerOf(builder, chain.root);
  }
  return std::nullopt;
}

std::optional<Bytes> tabulateChain(const Builder& builder, const Chain& chain) {
  Graph small;
  std::map<TensorId, TensorId> counterparts;
  const auto shrink = [&](TensorId& id) {
    const auto [entry, isNew] = counterparts.try_emplace(id);
    if (isNew) {
      Tensor tensor = builder.tensor(id);
      tensor.shape = {static_cast<int32_t>(tensor.isConstant() ? tensor.elements() : kChainEntries)};
      entry->second = small.tensors.add(std::move(tensor));
    }
    id = entry->second;
  };
  TensorId root = chain.root;
  shrink(root);
  const DataType type = small.tensors[root].type;
  Bytes values(kChainEntries * byteSize(type));
  for (int64_t entry = 0; std::cmp_less(entry, kChainEntries); ++entry) {
    storeInteger(type, values.data() + (entry * byteSize(type)), std::min(chain.lowest + entry, maxValue(type)));
  }
  small.tensors[root].data = SharedBytes(values);
  for (size_t index = chain.operators.size(); index-- > 0;) {
    Operator op = *chain.operators[index];
    std::ranges::for_each(op.inputs, shrink);
    shrink(op.outputs[0]);
    const std::optional<std::vector<Bytes>> results = reference::evaluate(small, op);
    if (!results) return std::nullopt;
    values = results->front();
    small.tensors[op.outputs[0]].data = SharedBytes(values);
  }
  return values;
}

}  // namespace

void lowerTable(Builder& builder, const Operator& op) {
  if (tryChainTable(builder, op)) return;
  using Pair = std::array<int16_t, 2>;
  const Value bases = lookUpPairs(builder, op, [](int16_t base, int16_t /*slope*/) { return Pair{base, 0}; });
  const Value slopes = lookUpPairs(builder, op, [](int16_t /*base*/, int16_t slope) { return Pair{slope, 0}; });
  const Value fractions = lookUpPairs(builder, op, [](int16_t /*base*/, int16_t /*slope*/) { return Pair{0, 128}; });
  const auto product = [&](const Value& a, const Value& b) {
    return Wide(builder, pointwise::compute(builder, elementwiseKernel(KernelKind::Mul), a, b, DataType::Int32));
  };
  defineFitting(builder, op, product(bases, pointwise::scalarLike(builder, bases, 128)) + product(slopes, fractions));
}

bool tryRoundedTable(Builder& builder, const Operator& producer, const Operator& rescale) {
  if (producer.kind != OpKind::TosaTable || builder.tensor(rescale.outputs[0]).type != DataType::Int16) return false;
  const auto attributes = rescale.get<TosaRescaleAttributes>();
  const int32_t shift = attributes.shifts[0];
  if (shift < 7 || attributes.multipliers[0] != int64_t{1} << (shift - 7)) return false;
  if ((attributes.roundsTwice && shift > 31) || attributes.outputIsUnsigned) return false;
  attributeTo(builder, producer);
  builder.define(rescale.outputs[0],
                 lookUpPairs(builder, producer, [](int16_t base, int16_t slope) { return std::array{base, slope}; }));
  return true;
}

bool tryChainTable(Builder& builder, const Operator& op) {
  if (!builder.options().optimisations.has(Optimisation::FuseActivations)) return false;
  const std::optional<Chain> chain = chainEndingAt(builder, op);
  const std::optional<Bytes> results = chain ? tabulateChain(builder, *chain) : std::nullopt;
  if (!chain || !results) return false;

  // The table's index is the root less its lowest value, as an int8.
  const DataType type = builder.tensor(op.outputs[0]).type;
  Value index = numberOf(builder, chain->root);
  if (index.type != DataType::Int8 || chain->lowest != INT8_MIN) {
    const Kernel subtract = elementwiseKernel(KernelKind::Sub);
    index = pointwise::compute(builder, subtract, index, pointwise::scalarLike(builder, index, chain->lowest),
                               DataType::Int8, INT8_MIN);
  }
  index = index.withZeroPoint(0);
  if (byteSize(type) == 1) {
    builder.define(op.outputs[0], pointwise::lookUpBytes(builder, index, *results, DataType::Int8).as(type));
    return true;
  }
  std::array<int32_t, kChainEntries> words{};
  for (size_t entry = 0; entry < kChainEntries; ++entry)
    words[entry] = static_cast<int32_t>(loadInteger(type, &(*results)[entry * byteSize(type)]));
  builder.define(op.outputs[0], pointwise::lookUpWords(builder, index, words, type));
  return true;
}

}  // namespace lateen::tosa
