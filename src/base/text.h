#pragma once

#include <fmt/base.h>

#include <string>

namespace lateen {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments);

// Like std::format, but the formatting code is compiled once, which keeps builds quick and the module small.
template <typename... Args>
std::string formatText(fmt::format_string<Args...> pattern, Args&&... args) {
  return formatArguments(pattern.get(), fmt::make_format_args(args...));
}

}  // namespace lateen
