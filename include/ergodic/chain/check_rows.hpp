#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <ergodic/chain/data.hpp>
#include <ergodic/core/errors.hpp>

// The checks that turn a user's matrix into a chain.
namespace ergodic::detail {

/// How far a row may be from summing to 1, or a generator's from 0 relative to its exit rate.
inline constexpr double row_sum_tolerance = 1e-5;

/// The most states, and the most stored entries, of a chain: indices are 32 bits wide.
inline constexpr Index largest_size = std::numeric_limits<int>::max();

inline void check_state_count(Index states, const char* caller) {
  if (states < 1 || states > largest_size) {
    fail(caller, ": there are ", states, " states; there must be from 1 to ", largest_size);
  }
}

inline void check_shape(Index rows, Index columns, const char* caller) {
  if (rows != columns || rows < 1) {
    fail(caller, ": the matrix is ", rows, " x ", columns,
         "; it must be square, with one row and one column for each state, and not empty");
  }
  check_state_count(rows, caller);
}

/// Whether a negative entry is small enough to be the rounding of a zero.
template <Real Scalar>
[[nodiscard]] bool is_rounded_zero(const Scalar& value) {
  return value >= -std::max(Scalar(1e-12), Scalar(8 * epsilon<Scalar>()));
}

[[nodiscard]] inline const char* class_name(Time time) {
  return time == Time::discrete ? "Chain" : "ContinuousChain";
}

/// A row split into what leaves and what stays.
template <Real Scalar>
struct CheckedRow {
  Scalar exit;
  Scalar stay;
};

/// Checks and corrects the rows of one matrix. `diagnose` adds a hint to a refusal.
template <Real Scalar>
class RowChecker {
 public:
  explicit RowChecker(Time time) : time_(time) {}

  [[nodiscard]] const Corrections& corrections() const { return corrections_; }

  /// Rescales the off-diagonal `values` of row x in place; `diagonal` is not among them.
  template <class Diagnose>
  CheckedRow<Scalar> check(Index x, const int* columns, std::span<Scalar> values, Scalar diagonal,
                           const Diagnose& diagnose) {
    const auto size = static_cast<Index>(values.size());
    Scalar exit = accurate_sum(values.data(), size);
    const bool discrete = time_ == Time::discrete;
    if (!is_finite(exit) || most_negative(values.data(), size) < 0) {
      for (Index k = 0; k < size; ++k) {
        check_entry(x, columns != nullptr ? columns[k] : k, values[k], exit, diagnose);
      }
      exit = accurate_sum(values.data(), size);
    }
    if (!is_finite(diagonal) || (discrete && diagonal < 0)) {
      check_entry(x, x, diagonal, exit, diagnose);
    }
    const Scalar sum = exit + diagonal;
    using std::abs;
    const Scalar error =
        discrete ? Scalar(abs(sum - 1)) : (sum == 0 ? Scalar(0) : Scalar(abs(sum) / exit));
    if (!(error <= Scalar(row_sum_tolerance))) {
      fail(class_name(time_), ": row ", x, " sums to ", sum,
           discrete ? "; each row must sum to 1, within 1e-5"
                    : "; each row of a generator must sum to 0, within 1e-5 of its exit rate",
           diagnose());
    }
    corrections_.largest_row_error =
        std::max(corrections_.largest_row_error, static_cast<double>(error));
    if (!discrete) {
      return {exit, Scalar(0)};
    }
    // Dividing by a sum that is 1 to rounding would only add more of it.
    if (error <= 2 * epsilon<Scalar>()) {
      return {exit, diagonal};
    }
    // 1 - sum is exact and small, so this is as good as a division, and much faster.
    const Scalar change = (1 - sum) / sum;
    add_multiple(values.data(), change, values.data(), size);
    return {accurate_sum(values.data(), size), Scalar(diagonal + change * diagonal)};
  }

 private:
  template <class Diagnose>
  void check_entry(Index x, Index y, Scalar& value, const Scalar& exit, const Diagnose& diagnose) {
    if (!is_finite(value)) {
      fail(class_name(time_), ": entry (", x, ", ", y, ") is ", value,
           "; every entry must be a finite number");
    }
    if (value >= 0) {
      return;
    }
    // Rates have a unit of time, so a rounded zero must also be small beside its row.
    if (!is_rounded_zero(value) ||
        (time_ == Time::continuous && -value > exit * Scalar(row_sum_tolerance))) {
      fail(class_name(time_), ": entry (", x, ", ", y, ") is ", value,
           time_ == Time::discrete ? "; a probability cannot be negative"
                                   : "; a rate off the diagonal cannot be negative",
           diagnose());
    }
    value = 0;
    ++corrections_.zeroed_entries;
  }

  Time time_;
  Corrections corrections_;
};

}  // namespace ergodic::detail
