#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include <ergodic/core/random.hpp>

namespace ergodic {
namespace detail {

/// Marsaglia and Tsang's ziggurat: layers of equal area that cover exp(-x^2 / 2) for x >= 0.
struct NormalLayers {
  static constexpr std::size_t layers = 1024;
  /// Where the tail begins: the one value at which the top layer ends at height 1.
  static constexpr double tail_start = 4.0388498461095045;

  /// Layer k is [0, width[k]] x [height[k], height[k + 1]]. Layer 0 also stands for the tail.
  std::array<double, layers + 1> width{};
  std::array<double, layers + 1> height{};

  [[gnu::noinline]] NormalLayers() {
    height[1] = density(tail_start);
    const double area = tail_start * height[1] + std::sqrt(std::numbers::pi / 2) *
                                                     std::erfc(tail_start / std::numbers::sqrt2);
    width[0] = area / height[1];
    width[1] = tail_start;
    for (std::size_t k = 2; k <= layers; ++k) {
      height[k] = height[k - 1] + area / width[k - 1];
      width[k] = k < layers ? std::sqrt(-2 * std::log(height[k])) : 0;
    }
  }

  [[nodiscard]] static double density(double x) { return std::exp(-x * x / 2); }

  /// A point across a layer, of either sign. The layer takes the low bits and the point the top 53.
  [[nodiscard]] double point(std::uint64_t bits) const {
    return static_cast<double>(static_cast<std::int64_t>(bits) >> 11U) * 0x1p-52 *
           width[bits % layers];
  }

  /// Finishes a draw whose point is not under the layer above, about one in 230. It runs on a
  /// stream of its own so that the caller's generator can stay in registers.
  [[nodiscard, gnu::noinline]] double finish(std::uint64_t bits, std::uint64_t seed) const {
    RandomStream random(seed);
    for (;; bits = random()) {
      const std::size_t layer = bits % layers;
      const double x = point(bits);
      if (std::abs(x) < width[layer + 1]) {
        return x;
      }
      if (layer == 0) {
        return std::copysign(tail(random), x);
      }
      if (height[layer] + random.uniform() * (height[layer + 1] - height[layer]) < density(x)) {
        return x;
      }
    }
  }

  /// A normal draw given that it is past `tail_start`, by rejection from an exponential.
  [[nodiscard]] static double tail(RandomStream& random) {
    for (;;) {
      const double excess = -std::log(1 - random.uniform()) / tail_start;
      if (-2 * std::log(1 - random.uniform()) > excess * excess) {
        return tail_start + excess;
      }
    }
  }
};

}  // namespace detail

/// A draw from the normal law of mean 0 and variance 1. It usually costs one 64-bit draw and,
/// unlike `std::normal_distribution`, keeps no state and is the same algorithm in every standard
/// library.
[[nodiscard, gnu::always_inline]] inline double standard_normal(RandomStream& random) {
  static const detail::NormalLayers ziggurat;
  const std::uint64_t bits = random();
  const double x = ziggurat.point(bits);
  if (std::abs(x) < ziggurat.width[bits % detail::NormalLayers::layers + 1]) [[likely]] {
    return x;
  }
  return ziggurat.finish(bits, random());
}

}  // namespace ergodic
