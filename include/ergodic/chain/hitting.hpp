#pragma once

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <ergodic/chain/chain.hpp>
#include <ergodic/chain/killed.hpp>
#include <ergodic/chain/poisson.hpp>
#include <ergodic/chain/reach.hpp>

// How long the chain takes to reach a set of states.
namespace ergodic {
namespace detail {

/// The first time T at which the chain is in a set.
template <Real Scalar>
class HittingTime {
 public:
  HittingTime(const ChainData<Scalar>& chain, const StateSet& targets)
      : chain_(chain),
        endless_(may_never_hit(chain, targets)),
        solver_(chain, members(targets, endless_)),
        means_(solver_.solve(Vector<Scalar>::Ones(chain.states()))) {}

  [[nodiscard]] Vector<Scalar> means() const { return mark_endless(means_); }

  /// With G the inverse of the killed chain and h = G 1, E T^2 is 2 G h, less h in discrete time.
  /// Everything is divided by a scale until the end, so that only a true overflow is infinite: max
  /// h, but no more than the lifetime past which the solves cannot overflow.
  [[nodiscard]] Vector<Scalar> variances() const {
    const Scalar scale = std::min<Scalar>(means_.maxCoeff(), longest_plain_lifetime<Scalar>());
    if (scale == 0) {
      return means();
    }
    const Vector<Scalar> scaled = within_range(means_) / scale;
    const Vector<Scalar> half_square = solver_.solve(scaled);
    const Scalar step(chain_.time() == Time::discrete ? 1 : 0);
    Vector<Scalar> variance(scaled.size());
    bool cancels = false;
    for (Index x = 0; x < variance.size(); ++x) {
      variance[x] = 2 * half_square[x] - (means_[x] + step) * scaled[x];
      cancels = cancels || variance[x] < half_square[x] / 100;
    }
    const Vector<Scalar> summed =
        cancels && chain_.rates().lists_rows() ? summed_variances(scale) : variance;
    for (Index x = 0; x < variance.size(); ++x) {
      const Scalar rounding = 4096 * epsilon<Scalar>() * half_square[x];
      const Scalar best =
          std::clamp<Scalar>(summed[x], variance[x] - rounding, variance[x] + rounding);
      variance[x] =
          is_finite(variance[x]) ? Scalar(std::max(best, Scalar(0)) * scale) : infinity<Scalar>();
    }
    return mark_endless(variance);
  }

 private:
  static StateSet may_never_hit(const ChainData<Scalar>& chain, const StateSet& targets) {
    const StateSet lost = cut_off_from(chain, targets);
    return members(lost).empty() ? lost : leading_to(chain, lost, targets);
  }

  /// An infinite entry would turn the products with zeros in a solve into NaN.
  [[nodiscard]] static Vector<Scalar> within_range(Vector<Scalar> values) {
    for (Scalar& value : values) {
      value = is_finite(value) ? value : std::numeric_limits<Scalar>::max();
    }
    return values;
  }

  /// The variance over `scale`, as the summed squared increments of the martingale t + h(X_t). It
  /// keeps its digits when T is nearly constant and E T^2 - h^2 cancels. It loses them when h is
  /// huge and nearly constant, so it only refines that difference within its rounding.
  [[nodiscard]] Vector<Scalar> summed_variances(const Scalar& scale) const {
    const Scalar step(chain_.time() == Time::discrete ? 1 : 0);
    Vector<Scalar> squares = chain_.stay() / scale;
    for_each_entry(chain_.rates(), [&](Index x, Index y, const Scalar& rate) {
      const Scalar increment = step + (means_[y] - means_[x]);
      squares[x] += rate * increment * (increment / scale);
    });
    return solver_.solve(within_range(std::move(squares)));
  }

  [[nodiscard]] Vector<Scalar> mark_endless(Vector<Scalar> values) const {
    for (const Index x : members(endless_)) {
      values[x] = infinity<Scalar>();
    }
    return values;
  }

  const ChainData<Scalar>& chain_;
  StateSet endless_;
  KilledSolver<Scalar> solver_;
  Vector<Scalar> means_;
};

/// The trace of G less pi G 1, for the inverse G of the chain killed at one state. At the likeliest
/// state the difference loses a factor of the number of states at most.
template <Real Scalar>
[[nodiscard]] Scalar kemeny_constant(const ChainData<Scalar>& chain) {
  constexpr Index most_states = 20'000;
  const Index n = chain.states();
  if (n == 1) {
    return Scalar(0);
  }
  if (n > most_states) {
    fail("kemeny_constant takes one solve for each of the ", n, " states, and its limit is ",
         most_states, "; relaxation_times gives the largest terms of its sum");
  }
  const StationaryLaw<Scalar>& law = stationary_law(chain);
  const KilledFactors<Scalar>& factors = grounded_factors(chain);
  if (!factors.affordable()) {
    fail<NotApplicable>("kemeny_constant needs a stored matrix whose factors fit in memory; ",
                        "relaxation_times gives the largest terms of its sum");
  }
  CompensatedSum<Scalar> sum;
  Vector<Scalar> unit = Vector<Scalar>::Zero(n);
  for (Index x = 0; x < n; ++x) {
    chain.monitor().report("Kemeny's constant", static_cast<double>(x) / static_cast<double>(n));
    unit[x] = 1;
    const Vector<Scalar> column = factors.solve(unit);
    unit[x] = 0;
    sum.add(column[x] - expectation(law.probabilities, column));
  }
  return is_finite(sum.value()) ? sum.value() : infinity<Scalar>();
}

}  // namespace detail

/// From each state, the expected time until the chain is first in `targets`: 0 on them, and
/// infinite where it may never get there.
template <Real Scalar, Time time>
[[nodiscard]] Vector<Scalar> hitting_times(const BasicChain<Scalar, time>& chain,
                                           const std::vector<Index>& targets) {
  return detail::HittingTime<Scalar>(
             chain.data(), detail::checked_set(targets, chain.states(), "hitting_times: a target"))
      .means();
}

/// From each state, the variance of the time whose mean `hitting_times` gives.
template <Real Scalar, Time time>
[[nodiscard]] Vector<Scalar> hitting_time_variances(const BasicChain<Scalar, time>& chain,
                                                    const std::vector<Index>& targets) {
  return detail::HittingTime<Scalar>(
             chain.data(),
             detail::checked_set(targets, chain.states(), "hitting_time_variances: a target"))
      .variances();
}

/// The expected time to reach a state drawn from the stationary law, the same from every state of
/// the only closed class. The start counts as reached at time 0, so this is the sum of
/// 1 / (1 - eigenvalue) over all eigenvalues but the first; some authors add 1.
template <Real Scalar, Time time>
[[nodiscard]] Scalar kemeny_constant(const BasicChain<Scalar, time>& chain) {
  return detail::kemeny_constant(detail::recurrent_part(chain.data(), "Kemeny's constant").chain);
}

}  // namespace ergodic
