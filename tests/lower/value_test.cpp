#include "lower/value.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "kernels/text.h"

namespace lateen {
namespace {

using Strides = std::vector<int64_t>;

Value denseInt16(const Shape& shape) { return denseValue(BufferId{0}, DataType::Int16, shape); }

TEST(Value, SlicesWithStepsOfEitherSign) {
  const Value value = denseInt16({4, 6}).sliced(0, 1, 2, 2).sliced(1, 5, 3, -2);
  EXPECT_EQ(value.offset, 12 + 10);
  EXPECT_EQ(value.strides, (Strides{24, -4}));
  EXPECT_FALSE(value.isReadable());
  EXPECT_THROW((void)value.sliced(0, 1, 2), InternalError);
}

TEST(Value, ReshapesWhereverStridesAllow) {
  const Value channels = denseInt16({4, 6, 8}).sliced(2, 0, 4);
  EXPECT_EQ(channels.reshaped({3, 8, 1, 2, 2}).value_or(Value{}).strides, (Strides{128, 16, 8, 4, 2}));
  EXPECT_FALSE(channels.reshaped({4, 24}));
  EXPECT_FALSE(denseInt16({4, 6}).transposed({1, 0}).reshaped({4, 6}));
}

TEST(Value, SeesAChannelShuffleBetweenTranspositionsAsAStride) {
  const Value planes = denseInt16({1, 3, 5, 8}).transposed({0, 3, 1, 2});
  const Value halves = planes.reshaped({4, 2, 15}).value_or(planes).transposed({1, 0, 2});
  const Value odd = halves.reshaped({2, 4, 3, 5}).value_or(planes).at(0, 1).transposed({1, 2, 0});
  EXPECT_EQ(odd.offset, 2);
  EXPECT_EQ(odd.strides, (Strides{80, 16, 4}));
}

TEST(Value, BroadcastsWithStridesOfZero) {
  const Value value = denseInt16({3, 1}).broadcastTo({2, 3, 4});
  EXPECT_EQ(value.strides, (Strides{0, 2, 0}));
  EXPECT_TRUE(value.repeats());
}

TEST(Value, BecomesAViewOfItsLastThreeAxes) {
  EXPECT_EQ(toText(denseInt16({2, 4, 6, 8}).sliced(0, 1, 1).sliced(3, 2, 3).view()), "b0+388 int16 4x6x3 /96,16");
  EXPECT_FALSE(denseInt16({2, 4, 6, 8}).isFeatureMap());
  EXPECT_FALSE(denseInt16({4, 6}).as(DataType::Int8).isFeatureMap());
}

}  // namespace
}  // namespace lateen
