#pragma once

#include <emscripten/val.h>

#include "base/bytes.h"

namespace lateen {

// Valid only until the module's memory next grows.
inline emscripten::val viewOf(ByteSpan bytes) {
  return emscripten::val(emscripten::typed_memory_view(bytes.size(), bytes.data()));
}

// Bytes cross in either direction as copies, so JavaScript never has anything to free.
inline emscripten::val toUint8Array(ByteSpan bytes) { return viewOf(bytes).call<emscripten::val>("slice"); }

inline Bytes fromUint8Array(const emscripten::val& array) {
  Bytes bytes(array["length"].as<size_t>());
  viewOf(bytes).call<void>("set", array);
  return bytes;
}

}  // namespace lateen
