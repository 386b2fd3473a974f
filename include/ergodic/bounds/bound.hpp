#pragma once

#include <concepts>
#include <string>

#include <ergodic/core/concepts.hpp>
#include <ergodic/core/enclosure.hpp>

namespace ergodic {

/// Two numbers between which every value of f lies. An infinite end is unknown.
template <Real Scalar = double>
struct ValueRange {
  Scalar lowest = -detail::infinity<Scalar>();  ///< Not above min f.
  Scalar highest = detail::infinity<Scalar>();  ///< Not below max f.
};

/// The time average reaching a threshold: a deviation from its mean, or an absolute level.
template <Real Scalar = double>
struct Event {
  Scalar threshold{};      ///< The deviation or the level, in the units of f.
  bool is_level = false;   ///< Which of the two it is.
  Side side = Side::both;  ///< At or above, at or below, or either.
};

/// The type of a bound's lengths: `std::int64_t` in discrete time, its scalar in continuous time.
template <class B>
using LengthOf = Length<typename B::Scalar, B::time>;

/// A bound with `log_bound(length, deviation, side)`: the logarithm of a bound on the chance that
/// the average is at least a positive `deviation` above (`Side::upper`) or below (`Side::lower`)
/// its mean. It is never asked for `Side::both`, and may exceed 0.
template <class B>
concept DeviationBound = Real<typename B::Scalar> &&
    requires(const B& bound, LengthOf<B> length, typename B::Scalar deviation) {
  { bound.log_bound(length, deviation, Side::upper) } -> std::convertible_to<typename B::Scalar>;
};

/// A bound with `log_bound_at_level(length, level, side)`: the same for the average being at least
/// (`Side::upper`) or at most (`Side::lower`) an absolute `level`. It needs no mean.
template <class B>
concept LevelBound = Real<typename B::Scalar> &&
    requires(const B& bound, LengthOf<B> length, typename B::Scalar level) {
  {
    bound.log_bound_at_level(length, level, Side::upper)
    } -> std::convertible_to<typename B::Scalar>;
};

/// What `tail`, `log_tail`, `sample_size` and `half_width` accept: a type with
/// `using Scalar`, `static constexpr Time time`, and `log_bound`, `log_bound_at_level` or both.
/// Where it is under 1 the bound must not grow with the length, unless it has `least_length`.
///
/// The questions also use these members where they exist:
///
/// | Member | Use |
/// |---|---|
/// | `name()` | in messages and reports |
/// | `Enclosure<Scalar> mean()` | turns levels into deviations and back; infinite ends if unknown |
/// | `ValueRange<Scalar> range()` | makes the tail 0 beyond the values of f |
/// | `double miss_chance()` | the chance that the bound's constants are wrong; added to tails |
/// | `with_miss_chance(double)` | the same bound with at most that chance, if it can |
/// | `least_length(event, log_risk)` | replaces the search of `sample_size` |
/// | `least_deviation(length, side, log_risk)` | replaces the search of `half_width` |
template <class B>
concept Bound = DeviationBound<B> || LevelBound<B>;

/// The bound's name, or "the bound" if it has none.
template <Bound B>
[[nodiscard]] std::string name_of(const B& bound) {
  if constexpr (requires { bound.name(); }) {
    return std::string(bound.name());
  } else {
    return "the bound";
  }
}

namespace detail {

/// The enclosure that says nothing.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> unknown_mean() {
  return {-infinity<Scalar>(), Scalar(0), infinity<Scalar>()};
}

template <Bound B>
[[nodiscard]] Enclosure<typename B::Scalar> mean_of(const B& bound) {
  if constexpr (requires { bound.mean(); }) {
    return bound.mean();
  } else {
    return unknown_mean<typename B::Scalar>();
  }
}

template <Bound B>
[[nodiscard]] ValueRange<typename B::Scalar> range_of(const B& bound) {
  if constexpr (requires { bound.range(); }) {
    return bound.range();
  } else {
    return {};
  }
}

template <Bound B>
[[nodiscard]] double miss_chance_of(const B& bound) {
  if constexpr (requires { bound.miss_chance(); }) {
    return bound.miss_chance();
  } else {
    return 0;
  }
}

}  // namespace detail
}  // namespace ergodic
