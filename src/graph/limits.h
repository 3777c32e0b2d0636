#pragma once

#include <cstdint>

// The most that the readers accept, as docs/limits.md lists it. Each is far above what a microcontroller can run.
namespace lateen {

inline constexpr int64_t kMaxFileBytes = int64_t{512} << 20;
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 30;
inline constexpr int32_t kMaxOperators = 100'000;  // in all subgraphs together
inline constexpr int32_t kMaxTensors = 400'000;
inline constexpr int32_t kMaxSubgraphs = 4096;
inline constexpr int32_t kMaxRank = 8;

}  // namespace lateen
