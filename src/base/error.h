#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/text.h"

namespace lateen {

// The user's file or options are at fault. The message names the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Lateen is at fault. Whoever shows the message asks for a report.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

template <typename... Args>
[[noreturn]] void failInput(fmt::format_string<Args...> pattern, Args&&... args) {
  throw InputError(formatText(pattern, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void failInternal(fmt::format_string<Args...> pattern, Args&&... args) {
  throw InternalError(formatText(pattern, std::forward<Args>(args)...));
}

// An assertion that stays on in release builds: no output is better than a wrong one.
inline void ensure(bool condition, const char* expectation) {
  if (!condition) failInternal("expected that {}", expectation);
}

}  // namespace lateen
