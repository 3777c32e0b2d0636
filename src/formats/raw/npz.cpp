#include "formats/raw/npz.h"

#include <array>

#include "base/error.h"

namespace lateen {
namespace {

constexpr uint32_t kMemberMark = 0x04034B50;
constexpr uint32_t kDirectoryMark = 0x02014B50;
constexpr uint32_t kEndMark = 0x06054B50;

uint32_t zipChecksum(ByteSpan bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t index = 0; index < table.size(); ++index) {
      table[index] = index;
      for (int bit = 0; bit < 8; ++bit) table[index] = (table[index] >> 1) ^ (table[index] % 2 * 0xEDB88320U);
    }
    return table;
  }();
  uint32_t sum = ~0U;
  for (const uint8_t byte : bytes) sum = kTable[(sum ^ byte) & 0xFF] ^ (sum >> 8);
  return ~sum;
}

void putFields(Bytes& bytes, size_t width, std::initializer_list<size_t> values) {
  for (const size_t value : values) {
    for (size_t index = 0; index < width; ++index) bytes.push_back(static_cast<uint8_t>(value >> (8 * index)));
  }
}

ByteSpan zipPart(ByteSpan file, int64_t offset, int64_t size, uint32_t mark = 0) {
  if (offset < 0 || offset + size > std::ssize(file) || (mark != 0 && load<uint32_t>(&file[offset]) != mark)) {
    failInput("The .npz file is cut short or damaged. Copy it, or compile the model, again.");
  }
  return file.subspan(offset, size);
}

}  // namespace

std::map<std::string, ByteSpan> readNpz(ByteSpan file) {
  const uint8_t* end = zipPart(file, std::ssize(file) - 22, 22, kEndMark).data();
  std::map<std::string, ByteSpan> members;
  int64_t next = load<uint32_t>(end + 16);
  for (int remaining = load<uint16_t>(end + 10); remaining > 0; --remaining) {
    const uint8_t* entry = zipPart(file, next, 46, kDirectoryMark).data();
    if (load<uint16_t>(entry + 10) != 0) failInput("The .npz file is compressed. Give it as the compiler wrote it.");
    const ByteSpan name = zipPart(file, next + 46, load<uint16_t>(entry + 28));
    next += 46 + std::ssize(name) + load<uint16_t>(entry + 30) + load<uint16_t>(entry + 32);
    const int64_t start = load<uint32_t>(entry + 42);
    const uint8_t* header = zipPart(file, start, 30, kMemberMark).data();
    const int64_t dataStart = start + 30 + load<uint16_t>(header + 26) + load<uint16_t>(header + 28);
    const std::string key(name.begin(), name.end());
    members[key.substr(0, key.rfind(".npy"))] = zipPart(file, dataStart, load<uint32_t>(entry + 24));
  }
  return members;
}

Bytes writeNpz(const std::vector<NpzMember>& members) {
  constexpr size_t kVersion = 20;
  constexpr size_t kFirstOfJanuary1980 = 0x21;  // the same input gives the same bytes
  Bytes archive;
  Bytes directory;
  for (const auto& [key, npy] : members) {
    const std::string name = key + ".npy";
    Bytes description;  // the same in the member's own header and in the directory
    putFields(description, 2, {kVersion, 0, 0, 0, kFirstOfJanuary1980});
    putFields(description, 4, {zipChecksum(npy), npy.size(), npy.size()});
    putFields(description, 2, {name.size(), 0});

    putFields(directory, 4, {kDirectoryMark});
    putFields(directory, 2, {kVersion});
    directory.insert(directory.end(), description.begin(), description.end());
    putFields(directory, 2, {0, 0, 0});
    putFields(directory, 4, {0, archive.size()});
    directory.insert(directory.end(), name.begin(), name.end());

    putFields(archive, 4, {kMemberMark});
    archive.insert(archive.end(), description.begin(), description.end());
    archive.insert(archive.end(), name.begin(), name.end());
    archive.insert(archive.end(), npy.begin(), npy.end());
  }
  const size_t directoryOffset = archive.size();
  archive.insert(archive.end(), directory.begin(), directory.end());
  putFields(archive, 4, {kEndMark});
  putFields(archive, 2, {0, 0, members.size(), members.size()});
  putFields(archive, 4, {directory.size(), directoryOffset});
  putFields(archive, 2, {0});
  return archive;
}

}  // namespace lateen
