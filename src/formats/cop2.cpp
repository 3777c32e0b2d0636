#include "formats/cop2.h"

#include "base/error.h"

namespace lateen {

Bytes toCop2(ByteSpan first, int64_t cacheBytes, bool separateIoRegions) {
  constexpr size_t kFirstHeaderBytes = 32;
  ensure(first.size() >= kFirstHeaderBytes && load<uint32_t>(first.data()) == 0x31504F43, "the payload is COP1");
  const ByteSpan commands = first.subspan(kFirstHeaderBytes);
  const auto size = static_cast<uint32_t>(commands.size());
  // Each length counts the bytes that follow it within its part, and the commands start at byte 64.
  Bytes payload = toBytes<uint32_t>({
      0x32504F43,                         // "COP2"
      1,                                  // version 1.0
      size + 48,                          // the length of all entries,
      0,                                  //   in 64 bits
      1,                                  // the entry's type: a command stream
      size + 40,                          // its length
      36,                                 // its metadata's length
      0x4D554556,                         // "VEUM"
      1,                                  // version 1.0
      20,                                 // the length of the five words below
      load<uint32_t>(first.data() + 8),   // the accelerator's configuration
      load<uint32_t>(first.data() + 12),  // the architecture's version
      separateIoRegions ? 2U : 1U,        // addresses are the operator's own, or the network's
      static_cast<uint32_t>(cacheBytes),
      static_cast<uint32_t>(cacheBytes >> 32),
      0xFFFFFFFF,  // padding
  });
  payload.insert(payload.end(), commands.begin(), commands.end());
  return payload;
}

}  // namespace lateen
