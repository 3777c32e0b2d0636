#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace lateen {

// The limits are those of the streams that are known to run, where these are narrower than the fields.
inline constexpr int kCodeCount = 512;
inline constexpr int kMaxPaletteSize = 32;
inline constexpr int kMaxDirectOffset = 31;
inline constexpr int kMaxSliceValues = 32767;
inline constexpr int kMaxQuotient = 31;
inline constexpr int kMaxTruncatedQuotient = 2;
inline constexpr int kMaxValueShift = 5;
inline constexpr int kMaxRunShift = 3;

inline constexpr int kSliceHeaderBits = 23;
inline constexpr int kAlphabetHeaderBits = 13;

// A weight's code: its magnitude, then its sign in the lowest bit.
inline uint16_t codeOf(int16_t weight) { return static_cast<uint16_t>(std::abs(weight) * 2 + (weight < 0 ? 1 : 0)); }

enum class IndexCoding : uint8_t {
  Rice,       // the index's low bits, and the rest in unary
  Truncated,  // the same, but the rest is at most 2 and then needs no end mark
  Plain,      // a fixed number of bits
};

// How codes map to the indices that a slice stores. The palette has the first indices; after it the codes follow in
// order, from `directOffset`.
struct Alphabet {
  std::vector<uint16_t> palette;  // none, or 2 to 32 codes
  int directOffset = 0;
  int codeBits = 2;       // of a palette entry or, without a palette, of a plain index
  bool zeroRuns = false;  // each value is followed by a count of zeros

  [[nodiscard]] int headerBits() const { return kAlphabetHeaderBits + static_cast<int>(palette.size()) * codeBits; }
  [[nodiscard]] int plainBits() const;
  // The first index that the coding cannot store.
  [[nodiscard]] int indexLimit(IndexCoding coding, int shift) const;
  // By code; kCodeCount or more for one that has no index.
  [[nodiscard]] std::array<uint16_t, kCodeCount> indices() const;
};

// Weights from the previous slice's end up to `end`.
struct Slice {
  size_t end = 0;
  int32_t alphabet = 0;
  bool restarts = false;  // states its alphabet. With zero runs, only such a slice can start with zeros.
  IndexCoding coding = IndexCoding::Rice;
  uint8_t valueShift = 0;  // how many low bits of an index are stored as they are
  uint8_t runShift = 0;    // the same for a count of zeros
};

// Every choice that the format leaves open.
struct StreamPlan {
  std::vector<Alphabet> alphabets;
  std::vector<Slice> slices;
};

}  // namespace lateen
