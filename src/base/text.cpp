#define FMT_HEADER_ONLY
#include "base/text.h"

#include <fmt/format.h>

namespace lateen {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace lateen
