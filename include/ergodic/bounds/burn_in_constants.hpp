#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include <ergodic/bounds/burn_in_search.hpp>
#include <ergodic/bounds/constant_facts.hpp>
#include <ergodic/bounds/questions.hpp>

// The burn-in plan from constants alone, with no chain.
namespace ergodic {

/// The user's own bound on how the start is forgotten: for each length, at least the logarithm of
/// the norm of q P^length / pi - 1 in L2(pi). Infinity stands for no knowledge.
template <Real Scalar = double, Time time = Time::discrete>
using LogDistance = std::function<Scalar(Length<Scalar, time>)>;

namespace detail {

/// The least fall in the logarithm of the distance at each step: -log(1 - gap).
template <Real Scalar>
[[nodiscard]] Scalar forgetting_rate(const Scalar& absolute_gap) {
  using std::log1p;
  return absolute_gap < 1 ? round_down<Scalar>(-log1p(-absolute_gap), 4)
                          : Scalar(std::numeric_limits<Scalar>::max() / 4);
}

/// log sqrt(N^2 - 1), from log N.
template <Real Scalar>
[[nodiscard]] Scalar log_distance_from_norm(const Scalar& log_norm) {
  return log_subtract<Scalar>(2 * log_norm, 0) / 2;
}

/// Inequality (16) of Lezaud (1998) with the start's own norm, and its counterpart for the
/// pseudo-spectral gap (docs/proofs/starts.md). With neither gap the distance only does not grow.
template <Real Scalar, Time time>
[[nodiscard]] LogDistance<Scalar, time> distance_by_gaps(const ConstantFacts<Scalar>& facts) {
  const Scalar at_start = log_distance_from_norm(facts.log_start_norm());
  const Scalar rate = time == Time::discrete ? forgetting_rate(facts.absolute().value_or(0))
                                             : facts.spectral().value_or(0);
  const Scalar pseudo = facts.pseudo().value_or(0);
  return [=](const Length<Scalar, time>& length) -> Scalar {
    const auto steps = static_cast<Scalar>(length);
    Scalar decay = steps * rate;
    if (pseudo > 0 && steps * pseudo > 1) {
      decay = std::max<Scalar>(
          decay, (steps - round_up<Scalar>(1 / pseudo, 4)) * forgetting_rate(pseudo) / 2);
    }
    return decayed<Scalar>(at_start + 8 * epsilon<Scalar>(), decay);
  };
}

}  // namespace detail

/// The plan with the least total for the closed-form bound `B`, from constants alone: the start's
/// norm shrinks as the gaps in `constants` say, or as `log_distance` does if that is better.
/// Constants with no start norm stand for a stationary start only if there is no `log_distance`.
template <template <Real, Time> class B, Time time = Time::discrete, Real Scalar = double>
[[nodiscard]] BurnInPlan<Scalar, time> burn_in_plan(
    const Constants<Scalar>& constants, const SampleSizeOptions<Scalar>& question,
    const std::type_identity_t<LogDistance<Scalar, time>>& log_distance = {},
    const typename B<Scalar, time>::Options& form = {}) {
  using std::exp;
  using Searcher = detail::BurnInSearch<Scalar, time>;
  using Duration = Length<Scalar, time>;
  const bool has_start = constants.log_start_norm || constants.log_start_density || !log_distance;
  const LogDistance<Scalar, time> by_gaps = detail::distance_by_gaps<Scalar, time>(
      detail::ConstantFacts<Scalar>(constants, time, "burn_in_plan"));
  const Scalar risk = detail::checked_risk(question.risk);
  const auto size_from = [&](const Scalar& log_norm, const Scalar& allowed) {
    Constants<Scalar> later = constants;
    later.log_start_norm = log_norm;
    return sample_size(B<Scalar, time>(later, form), detail::at_risk(question, allowed));
  };
  const auto size_or_never = [&](const Scalar& log_norm, const Scalar& allowed) {
    try {
      return detail::is_finite(log_norm) && allowed > 0 ? size_from(log_norm, allowed)
                                                        : Searcher::never();
    } catch (const NotApplicable&) {
      return Searcher::never();
    }
  };
  const auto need = [&](const Duration& burn_in) -> Duration {
    const Scalar own = log_distance ? log_distance(burn_in) : detail::infinity<Scalar>();
    if (!(own <= detail::infinity<Scalar>())) {
      detail::fail("burn_in_plan: log_distance gave NaN at ", burn_in,
                   "; give infinity where nothing is known");
    }
    const Scalar distance = has_start ? std::min(own, by_gaps(burn_in)) : own;
    // A norm of exactly 1 would claim a stationary start.
    const Scalar log_norm =
        detail::round_up<Scalar>(detail::log_add<Scalar>(0, 2 * distance) / 2, 4) +
        (distance > -detail::infinity<Scalar>() ? detail::tiniest<Scalar>() : Scalar(0));
    // Or count the start as stationary, and half the distance, which bounds the error, as risk.
    const Scalar left =
        detail::sum_down<Scalar>(risk, -detail::round_up<Scalar>(exp(distance) / 2, 2));
    return std::min(size_or_never(log_norm, risk), size_or_never(Scalar(0), left));
  };
  const Duration limit = std::min(size_from(Scalar(0), risk), Searcher::never());
  const Duration unit = time == Time::discrete ? Duration(1) : Duration(limit / (1 << 24));
  const BurnInPlan<Scalar, time> plan = Searcher{need, limit, unit}.run();
  if (plan.length == Searcher::never()) {
    detail::fail<NotApplicable>("burn_in_plan: no burn-in brings the length under ", plan.length,
                                "; the distance must become finite, or ask for less");
  }
  return plan;
}

}  // namespace ergodic
