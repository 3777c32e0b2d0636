#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lateen {

// ASCII letters only, whatever the locale.
std::string toLower(std::string_view text);
std::string toUpper(std::string_view text);

std::string join(const std::vector<std::string>& words, std::string_view separator);

// The candidate that `word` is probably a slip for, or an empty string.
std::string likelyMeant(std::string_view word, const std::vector<std::string>& candidates);

// "Did you mean 'x'?" if one is likely, or else "Choose one of: x, y."
std::string suggestOneOf(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace lateen
