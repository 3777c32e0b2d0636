#include "formats/raw/npz.h"

#include <array>

namespace lateen {
namespace {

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

}  // namespace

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

    putFields(directory, 4, {0x02014B50});
    putFields(directory, 2, {kVersion});
    directory.insert(directory.end(), description.begin(), description.end());
    putFields(directory, 2, {0, 0, 0});
    putFields(directory, 4, {0, archive.size()});
    directory.insert(directory.end(), name.begin(), name.end());

    putFields(archive, 4, {0x04034B50});
    archive.insert(archive.end(), description.begin(), description.end());
    archive.insert(archive.end(), name.begin(), name.end());
    archive.insert(archive.end(), npy.begin(), npy.end());
  }
  const size_t directoryOffset = archive.size();
  archive.insert(archive.end(), directory.begin(), directory.end());
  putFields(archive, 4, {0x06054B50});
  putFields(archive, 2, {0, 0, members.size(), members.size()});
  putFields(archive, 4, {directory.size(), directoryOffset});
  putFields(archive, 2, {0});
  return archive;
}

}  // namespace lateen
