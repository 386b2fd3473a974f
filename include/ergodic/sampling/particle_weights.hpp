#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <ergodic/core/concepts.hpp>
#include <ergodic/core/errors.hpp>
#include <ergodic/core/parallel.hpp>
#include <ergodic/linalg/exponentials.hpp>

namespace ergodic::detail {

/// The number of a particle. Half the width of a pointer, since resampling is limited by memory.
using ParticleIndex = std::int32_t;

/// Particles are handled in blocks of this size whatever the number of threads.
inline constexpr std::size_t particle_block = 512;

[[nodiscard]] inline std::size_t checked_particle_count(const char* name, std::int64_t count) {
  if (count < 1 || count > std::numeric_limits<ParticleIndex>::max()) {
    fail(name, " is ", count, "; it must be from 1 to ", std::numeric_limits<ParticleIndex>::max());
  }
  return static_cast<std::size_t>(count);
}

[[nodiscard]] inline std::size_t particle_blocks(std::size_t count) {
  return (count + particle_block - 1) / particle_block;
}

/// Calls `work(block, first, last)` for each block of `count` particles.
template <class Work>
void for_each_particle_block(std::size_t count, const Work& work) {
  const auto blocks = static_cast<std::ptrdiff_t>(particle_blocks(count));
  for_each_block(blocks, blocks >= 8, [&](std::ptrdiff_t index) {
    const auto block = static_cast<std::size_t>(index);
    work(block, block * particle_block, std::min(count, (block + 1) * particle_block));
  });
}

/// The weights of a population, in logarithms and as plain numbers. Each block is scaled by its own
/// greatest weight, so that one pass over memory takes potentials to weights and their sums.
class ParticleWeights {
 public:
  /// `count` equal weights.
  explicit ParticleWeights(std::size_t count)
      : count_(count),
        logs_(padded(count), -infinity<double>()),
        scaled_(padded(count)),
        blocks_(particle_blocks(count)) {}

  /// Multiplies each weight by a potential and returns the logarithm of the potentials' weighted
  /// mean. `fill(first, logs)` writes the log potentials of the particles from `first` on;
  /// `reject(particle, value)` throws for one that is NaN or plus infinity.
  template <class Fill, class Reject>
  double multiply(const Fill& fill, const Reject& reject) {
    for_each_particle_block(count_, [&](std::size_t block, std::size_t first, std::size_t last) {
      // Always aligned, since Eigen code in `fill` would round differently at another offset.
      alignas(64) std::array<double, particle_block> buffer;  // NOLINT(*-member-init)
      const std::span<double> potentials(equal_ ? &logs_[first] : buffer.data(), last - first);
      fill(first, potentials);
      if (!equal_) {
        for (std::size_t i = first; i < last; ++i) {
          logs_[i] = (logs_[i] - log_total_) + potentials[i - first];
        }
      }
      blocks_[block] = weigh_block(&logs_[first], &scaled_[first], padded(last - first));
      if (std::isnan(blocks_[block].sum)) {
        const auto bad = std::find_if(potentials.begin(), potentials.end(),
                                      [](double value) { return !(value < infinity<double>()); });
        reject(first + static_cast<std::size_t>(bad - potentials.begin()), *bad);
      }
    });
    const double log_count = equal_ ? std::log(static_cast<double>(count_)) : 0;
    merge_blocks();
    return log_total_ - log_count;
  }

  void make_equal() { equal_ = true; }

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] bool equal() const { return equal_; }
  [[nodiscard]] bool extinct() const { return !equal_ && log_total_ == -infinity<double>(); }

  /// 1 / (sum of squared weights); 0 after extinction.
  [[nodiscard]] double effective_size() const {
    return equal_ ? static_cast<double>(count_) : effective_size_;
  }

  /// The weights sum to 1, or are all 0 after extinction.
  [[nodiscard]] double operator[](std::size_t i) const {
    return equal_ ? 1 / static_cast<double>(count_) : scaled_[i] * unit(i / particle_block);
  }

  /// Unless `equal()`, weight i is `scaled()[i]` times the `unit` of its block.
  [[nodiscard]] const double* scaled() const { return scaled_.data(); }
  [[nodiscard]] double unit(std::size_t block) const { return blocks_[block].unit; }
  [[nodiscard]] double block_weight(std::size_t block) const {
    return blocks_[block].sum * blocks_[block].unit;
  }

 private:
  /// Blocks are padded with weights of 0 to a multiple of two packs.
  static constexpr std::size_t lanes = 2 * most_lanes;

  struct Block {
    double log_scale = 0;
    double sum = 0;
    double squares = 0;
    double unit = 0;
  };

  [[nodiscard]] static std::size_t padded(std::size_t count) {
    return (count + lanes - 1) / lanes * lanes;
  }

  /// Writes exp(logs - max logs). The sum is NaN if a logarithm is NaN or plus infinity.
  static Block weigh_block(const double* logs, double* scaled, std::size_t count) {
    return with_packs<double>([=]<class Lanes>(Lanes) {
      using Pack = typename Lanes::Pack;
      Pack x;
      Pack y;
      Pack high;
      Lanes::load(high, logs);
      for (std::size_t i = 0; i < count; i += 2 * Lanes::count) {
        Lanes::load(x, logs + i);
        Lanes::load(y, logs + i + Lanes::count);
        x = x > y ? x : y;
        high = high > x ? high : x;
      }
      std::array<double, Lanes::count> highs{};
      Lanes::store(highs.data(), high);
      const double greatest = *std::max_element(highs.begin(), highs.end());
      const double shift = std::max(greatest, std::numeric_limits<double>::lowest());
      Pack sums{};
      Pack squares{};
      for (std::size_t i = 0; i < count; i += 2 * Lanes::count) {
        Lanes::load(x, logs + i);
        Lanes::load(y, logs + i + Lanes::count);
        PackedExponentials<Lanes>::exponential(x -= shift, 0);
        PackedExponentials<Lanes>::exponential(y -= shift, 0);
        Lanes::store(scaled + i, x);
        Lanes::store(scaled + i + Lanes::count, y);
        sums += x + y;
        squares += x * x + y * y;
      }
      return Block{.log_scale = greatest, .sum = Lanes::sum(sums), .squares = Lanes::sum(squares)};
    });
  }

  void merge_blocks() {
    equal_ = false;
    double shift = std::numeric_limits<double>::lowest();
    for (const Block& block : blocks_) {
      shift = std::max(shift, block.log_scale);
    }
    double sum = 0;
    double squares = 0;
    for (Block& block : blocks_) {
      block.unit = std::exp(block.log_scale - shift);
      sum += block.unit * block.sum;
      squares += block.unit * block.unit * block.squares;
    }
    log_total_ = shift + std::log(sum);
    effective_size_ = sum > 0 ? sum * sum / squares : 0;
    for (Block& block : blocks_) {
      block.unit = sum > 0 ? block.unit / sum : 0;
    }
  }

  std::size_t count_;
  std::vector<double, Eigen::aligned_allocator<double>> logs_;
  std::vector<double> scaled_;
  std::vector<Block> blocks_;
  double log_total_ = 0;
  double effective_size_ = 0;
  bool equal_ = true;
};

}  // namespace ergodic::detail
