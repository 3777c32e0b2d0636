#include "report/format.h"

#include <gtest/gtest.h>

namespace lateen {
namespace {

TEST(Format, WritesNumbersForPeople) {
  EXPECT_EQ(groupedDigits(999), "999");
  EXPECT_EQ(groupedDigits(-123456), "-123,456");
  EXPECT_EQ(groupedDigits(1234567), "1,234,567");
  EXPECT_EQ(readableSize(1023), "1023 B");
  EXPECT_EQ(readableSize(22192), "21.7 KiB");
  EXPECT_EQ(readableSize(3 << 20), "3.00 MiB");
  EXPECT_EQ(readableTime(0.0123), "12.30 ms");
}

TEST(Format, KeepsNamesAsText) {
  EXPECT_EQ(printable("a\x1B[2J\nb"), "a [2J b");
  EXPECT_EQ(printable("\xE5\xB1\xA4\xFF"), "\xE5\xB1\xA4\xEF\xBF\xBD");
  EXPECT_EQ(printable("\xEF\xBF\xBF\xC2\x9B"), "\xEF\xBF\xBD\xC2\xA0");
  EXPECT_EQ(escapeMarkup("<a b=\"&'\">"), "&lt;a b=&quot;&amp;&#39;&quot;&gt;");
  EXPECT_EQ(csvCell("conv/1"), "conv/1");
  EXPECT_EQ(csvCell("=1+1"), "'=1+1");
  EXPECT_EQ(csvCell("\t@x"), "' @x");
  EXPECT_EQ(csvCell("a,\"b\""), R"("a,""b""")");
}

TEST(Format, ShortensANameBetweenCharacters) {
  std::string name = "x";
  for (int count = 0; count < 50; ++count) name += "\xE5\xB1\xA4";
  const std::string shortened = shortName(name);
  EXPECT_LT(shortened.size(), 80U);
  EXPECT_EQ(shortened.find("\xEF\xBF\xBD"), std::string::npos);
}

}  // namespace
}  // namespace lateen
