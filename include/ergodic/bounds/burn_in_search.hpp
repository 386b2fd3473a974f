#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <optional>

#include <ergodic/bounds/arguments.hpp>

// The best split of a run into a burn-in and an observation.
namespace ergodic {

/// Discard `burn_in` steps, or that much time, then average over `length`.
template <Real Scalar = double, Time time = Time::discrete>
struct BurnInPlan {
  Length<Scalar, time> burn_in{};  ///< What is discarded.
  Length<Scalar, time> length{};   ///< What is averaged; any longer run keeps the risk too.

  /// The whole run.
  [[nodiscard]] Length<Scalar, time> total() const { return burn_in + length; }
};

namespace detail {

/// Minimises b + need(b) by branch and bound. Since `need` falls, no b between two that were tried
/// has a total under the earlier one plus the need of the later one. Whatever `need` does, the
/// result is a pair that was evaluated.
template <Real Scalar, Time time>
struct BurnInSearch {
  using Duration = Length<Scalar, time>;

  /// The need where no length will do. Sums of two lengths do not overflow.
  [[nodiscard]] static Duration never() { return std::numeric_limits<Duration>::max() / 2; }

  std::function<Duration(const Duration&)> need;
  /// The need after an endless burn-in.
  Duration limit{0};
  /// The shortest burn-in that is worth trying first.
  Duration unit{1};
  /// The relative gain that is not worth another evaluation.
  double tolerance = 0;
  std::size_t evaluations = 512;

  [[nodiscard]] BurnInPlan<Scalar, time> run() const {
    std::map<Duration, Duration> tried;
    BurnInPlan<Scalar, time> best{Duration(0), never()};
    for (std::optional<Duration> next = Duration(0); next; next = most_promising(tried, best)) {
      const Duration length = tried[*next] = std::min(need(*next), never());
      if (*next + length < best.total() ||
          (*next + length == best.total() && *next < best.burn_in)) {
        best = {*next, length};
      }
    }
    return best;
  }

 private:
  [[nodiscard]] std::optional<Duration> most_promising(const std::map<Duration, Duration>& tried,
                                                       const BurnInPlan<Scalar, time>& best) const {
    constexpr bool discrete = time == Time::discrete;
    const Duration step(discrete ? 1 : 0);
    // NOLINTNEXTLINE(bugprone-integer-division)
    const auto slight = static_cast<Duration>(static_cast<double>(best.total() / 1024) * 1024 *
                                              std::max(tolerance, discrete ? 0 : 1e-7));
    const bool found = best.length < never();
    Duration least = found ? Duration(best.total() - slight) : never();
    std::optional<Duration> next;
    const Duration last = tried.rbegin()->first;
    if (last + step + limit < least && last < never() / 8) {
      least = last + step + limit;
      next = last > 0 ? Duration(4 * last) : std::clamp<Duration>(slight, unit, 64 * unit);
      // Reaching far enough comes before refining, and is not cut short.
      if (!found || tried.rbegin()->second > limit + slight) {
        return next;
      }
    }
    for (auto low = tried.begin(), high = std::next(low); high != tried.end(); low = high++) {
      const Duration middle = low->first + (high->first - low->first) / 2;
      if (middle > low->first && middle < high->first && low->first + step + high->second < least) {
        least = low->first + step + high->second;
        next = middle;
      }
    }
    return tried.size() < evaluations ? next : std::nullopt;
  }
};

template <Real Scalar>
[[nodiscard]] SampleSizeOptions<Scalar> at_risk(SampleSizeOptions<Scalar> question,
                                                const Scalar& risk) {
  question.risk = risk;
  return question;
}

}  // namespace detail
}  // namespace ergodic
