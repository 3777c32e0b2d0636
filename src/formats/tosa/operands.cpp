#include "formats/tosa/operands.h"

#include <algorithm>

namespace lateen::tosa {

void Operands::expectInputs(size_t inputs) const {
  expect(count() == inputs && op_.outputs.size() == 1, Cause::Malformed, "it has {} inputs and {} outputs", count(),
         op_.outputs.size());
  for (size_t index = 0; index <= inputs; ++index) {
    const Tensor& tensor = index < inputs ? input(index) : output();
    expect(tensor.elements() > 0 || tensor.type == DataType::Int64, Cause::Malformed, "'{}' is {}, with no elements",
           tensor.name, toString(tensor.shape));
  }
}

void Operands::expectTypes(bool condition) const {
  if (condition) return;
  std::string types;
  for (size_t index = 0; index < std::min<size_t>(count(), 3); ++index) {
    if (index == 0 || input(index).type != DataType::Int64)
      types += formatText("{}{}", index == 0 ? "" : ", ", toString(input(index).type));
  }
  expect(false, Cause::Types, "it takes {} to {}", types, toString(output().type));
}

void Operands::expectShapes(bool condition) const {
  if (condition) return;
  const bool isBinary = count() > 1 && input(1).rank() > 1;
  expect(false, Cause::Malformed, "it leads from {}{} to {}", toString(input(0).shape),
         isBinary ? " and " + toString(input(1).shape) : "", toString(output().shape));
}

void Operands::expectOneType(std::initializer_list<DataType> types, size_t first, size_t end) const {
  expectTypes(isOneOf(output().type, types));
  for (size_t index = first; index < end; ++index) expectTypes(input(index).type == output().type);
}

void Operands::expectBroadcast(size_t inputs) const {
  Shape shape(output().shape.size(), 1);
  for (size_t index = 0; index < inputs; ++index) {
    expectShapes(input(index).rank() <= output().rank());
    const Shape own = withRank(input(index).shape, output().rank());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      expectShapes(own[axis] == 1 || own[axis] == output().shape[axis]);
      if (own[axis] != 1) shape[axis] = own[axis];
    }
  }
  expectShapes(shape == output().shape);
}

std::vector<int32_t> Operands::parameters(size_t index, size_t size) const {
  const Tensor& tensor = input(index);
  expect(std::cmp_equal(tensor.elements(), size), Cause::Malformed, "'{}' has {} elements, not {}", tensor.name,
         tensor.elements(), size);
  if (size == 0) return {};
  expect(tensor.isConstant() && isInteger(tensor.type), Cause::Parameters, "'{}' is not an integer constant",
         tensor.name);
  std::vector<int32_t> values;
  for (const int64_t value : tensor.integers()) {
    expect(std::in_range<int32_t>(value), Cause::Malformed, "'{}' holds {}", tensor.name, value);
    values.push_back(static_cast<int32_t>(value));
  }
  return values;
}

int32_t Operands::zeroPoint(size_t index, DataType type, bool isUnsigned) const {
  const int32_t stored = parameter(index);
  const int32_t zero = isUnsigned ? stored & (type == DataType::Int8 ? 0xFF : 0xFFFF) : stored;
  const bool isAllowed =
      type == DataType::Int8 ? stored >= INT8_MIN && stored <= INT8_MAX : zero == 0 || (isUnsigned && zero == 32768);
  expect(isAllowed, Cause::Malformed, "{} has the zero point {}", toString(type), zero);
  return zero;
}

int32_t Operands::axis(int rank) const {
  const int32_t axis = options<Axis>().axis();
  expect(axis >= 0 && axis < rank, Cause::Malformed, "the axis is {} and the rank {}", axis, rank);
  return axis;
}

TensorId Operands::addConstant(const Shape& shape, const std::vector<int32_t>& elements) {
  return graph_.tensors.add({.name = output().name + "_parameter",
                             .type = DataType::Int32,
                             .shape = shape,
                             .data = SharedBytes(toBytes(elements))});
}

void Operands::become(OpKind kind, std::vector<TensorId> inputs, Attributes attributes) {
  op_.kind = kind;
  op_.inputs = std::move(inputs);
  op_.attributes = std::move(attributes);
}

std::vector<int32_t> listOf(const flatbuffers::Vector<int32_t>* numbers, size_t size) {
  const size_t given = numbers != nullptr ? numbers->size() : 0;
  expect(given == size, Cause::Malformed, "an attribute has {} numbers, not {}", given, size);
  return size > 0 ? std::vector<int32_t>(numbers->begin(), numbers->end()) : std::vector<int32_t>();
}

bool isOneOf(DataType type, std::initializer_list<DataType> types) { return std::ranges::count(types, type) > 0; }

}  // namespace lateen::tosa
