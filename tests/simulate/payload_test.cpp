#include <gtest/gtest.h>

#include "base/error.h"
#include "simulate/stream_builder.h"

namespace lateen::testing {
namespace {

Bytes firstFormatPayload(uint32_t configuration) {
  return toBytes(
      std::vector<uint32_t>{0x31504F43, 0x00100001, configuration, 0x10066001, 5, 5, 5, 0x00010002, 0xFFFF0000});
}

TEST(Payload, ReadsBothFormats) {
  const Payload first = parsePayload(firstFormatPayload(0x1807));
  EXPECT_EQ(first.accelerator.name, "ethos-u55-128");
  EXPECT_EQ(first.commands, std::vector<uint32_t>{0xFFFF0000});

  const Payload second = parsePayload(toBytes(std::vector<uint32_t>{
      0x32504F43, 1, 52, 0, 1, 44, 36, 0x4D554556, 1, 20, 0x10006009, 0x10066001, 1, 0, 0, 0xFFFFFFFF, 0xFFFF0000}));
  EXPECT_EQ(second.accelerator.name, "ethos-u65-512");
  EXPECT_EQ(second.commands, first.commands);
}

TEST(Payload, RefusesWhatIsCutShortOrUnknown) {
  const Bytes whole = firstFormatPayload(0x1807);
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(parsePayload(ByteSpan(whole).first(size)), InputError);
  EXPECT_THROW(parsePayload(firstFormatPayload(0x20000008)), InputError);
}

TEST(Payload, IsDisassembledAndSummarised) {
  const Payload payload = StreamBuilder().transfer(0, 32, 1, 4096, 64).start().copy(0, 1024).finish();
  const std::vector<DisassembledCommand> lines = disassemble(payload);
  EXPECT_EQ(lines[3].word, 4);
  EXPECT_EQ(lines[3].text, "DMA0_DST 0x1000");
  EXPECT_EQ(lines.back().text, "OP_STOP 0xffff");
  EXPECT_EQ(summariseSteps(payload),
            (std::vector<std::string>{"transfer of 64 bytes, region 0 at 0x20 -> region 1 at 0x1000",
                                      "average pool 1x1, 8x8x16 int8 -> 8x8x16 int8, block 2x8x16"}));
  EXPECT_TRUE(usesRegion(payload, 0));
  EXPECT_FALSE(usesRegion(payload, 2));
}

}  // namespace
}  // namespace lateen::testing
