#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ergodic/linalg/kernels.hpp>
#include <ergodic/linalg/types.hpp>

// Draws from a finite law that keep every probability to its relative accuracy, however small it
// is. `Random` returns 64 uniform bits at each call.
namespace ergodic::detail {

/// True with exactly this probability: its binary digits are compared with as many random ones as
/// it takes to tell them apart.
template <class Random>
[[nodiscard]] bool bernoulli(double probability, Random& random) {
  while (probability > 0) {
    const double scaled = probability * 0x1p32;
    const auto digits = static_cast<std::int64_t>(scaled);
    const auto drawn = static_cast<std::int64_t>(random() >> 32U);
    if (drawn != digits) {
      return drawn < digits;
    }
    probability = scaled - static_cast<double>(digits);
  }
  return false;
}

/// An exactly uniform number below `count`, by Lemire's method on the upper half of `bits`.
template <class Random>
[[nodiscard, gnu::always_inline]] inline std::uint32_t uniform_below(std::uint32_t count,
                                                                     std::uint64_t bits,
                                                                     Random& random) {
  std::uint64_t product = (bits >> 32U) * count;
  if (static_cast<std::uint32_t>(product) < count) [[unlikely]] {
    while (static_cast<std::uint32_t>(product) < (0U - count) % count) {
      product = (random() >> 32U) * count;
    }
  }
  return static_cast<std::uint32_t>(product >> 32U);
}

/// Walker's alias method: pick a column k uniformly, then take k with probability keep[k], and
/// alias[k] otherwise. A weight below the average is only ever multiplied, so it loses no digits.
class AliasColumns {
 public:
  /// The weights, with a positive sum, before `pair_up`; the probabilities after it.
  std::vector<double> keep;
  std::vector<std::uint32_t> alias;

  /// Vose's construction, in time proportional to the number of weights.
  void pair_up() {
    const std::size_t size = keep.size();
    const double scale =
        static_cast<double>(size) / accurate_sum(keep.data(), static_cast<Index>(size));
    alias.resize(size);
    order_.resize(size);
    // Light columns fill `order_` from the front and heavy ones from the back.
    std::size_t light_end = 0;
    std::size_t heavy = size;
    for (std::uint32_t k = 0; k < size; ++k) {
      keep[k] *= scale;
      alias[k] = order_[light_end] = order_[heavy - 1] = k;
      const std::size_t is_light = keep[k] < 1 ? 1 : 0;
      light_end += is_light;
      heavy -= 1 - is_light;
    }
    // A heavy column that has become light is already next in line to be filled. Those left at
    // the end are full but for rounding, and are their own aliases.
    for (std::size_t light = 0; light < heavy && heavy < size; ++heavy) {
      const std::uint32_t donor = order_[heavy];
      double rest = keep[donor];
      for (; light < heavy && rest >= 1; ++light) {
        alias[order_[light]] = donor;
        rest = (rest - 1) + keep[order_[light]];
      }
      keep[donor] = rest;
      if (rest >= 1) {
        break;
      }
    }
  }

 private:
  std::vector<std::uint32_t> order_;
};

/// Draws states from a law.
class LawSampler {
 public:
  template <Real Scalar>
  explicit LawSampler(const Vector<Scalar>& law) {
    for (Index x = 0; x < law.size(); ++x) {
      if (law[x] > 0) {
        states_.push_back(x);
        columns_.keep.push_back(static_cast<double>(law[x]));
      }
    }
    columns_.pair_up();
  }

  /// A law on one state uses no random numbers.
  template <class Random>
  [[nodiscard]] Index operator()(Random& random) const {
    if (states_.size() == 1) {
      return states_.front();
    }
    const std::uint32_t k =
        uniform_below(static_cast<std::uint32_t>(states_.size()), random(), random);
    return states_[bernoulli(columns_.keep[k], random) ? k : columns_.alias[k]];
  }

 private:
  std::vector<Index> states_;
  AliasColumns columns_;
};

}  // namespace ergodic::detail
