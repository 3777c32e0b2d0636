#include "passes/choose_axis_order.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "passes/permute_operator.h"

namespace lateen {
namespace {

constexpr int kHighestRankToReorder = 5;
constexpr int kLongestRearrangement = 8;

// A value as the lowering sees it after transposes and reshapes: the elements stay put and the strides change.
struct Layout {
  Shape shape;
  std::vector<int64_t> strides;
  int copies = 0;  // that its reshapes needed

  explicit Layout(const Shape& dense) : shape(dense), strides(denseStrides(dense)) {}

  void transpose(const Permutation& order) {
    shape = permuted(shape, order);
    strides = permuted(strides, order);
  }

  void reshape(const Shape& newShape) {
    std::vector<int64_t> newStrides(newShape.size());
    size_t axis = shape.size();
    int64_t extent = 1;  // what is left of the axes taken so far
    int64_t stride = 1;
    for (size_t newAxis = newShape.size(); newAxis-- > 0;) {
      while (extent % newShape[newAxis] != 0) {
        if (shape[--axis] == 1) continue;
        if (extent == 1) stride = strides[axis];
        if (strides[axis] != stride * extent) return copyTo(newShape);
        extent *= shape[axis];
      }
      newStrides[newAxis] = stride;
      stride *= newShape[newAxis];
      extent /= newShape[newAxis];
    }
    shape = newShape;
    strides = std::move(newStrides);
  }

  void copyTo(const Shape& newShape) {
    shape = newShape;
    strides = denseStrides(newShape);
    ++copies;
  }

  // The elements to move one by one before a kernel can read it. Moving whole runs of channels costs far less.
  [[nodiscard]] int64_t cost() const {
    size_t axis = shape.size();
    while (axis > 0 && shape[axis - 1] == 1) --axis;
    return elementCount(shape) * (copies + (axis > 0 && strides[axis - 1] != 1 ? 1 : 0));
  }
};

struct Region {
  std::vector<OperatorId> operators;
  std::set<TensorId> inputs;
  std::set<TensorId> outputs;
};

class AxisOrderChooser {
 public:
  AxisOrderChooser(Graph& graph, PinnedTypes pinned)
      : graph_(graph), uses_(graph), flexible_(graph.operators.size()), regionOf_(graph.operators.size(), -1) {
    for (const OperatorId id : graph.operators.ids()) {
      const Operator& op = graph.operators[id];
      flexible_[id] = !isPinned(pinned, op.typeName) && worksInAnyAxisOrder(graph, op);
    }
  }

  void run() {
    for (const OperatorId id : graph_.operators.ids()) {
      if (!flexible_[id] || regionOf_[id] >= 0) continue;
      const Region region = growRegion(id);
      orders_.push_back(bestOrder(region));
      if (!std::ranges::is_sorted(orders_.back())) fixEdges(region);
    }
    IdVector<OperatorId, Operator> operators;
    for (const OperatorId id : graph_.operators.ids()) {
      if (regionOf_[id] < 0 || std::ranges::is_sorted(orders_[regionOf_[id]])) {
        operators.add(graph_.operators[id]);
      } else {
        addPermuted(operators, graph_.operators[id], regionOf_[id]);
      }
    }
    graph_.operators = std::move(operators);
  }

 private:
  Region growRegion(OperatorId seed) {
    Region region;
    const auto join = [&](OperatorId id) {
      if (!id.valid() || !flexible_[id]) return false;
      if (regionOf_[id] < 0) region.operators.push_back(id);
      regionOf_[id] = static_cast<int32_t>(orders_.size());
      return true;
    };
    join(seed);
    for (size_t next = 0; next < region.operators.size();) {
      const Operator& op = graph_.operators[region.operators[next++]];
      for (const TensorId input : op.inputs) {
        if (!graph_.tensors[input].isConstant() && !join(uses_.producer[input])) region.inputs.insert(input);
      }
      for (const TensorId output : op.outputs) {
        if (uses_.isOutput[output]) region.outputs.insert(output);
        for (const OperatorId reader : uses_.consumers[output]) {
          if (!join(reader)) region.outputs.insert(output);
        }
      }
    }
    return region;
  }

  [[nodiscard]] bool rearranges(OperatorId id) const {
    if (!id.valid() || settled_.contains(id)) return false;
    return permutationOf(graph_, graph_.operators[id]) || isPlainReshape(graph_, graph_.operators[id]);
  }

  // A later region must not count on cancelling the same transposes again.
  void fixEdges(const Region& region) {
    for (const TensorId input : region.inputs) settled_.insert(uses_.producer[input]);
    for (const TensorId output : region.outputs) {
      settled_.insert(uses_.consumers[output].begin(), uses_.consumers[output].end());
    }
  }

  void apply(Layout& layout, OperatorId id) const {
    const Operator& op = graph_.operators[id];
    if (const std::optional<Permutation> order = permutationOf(graph_, op)) {
      layout.transpose(*order);
    } else {
      layout.reshape(graph_.tensors[op.outputs[0]].shape);
    }
  }

  [[nodiscard]] Layout layoutOf(TensorId value, int depth = 0) const {
    const OperatorId producer = uses_.producer[value];
    if (depth == kLongestRearrangement || !rearranges(producer)) return Layout(graph_.tensors[value].shape);
    Layout layout = layoutOf(graph_.operators[producer].inputs[0], depth + 1);
    apply(layout, producer);
    return layout;
  }

  // Readers in the region, which only the first step can have, pay nothing.
  [[nodiscard]] int64_t costToRead(TensorId value, const Layout& layout, int depth = 0) const {
    int64_t cost = 0;
    bool readAsItIs = uses_.isOutput[value];
    for (const OperatorId reader : uses_.consumers[value]) {
      if (depth < kLongestRearrangement && rearranges(reader) && graph_.operators[reader].inputs[0] == value) {
        Layout next = layout;
        apply(next, reader);
        cost += costToRead(graph_.operators[reader].outputs[0], next, depth + 1);
      } else {
        readAsItIs = readAsItIs || depth > 0 || !flexible_[reader];
      }
    }
    return cost + (readAsItIs ? layout.cost() : 0);
  }

  [[nodiscard]] int64_t costOf(const Region& region, const Permutation& order) const {
    int64_t cost = 0;
    for (const TensorId input : region.inputs) {
      Layout layout = layoutOf(input);
      layout.transpose(order);
      cost += layout.cost();
    }
    for (const TensorId output : region.outputs) {
      Layout layout(permuted(graph_.tensors[output].shape, order));
      layout.transpose(inverted(order));
      cost += costToRead(output, layout);
    }
    return cost;
  }

  // The candidates are the orders in which inputs already lie, and those that readers transpose outputs to.
  [[nodiscard]] Permutation bestOrder(const Region& region) const {
    Permutation best(graph_.tensors[graph_.operators[region.operators[0]].outputs[0]].rank());
    std::iota(best.begin(), best.end(), 0);
    if (best.size() > kHighestRankToReorder) return best;
    std::set<Permutation> candidates;
    for (const TensorId input : region.inputs) {
      const Layout layout = layoutOf(input);
      Permutation order = best;
      std::ranges::stable_sort(order, std::greater(), [&](int32_t axis) { return layout.strides[axis]; });
      candidates.insert(order);
    }
    for (const TensorId output : region.outputs) {
      for (const OperatorId reader : uses_.consumers[output]) {
        if (auto order = permutationOf(graph_, graph_.operators[reader])) candidates.insert(std::move(*order));
      }
    }
    int64_t bestCost = costOf(region, best);
    for (const Permutation& order : candidates) {
      const int64_t cost = costOf(region, order);
      if (cost >= bestCost) continue;
      best = order;
      bestCost = cost;
    }
    return best;
  }

  // Every result is transposed back; those that nothing outside the region reads are then dead.
  void addPermuted(IdVector<OperatorId, Operator>& operators, Operator op, int32_t region) {
    const Permutation& order = orders_[region];
    const auto addCounterpart = [&](TensorId value) {
      return counterparts_[{region, value}] = addValueLike(graph_, value, permuted(graph_.tensors[value].shape, order));
    };
    permuteParameters(graph_, op, order);
    for (TensorId& input : op.inputs) {
      if (graph_.tensors[input].isConstant()) continue;
      if (!counterparts_.contains({region, input})) {
        operators.add(makeTranspose(graph_, input, addCounterpart(input), order, op.source));
      }
      input = counterparts_.at({region, input});
    }
    const std::vector<TensorId> results = op.outputs;
    std::ranges::transform(results, op.outputs.begin(), addCounterpart);
    operators.add(op);
    for (size_t i = 0; i < results.size(); ++i) {
      operators.add(makeTranspose(graph_, op.outputs[i], results[i], inverted(order), op.source));
    }
  }

  Graph& graph_;
  const Uses uses_;
  IdVector<OperatorId, bool> flexible_;
  IdVector<OperatorId, int32_t> regionOf_;
  std::vector<Permutation> orders_;  // by region
  std::set<OperatorId> settled_;
  std::map<std::pair<int32_t, TensorId>, TensorId> counterparts_;
};

}  // namespace

void chooseAxisOrder(Graph& graph, PinnedTypes pinned) {
  const auto isTranspose = [](const Operator& op) { return op.kind == OpKind::Transpose; };
  if (isPinned(pinned, "TRANSPOSE") || std::ranges::none_of(graph.operators, isTranspose)) return;
  AxisOrderChooser(graph, pinned).run();
}

}  // namespace lateen
