#pragma once

#include <flatbuffers/flatbuffers.h>

#include <map>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace lateen {

// Copies tables of a verified flatbuffer, and all that they point to, into a new one.
class TableCopier {
 public:
  using Position = flatbuffers::uoffset_t;  // in the builder; 0 is none

  // A field's new value: a small scalar, or the position of something already built. Zero leaves the field out.
  struct Change {
    flatbuffers::voffset_t field;
    uint32_t value;
  };

  TableCopier(ByteSpan file, flatbuffers::FlatBufferBuilder& builder) : file_(file), builder_(builder) {}

  // With a null table, the result has only the changes.
  template <typename Table>
  Position copy(const Table* table, const std::vector<Change>& changes = {}) {
    return copyTable(reinterpret_cast<const uint8_t*>(table), *Table::MiniReflectTypeTable(), changes);
  }

  Position addBytes(ByteSpan bytes);  // as a vector, aligned to 16
  Position addTables(const std::vector<Position>& tables);

 private:
  Position copyTable(const uint8_t* table, const flatbuffers::TypeTable& type, const std::vector<Change>& changes);
  Position copyChild(const uint8_t* table, const flatbuffers::TypeTable& type, size_t index);
  Position copyVector(const uint8_t* vector, flatbuffers::TypeCode code, const flatbuffers::TypeTable* elementType);
  Position copyUnionMember(const uint8_t* table, const flatbuffers::TypeTable& unionType, uint8_t tag);
  Position copyUnknownTable(const uint8_t* table);
  [[nodiscard]] ByteSpan checked(int64_t offset, int64_t size) const;

  ByteSpan file_;
  flatbuffers::FlatBufferBuilder& builder_;
  std::map<std::pair<const uint8_t*, uintptr_t>, Position> copied_;  // by address and type: what was shared stays so
};

}  // namespace lateen
