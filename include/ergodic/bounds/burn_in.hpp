#pragma once

#include <algorithm>
#include <cmath>
#include <exception>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <type_traits>
#include <utility>

#include <ergodic/average/time_average.hpp>
#include <ergodic/bounds/burn_in_constants.hpp>
#include <ergodic/bounds/tightest.hpp>
#include <ergodic/chain/evolution.hpp>

// The burn-in plan for a known chain: the bound is rebuilt from the law after each burn-in tried.
namespace ergodic {
namespace detail {

/// Finds the plan, given the sample size from any start at any risk.
template <Real Scalar, Time time>
class BurnInPlanner {
 public:
  using Duration = Length<Scalar, time>;
  using Size = std::function<Duration(const TimeAverage<Scalar, time>&, const Scalar&)>;

  /// Borrows the average.
  BurnInPlanner(const TimeAverage<Scalar, time>& average, const Scalar& risk, Size size)
      : average_(average),
        chain_(average.data().chain()),
        risk_(risk),
        size_(std::move(size)),
        evolution_(chain_, Squares::keep) {}

  [[nodiscard]] BurnInPlan<Scalar, time> plan(double tolerance) {
    if (average_.data().starts_stationary()) {
      return {Duration(0), size_(average_, risk_)};
    }
    const Duration at_once = size_or_never(average_, risk_);
    const std::exception_ptr first_refusal = refusal_;
    // With several closed classes there is no stationary start to aim at.
    const Duration limit = structure(chain_).closed.size() == 1
                               ? size_or_never(from({}), risk_)
                               : (at_once < Searcher::never() ? Duration(0) : at_once);
    laws_[Duration(0)] = average_.data().start();
    const Index affordable = tolerance > 0 ? 0 : (Index{1} << 22U) / chain_.states();
    const BurnInPlan<Scalar, time> found =
        Searcher{[&](const Duration& burn_in) { return burn_in > 0 ? need(burn_in) : at_once; },
                 limit, shortest_unit<Duration>(evolution_.step()), tolerance,
                 static_cast<std::size_t>(std::clamp<Index>(affordable, 24, 512))}
            .run();
    if (found.length < Searcher::never()) {
      return found;
    }
    if (first_refusal) {
      std::rethrow_exception(first_refusal);
    }
    return {Duration(0), at_once};
  }

 private:
  using Searcher = BurnInSearch<Scalar, time>;

  /// An empty law stands for the stationary one.
  [[nodiscard]] TimeAverage<Scalar, time> from(Vector<Scalar> law) const {
    return TimeAverage<Scalar, time>(std::make_shared<const AverageData<Scalar>>(
        average_.data().shared_chain(), average_.values(), std::move(law)));
  }

  [[nodiscard]] Duration size_or_never(const TimeAverage<Scalar, time>& average,
                                       const Scalar& risk) {
    try {
      return risk > 0 ? size_(average, risk) : Searcher::never();
    } catch (const NotApplicable&) {
      refusal_ = std::current_exception();
      return Searcher::never();
    }
  }

  /// The true law is at most (1 + relative) times the computed one, plus a mass `lost` to underflow
  /// and to the cut Poisson series. Both are charged to the risk (docs/proofs/starts.md).
  [[nodiscard]] Duration need(const Duration& burn_in) {
    using std::expm1;
    const auto states = static_cast<Scalar>(chain_.states());
    const Scalar steps = static_cast<Scalar>(burn_in) * evolution_.step().rate();
    const Scalar products = time == Time::discrete ? steps : Scalar(128 * steps + 1024);
    const Scalar relative = expm1(products * (2 * states + 256) * epsilon<Scalar>());
    const Scalar lost = products * states * states * tiniest<Scalar>() / epsilon<Scalar>() +
                        (time == Time::discrete ? Scalar(0) : (steps + 64) * epsilon<Scalar>());
    const Scalar risk = risk_ / (1 + relative) - lost;
    if (!(risk > risk_ / 16) || !can_follow(burn_in)) {
      return Searcher::never();
    }
    Vector<Scalar> law = law_after(burn_in);
    const Duration whole = size_or_never(from(law), risk);
    const Structure& parts = structure(chain_);
    if (whole < Searcher::never() || parts.irreducible() || parts.closed.size() > 1) {
      return whole;
    }
    // A bound that refuses transient states gets the law on the closed class; the rest is risk.
    Scalar outside(0);
    for (Index x = 0; x < law.size(); ++x) {
      if (parts.class_of[x] != parts.closed.front()) {
        outside += std::exchange(law[x], Scalar(0));
      }
    }
    outside *= 1 + relative;
    return outside < risk ? size_or_never(from(law / law.sum()), risk - outside)
                          : Searcher::never();
  }

  /// A chain too large to square is followed step by step. A periodic one never comes near the
  /// stationary start, which is what ends the search on others, so it gets less work.
  [[nodiscard]] bool can_follow(const Duration& burn_in) const {
    const bool settles =
        time == Time::continuous || (structure(chain_).closed.size() == 1 &&
                                     period(recurrent_part(chain_, "A burn-in").chain) == 1);
    return may_be_dense(chain_) || evolution_.step().cost(burn_in) < (settles ? 5e11 : 4e9);
  }

  [[nodiscard]] const Vector<Scalar>& law_after(const Duration& burn_in) {
    const auto& [earlier, known] = *std::prev(laws_.upper_bound(burn_in));
    Vector<Scalar> law = known;
    evolution_.advance(law, burn_in - earlier, Direction::forward,
                       [](const Vector<Scalar>&) { return false; });
    return laws_[burn_in] = law / accurate_sum(law.data(), law.size());
  }

  const TimeAverage<Scalar, time>& average_;
  const ChainData<Scalar>& chain_;
  Scalar risk_;
  Size size_;
  Evolution<Scalar, Duration> evolution_;
  std::map<Duration, Vector<Scalar>> laws_;
  std::exception_ptr refusal_;
};

}  // namespace detail

/// A function that builds a bound from an average.
template <class Make, class Average>
concept BoundMaker = Bound<std::invoke_result_t<const Make&, const Average&>>;

/// The burn-in and the length with the least total that keep the question's risk, for the bound
/// that `make_bound(average)` builds from any start. A closed form gets the least total there is;
/// for any other bound, which is costly to ask, the search stops within about 1% of it.
template <Real Scalar, Time time, BoundMaker<TimeAverage<Scalar, time>> MakeBound>
[[nodiscard]] BurnInPlan<Scalar, time> burn_in_plan(const TimeAverage<Scalar, time>& average,
                                                    const SampleSizeOptions<Scalar>& question,
                                                    const MakeBound& make_bound) {
  constexpr bool closed_form =
      std::is_constructible_v<decltype(make_bound(average)), const Constants<Scalar>&>;
  const auto size = [&](const TimeAverage<Scalar, time>& later, const Scalar& risk) {
    return sample_size(make_bound(later), detail::at_risk(question, risk));
  };
  return detail::BurnInPlanner<Scalar, time>(average, detail::checked_risk(question.risk), size)
      .plan(closed_form ? 0 : 0.01);
}

/// The same for `Tightest`, or for the default form of the bound that is named:
/// `burn_in_plan<Lezaud>(average, question)`.
template <template <Real, Time> class B = Tightest, Real Scalar, Time time>
[[nodiscard]] BurnInPlan<Scalar, time> burn_in_plan(const TimeAverage<Scalar, time>& average,
                                                    const SampleSizeOptions<Scalar>& question) {
  return burn_in_plan(average, question, [](const TimeAverage<Scalar, time>& later) {
    return B<Scalar, time>(later);
  });
}

}  // namespace ergodic
