#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include <ergodic/core/concepts.hpp>
#include <ergodic/core/errors.hpp>

namespace ergodic::detail {

/// The greatest count that a `double` holds exactly, along with all smaller ones.
inline constexpr std::int64_t largest_exact_count = std::int64_t{1} << 53U;

/// Reads back what a `pack` wrote, and refuses anything else.
template <Real Number>
class PackReader {
 public:
  explicit PackReader(std::span<const Number> numbers) : numbers_(numbers) {}

  [[nodiscard]] Number real() {
    expect(next_ < numbers_.size() && is_finite(numbers_[next_]));
    return numbers_[next_++];
  }

  [[nodiscard]] std::int64_t whole(std::int64_t most = largest_exact_count) {
    using std::floor;
    const Number number = real();
    expect(number >= 0 && number <= Number(most) && number == floor(number));
    return static_cast<std::int64_t>(number);
  }

  [[nodiscard]] bool done() const { return next_ == numbers_.size(); }

  void expect(bool holds) const {
    if (!holds) {
      fail("merge_packed: the ", numbers_.size(), " numbers stop making sense near place ", next_,
           "; pass the whole result of pack() on an object of the same type");
    }
  }

 private:
  std::span<const Number> numbers_;
  std::size_t next_ = 0;
};

}  // namespace ergodic::detail
