#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/random.h"
#include "kernels/check.h"
#include "kernels/footprint.h"
#include "kernels/relocation.h"
#include "kernels/text.h"

namespace lateen {
namespace {

std::vector<int64_t> addressesOf(const View& view) {
  std::vector<int64_t> addresses;
  for (int64_t y = 0; y < view.shape.h; ++y) {
    for (int64_t x = 0; x < view.shape.w; ++x) {
      for (int64_t c = 0; c < view.shape.c; ++c) {
        addresses.push_back(view.offset + (y * view.strideY) + (x * view.strideX) + c);
      }
    }
  }
  return addresses;
}

View randomByteView(Random& random, int32_t longest) {
  const auto extent = [&] { return static_cast<int32_t>(1 + random.below(longest)); };
  View view{.buffer = BufferId{0}, .offset = 200 + random.below(8), .shape = {extent(), extent(), extent()}};
  view.strideX = view.shape.c + random.below(3);
  view.strideY = view.strideX * (view.shape.w + random.below(2));
  if (random.below(4) == 0) std::swap(view.strideX, view.strideY);
  return view;
}

TEST(Footprint, NeverMissesAnOverlap) {
  Random random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    View a = randomByteView(random, 3);
    if (trial % 3 == 0) a.strideX *= -1;
    const View b = randomByteView(random, 3);
    const std::vector<int64_t> ofA = addressesOf(a);
    if (std::ranges::find_first_of(ofA, addressesOf(b)) == ofA.end()) continue;
    ASSERT_TRUE(mayOverlap(a, b)) << toText(a) << " and " << toText(b);
  }
}

TEST(Footprint, TellsChannelsAndColumnsOfOneMapApart) {
  const auto box = [](int64_t offset, Hwc shape) { return View{BufferId{0}, DataType::Int8, offset, shape, 80, 10}; };
  EXPECT_FALSE(mayOverlap(box(0, {8, 8, 4}), box(4, {8, 8, 6})));
  EXPECT_FALSE(mayOverlap(box(0, {8, 3, 10}), box(30, {8, 5, 10})));
}

TEST(Relocation, AgreesWithTheCopyByteForByte) {
  Random random(2);
  int relocated = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const View from = randomByteView(random, 6);
    View to = from;
    to.strideX = (from.shape.c + random.below(2)) * (random.below(4) == 0 ? -1 : 1);
    to.strideY = std::abs(to.strideX) * (from.shape.w + random.below(2));
    const View view = randomByteView(random, 3);
    const std::optional<View> moved = Relocation(from, to).apply(view);
    if (!moved) continue;
    ++relocated;
    const std::vector<int64_t> sources = addressesOf(from);
    const std::vector<int64_t> destinations = addressesOf(to);
    std::vector<int64_t> expected;
    for (const int64_t address : addressesOf(view)) {
      expected.push_back(destinations.at(std::ranges::find(sources, address) - sources.begin()));
    }
    ASSERT_EQ(addressesOf(*moved), expected) << toText(view) << " in " << toText(from) << " to " << toText(to);
  }
  EXPECT_GT(relocated, 500);
}

TEST(KernelCheck, RefusesWhatTheHardwareIsNotKnownToRun) {
  const IdVector<BufferId, Buffer> buffers(2, {.size = 64});
  const Kernel sound{.kind = KernelKind::MaxPool,
                     .input = {BufferId{0}, DataType::Int8, 0, {4, 4, 4}, 16, 4},
                     .output = {BufferId{1}, DataType::Int8, 0, {2, 2, 4}, 8, 4},
                     .window = {.taps = {2, 2}, .stride = {2, 2}}};
  checkKernel(sound, buffers);
  const std::map<std::string, void (*)(Kernel&)> faults{
      {"within its buffer", [](Kernel& k) { k.input.offset = 1; }},
      {"no stride is zero", [](Kernel& k) { k.input.strideX = 0; }},
      {"negative stride", [](Kernel& k) { k.input.offset = 48, k.input.strideY = -16; }},
      {"covers the windows", [](Kernel& k) { k.window.taps.y = 3; }},
      {"stride is from 1 to 3", [](Kernel& k) { k.window.stride.x = 4; }},
      {"have weights", [](Kernel& k) { k.kind = KernelKind::Depthwise; }},
      {"table suits", [](Kernel& k) { k.activation = ActivationKind::Table; }},
  };
  for (const auto& [message, spoil] : faults) {
    Kernel kernel = sound;
    spoil(kernel);
    try {
      checkKernel(kernel, buffers);
      ADD_FAILURE() << message;
    } catch (const InternalError& error) {
      EXPECT_NE(std::string(error.what()).find(message), std::string::npos) << error.what();
    }
  }
}

}  // namespace
}  // namespace lateen
