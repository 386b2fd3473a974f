#pragma once

#include <algorithm>
#include <array>

#include <ergodic/linalg/packs.hpp>

// Sums and extremes over the states, on the processor's vectors.
namespace ergodic::detail {

/// Calls `kernel(Lanes(), begin, end)` on the whole packs of [0, size), then with one lane on the
/// rest. Each call adds its own totals to the caller's.
template <class Number, class Kernel>
void over_packs(Index size, const Kernel& kernel) {
  const Index done = with_packs<Number>([=]<class Lanes>(Lanes) {
    const Index whole = size / Lanes::count * Lanes::count;
    kernel(Lanes(), 0, whole);
    return whole;
  });
  kernel(OneLane<Number>(), done, size);
}

/// The least and the greatest of the numbers seen. A NaN is skipped.
template <Real Scalar, class Lanes = OneLane<Scalar>>
struct Extremes {
  using Pack = typename Lanes::Pack;
  Pack least = Pack{} + infinity<Scalar>();
  Pack greatest = Pack{} - infinity<Scalar>();

  [[nodiscard]] Scalar span() const { return greatest - least; }

  void add(const Pack& low, const Pack& high) {
    least = low < least ? low : least;
    greatest = high > greatest ? high : greatest;
  }

  void add_to(Extremes<Scalar>& total) const {
    std::array<Scalar, Lanes::count> lows;
    std::array<Scalar, Lanes::count> highs;
    Lanes::store(lows.data(), least);
    Lanes::store(highs.data(), greatest);
    for (Index k = 0; k < Lanes::count; ++k) {
      total.add(lows[k], highs[k]);
    }
  }
};

template <Real Scalar>
[[nodiscard]] Extremes<Scalar> extremes(const Vector<Scalar>& vector) {
  Extremes<Scalar> total;
  over_packs<Scalar>(vector.size(),
                     [&total, values = vector.data()]<class Lanes>(Lanes, Index x, Index end) {
                       Extremes<Scalar, Lanes> seen;
                       for (typename Lanes::Pack value; x < end; x += Lanes::count) {
                         Lanes::load(value, values + x);
                         seen.add(value, value);
                       }
                       seen.add_to(total);
                     });
  return total;
}

}  // namespace ergodic::detail
