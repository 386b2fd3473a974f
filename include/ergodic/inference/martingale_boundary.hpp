#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include <ergodic/core/concepts.hpp>
#include <ergodic/inference/convex_root.hpp>

namespace ergodic::detail {

/// What is known of a martingale: its predictable variance so far, and a constant w that bounds
/// its increments.
struct MartingaleSize {
  double variance;     ///< An upper bound.
  double least_range;  ///< A positive lower bound on w.
  double most_range;   ///< An upper bound on w.
};

/// The greatest product r w of a tilt and the range.
inline constexpr double steepest_tilt = 0.5;

/// The density, in x = log(steepest_tilt / (r w)) >= 0, of the tilts r that are mixed. It never
/// increases, and its flat part serves runs of up to about 10^6 relaxation times equally well.
[[nodiscard]] inline double tilt_density(double x) {
  const double decay = 1 + 0.6 * std::max(x - 5, 0.0);
  return 0.15 / (decay * decay);
}

/// A level that the martingale ever exceeds with chance at most exp(-log_odds): where a mixture of
/// Bennett's supermartingales reaches exp(log_odds). See docs/proofs/inference.md, 5.
[[nodiscard]] inline double martingale_boundary(const MartingaleSize& size, double log_odds) {
  const double variance = size.variance / size.most_range / size.most_range;
  const double doubt = std::log(size.most_range / size.least_range);
  // exp(s) - 1 - s, from above and without cancellation.
  const auto bennett = [](double s) {
    return s < 0.01 ? s * s / 2 / (1 - s / 3) : std::expm1(s) - s;
  };
  // Only tilts s = r w near the best one matter. On each short stretch of them, Jensen's inequality
  // puts the integral above exp(offset + slope * level).
  constexpr std::size_t stretches = 250;
  std::array<double, stretches> offset{};
  std::array<double, stretches> slope{};
  double high = std::min(steepest_tilt, 2.5 * std::log1p(std::sqrt(2 * (log_odds + 3) / variance)));
  double level = infinity<double>();
  for (std::size_t k = 0; k < stretches; ++k) {
    const double low = 0.99 * high;
    slope[k] = (low + high) / 2;
    offset[k] = std::log(0.01 * tilt_density(std::log(steepest_tilt / low) + doubt)) - log_odds -
                variance * (bennett(low) + bennett(high)) / 2;
    level = std::min(level, -offset[k] / slope[k]);
    high = low;
  }
  level = root_from_outside(level, [&](double trial) {
    double sum = 0;
    double derivative = 0;
    for (std::size_t k = 0; k < stretches; ++k) {
      const double term = std::exp(offset[k] + slope[k] * trial);
      sum += term;
      derivative += slope[k] * term;
    }
    return Tangent{std::log(sum), derivative / sum};
  });
  return level * size.most_range * (1 + 1e-9);
}

}  // namespace ergodic::detail
