#include "weights/slicer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "base/integers.h"

namespace lateen {
namespace {

using Lanes = Slicer::Lanes;
using Costs = Slicer::Costs;

constexpr int kLanes = 8;
constexpr int kPlainLane = kMaxValueShift + 1;
// Above the cost of any restart and cell, and low enough that a cell full of them does not overflow.
constexpr int16_t kImpossible = 2048;
// The unused slots of a slice's last chunk, on average.
constexpr int kChunkPaddingBits = 5;

Lanes lesser(Lanes a, Lanes b) { return a < b ? a : b; }
Lanes everyLane(int value) { return Lanes{} + static_cast<int16_t>(value); }

// The least lane, in every lane.
Lanes leastOf(Lanes lanes) {
  lanes = lesser(lanes, __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3));
  lanes = lesser(lanes, __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1, 6, 7, 4, 5));
  return lesser(lanes, __builtin_shufflevector(lanes, lanes, 1, 0, 3, 2, 5, 4, 7, 6));
}

// By index: its length for each shift, in the Rice code and in the truncated one.
constexpr auto kIndexBits = [] {
  std::array<std::array<std::array<int16_t, kLanes>, 2>, kCodeCount + 1> table{};
  for (int index = 0; index <= kCodeCount; ++index) {
    for (int shift = 0; shift < kLanes; ++shift) {
      const int quotient = index < kCodeCount && shift <= kMaxValueShift ? index >> shift : kCodeCount;
      table[index][0][shift] = static_cast<int16_t>(quotient <= kMaxQuotient ? shift + quotient + 1 : kImpossible);
      table[index][1][shift] =
          static_cast<int16_t>(quotient <= kMaxTruncatedQuotient ? shift + std::min(quotient + 1, 2) : kImpossible);
    }
  }
  return table;
}();

}  // namespace

// A run is charged as it grows, so that its cost falls in the cells that hold it.
void Slicer::measureRuns() {
  cells_.resize(divideUp(codes_.size(), kCell));
  uint32_t run = 0;
  for (size_t i = 0; i < cells_.size(); ++i) {
    // A byte for each shift. A zero adds a bit at the shifts whose quotient it raises; a value starts a new count.
    constexpr std::array<uint32_t, 8> kZeroBits{0x01010101, 1, 0x101, 1, 0x10101, 1, 0x101, 1};
    constexpr uint32_t kValueBits = 0x04030201;
    uint32_t bits = 0;
    uint32_t any = 0;
    for (const uint16_t code : codes_.subspan(i * kCell, std::min(kCell, codes_.size() - i * kCell))) {
      const uint32_t isZero = code == 0 ? ~0U : 0U;
      run = (run + 1) & isZero;
      bits += (kZeroBits[run % 8] & isZero) | (kValueBits & ~isZero);
      any |= code;
    }
    for (int shift = 0; shift <= kMaxRunShift; ++shift) {
      cells_[i].runBits[shift] = static_cast<int16_t>(bits >> (8 * shift) & 0xFF);
    }
    cells_[i].allZeros = any == 0;
  }
}

void Slicer::prepare(const std::vector<Alphabet>& alphabets) {
  tracks_.clear();
  codeBits_.clear();
  rows_ = 0;
  for (const Alphabet& alphabet : alphabets) {
    const int sliceBits = kSliceHeaderBits + kChunkPaddingBits * (alphabet.zeroRuns ? 2 : 1);
    tracks_.push_back(
        {rows_, alphabet.zeroRuns ? kMaxRunShift + 1U : 1U, sliceBits + alphabet.headerBits(), sliceBits});
    rows_ += tracks_.back().rows;
    if (alphabet.zeroRuns && cells_.empty()) measureRuns();

    const std::array<uint16_t, kCodeCount> indices = alphabet.indices();
    const int plainLimit = alphabet.indexLimit(IndexCoding::Plain, 0);
    const auto plainBits = static_cast<int16_t>(alphabet.plainBits());
    for (int code = 0; code <= largestCode_; ++code) {
      const int index = std::min<int>(indices[code], kCodeCount);
      auto bits = std::bit_cast<Costs>(kIndexBits[index]);
      if (index < plainLimit) bits[0][kPlainLane] = plainBits;
      codeBits_.push_back(code == 0 && alphabet.zeroRuns ? Costs{} : bits);
    }
  }
}

int64_t Slicer::findCosts() {
  const size_t cellCount = divideUp(codes_.size(), kCell);
  const size_t trackCount = tracks_.size();
  costs_.resize(std::max(costs_.size(), (cellCount + 1) * rows_));
  trackBest_.resize((cellCount + 1) * trackCount);
  std::fill_n(costs_.begin(), rows_, Costs{everyLane(kImpossible), everyLane(kImpossible)});
  std::fill_n(trackBest_.begin(), trackCount, kImpossible);

  int64_t total = 0;
  int best = 0;  // of the cell before
  for (size_t cell = 0; cell < cellCount; ++cell) {
    const std::span<const uint16_t> codes = codes_.subspan(cell * kCell, std::min(kCell, codes_.size() - cell * kCell));
    Lanes cellBest = everyLane(INT16_MAX);
    for (size_t t = 0; t < trackCount; ++t) {
      const Track& track = tracks_[t];
      const Costs* table = &codeBits_[t * (largestCode_ + 1U)];
      Costs bits{};
      const auto add = [&](auto someCodes) {
        for (const uint16_t code : someCodes) bits = {bits[0] + table[code][0], bits[1] + table[code][1]};
      };
      // A fixed length lets the compiler unroll.
      codes.size() == kCell ? add(codes.first<kCell>()) : add(codes);

      const bool hasRuns = track.rows > 1;
      int entry = best + track.restartBits;
      if (!hasRuns || !cells_[cell].allZeros)
        entry = std::min(entry, trackBest_[cell * trackCount + t] + track.sliceBits);
      const Lanes entering = everyLane(entry);
      const Costs* before = &costs_[cell * rows_ + track.firstRow];
      Costs* after = &costs_[(cell + 1) * rows_ + track.firstRow];
      Lanes least = everyLane(INT16_MAX);
      for (size_t row = 0; row < track.rows; ++row) {
        const Lanes extra = everyLane((hasRuns ? cells_[cell].runBits[row] : 0) - best);
        after[row] = {lesser(before[row][0], entering) + bits[0] + extra,
                      lesser(before[row][1], entering) + bits[1] + extra};
        least = lesser(least, lesser(after[row][0], after[row][1]));
      }
      least = leastOf(least);
      trackBest_[(cell + 1) * trackCount + t] = least[0];
      cellBest = lesser(cellBest, least);
    }
    best = cellBest[0];
    ensure(best < kImpossible, "an alphabet can code every cell");
    total += best;
  }
  return total;
}

std::vector<Slice> Slicer::traceBack() const {
  const size_t trackCount = tracks_.size();
  const auto bestsBefore = [&](size_t cell) { return std::span(trackBest_).subspan(cell * trackCount, trackCount); };
  const auto bestTrackBefore = [&](size_t cell) {
    return static_cast<size_t>(std::ranges::min_element(bestsBefore(cell)) - bestsBefore(cell).begin());
  };

  std::vector<Slice> slices;
  size_t cell = divideUp(codes_.size(), kCell);
  size_t t = bestTrackBefore(cell);
  while (cell > 0) {
    const Track& track = tracks_[t];
    size_t state = 0;
    const auto costBefore = [&](size_t someCell) {
      return costs_[someCell * rows_ + track.firstRow + state / kLanes / 2][state / kLanes % 2][state % kLanes];
    };
    while (costBefore(cell) != bestsBefore(cell)[t]) ++state;
    const bool plain = state % kLanes == kPlainLane;
    const IndexCoding coding = state / kLanes % 2 == 0 ? IndexCoding::Rice : IndexCoding::Truncated;
    Slice slice{.end = std::min(cell * kCell, codes_.size()),
                .alphabet = static_cast<int32_t>(t),
                .restarts = true,
                .coding = plain ? IndexCoding::Plain : coding,
                .valueShift = static_cast<uint8_t>(plain ? 0 : state % kLanes),
                .runShift = static_cast<uint8_t>(state / kLanes / 2)};
    while (--cell > 0) {
      const int restarting = std::ranges::min(bestsBefore(cell)) + track.restartBits;
      const bool mayContinue = track.rows == 1 || !cells_[cell].allZeros;
      const int continuing = mayContinue ? bestsBefore(cell)[t] + track.sliceBits : INT16_MAX;
      if (costBefore(cell) <= std::min(restarting, continuing)) continue;
      slice.restarts = restarting < continuing;
      if (slice.restarts) t = bestTrackBefore(cell);
      break;
    }
    slices.push_back(slice);
  }
  std::ranges::reverse(slices);
  return slices;
}

// Zeros belong to the value before them, so a slice that continues with zero runs starts at its first value.
void Slicer::moveLeadingZeros(StreamPlan& plan) const {
  std::vector<Slice> slices;
  size_t start = 0;  // of the last slice kept
  const auto isZero = [](uint16_t code) { return code == 0; };
  for (Slice slice : plan.slices) {
    if (!slice.restarts && plan.alphabets[slice.alphabet].zeroRuns) {
      size_t& boundary = slices.back().end;
      while (codes_[boundary] == 0) ++boundary;
      if (std::ranges::all_of(codes_.subspan(start, boundary - start), isZero)) {
        slices.pop_back();
        slice.restarts = true;
      }
    }
    start = slices.empty() ? 0 : slices.back().end;
    slices.push_back(slice);
  }

  // A slice of nothing but a run needs an alphabet that has zero as a value.
  const auto zeros = static_cast<int32_t>(plan.alphabets.size());
  start = 0;
  for (Slice& slice : slices) {
    if (plan.alphabets[slice.alphabet].zeroRuns &&
        std::ranges::all_of(codes_.subspan(start, slice.end - start), isZero)) {
      plan.alphabets.resize(zeros + 1, {.zeroRuns = true});
      slice = {.end = slice.end,
               .alphabet = zeros,
               .restarts = true,
               .coding = IndexCoding::Plain,
               .runShift = slice.runShift};
    }
    start = slice.end;
  }
  plan.slices = std::move(slices);
}

Slicing Slicer::slice(std::span<const uint16_t> codes, std::vector<Alphabet> alphabets) {
  codes_ = codes;
  largestCode_ = 0;
  for (const uint16_t code : codes) largestCode_ = std::max(largestCode_, code);
  cells_.clear();
  prepare(alphabets);
  const int64_t bits = findCosts();
  Slicing slicing{{std::move(alphabets), traceBack()}, bits};
  moveLeadingZeros(slicing.plan);
  return slicing;
}

}  // namespace lateen
