#include "formats/tflite/table_copier.h"

#include <algorithm>

#include "base/error.h"
#include "base/integers.h"

namespace lateen {
namespace {

using flatbuffers::TypeCode;
using flatbuffers::TypeTable;

constexpr size_t kVtableHeader = 4;
constexpr size_t kMaxWrittenBytes = size_t{1} << 30;

size_t scalarSize(TypeCode code) {
  switch (code.base_type) {
    case flatbuffers::ET_UTYPE:
    case flatbuffers::ET_BOOL:
    case flatbuffers::ET_CHAR:
    case flatbuffers::ET_UCHAR: return 1;
    case flatbuffers::ET_SHORT:
    case flatbuffers::ET_USHORT: return 2;
    case flatbuffers::ET_LONG:
    case flatbuffers::ET_ULONG:
    case flatbuffers::ET_DOUBLE: return 8;
    default: return 4;
  }
}

bool isReference(TypeCode code) { return code.is_repeating || code.base_type >= flatbuffers::ET_STRING; }

flatbuffers::voffset_t fieldAt(size_t index) { return static_cast<flatbuffers::voffset_t>(kVtableHeader + 2 * index); }

const uint8_t* addressOf(const uint8_t* table, size_t index) {
  return table ? reinterpret_cast<const flatbuffers::Table*>(table)->GetAddressOf(fieldAt(index)) : nullptr;
}

const uint8_t* follow(const uint8_t* reference) { return reference + load<uint32_t>(reference); }

bool hasUnknownFields(const uint8_t* table, const TypeTable& type) {
  const auto vtableSize = load<uint16_t>(table - load<int32_t>(table));
  for (size_t index = type.num_elems; kVtableHeader + 2 * index < vtableSize; ++index) {
    if (addressOf(table, index)) return true;
  }
  return false;
}

}  // namespace

// The verifier has not seen deprecated fields, nor tables of unknown types.
ByteSpan TableCopier::checked(int64_t offset, int64_t size) const {
  if (offset < 0 || offset + size > std::ssize(file_)) failInput("The model is damaged. Copy or export it again.");
  return file_.subspan(offset, size);
}

TableCopier::Position TableCopier::addBytes(ByteSpan bytes) {
  if (builder_.GetSize() + bytes.size() > kMaxWrittenBytes) failInput("The compiled model would be over 1 GiB.");
  builder_.ForceVectorAlignment(bytes.size(), 1, 16);
  return builder_.CreateVector(bytes.data(), bytes.size()).o;
}

TableCopier::Position TableCopier::addTables(const std::vector<Position>& tables) {
  return builder_.CreateVector(std::vector<flatbuffers::Offset<void>>(tables.begin(), tables.end())).o;
}

TableCopier::Position TableCopier::copyTable(const uint8_t* table, const TypeTable& type,
                                             const std::vector<Change>& changes) {
  if (builder_.GetSize() > kMaxWrittenBytes) failInput("The compiled model would be over 1 GiB.");
  std::vector<std::pair<size_t, uint64_t>> fields;
  for (size_t index = 0; index < type.num_elems; ++index) {
    const TypeCode code = type.type_codes[index];
    const auto change = std::ranges::find(changes, fieldAt(index), &Change::field);
    const uint8_t* address = addressOf(table, index);
    uint64_t value = 0;
    if (change != changes.end()) {
      if (change->value != 0) fields.emplace_back(index, change->value);
    } else if (address && isReference(code)) {
      if (const Position child = copyChild(table, type, index)) fields.emplace_back(index, child);
    } else if (address) {
      const ByteSpan scalar = checked(address - file_.data(), static_cast<int64_t>(scalarSize(code)));
      std::memcpy(&value, scalar.data(), scalar.size());
      fields.emplace_back(index, value);
    }
  }
  const auto start = builder_.StartTable();
  for (const size_t size : {8, 4, 2, 1}) {  // widest first, which needs the least padding
    for (const auto& [index, value] : fields) {
      const TypeCode code = type.type_codes[index];
      if (isReference(code)) {
        if (size == 4) builder_.AddOffset(fieldAt(index), flatbuffers::Offset<void>(static_cast<Position>(value)));
      } else if (scalarSize(code) == size) {
        builder_.Align(size);
        builder_.PushBytes(reinterpret_cast<const uint8_t*>(&value), size);
        builder_.TrackField(fieldAt(index), builder_.GetSize());
      }
    }
  }
  return builder_.EndTable(start);
}

TableCopier::Position TableCopier::copyChild(const uint8_t* table, const TypeTable& type, size_t index) {
  const TypeCode code = type.type_codes[index];
  const uint8_t* child = follow(addressOf(table, index));
  const TypeTable* childType =
      code.base_type == flatbuffers::ET_SEQUENCE ? type.type_refs[code.sequence_ref]() : nullptr;
  const bool isUnion = childType && childType->st == flatbuffers::ST_UNION;
  const uint8_t* tagAddress = isUnion ? addressOf(table, index - 1) : nullptr;
  const uint8_t tag = tagAddress ? *tagAddress : 0;
  Position& copy = copied_[{child, reinterpret_cast<uintptr_t>(childType) + tag * 32U + code.base_type}];
  if (copy != 0) return copy;
  if (code.is_repeating) return copy = copyVector(child, code, childType);
  if (isUnion) return copy = copyUnionMember(child, *childType, tag);
  if (childType) return copy = copyTable(child, *childType, {});
  return copy = builder_.CreateString(reinterpret_cast<const flatbuffers::String*>(child)).o;
}

TableCopier::Position TableCopier::copyVector(const uint8_t* vector, TypeCode code, const TypeTable* elementType) {
  const size_t count = load<uint32_t>(vector);
  const uint8_t* elements = vector + 4;
  if (elementType) {
    std::vector<Position> tables(count);
    for (size_t i = 0; i < count; ++i) tables[i] = copyTable(follow(elements + 4 * i), *elementType, {});
    return addTables(tables);
  }
  const size_t size = scalarSize(code);
  if (size == 1) return addBytes({elements, count});
  builder_.StartVector(count, size, size);
  builder_.PushBytes(elements, count * size);
  return builder_.EndVector(count);
}

TableCopier::Position TableCopier::copyUnionMember(const uint8_t* table, const TypeTable& unionType, uint8_t tag) {
  if (tag == 0) return 0;
  if (tag >= unionType.num_elems) return copyUnknownTable(table);
  const TypeTable& type = *unionType.type_refs[unionType.type_codes[tag].sequence_ref]();
  return hasUnknownFields(table, type) ? copyUnknownTable(table) : copyTable(table, type, {});
}

// Without a schema, a number can't be told from a reference. So the table is moved in one piece with everything that
// any of its fields could point to: no number changes, and every reference still holds.
TableCopier::Position TableCopier::copyUnknownTable(const uint8_t* table) {
  const int64_t start = table - file_.data();
  const int64_t vtableStart = start - load<int32_t>(checked(start, 4).data());
  const ByteSpan header = checked(vtableStart, kVtableHeader);
  const ByteSpan vtable = checked(vtableStart, std::max<int64_t>(kVtableHeader, load<uint16_t>(header.data())));
  const int64_t fileEnd = std::ssize(file_);
  const int64_t tableEnd = start + std::max<int64_t>(4, load<uint16_t>(header.data() + 2));
  int64_t end = tableEnd;
  for (size_t entry = kVtableHeader; entry + 2 <= vtable.size(); entry += 2) {
    const int64_t field = start + load<uint16_t>(vtable.data() + entry);
    // A runtime reads a field even if it lies beyond the size that its table claims.
    end = std::max({end, field + 1, std::min(fileEnd, field + 8)});
    if (field == start || field % 4 != 0 || field + 4 > fileEnd) continue;
    const int64_t target = field + load<uint32_t>(checked(field, 4).data());
    if (target < tableEnd || target % 4 != 0 || target + 4 > fileEnd) continue;
    const int64_t count = load<uint32_t>(file_.data() + target);
    // A vector's elements have at most eight bytes, and a string ends in a zero.
    if (count <= fileEnd - target) end = std::max(end, std::min(fileEnd, target + 4 + 8 * count + 1));
  }
  const ByteSpan body = checked(start, end - start);
  const size_t bodyAt = roundUp<size_t>(vtable.size(), 8) + static_cast<size_t>(start % 8);
  Bytes piece(roundUp<size_t>(bodyAt + body.size(), 8));
  std::ranges::copy(vtable, piece.data());
  std::ranges::copy(body, piece.data() + bodyAt);
  store(piece.data() + bodyAt, static_cast<int32_t>(bodyAt));
  builder_.Align(8);
  builder_.PushBytes(piece.data(), piece.size());
  return static_cast<Position>(builder_.GetSize() - bodyAt);
}

}  // namespace lateen
