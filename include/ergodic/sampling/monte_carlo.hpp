#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include <ergodic/average/moments.hpp>
#include <ergodic/bounds/arguments.hpp>
#include <ergodic/core/parallel.hpp>
#include <ergodic/sampling/binomial_interval.hpp>
#include <ergodic/sampling/tail_replicas.hpp>

namespace ergodic {

/// What `monte_carlo_tail` asks. Give `deviation` or `level`, as for `tail`.
template <Real Scalar = double, Time time = Time::discrete>
struct MonteCarloOptions {
  LengthArgument<Scalar, time> length{};  ///< The number of steps, or the duration.
  std::optional<Scalar> deviation{};      ///< A distance from the mean, in the units of f.
  std::optional<Scalar> level{};          ///< An absolute threshold, in the units of f.
  /// With a level, `Side::both` means whichever side of the mean the level is on.
  Side side = Side::both;
  std::int64_t replicas = 10'000;  ///< The number of independent paths.
  std::uint64_t seed = 0;          ///< Replica k is a `Walker` on `RandomStream(seed, k)`.
  double risk = 1e-6;              ///< The chance that the interval misses the true tail.
};

namespace detail {

/// Each end comes from the count that is safe for it.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> tail_interval(const TailHits& hits, std::int64_t replicas,
                                              double risk) {
  return {binomial_interval<Scalar>(hits.certain, replicas, risk).lower,
          Scalar(Scalar(hits.likely) / Scalar(replicas)),
          binomial_interval<Scalar>(hits.possible, replicas, risk).upper, risk};
}

/// The expected number of moves on a path; in continuous time from a given start, a lower bound.
template <Real Scalar>
[[nodiscard]] double moves_a_path(const AverageData<Scalar>& average, double length) {
  const Vector<Scalar>& exit = average.chain().exit();
  if (average.chain().time() == Time::discrete) {
    return length;
  }
  return 1 + length * static_cast<double>(average.starts_stationary()
                                              ? expectation(average.start(), exit)
                                              : exit.minCoeff());
}

/// Checks the options, and counts the hits among replicas `first` to `end - 1`. The count for a
/// range is the sum of those for its parts, so threads and processes can share it in any way.
template <Real Scalar, Time time>
[[nodiscard]] TailHits count_tail_hits(
    const TimeAverage<Scalar, time>& average,
    const std::type_identity_t<MonteCarloOptions<Scalar, time>>& options, std::int64_t first,
    std::int64_t end) {
  const AverageData<Scalar>& data = average.data();
  const Length<Scalar, time> length = options.length.checked();
  static_cast<void>(checked_risk<double>(options.risk));
  const Event<Scalar> event = checked_event(options.deviation, options.level, options.side,
                                            [&] { return moments(data).mean; });
  if (options.replicas < 1) {
    fail("monte_carlo_tail: .replicas is ", options.replicas, ", but it must be at least 1");
  }
  const double moves = moves_a_path(data, static_cast<double>(length));
  if (moves * static_cast<double>(options.replicas) > 1e13) {
    fail("monte_carlo_tail: ", options.replicas, " replicas of ", moves,
         " moves are more than the ",
         "limit of 1e13 moves; ask for fewer or shorter ones, or use a bound");
  }
  const TailReplicas<Scalar> replicas(data, event, options.seed);
  constexpr std::int64_t lanes = TailReplicas<Scalar>::lanes;
  const auto groups_a_round = static_cast<std::int64_t>(std::clamp(1e6 / moves, 64.0, 16'384.0));
  TailHits total;
  for (std::int64_t begin = first; begin < end; begin += groups_a_round * lanes) {
    data.chain().monitor().report(
        "Monte Carlo", static_cast<double>(begin - first) / static_cast<double>(end - first));
    const std::int64_t groups = std::min(groups_a_round, (end - begin + lanes - 1) / lanes);
    std::vector<TailHits> hits(groups);
    for_each_block(
        groups, static_cast<double>(groups * lanes) * moves > 5e4, [&](std::ptrdiff_t k) {
          const std::int64_t from = begin + k * lanes;
          hits[k] = replicas.template hits<time>(length, from, std::min(from + lanes, end));
        });
    total += total_hits(hits);
  }
  return total;
}

}  // namespace detail

/// The share of simulated paths whose time average is at least `deviation` from its mean, or at or
/// beyond `level`, within Clopper and Pearson's exact interval for the true chance. A tie counts as
/// in the tail. A seed gives the same result on any number of threads.
template <Real Scalar, Time time>
[[nodiscard]] Enclosure<Scalar> monte_carlo_tail(
    const TimeAverage<Scalar, time>& average,
    const std::type_identity_t<MonteCarloOptions<Scalar, time>>& options) {
  return detail::tail_interval<Scalar>(
      detail::count_tail_hits(average, options, 0, options.replicas), options.replicas,
      options.risk);
}

}  // namespace ergodic
