#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <vector>

#include <ergodic/chain/singular_gap.hpp>

namespace ergodic {
namespace detail {

/// The multiplicative gaps g(k) = 1 - |A^k|^2 of the powers of a chain, where A is P on centred
/// functions. Small chains square a matrix; others repeat the product.
template <Real Scalar>
class PowerGaps {
 public:
  explicit PowerGaps(const ChainData<Scalar>& chain, Index largest_squared = 512) : chain_(chain) {
    if (chain.states() <= largest_squared) {
      squares_.push_back(centred_kernel(chain));
    } else {
      rates_.emplace(chain);
      forward_ = rates_->forward();
      backward_ = rates_->backward();
    }
  }

  /// The time that `at` takes, counted as in `SymmetricMap`; infinite when rounding would swamp it.
  [[nodiscard]] double work(std::int64_t power) const {
    const auto n = static_cast<double>(chain_.states());
    const auto k = static_cast<double>(power);
    if (rates_) {
      return 100 * k * rates_->work();
    }
    const double error = static_cast<double>(squares_.front().error + product_error());
    return k * error * std::sqrt(n) < 0.03 && k < 1e18 ? (2 + std::log2(k)) * (n * n * n / 16 + 1e4)
                                                       : infinity<double>();
  }

  [[nodiscard]] Enclosure<Scalar> at(std::int64_t power, const EigenvalueGoal<Scalar>& goal) {
    const Enclosure<Scalar> norm =
        rates_ ? norm_by_products(power, goal) : matrix_power(power).norm(goal, chain_.monitor());
    return complement(image_of_gap(norm, [](const Scalar& x) -> Scalar { return x * x; }));
  }

 private:
  /// The absolute values of a power of A have norm 2 at most.
  [[nodiscard]] Scalar product_error() const {
    return Scalar(2.5) * Scalar(chain_.states()) * epsilon<Scalar>();
  }

  [[nodiscard]] RoughMatrix<Scalar> times(const RoughMatrix<Scalar>& a,
                                          const RoughMatrix<Scalar>& b) const {
    RoughMatrix<Scalar> product{{}, a.error + b.error * (1 + a.error) + product_error()};
    multiply(a.entries, b.entries, product.entries);
    return product;
  }

  [[nodiscard]] RoughMatrix<Scalar> matrix_power(std::int64_t power) {
    std::optional<RoughMatrix<Scalar>> product;
    for (std::size_t bit = 0; power > 0; ++bit, power /= 2) {
      if (bit == squares_.size()) {
        squares_.push_back(times(squares_.back(), squares_.back()));
      }
      if (power % 2 == 1) {
        product = product ? times(*product, squares_[bit]) : squares_[bit];
      }
    }
    return *product;
  }

  [[nodiscard]] Enclosure<Scalar> norm_by_products(std::int64_t power,
                                                   const EigenvalueGoal<Scalar>& goal) const {
    using std::expm1;
    const auto repeated = [&](bool transposed) -> Product<Scalar> {
      return [&, transposed](const Vector<Scalar>& v, Vector<Scalar>& y) {
        Vector<Scalar> moved;
        y = v;
        for (std::int64_t step = 0; step < power; ++step) {
          (transposed ? backward_ : forward_)(y, moved);
          y = moved + chain_.stay().cwiseProduct(y);
        }
        project_out(rates_->root().values(), y);
      };
    };
    const Scalar law_error = rates_->root().law().relative_error;
    const Scalar growth = expm1(Scalar(power) * (rates_->relative_error() + 8 * epsilon<Scalar>()));
    const Scalar error =
        (growth + 4 * law_error + 2 * dot_error<Scalar>(chain_.states())) * (1 + law_error);
    const SymmetricMap<Scalar> half{chain_.states(), repeated(false), 1 + error, error,
                                    static_cast<double>(power) * rates_->work()};
    return square_root(top_eigenvalue(gram_map(half, repeated(true)), goal, chain_.monitor()));
  }

  const ChainData<Scalar>& chain_;
  std::vector<RoughMatrix<Scalar>> squares_;
  std::optional<ConjugateRates<Scalar>> rates_;
  Product<Scalar> forward_;
  Product<Scalar> backward_;
};

/// The greatest g(k) / k, by branch and bound: g rises to 1, so between two powers that were tried
/// the ratio is at most g at the later one over the first power in between. `first` is g(1).
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> best_power_gap(const ChainData<Scalar>& chain,
                                               const Enclosure<Scalar>& first,
                                               const GapOptions& options) {
  PowerGaps<Scalar> gaps(chain);
  EigenvalueGoal<Scalar> goal = goal_for<Scalar>(options, chain.states());
  goal.size_of = [](const Scalar& square) -> Scalar { return std::max<Scalar>(1 - square, 0); };
  goal.certify = false;
  std::map<std::int64_t, Scalar> ceilings{{1, first.upper}};
  Enclosure<Scalar> best = first;
  std::int64_t best_power = 1;
  const double all_work = 1e9 + 8 * gaps.work(2);
  for (double work = 0;;) {
    std::int64_t next = 2 * ceilings.rbegin()->first;
    Scalar untried = 1 / Scalar(ceilings.rbegin()->first + 1);
    for (auto low = ceilings.begin(), high = std::next(low); high != ceilings.end(); low = high++) {
      if (high->first > low->first + 1 && high->second > untried * Scalar(low->first + 1)) {
        untried = high->second / Scalar(low->first + 1);
        next = (low->first + high->first) / 2;
      }
    }
    work += gaps.work(next) + 10 * static_cast<double>(ceilings.size());
    if (untried <= best.value * (1 + goal.width / 4) || !(work < all_work)) {
      best.upper = std::max(best.upper, untried);
      break;
    }
    chain.monitor().report("pseudo-spectral gap", work / all_work);
    const Enclosure<Scalar> gap = gaps.at(next, goal);
    ceilings[next] = gap.upper;
    best.upper = std::max<Scalar>(best.upper, gap.upper / Scalar(next));
    // A value within its own rounding of the best so far is no gain.
    if (2 * gap.value - gap.upper > best.value * Scalar(next)) {
      best.value = gap.value / Scalar(next);
      best_power = next;
    }
  }
  if (best_power > 1 && options.certify) {
    // A fresh start, since the search has chosen the power.
    goal.certify = true;
    ++goal.seed;
    Enclosure<Scalar> gap = gaps.at(best_power, goal);
    if (gap.miss_chance > 0 && chain.states() <= largest_made_dense) {
      // Squaring is slower than products, but narrower and free of chance.
      PowerGaps<Scalar> squared(chain, largest_made_dense);
      gap = squared.work(best_power) < 4 * all_work ? squared.at(best_power, goal) : gap;
    }
    best.lower = std::max<Scalar>(best.lower, gap.lower / Scalar(best_power));
    best.miss_chance += gap.miss_chance;
  }
  return widened<Scalar>(best, 0);
}

/// For an irreducible chain.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> find_pseudo_spectral_gap(const ChainData<Scalar>& chain,
                                                         GapOptions options) {
  if (period(chain) > 1) {
    return exactly(Scalar(0));
  }
  const bool reversible = balance(chain).reversible;
  options.miss_chance /= reversible ? 1 : 2;
  Enclosure<Scalar> gap = multiplicative_gap(chain, options);
  if (reversible) {
    // (1 - beta^(2 k)) / k is greatest at k = 1.
    gap.upper += 8 * skew_of(chain);
  } else if (gap.value < Scalar(0.5)) {
    gap = best_power_gap(chain, gap, options);
  }
  if (doubt_in(gap, options) > goal_for<Scalar>(options, chain.states()).width * gap.value) {
    // A function that one step moves by little keeps most of its norm for k steps.
    const Scalar singular = singular_gap(chain, {.certify = false, .seed = options.seed}).upper;
    gap = intersection<Scalar>(gap, {0, 0, 2 * singular});
  }
  return intersection(gap, {0, 0, 1});
}

template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> pseudo_spectral_gap(const ChainData<Scalar>& chain,
                                                    const GapOptions& options = {}) {
  return cached_gap(chain, "pseudo_spectral_gap", options, [&] {
    return gap_of_closed_class(chain, [&](const ChainData<Scalar>& part) {
      return find_pseudo_spectral_gap(part, options);
    });
  });
}

}  // namespace detail

/// Paulin's pseudo-spectral gap: the greatest over k of the multiplicative gap of P^k divided by k.
/// It is positive for every aperiodic chain. The search over k has a budget of about a second, so
/// for a slow chain that is not reversible the enclosure may be wide, though always true.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> pseudo_spectral_gap(const BasicChain<Scalar, Time::discrete>& chain,
                                                    const GapOptions& options = {}) {
  return detail::pseudo_spectral_gap(chain.data(), options);
}

}  // namespace ergodic
