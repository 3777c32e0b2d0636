#include "simulate/machine/descriptions.h"

#include "base/text.h"

namespace lateen::machine {

std::string describeMap(const FeatureMap& map) {
  return formatText("{}x{}x{} {}int{}{}", map.shape.h, map.shape.w, map.shape.c, map.isSigned ? "" : "u",
                    8 * map.elementBytes, map.bricks ? " NHCWB16" : "");
}

std::string describePlace(const ByteRange& range) {
  return formatText("{} at {:#x}", range.region == kInternal ? "the NPU" : formatText("region {}", range.region),
                    range.offset);
}

std::string describeWindow(const Window& window) {
  std::string text = formatText(" {}x{}", window.taps().y, window.taps().x);
  if (window.stride != Yx{1, 1}) text += formatText(" stride {}x{}", window.stride.y, window.stride.x);
  if (window.dilation != Yx{1, 1}) text += formatText(" dilation {}x{}", window.dilation.y, window.dilation.x);
  if (window.upscale != UpscaleMode::None) text += " upscaled";
  return text;
}

}  // namespace lateen::machine
