#pragma once

#include "lower/builder.h"

namespace lateen::tosa {

inline Window windowOf(const TosaWindowAttributes& attributes) {
  const TosaSlide& y = attributes.rows;
  const TosaSlide& x = attributes.columns;
  return {{y.taps, x.taps}, {y.stride, x.stride}, {y.dilation, x.dilation}, {y.padding, x.padding}};
}

}  // namespace lateen::tosa
