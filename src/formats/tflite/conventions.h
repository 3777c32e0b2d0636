#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "base/data_type.h"
#include "tflite_generated.h"

// What the reader and the writer must agree on. Only they include this, as the generated header is slow to compile.
namespace lateen::tflite {

inline constexpr uint32_t kSchemaVersion = 3;
inline constexpr std::string_view kArenaPlanName = "OfflineMemoryAllocation";

inline constexpr std::array<std::pair<TensorType, DataType>, 14> kTensorTypes{{
    {TensorType_BOOL, DataType::Bool},
    {TensorType_INT4, DataType::Int4},
    {TensorType_INT8, DataType::Int8},
    {TensorType_UINT8, DataType::UInt8},
    {TensorType_INT16, DataType::Int16},
    {TensorType_UINT16, DataType::UInt16},
    {TensorType_INT32, DataType::Int32},
    {TensorType_UINT32, DataType::UInt32},
    {TensorType_INT64, DataType::Int64},
    {TensorType_INT64, DataType::Int48},
    {TensorType_UINT64, DataType::UInt64},
    {TensorType_FLOAT16, DataType::Float16},
    {TensorType_FLOAT32, DataType::Float32},
    {TensorType_FLOAT64, DataType::Float64},
}};

// An absent vector is an empty one.
template <typename T>
uint32_t sizeOf(const flatbuffers::Vector<T>* vector) {
  return vector ? vector->size() : 0;
}

inline std::string_view textOf(const flatbuffers::String* text) { return text ? text->string_view() : ""; }

// Where a buffer's bytes are: in the flatbuffer, or after it. Throws InputError if they are outside the file.
SharedBytes bufferBytes(const SharedBytes& file, uint32_t index);
SharedBytes customOptionBytes(const SharedBytes& file, const Operator& op);

}  // namespace lateen::tflite
