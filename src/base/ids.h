#pragma once

#include <compare>
#include <cstdint>
#include <utility>
#include <vector>

namespace lateen {

// An index that only fits the IdVector of its own tag. The default value means "none".
template <typename Tag>
struct Id {
  int32_t index = -1;

  [[nodiscard]] constexpr bool valid() const { return index >= 0; }
  auto operator<=>(const Id&) const = default;
};

template <typename IdType>
struct IdRange {
  struct Iterator {
    int32_t index;
    IdType operator*() const { return IdType{index}; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  int32_t count;

  [[nodiscard]] Iterator begin() const { return {0}; }
  [[nodiscard]] Iterator end() const { return {count}; }
};

template <typename IdType, typename T>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(int32_t count, const T& value = T()) : items_(count, value) {}

  IdType add(T item) {
    items_.push_back(std::move(item));
    return IdType{size() - 1};
  }
  decltype(auto) operator[](IdType id) { return items_.at(id.index); }
  decltype(auto) operator[](IdType id) const { return items_.at(id.index); }
  [[nodiscard]] int32_t size() const { return static_cast<int32_t>(items_.size()); }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] IdRange<IdType> ids() const { return {size()}; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  [[nodiscard]] auto begin() const { return items_.begin(); }
  [[nodiscard]] auto end() const { return items_.end(); }

 private:
  std::vector<T> items_;
};

}  // namespace lateen
