#pragma once

#include <algorithm>
#include <cmath>

#include <ergodic/core/concepts.hpp>

namespace ergodic::detail {

/// `x` raised by enough to cover `roundings` rounding errors relative to it. Infinities stay.
template <Real Scalar>
[[nodiscard]] Scalar round_up(const Scalar& x, int roundings = 1) {
  const Scalar slack = Scalar(roundings) * epsilon<Scalar>();
  return x * (x > 0 ? Scalar(1 + slack) : Scalar(1 - slack));
}

/// `x` lowered by enough to cover `roundings` rounding errors relative to it.
template <Real Scalar>
[[nodiscard]] Scalar round_down(const Scalar& x, int roundings = 1) {
  return -round_up<Scalar>(-x, roundings);
}

/// Not below exp(x), where x is right to a few roundings.
template <Real Scalar>
[[nodiscard]] Scalar exp_rounded_up(const Scalar& x) {
  using std::abs;
  using std::exp;
  if (!is_finite(x)) {
    return exp(x);
  }
  return std::max<Scalar>(exp(x + (4 * abs(x) + 2) * epsilon<Scalar>()), tiniest<Scalar>());
}

/// A number not below a + b, and equal to it when the sum is exact (Knuth's two-sum tells).
template <Real Scalar>
[[nodiscard]] Scalar sum_up(const Scalar& a, const Scalar& b) {
  const Scalar sum = a + b;
  const Scalar absorbed = sum - a;
  return (a - (sum - absorbed)) + (b - absorbed) > 0 ? round_up(sum) : sum;
}

/// A number not above a + b, and equal to it when the sum is exact.
template <Real Scalar>
[[nodiscard]] Scalar sum_down(const Scalar& a, const Scalar& b) {
  return -sum_up<Scalar>(-a, -b);
}

}  // namespace ergodic::detail
