#include "weights/alphabet_fitting.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace lateen {
namespace {

class AlphabetFitter {
 public:
  AlphabetFitter(const Histogram& histogram, bool zeroRuns) : counts_(histogram), zeroRuns_(zeroRuns) {
    if (zeroRuns) counts_[0] = 0;
    for (uint16_t code = 0; code < kCodeCount; ++code) {
      if (counts_[code] > 0) used_.push_back(code);
      total_ += counts_[code];
    }
    if (used_.empty()) used_.push_back(0);
    const int offset = std::min<int>(used_.front(), kMaxDirectOffset);
    consider({.directOffset = offset, .codeBits = bitsFor(used_.back() - offset), .zeroRuns = zeroRuns});
  }

  // A palette serves two ends. The codes below the direct offset, which it must hold, can be put in order of frequency
  // without moving the rest. Each frequent code from above, such as the ±127 of every channel, moves the rest by one.
  void tryPalettes() {
    std::vector<uint16_t> byCount = used_;
    const auto isCommoner = [&](uint16_t a, uint16_t b) { return std::pair(counts_[b], a) < std::pair(counts_[a], b); };
    std::ranges::sort(byCount, isCommoner);
    for (const int offset : {0, 3, 7, 15, 23, kMaxDirectOffset}) {
      const auto below = static_cast<int>(std::ranges::lower_bound(used_, offset) - used_.begin());
      const int room = std::min(kMaxPaletteSize, static_cast<int>(used_.size())) - below;
      for (int extras = 0;; extras = std::min(room, std::max(1, 2 * extras))) {
        tryPalette(byCount, offset, below, extras);
        if (extras == room) break;
      }
      if (offset > used_.back()) break;
    }
  }

  Alphabet best() && { return std::move(best_); }

 private:
  static int bitsFor(int largest) { return std::max(2, static_cast<int>(std::bit_width<unsigned>(largest))); }

  void tryPalette(const std::vector<uint16_t>& byCount, int offset, int below, int extras) {
    const size_t size = below + extras;
    if (size < 2) return;
    Alphabet alphabet{.zeroRuns = zeroRuns_};
    alphabet.palette.reserve(size);
    uint32_t taken = 0;  // a bit for each of the lowest codes
    for (auto code = byCount.begin(); alphabet.palette.size() < size; ++code) {
      if (*code >= offset && extras-- <= 0) continue;
      alphabet.palette.push_back(*code);
      taken |= *code < kMaxDirectOffset ? 1U << *code : 0;
    }
    while (alphabet.directOffset < kMaxDirectOffset &&
           (counts_[alphabet.directOffset] == 0 || (taken >> alphabet.directOffset & 1) != 0)) {
      ++alphabet.directOffset;
    }
    alphabet.codeBits = bitsFor(std::ranges::max(alphabet.palette));
    consider(std::move(alphabet));
  }

  void consider(Alphabet alphabet) {
    const auto size = static_cast<int>(alphabet.palette.size());
    const int direct = std::max(0, used_.back() + 1 - alphabet.directOffset);
    std::array<int32_t, kCodeCount + kMaxPaletteSize + 1> byIndex;
    std::copy_n(counts_.begin() + alphabet.directOffset, direct, byIndex.begin() + size);
    for (int i = 0; i < size; ++i) {
      const int code = alphabet.palette[i];
      byIndex[i] = counts_[code];
      if (code >= alphabet.directOffset) byIndex[code - alphabet.directOffset + size] = 0;
    }
    int largest = size + direct - 1;
    while (largest > 0 && byIndex[largest] == 0) --largest;
    if (largest >= kCodeCount) return;

    int64_t bits = largest < alphabet.indexLimit(IndexCoding::Plain, 0) ? total_ * alphabet.plainBits() : INT32_MAX;
    // Adding neighbours turns the counts by quotient for one shift into those for the next.
    for (int shift = 0; shift <= kMaxValueShift; ++shift, largest /= 2) {
      if (largest <= kMaxQuotient) {
        int64_t rice = total_ * (shift + 1);
        for (int quotient = 1; quotient <= largest; ++quotient) rice += int64_t{byIndex[quotient]} * quotient;
        bits = std::min(bits, rice - (largest == kMaxTruncatedQuotient ? byIndex[largest] : 0));
      }
      byIndex[largest + 1] = 0;
      for (size_t i = 0; std::cmp_less_equal(2 * i, largest); ++i) byIndex[i] = byIndex[2 * i] + byIndex[2 * i + 1];
    }
    bits += alphabet.headerBits();
    if (bits >= bestBits_) return;
    best_ = std::move(alphabet);
    bestBits_ = bits;
  }

  Histogram counts_;
  bool zeroRuns_;
  std::vector<uint16_t> used_;
  int64_t total_ = 0;
  Alphabet best_;
  int64_t bestBits_ = INT64_MAX;
};

}  // namespace

Histogram countCodes(std::span<const uint16_t> codes) {
  Histogram histogram{};
  // Counting zeros apart spares long runs of them a chain of dependent stores.
  size_t i = 0;
  for (; i + 4 <= codes.size(); i += 4) {
    if ((codes[i] | codes[i + 1] | codes[i + 2] | codes[i + 3]) == 0) {
      histogram[0] += 4;
    } else {
      for (size_t j = i; j < i + 4; ++j) ++histogram[codes[j]];
    }
  }
  for (; i < codes.size(); ++i) ++histogram[codes[i]];
  return histogram;
}

Alphabet fitWithoutPalette(const Histogram& histogram, bool zeroRuns) {
  return AlphabetFitter(histogram, zeroRuns).best();
}

Alphabet fitAlphabet(const Histogram& histogram, bool zeroRuns) {
  AlphabetFitter fitter(histogram, zeroRuns);
  fitter.tryPalettes();
  return std::move(fitter).best();
}

}  // namespace lateen
