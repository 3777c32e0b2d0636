#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace lateen {

struct IniPlace {
  std::string file;
  int line = 0;  // from 1
};

// An InputError that an editor can show at its line.
class IniError : public InputError {
 public:
  IniError(IniPlace place, std::string_view fault)
      : InputError(formatText("{}, line {}: {}", place.file, place.line, fault)), place_(std::move(place)) {}

  [[nodiscard]] const IniPlace& place() const { return place_; }

 private:
  IniPlace place_;
};

struct IniEntry {
  std::string key;  // as written; keys are compared without regard to case
  std::string value;
  IniPlace place;
};

struct IniSection {
  std::string name;
  std::vector<IniEntry> entries;
  IniPlace place;
};

inline constexpr size_t kMaxIniBytes = size_t{1} << 20;

// Reads what Python's ConfigParser does, and also a byte-order mark, indented keys and comments after a value.
std::vector<IniSection> readIni(std::string_view text, const std::string& fileName);

}  // namespace lateen
