#pragma once

namespace ergodic::detail {

struct Tangent {
  double value;
  double slope;
};

/// Approaches a root of a convex function by Newton's method, from a point where it is positive.
/// No iterate passes the root, so stopping early is safe.
template <class Convex>
[[nodiscard]] double root_from_outside(double x, const Convex& function) {
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Tangent tangent = function(x);
    if (!(tangent.value > 1e-6)) {
      break;
    }
    x -= tangent.value / tangent.slope;
  }
  return x;
}

}  // namespace ergodic::detail
