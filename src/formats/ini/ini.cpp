#include "formats/ini/ini.h"

#include <algorithm>
#include <map>

#include "base/spelling.h"

namespace lateen {
namespace {

constexpr std::string_view kBlanks = " \t\v\f";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view unquoted(std::string_view text) {
  return text.size() >= 2 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2) : text;
}

std::string_view takeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

void requireFirst(std::map<std::string, int>& lines, const std::string& name, const IniPlace& place) {
  const auto [first, isNew] = lines.try_emplace(name, place.line);
  if (!isNew) throw IniError(place, formatText("'{}' is also on line {}. Remove one of them.", name, first->second));
}

}  // namespace

std::vector<IniSection> readIni(std::string_view text, const std::string& fileName) {
  if (text.size() > kMaxIniBytes) {
    throw IniError({fileName, 1}, formatText("The file is over Lateen's limit of {} KiB.", kMaxIniBytes >> 10));
  }
  if (text.find('\0') != std::string_view::npos) {
    throw IniError({fileName, 1}, "The file is UTF-16, or is not text. Save it as UTF-8.");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<IniSection> sections;
  std::map<std::string, int> sectionLines;
  std::map<std::string, int> keyLines;
  for (IniPlace place{fileName, 1}; !text.empty(); ++place.line) {
    std::string_view line = takeLine(text);
    line = trimmed(line.substr(0, line.find_first_of(";#")));
    if (line.empty()) continue;
    if (line.starts_with('[')) {
      const size_t end = line.rfind(']');
      if (end == std::string_view::npos) throw IniError(place, "The section's name lacks its closing ']'.");
      sections.push_back({std::string(trimmed(line.substr(1, end - 1))), {}, place});
      requireFirst(sectionLines, sections.back().name, place);
      keyLines.clear();
      continue;
    }
    const size_t separator = line.find_first_of("=:");
    if (separator == std::string_view::npos || separator == 0) {
      throw IniError(place, "Write 'key=value' or '[section]' here, or start a comment with ';'.");
    }
    if (sections.empty()) throw IniError(place, "Put a section, such as [System_Config.My_Board], before this key.");
    const std::string key(trimmed(line.substr(0, separator)));
    requireFirst(keyLines, toLower(key), place);
    sections.back().entries.push_back({key, std::string(unquoted(trimmed(line.substr(separator + 1)))), place});
  }
  return sections;
}

}  // namespace lateen
