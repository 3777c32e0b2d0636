#pragma once

#include "base/bytes.h"
#include "base/data_type.h"
#include "base/shape.h"

namespace lateen {

// A NumPy array, with its elements in row-major order.
struct NpyArray {
  DataType type = DataType::Int8;
  Shape shape;
  Bytes data;
};

// Throws InputError unless the file is a whole .npy array of numbers.
NpyArray readNpy(ByteSpan file);
ByteSpan npyData(ByteSpan file);  // all that follows the header, whatever its type
Bytes writeNpy(const NpyArray& array);
// For elements that are not numbers. `description` is NumPy's own, such as "|S16".
Bytes writeNpy(std::string_view description, const Shape& shape, ByteSpan data);

}  // namespace lateen
