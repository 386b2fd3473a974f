#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include <ergodic/bounds/sharp/chebyshev.hpp>
#include <ergodic/bounds/sharp/terms.hpp>

namespace ergodic::detail {

/// Past this many states a block's products wait for memory.
inline constexpr Index most_cached_states = 16'384;

/// The operations in one product of a block of frequencies.
template <Real Scalar>
[[nodiscard]] double block_product_cost(const ChainData<Scalar>& chain) {
  return static_cast<double>(block_frequencies<Scalar> *
                             (4 * chain.rates().entries() + 20 * chain.states() + 200));
}

/// The same for the passes that set up a leap and judge it.
template <Real Scalar>
[[nodiscard]] double leap_cost(const ChainData<Scalar>& chain) {
  const Index waiting = chain.states() > most_cached_states ? 3000 * chain.states() : 0;
  return 2 * block_product_cost(chain) + static_cast<double>(waiting);
}

/// Moves a block of frequencies on together by products with the chain, whatever its storage.
/// In continuous time a tick is a Poisson mixture of the powers of W = I + (Q + diag w) / pace.
template <Real Scalar>
class Stepper final : public Propagator<Scalar> {
 public:
  /// `theta` is the highest frequency. In continuous time the tick is `grain` over a power of 2. A
  /// jump may add an error of a small share of `tolerance`, and is no longer than `longest_jump`.
  Stepper(const Contraction<Scalar>& contraction, const Scalar& theta, const Scalar& grain,
          const Scalar& tolerance, const Scalar& longest_jump)
      : contraction_(contraction), tolerance_(tolerance), rounding_(contraction.rounding(theta)) {
    if (!contraction.discrete()) {
      uniformize(theta, grain);
    }
    using std::floor;
    longest_jump_ = floor(std::min<Scalar>(longest_jump / tick_, 1e9));
  }

  [[nodiscard]] Scalar tick() const override { return tick_; }
  /// As a length.
  [[nodiscard]] Scalar longest_jump() const { return longest_jump_ * tick_; }

  [[nodiscard]] Scalar leap(const Scalar& position) const override {
    using std::floor;
    const Scalar bold = std::min<Scalar>(floor(position / 2), longest_jump_);
    const Scalar plain = floor(position / 8) + (contraction_.discrete() ? 4 : 1);
    return bold > plain && worth_jumping(bold) ? bold : plain;
  }

  [[nodiscard]] double cost(const Scalar& ticks) const override {
    const Scalar piece = std::min(ticks, longest_jump_);
    return product_cost() * static_cast<double>(worth_jumping(piece)
                                                    ? Scalar(ticks / piece * range(piece))
                                                    : plain_products(ticks));
  }

  void advance(Orbit<Scalar>& orbit, const Scalar& ticks) override {
    using std::ceil;
    this->charge(leap_cost(contraction_.chain));
    for (Scalar left = ticks; left > 0;) {
      // Equal pieces leave no short one to crawl.
      const Scalar piece =
          longest_jump_ > 0 ? Scalar(ceil(left / ceil(left / longest_jump_))) : Scalar(0);
      if (!worth_jumping(piece)) {
        // A long crawl is cut up, so that its errors follow the change as that dies away.
        const Scalar part = std::min(left, Scalar(contraction_.discrete() ? 256 : 4));
        crawl(orbit, part);
        left -= part;
      } else if (jump(orbit, piece)) {
        left -= piece;
      }
      if (left > 0 || worth_jumping(piece)) {
        renew(contraction_, orbit);
      }
    }
  }

 private:
  static constexpr Index count = block_frequencies<Scalar>;

  [[nodiscard]] double product_cost() const { return block_product_cost(contraction_.chain); }

  [[nodiscard]] Scalar plain_products(const Scalar& ticks) const {
    return ticks * Scalar(std::max<std::size_t>(chances_.size(), 1));
  }

  [[nodiscard]] Scalar jumps(const Scalar& ticks) const { return ticks * tick_ * pace_; }

  /// The terms of Chebyshev's series that leave out less than the rounding of those kept.
  [[nodiscard]] Scalar range(const Scalar& ticks) const {
    using std::log;
    const Scalar exponent = -log((jumps(ticks) + 1) * rounding_ / 8);
    return walk_range(jumps(ticks), std::max(exponent, Scalar(1)));
  }

  [[nodiscard]] bool worth_jumping(const Scalar& ticks) const {
    return 3 * range(ticks) < 2 * plain_products(ticks);
  }

  /// Adds the errors of a move that puts `error` into the change. Exact norms never grow.
  void add_errors(Orbit<Scalar>& orbit, Index k, const Scalar& ticks, const Scalar& error) const {
    auto& errors = orbit.errors[k];
    const Scalar value = contraction_.column_norm(orbit.value, k) + errors.value;
    errors.change += error;
    errors.value += ticks * (tick_ * errors.change + 2 * epsilon<Scalar>() * value);
  }

  /// Moves on one tick at a time: y <- sum of chance_j W^j y, and v <- v + the integral of y, which
  /// has the Poisson tails. In discrete time all the ticks are one such sum.
  void crawl(Orbit<Scalar>& orbit, const Scalar& ticks) {
    const Scalar slip = ticks * tick_rounding_;
    for (Index k = 0; k < count; ++k) {
      const Scalar change = contraction_.column_norm(orbit.change, k) + orbit.errors[k].change;
      add_errors(orbit, k, ticks, 4 * slip < 1 ? Scalar(2 * slip * change) : infinity<Scalar>());
    }
    const bool discrete = contraction_.discrete();
    const std::size_t length = discrete ? static_cast<std::size_t>(ticks) + 1 : chances_.size();
    for (Scalar left = discrete ? Scalar(1) : ticks; left > 0; --left) {
      terms_.start(orbit, pace_, false);
      for (std::size_t j = 0; j < length; ++j) {
        const Scalar last(j + 1 == length ? 1 : 0);
        terms_.add(discrete ? last : chances_[j], discrete ? Scalar(1 - last) : tails_[j]);
      }
      terms_.finish();
    }
    this->charge(product_cost() * static_cast<double>(plain_products(ticks)));
  }

  /// Moves on by Chebyshev's series, whose error is in proportion to its largest term. Terms grow
  /// where the spectrum is far from real; then it moves nothing and shortens later jumps.
  [[nodiscard]] bool jump(Orbit<Scalar>& orbit, const Scalar& ticks) {
    using std::floor;
    constexpr int harmless_growth = 300;
    const auto length = static_cast<std::size_t>(range(ticks));
    const WalkWeights<Scalar> weights =
        walk_weights(contraction_.chain.time(), jumps(ticks), length);
    const Scalar slip = 3 * (jumps(ticks) + 1) * rounding_ + weights.rounding;
    terms_.start(orbit, pace_, true);
    std::array<Scalar, count> allowed{};
    for (std::size_t j = 0; j <= length; ++j) {
      terms_.add(j < length ? weights.ends[j] : Scalar(0),
                 j < length ? weights.visits[j] : Scalar(0));
      this->charge(product_cost());
      for (Index k = 0; k < count && (j % 4 == 0 || j == length); ++k) {
        if (j == 0) {
          allowed[k] = std::max<Scalar>(harmless_growth * terms_.largest(k),
                                        tolerance_ / (64 * slip * ticks * tick_));
        } else if (!(terms_.largest(k) <= allowed[k])) {
          const Scalar share = Scalar(j) / Scalar(length);
          longest_jump_ = floor(ticks * share * share * Scalar(0.6));
          return false;
        }
      }
    }
    for (Index k = 0; k < count; ++k) {
      add_errors(orbit, k, ticks, slip * terms_.largest(k));
    }
    terms_.finish();
    return true;
  }

  /// On the diagonal of pace W no real part is under the largest imaginary part, so that no modulus
  /// exceeds its real part by more than sqrt(2) - 1 times that: |W| <= 1 + turning / pace.
  void uniformize(const Scalar& theta, const Scalar& grain) {
    using std::exp;
    const Scalar imaginary = theta * contraction_.largest_excess;
    const Scalar turning = Scalar(0.415) * imaginary;
    pace_ = (contraction_.pace + contraction_.reach(0) + imaginary) * Scalar(1.001);
    tick_ = grain;
    while (tick_ * pace_ > widest_log_height<Scalar>() || tick_ * turning > 4) {
      tick_ /= 2;
    }
    const Scalar mean = jumps(1);
    const Scalar growth = 1 + turning / pace_;
    // Once the ratio of terms is under 1, a geometric series bounds those that are left out.
    Scalar term = exp(-mean);
    for (Scalar chance = term, j = 1;; ++j) {
      chances_.push_back(chance);
      const Scalar ratio = mean * growth / j;
      if (ratio < 1 && term < j * rounding_ * (1 - ratio) * (1 - ratio)) {
        break;
      }
      chance *= mean / j;
      term *= ratio;
    }
    tails_.assign(chances_.size(), Scalar(0));
    for (std::size_t j = chances_.size() - 1; j > 0; --j) {
      tails_[j - 1] = tails_[j] + chances_[j];
    }
    tick_rounding_ *= Scalar(chances_.size()) * (4 * exp(tick_ * turning) + 2);
  }

  const Contraction<Scalar>& contraction_;
  Terms<Scalar> terms_{contraction_};
  Scalar tolerance_;
  Scalar rounding_;  ///< The error of one product, over the norm of the vector that it moves.
  Scalar tick_rounding_ = rounding_;  ///< The same for one tick.
  Scalar longest_jump_;               ///< In ticks.
  Scalar tick_ = 1;
  Scalar pace_ = 1;
  std::vector<Scalar> chances_;
  std::vector<Scalar> tails_;
};

}  // namespace ergodic::detail
