#pragma once

#include <ergodic/core/concepts.hpp>
#include <ergodic/core/errors.hpp>

namespace ergodic::detail {

/// Values and holding times up to this keep every sum of squares finite.
inline constexpr double largest_summand = 1e90;

/// Refuses a holding time that is negative, NaN or too long to sum.
template <Real Number>
void check_holding_time(const Number& time, const char* caller) {
  if (!(time >= 0 && time <= Number(largest_summand))) {
    fail(caller, ": the holding time is ", time, "; it must be from 0 to ", largest_summand,
         "; cut an endless stay at the end of the run");
  }
}

}  // namespace ergodic::detail
