#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include <ergodic/average/moments.hpp>
#include <ergodic/bounds/burn_in_constants.hpp>
#include <ergodic/chain/gap.hpp>
#include <ergodic/chain/mixing.hpp>

// Lezaud's tau: the least length after which the norm of q P^length / pi - 1 in L2(pi) is at most
// 1/e (Section 5 of the paper).
namespace ergodic {

/// How `burn_in_time` finds tau. The last two give upper bounds on it, which fail with the
/// miss chance of the gap.
enum class BurnInMethod {
  exact,  ///< By following the law.
  split,  ///< Inequality (15): the law's own norm for a first stretch, and the gap after it.
  gap     ///< Inequality (16): the norm at the start, and the gap throughout.
};

namespace detail {

/// The length in which a distance falls to 1/e, if its logarithm falls at `rate`.
template <Time time, Real Scalar>
[[nodiscard]] Length<Scalar, time> length_to_forget(const Scalar& log_distance,
                                                    const Scalar& rate) {
  using std::ceil;
  using Duration = Length<Scalar, time>;
  const Duration never = BurnInSearch<Scalar, time>::never();
  if (!(log_distance > -1)) {
    return Duration(0);
  }
  const Scalar length = round_up<Scalar>((log_distance + 1) / rate, 4);
  if (!(length < static_cast<Scalar>(never))) {
    return never;
  }
  return static_cast<Duration>(time == Time::discrete ? std::max<Scalar>(ceil(length), 1) : length);
}

/// `log_norm` is log N at length 0, and `laws()` gives the law or laws then.
template <Time time, Real Scalar, class MakeLaws>
[[nodiscard]] Length<Scalar, time> burn_in_time(const ChainData<Scalar>& chain,
                                                const Scalar& log_norm, const MakeLaws& laws,
                                                BurnInMethod method) {
  using std::log;
  using Duration = Length<Scalar, time>;
  using Searcher = BurnInSearch<Scalar, time>;
  if (!is_finite(log_norm)) {
    fail<NotApplicable>("burn_in_time: the start can be a transient state, where pi is 0 and the ",
                        "L2 distance is infinite; use mixing_time or burn_in_plan");
  }
  if (method == BurnInMethod::exact) {
    return mixing_time<time>(chain, laws(),
                             {.threshold = std::exp(-1.0), .distance = Distance::l2});
  }
  const Scalar rate = time == Time::discrete ? forgetting_rate(absolute_gap(chain).lower)
                                             : spectral_gap(chain).lower;
  Duration tau = length_to_forget<time>(log_distance_from_norm(log_norm), rate);
  if (method == BurnInMethod::split && tau > 0 && rate > 0) {
    Mixing<Scalar, Duration, decltype(laws())> mixing(chain, Distance::l2);
    const auto need = [&](const Duration& first) {
      const Scalar log_distance = log(mixing.curve(laws(), {first})[0]);
      return length_to_forget<time, Scalar>(log_add<Scalar>(0, 2 * log_distance) / 2, rate);
    };
    const Duration limit = length_to_forget<time>(Scalar(0), rate);
    tau = Searcher{need, limit, std::max<Duration>(limit / 16, time == Time::discrete), 0, 48}
              .run()
              .total();
  }
  if (tau >= Searcher::never()) {
    fail<NotApplicable>("burn_in_time: the ", time == Time::discrete ? "absolute" : "spectral",
                        " gap is too small to bound it, at ", rate,
                        "; use BurnInMethod::exact, or lazy_chain if the chain is periodic");
  }
  return tau;
}

}  // namespace detail

/// Lezaud's tau from the worst start, or an upper bound on it. All methods but `gap` need a dense
/// matrix, as `mixing_time` does.
template <Real Scalar, Time time>
[[nodiscard]] Length<Scalar, time> burn_in_time(const BasicChain<Scalar, time>& chain,
                                                BurnInMethod method = BurnInMethod::exact) {
  const detail::StationaryLaw<Scalar>& law = detail::stationary_law(chain.data());
  const Scalar log_rarest = log(*std::min_element(law.weights.begin(), law.weights.end()));
  return detail::burn_in_time<time, Scalar>(
      chain.data(), (law.relative_error - detail::round_down(log_rarest, 4)) / 2,
      [&] { return detail::every_start(chain.data(), "burn_in_time"); }, method);
}

/// The same from one state or law.
template <Real Scalar, Time time, StartingPoint Start>
[[nodiscard]] Length<Scalar, time> burn_in_time(const BasicChain<Scalar, time>& chain,
                                                const Start& start,
                                                BurnInMethod method = BurnInMethod::exact) {
  const Vector<Scalar> law =
      detail::checked_law<Scalar>(start, chain.states(), "burn_in_time: the start");
  return detail::burn_in_time<time>(
      chain.data(), detail::log_density_norm(detail::stationary_law(chain.data()), law),
      [&] { return Vector<Scalar>(law); }, method);
}

/// The tau that follows from the user's own bound, which must not grow with the length.
template <Real Scalar = double, Time time = Time::discrete>
[[nodiscard]] Length<Scalar, time> burn_in_time(
    const std::type_identity_t<LogDistance<Scalar, time>>& log_distance) {
  using Duration = Length<Scalar, time>;
  if (!log_distance) {
    detail::fail("burn_in_time: log_distance is empty");
  }
  if (log_distance(Duration(0)) <= -1) {
    return Duration(0);
  }
  const std::optional<Duration> tau = detail::least_passing(
      [&](const Duration& length) -> Scalar { return log_distance(length) + 1; },
      detail::all_lengths<Scalar, time>(), detail::search_tolerance<Scalar>());
  if (!tau) {
    detail::fail<NotApplicable>("burn_in_time: log_distance never falls to -1");
  }
  return *tau;
}

}  // namespace ergodic
