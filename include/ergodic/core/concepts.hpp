#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error "ergodic's bounds need IEEE arithmetic: compile this file without -ffast-math or -Ofast"
#endif

namespace ergodic {

/// A floating-point scalar: `float`, `double`, `long double` or a multiprecision type.
template <class T>
concept Real = std::numeric_limits<T>::is_specialized && !std::numeric_limits<T>::is_integer &&
               std::numeric_limits<T>::has_infinity;

/// Whether a chain moves in steps or in continuous time.
enum class Time { discrete, continuous };

/// The length of a run: a number of steps, or a real duration.
template <Real Scalar, Time time>
using Length = std::conditional_t<time == Time::discrete, std::int64_t, Scalar>;

/// Which way the time average strays.
enum class Side { upper, lower, both };

namespace detail {

template <Real Scalar>
[[nodiscard]] Scalar epsilon() {
  return std::numeric_limits<Scalar>::epsilon();
}

template <Real Scalar>
[[nodiscard]] Scalar infinity() {
  return std::numeric_limits<Scalar>::infinity();
}

/// The least positive normal number.
template <Real Scalar>
[[nodiscard]] Scalar tiniest() {
  return std::numeric_limits<Scalar>::min();
}

/// The number pi, under a name that no stationary law has.
template <Real Scalar>
[[nodiscard]] Scalar half_turn() {
  using std::acos;
  return acos(Scalar(-1));
}

/// False for NaN and for both infinities.
template <Real Scalar>
[[nodiscard]] bool is_finite(const Scalar& x) {
  return x < infinity<Scalar>() && x > -infinity<Scalar>();
}

}  // namespace detail
}  // namespace ergodic
