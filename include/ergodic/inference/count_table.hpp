#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <ergodic/linalg/types.hpp>

namespace ergodic::detail {

/// A count for each pair of states: a square array for few states, and past that a hash table of
/// the pairs that occur, with linear probing so that a count costs one cache miss.
class CountTable {
 public:
  static constexpr Index most_dense_states = 1024;

  CountTable() = default;
  explicit CountTable(Index states) : states_(states) {
    if (states <= most_dense_states) {
      side_ = std::bit_ceil(static_cast<std::uint32_t>(states));
      dense_.resize(std::size_t{side_} * side_);
    } else {
      slots_.resize(16);
    }
  }

  [[nodiscard]] Index states() const { return states_; }

  /// Adds one if the pair lies in the square array and was counted before, and says whether it did.
  /// Such a pair is among the states, so only the side needs a check, and that is a power of two.
  [[nodiscard, gnu::always_inline]] bool try_increment(Index from, Index to) {
    if (static_cast<std::size_t>(from | to) >= side_) [[unlikely]] {
      return false;
    }
    std::int64_t& seen = dense_[from * side_ + to];
    if (seen == 0) [[unlikely]] {
      return false;
    }
    ++seen;
    return true;
  }

  void add(Index from, Index to, std::int64_t times) {
    if (slots_.empty()) {
      dense_[from * side_ + to] += times;
    } else if (times > 0) {
      Slot& slot = slots_[place(from, to)];
      used_ += slot.count == 0 ? 1 : 0;
      slot = {static_cast<int>(from), static_cast<int>(to), slot.count + times};
      if (2 * used_ > slots_.size()) {
        rehash();
      }
    }
  }

  [[nodiscard]] std::int64_t count(Index from, Index to) const {
    return slots_.empty() ? dense_[from * side_ + to] : slots_[place(from, to)].count;
  }

  /// Calls `visit(from, to, count)` for each count that is not zero, in no fixed order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index from = 0; from < side_; ++from) {
      for (Index to = 0; to < side_; ++to) {
        if (const std::int64_t seen = dense_[from * side_ + to]; seen > 0) {
          visit(from, to, seen);
        }
      }
    }
    for (const Slot& slot : slots_) {
      if (slot.count > 0) {
        visit(Index{slot.from}, Index{slot.to}, slot.count);
      }
    }
  }

  /// Makes room for more states.
  void grow(Index states) {
    if (slots_.empty() && states > side_) {
      CountTable larger(states);
      for_each([&](Index from, Index to, std::int64_t seen) { larger.add(from, to, seen); });
      *this = std::move(larger);
    }
    states_ = states;
  }

 private:
  /// Free while its count is zero.
  struct Slot {
    int from = 0;
    int to = 0;
    std::int64_t count = 0;
  };

  [[nodiscard]] std::size_t place(Index from, Index to) const {
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
    std::uint64_t hash = static_cast<std::uint64_t>((from << 32U) | to) * odd;
    hash = ((hash ^ (hash >> 32U)) * odd) >> 24U;
    while (true) {
      const std::size_t k = hash++ & (slots_.size() - 1);
      if (slots_[k].count == 0 || (slots_[k].from == from && slots_[k].to == to)) {
        return k;
      }
    }
  }

  void rehash() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.count > 0) {
        slots_[place(slot.from, slot.to)] = slot;
      }
    }
  }

  Index states_ = 0;
  // Narrower than a count, so that the compiler knows an increment cannot change it.
  std::uint32_t side_ = 0;
  std::vector<std::int64_t> dense_;
  std::vector<Slot> slots_;
  std::size_t used_ = 0;
};

}  // namespace ergodic::detail
