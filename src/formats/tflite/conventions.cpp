#include "formats/tflite/conventions.h"

#include "base/error.h"

namespace lateen::tflite {
namespace {

SharedBytes bytesInsideOrAfter(const SharedBytes& file, const flatbuffers::Vector<uint8_t>* inside, uint64_t offset,
                               uint64_t size) {
  if (sizeOf(inside) > 0) return file.slice(inside->data() - file.data(), inside->size());
  if (offset <= 1) return {};  // 1 is the converter's placeholder
  if (offset > file.size() || size > file.size() - offset) {
    failInput("The model is cut short: it has {} bytes, but refers to {} at offset {}. Copy or download it again.",
              file.size(), size, offset);
  }
  return file.slice(offset, size);
}

}  // namespace

SharedBytes bufferBytes(const SharedBytes& file, uint32_t index) {
  const auto* buffers = GetModel(file.data())->buffers();
  if (index >= sizeOf(buffers)) {
    if (index == 0) return {};
    failInput("The model is not valid: it refers to buffer {}, and there are {}. Export it again.", index,
              sizeOf(buffers));
  }
  const Buffer& buffer = *buffers->Get(index);
  return bytesInsideOrAfter(file, buffer.data(), buffer.offset(), buffer.size());
}

SharedBytes customOptionBytes(const SharedBytes& file, const Operator& op) {
  return bytesInsideOrAfter(file, op.custom_options(), op.large_custom_options_offset(),
                            op.large_custom_options_size());
}

}  // namespace lateen::tflite
