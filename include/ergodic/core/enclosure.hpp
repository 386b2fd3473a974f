#pragma once

#include <algorithm>
#include <cmath>

#include <ergodic/core/concepts.hpp>

namespace ergodic {

/// A best estimate between two ends that hold the true quantity.
template <Real Scalar = double>
struct Enclosure {
  Scalar lower{};  ///< Not above the true quantity.
  Scalar value{};  ///< The best estimate.
  Scalar upper{};  ///< Not below the true quantity.
  /// The chance that the ends miss: 0 unless they rest on a random start or on sampled data.
  double miss_chance = 0;

  /// The distance between the ends.
  [[nodiscard]] Scalar width() const { return upper - lower; }

  /// Whether `x` lies between the ends.
  [[nodiscard]] bool contains(const Scalar& x) const { return lower <= x && x <= upper; }
};

/// Takes the scalar from the three numbers.
template <Real Scalar>
Enclosure(Scalar, Scalar, Scalar) -> Enclosure<Scalar>;

namespace detail {

template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> exactly(const Scalar& value) {
  return {value, value, value};
}

template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> around(const Scalar& value, const Scalar& error) {
  return {Scalar(value - error), value, Scalar(value + error)};
}

/// The enclosure with each end moved out by `absolute` plus `relative` times its size.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> widened(Enclosure<Scalar> x, const Scalar& relative,
                                        const Scalar& absolute = Scalar(0)) {
  using std::abs;
  const Scalar share = relative + 2 * epsilon<Scalar>();
  x.lower -= abs(x.lower) * share + absolute;
  x.upper += abs(x.upper) * share + absolute;
  return x;
}

/// What `x` and `other` both say, with the value of `x`. An end that adds nothing adds no chance.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> intersection(Enclosure<Scalar> x, const Enclosure<Scalar>& other) {
  if (other.lower > x.lower || other.upper < x.upper) {
    x.miss_chance += other.miss_chance;
  }
  // Written so that an end that is NaN gives way.
  x.lower = x.lower > other.lower ? x.lower : other.lower;
  x.upper = x.upper < other.upper ? x.upper : other.upper;
  x.value = std::min(x.value > x.lower ? x.value : x.lower, x.upper);
  return x;
}

}  // namespace detail
}  // namespace ergodic
