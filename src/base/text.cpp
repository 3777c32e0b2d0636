#include "base/text.h"

#include <fmt/format-inl.h>

namespace lateen {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace lateen
