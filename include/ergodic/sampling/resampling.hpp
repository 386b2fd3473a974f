#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include <ergodic/core/errors.hpp>
#include <ergodic/core/random.hpp>
#include <ergodic/sampling/exponential.hpp>
#include <ergodic/sampling/particle_weights.hpp>

namespace ergodic {

/// How N offspring are shared out. Under each, a particle of weight w has N w on average.
enum class Resampling {
  multinomial,  ///< Independent draws, as in Del Moral and Miclo.
  residual,     ///< floor(N w) for sure, and independent draws for what is left.
  stratified,   ///< One independent point in each of N equal strata.
  systematic    ///< One point, repeated in each stratum: N w rounded up or down. The fastest.
};

namespace detail {

/// Draws ancestors, in increasing order.
///
/// The weights are laid end to end on [0, N), a scheme puts N points there, and a particle has as
/// many offspring as it covers points. Positions are integers with up to 40 bits after the point:
/// their sums are exact, and a mean number of offspring is right to about 1e-12.
class Resampler {
 public:
  /// Fills `ancestors`. The weights are neither extinct nor marked equal; `bits` are random.
  void draw(const ParticleWeights& weights, Resampling scheme, std::uint64_t bits,
            std::span<ParticleIndex> ancestors) {
    const std::size_t count = ancestors.size();
    const int digits = fraction_digits(count);
    const std::int64_t one = std::int64_t{1} << digits;
    const auto fraction = [digits](std::uint64_t word) {
      return static_cast<std::int64_t>(word >> (64 - digits));
    };
    switch (scheme) {
      case Resampling::systematic:
        spread(weights, ancestors,
               [digits, offset = one - 1 - fraction(bits)](std::int64_t position, std::size_t) {
                 return static_cast<std::size_t>((position + offset) >> digits);
               });
        return;
      case Resampling::stratified:
        fill_points(count, bits, [&](RandomStream& random) { return fraction(random()); });
        spread(weights, ancestors, [&](std::int64_t position, std::size_t) {
          const auto stratum = std::min(static_cast<std::size_t>(position >> digits), count - 1);
          return stratum +
                 (static_cast<std::int64_t>(stratum) * one + points_[stratum] < position ? 1 : 0);
        });
        return;
      case Resampling::multinomial:
        draw_multinomial(weights, bits, ancestors);
        return;
      case Resampling::residual:
        draw_residual(weights, bits, ancestors);
        return;
    }
    fail("resampling is ", static_cast<int>(scheme), "; it must be one of the named schemes");
  }

 private:
  [[nodiscard]] static int fraction_digits(std::size_t count) {
    return std::min(40, 60 - static_cast<int>(std::bit_width(count)));
  }

  /// The position of `count`, which is the length of a weight of 1.
  [[nodiscard]] static double full_length(std::size_t count) {
    return std::ldexp(static_cast<double>(count), fraction_digits(count));
  }

  [[nodiscard]] static std::int64_t nearest(double length) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and llround is a call.
    return static_cast<std::int64_t>(length + 0.5);
  }

  template <class Draw>
  void fill_points(std::size_t count, std::uint64_t seed, const Draw& draw_point) {
    points_.resize(count);
    for_each_particle_block(count, [&](std::size_t block, std::size_t first, std::size_t last) {
      RandomStream random(seed, block);
      for (std::size_t i = first; i < last; ++i) {
        points_[i] = draw_point(random);
      }
    });
  }

  /// Sorted uniform points are the scaled partial sums of N + 1 exponential gaps.
  template <class WeightList>
  void draw_multinomial(const WeightList& weights, std::uint64_t seed,
                        std::span<ParticleIndex> ancestors) {
    constexpr std::size_t window = 4;
    const std::size_t count = ancestors.size();
    const double unit = std::ldexp(1.0, fraction_digits(count));
    fill_points(count + window, seed, [unit](RandomStream& random) {
      return 1 + static_cast<std::int64_t>(standard_exponential(random) * unit);
    });
    std::partial_sum(points_.begin(), points_.end(), points_.begin());
    const double stretch = static_cast<double>(points_[count]) / full_length(count);
    std::fill_n(points_.rbegin(), window, std::numeric_limits<std::int64_t>::max());
    spread(weights, ancestors,
           [stretch, points = points_.data()](std::int64_t position, std::size_t below) {
             const std::int64_t limit = nearest(static_cast<double>(position) * stretch);
             // Few parents fill a window of points, so this branch is seldom mispredicted.
             while (points[below + window - 1] < limit) {
               below += window;
             }
             const auto passed = [&](std::size_t k) {
               return static_cast<std::size_t>(points[below + k] < limit);
             };
             return below + passed(0) + passed(1) + passed(2);
           });
  }

  /// What the sure copies leave of each weight, in the form that `spread` reads.
  struct Remainders {
    std::vector<double> values;
    std::vector<double> block_sums;
    double total = 0;

    [[nodiscard]] std::size_t size() const { return values.size(); }
    [[nodiscard]] const double* scaled() const { return values.data(); }
    [[nodiscard]] double unit(std::size_t /*block*/) const { return 1 / total; }
    [[nodiscard]] double block_weight(std::size_t block) const { return block_sums[block] / total; }
  };

  void draw_residual(const ParticleWeights& weights, std::uint64_t seed,
                     std::span<ParticleIndex> ancestors) {
    const int digits = fraction_digits(ancestors.size());
    const double length = full_length(ancestors.size());
    copies_.resize(weights.size());
    remainders_.values.resize(weights.size());
    remainders_.block_sums.resize(particle_blocks(weights.size()));
    for_each_particle_block(weights.size(),
                            [&](std::size_t block, std::size_t first, std::size_t last) {
                              const double unit = weights.unit(block) * length;
                              std::int64_t sum = 0;
                              for (std::size_t i = first; i < last; ++i) {
                                const std::int64_t share = nearest(weights.scaled()[i] * unit);
                                const std::int64_t rest = share - (share >> digits << digits);
                                copies_[i] = static_cast<ParticleIndex>(share >> digits);
                                remainders_.values[i] = static_cast<double>(rest);
                                sum += rest;
                              }
                              remainders_.block_sums[block] = static_cast<double>(sum);
                            });
    remainders_.total =
        std::accumulate(remainders_.block_sums.begin(), remainders_.block_sums.end(), 0.0);
    if (const std::size_t sure = std::accumulate(copies_.begin(), copies_.end(), std::size_t{0});
        sure < ancestors.size()) {
      draw_multinomial(remainders_, seed, ancestors.subspan(sure));
      for (const ParticleIndex parent : ancestors.subspan(sure)) {
        ++copies_[parent];
      }
    }
    assign_parents(0, copies_.size(), 0, ancestors,
                   [this](std::size_t i, std::size_t born) { return born + copies_[i]; });
  }

  /// `points_below(position, known)` counts the points before a position, `known` of which are
  /// already counted. What rounding leaves over goes to the last particle that has any weight.
  template <class WeightList, class Count>
  void spread(const WeightList& weights, std::span<ParticleIndex> ancestors,
              const Count& points_below) {
    const double length = full_length(ancestors.size());
    std::size_t blocks = particle_blocks(weights.size());
    while (weights.block_weight(blocks - 1) == 0) {
      --blocks;
    }
    starts_.assign(particle_blocks(weights.size()) + 1, {0, ancestors.size()});
    starts_[0].offspring = 0;
    for (std::size_t block = 1; block < blocks; ++block) {
      const Start& before = starts_[block - 1];
      const std::int64_t position =
          before.position + nearest(weights.block_weight(block - 1) * length);
      starts_[block] = {position,
                        std::min(points_below(position, before.offspring), ancestors.size())};
    }
    for_each_particle_block(
        weights.size(), [&](std::size_t block, std::size_t first, std::size_t last) {
          const double* scaled = weights.scaled();
          while (last > first && scaled[last - 1] == 0) {
            --last;
          }
          assign_parents(
              first, last, starts_[block].offspring, ancestors.first(starts_[block + 1].offspring),
              [scaled, points_below, unit = weights.unit(block) * length,
               position = starts_[block].position](std::size_t i, std::size_t born) mutable {
                position += nearest(scaled[i] * unit);
                return points_below(position, born);
              });
        });
  }

  /// Fills `ancestors` from place `born` on with the parents from `first` to `last`, where
  /// `born_after(i, born)` counts the children up to those of parent i. No branch depends on a
  /// number of children: each parent marks the place of its first, a childless one is overwritten
  /// by the next, and a running maximum fills the gaps.
  template <class Count>
  static void assign_parents(std::size_t first, std::size_t last, std::size_t born,
                             std::span<ParticleIndex> ancestors, Count born_after) {
    const std::span<ParticleIndex> children = ancestors.subspan(born);
    std::fill(children.begin(), children.end(), 0);
    for (std::size_t i = first; i < last && born < ancestors.size(); ++i) {
      ancestors[born] = static_cast<ParticleIndex>(i);
      born = born_after(i, born);
    }
    ParticleIndex parent = 0;
    for (ParticleIndex& child : children) {
      parent = std::max(parent, child);
      child = parent;
    }
  }

  /// Where a block of parents begins on the line, and its first offspring.
  struct Start {
    std::int64_t position;
    std::size_t offspring;
  };

  std::vector<std::int64_t> points_;
  std::vector<Start> starts_;
  std::vector<ParticleIndex> copies_;
  Remainders remainders_;
};

}  // namespace detail

}  // namespace ergodic
