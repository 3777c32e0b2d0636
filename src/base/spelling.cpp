#include "base/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.h"

namespace lateen {
namespace {

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string shiftLetters(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= from && letter < from + 26) letter = static_cast<char>(letter - from + to);
  }
  return result;
}

}  // namespace

std::string toLower(std::string_view text) { return shiftLetters(text, 'A', 'a'); }
std::string toUpper(std::string_view text) { return shiftLetters(text, 'a', 'A'); }

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += separator;
    text += word;
  }
  return text;
}

std::string likelyMeant(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestWord = 100;
  std::string best;
  size_t limit = word.size() < 5 ? 2 : 3;
  for (const std::string& candidate : candidates) {
    if (word.size() > kLongestWord || candidate.size() > kLongestWord) continue;
    const size_t distance = editDistance(toLower(word), toLower(candidate));
    if (distance >= limit) continue;
    limit = distance;
    best = candidate;
  }
  return best;
}

std::string suggestOneOf(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string likely = likelyMeant(word, candidates);
  return likely.empty() ? formatText("Choose one of: {}.", join(candidates, ", "))
                        : formatText("Did you mean '{}'?", likely);
}

}  // namespace lateen
