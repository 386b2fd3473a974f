#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/bounds/sharp/model.hpp>
#include <ergodic/bounds/sharp/options.hpp>

// Questions at one length: the two ends of a tail, and a half-width.
namespace ergodic::detail {

/// One side of an event: the average of sign f reaches a level that lies between two ends.
template <Real Scalar>
struct Reaching {
  int sign;
  Scalar least;
  Scalar most;
};

/// The margin of a model whose answers `tail` should confirm.
inline constexpr double confirmable = 1.25;

/// Whether every average reaches the level (1), none does (-1), or neither (0).
template <Real Scalar>
[[nodiscard]] int certainty(const AverageData<Scalar>& average, int sign, const Scalar& level) {
  const Vector<Scalar>& values = reached_part(average).values;
  const Scalar a = Scalar(sign) * values.minCoeff();
  const Scalar b = Scalar(sign) * values.maxCoeff();
  return level <= std::min(a, b) ? 1 : (level > std::max(a, b) ? -1 : 0);
}

template <Real Scalar>
[[nodiscard]] Window<Scalar> single_length(const AverageData<Scalar>& average,
                                           const Scalar& length) {
  const Scalar grain = average.chain().time() == Time::discrete ? Scalar(1) : length;
  return {length, length, grain, grain};
}

/// The logarithms of two ends that hold the chance of one side. With `refine`, a lattice is used to
/// bring them as close as rounding allows.
template <Real Scalar>
[[nodiscard]] Bracket<Scalar> log_side_ends(const AverageData<Scalar>& average,
                                            const Scalar& length, const Reaching<Scalar>& side,
                                            const SharpOptions& options, bool refine) {
  using std::log;
  const Scalar none = -infinity<Scalar>();
  if (const int known = certainty(average, side.sign, side.least); known != 0) {
    return {certainty(average, side.sign, side.most) > 0 ? Scalar(0) : none,
            known > 0 ? Scalar(0) : none};
  }
  Flank<Scalar> flank(average, side.sign, side.least);
  const TiltPoint<Scalar> saddle = flank.saddle(length);
  const Scalar chernoff = std::min(saddle.log_moment(length), Scalar(0));
  ModelGoal<Scalar> goal{single_length(average, length), length,
                         chernoff - log_prefactor_guess<Scalar>(-chernoff), options.tolerance / 2,
                         options.effort};
  Bracket<Scalar> ends{none, 0};
  double work = 0;
  std::int64_t degree = 0;
  const auto narrow = [&] {
    const TailModel<Scalar> model(flank, goal);
    ends = {std::max(ends.lower, model.log_lower(length, side.most)),
            std::min(ends.upper, model.log_upper(length, length, side.least))};
    work += model.work();
    goal.effort -= model.work() / most_spectrum_work;
    goal.atom = model.atom();
    degree = model.degree();
  };
  // A sum that stays near its least is far from normal, and a rough look is a better guess.
  if (flank.part().chain->states() > most_always_squared && !flank.lattice() &&
      -length * flank.least_excess() * saddle.r < 20) {
    goal.effort /= 10;
    goal.tolerance = std::max(goal.tolerance, 0.02);
    narrow();
    goal.least_aliasing =
        degree < 100 ? 0.5 / static_cast<double>(std::max<std::int64_t>(degree, 10)) : 0;
    goal.effort += 0.9 * options.effort;
    goal.tolerance = options.tolerance / 2;
    goal.log_tail = std::max<Scalar>(ends.lower, ends.upper - 2);
  }
  // A tail far under its guess is swamped by errors that were sized for the guess.
  for (int attempt = 0; attempt < 4; ++attempt) {
    narrow();
    const Scalar guess = std::exchange(goal.log_tail, std::max<Scalar>(ends.lower, ends.upper - 5));
    if (ends.upper > guess - 2 || ends.upper - ends.lower < 2 * Scalar(options.tolerance)) {
      break;
    }
  }
  if (refine && flank.lattice() && work > 0) {
    goal.tolerance = static_cast<double>(1000 * epsilon<Scalar>());
    goal.effort /= 10;
    goal.only_lattice = true;
    narrow();
  }
  return ends;
}

/// The same for an event whose sides exclude each other.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> log_event_ends(const AverageData<Scalar>& average,
                                               const Scalar& length,
                                               const std::vector<Reaching<Scalar>>& sides,
                                               const SharpOptions& options, bool refine) {
  using std::log;
  Scalar lower = -infinity<Scalar>();
  Scalar upper = lower;
  for (const Reaching<Scalar>& side : sides) {
    Bracket<Scalar> ends = log_side_ends(average, length, side, options, refine);
    if (refine && ends.upper > Scalar(-0.5) &&
        ends.upper - ends.lower > Scalar(options.tolerance)) {
      // A likely event is best bounded from below through its opposite.
      const Reaching<Scalar> opposite{-side.sign, -side.most, -side.most};
      const Scalar missed = log_side_ends(average, length, opposite, options, false).upper;
      ends.lower = std::max<Scalar>(
          ends.lower, round_down(log_subtract(Scalar(0), missed), 4) - 4 * epsilon<Scalar>());
    }
    lower = round_down(log_add(lower, ends.lower), 2);
    upper = round_up(log_add(upper, ends.upper), 2);
  }
  upper = std::min(upper, Scalar(0));
  lower = std::min(lower, upper);
  const Scalar middle = log_add(lower, upper) - log(Scalar(2));
  return {lower, std::clamp(middle, lower, upper), upper};
}

/// A deviation that is within the risk. `sides` gives the mean of sign f for each side.
template <Real Scalar>
[[nodiscard]] Scalar sharp_half_width(const AverageData<Scalar>& average, const Scalar& length,
                                      const std::vector<Reaching<Scalar>>& sides,
                                      const Scalar& log_risk, const SharpOptions& options) {
  using std::abs;
  using std::log;
  using std::sqrt;
  const Vector<Scalar>& values = reached_part(average).values;
  const Scalar range = values.maxCoeff() - values.minCoeff();
  const Scalar exponent = log(Scalar(sides.size())) - log_risk;
  Scalar past_all = tiniest<Scalar>();
  Scalar best = tiniest<Scalar>();
  for (const Reaching<Scalar>& side : sides) {
    const Scalar top = side.sign > 0 ? values.maxCoeff() : Scalar(-values.minCoeff());
    const Scalar room = top - side.least + 4 * epsilon<Scalar>() * (abs(top) + abs(side.least));
    past_all = std::max(past_all, room);
    if (range > 0) {
      Flank<Scalar> flank(average, side.sign, side.least);
      const auto width = [&](const TiltPoint<Scalar>& point) -> Scalar {
        return (point.log_moment(length) + exponent) / (point.r * length);
      };
      const Scalar least = 1 / (length * range);
      const Scalar guess = 2 * least * sqrt(1 + length * flank.pace());
      best = std::max(best, width(flank.minimize(width, length, least, guess, Scalar(0.05))));
    }
  }
  best = range > 0 ? std::min(round_up(best, 1024), past_all) : past_all;
  // A model serves the levels near its own, so it is built again only if the answer is far off.
  Scalar guess =
      best * sqrt(std::max<Scalar>(1 - log_prefactor_guess(exponent) / exponent, Scalar(0.1)));
  for (int attempt = 0; attempt < 4 && range > 0; ++attempt) {
    std::vector<Flank<Scalar>> flanks;
    flanks.reserve(sides.size());  // The models borrow them.
    std::vector<std::optional<TailModel<Scalar>>> models(sides.size());
    for (std::size_t i = 0; i < sides.size(); ++i) {
      const Scalar level = sum_down(sides[i].least, guess);
      if (certainty(average, sides[i].sign, level) == 0) {
        models[i].emplace(flanks.emplace_back(average, sides[i].sign, level),
                          ModelGoal<Scalar>{single_length(average, length), length, -exponent,
                                            options.tolerance, options.effort, confirmable});
      }
    }
    const auto excess = [&](const Scalar& deviation) -> Scalar {
      Scalar total = -infinity<Scalar>();
      for (std::size_t i = 0; i < sides.size(); ++i) {
        const Scalar level = sum_down(sides[i].least, deviation);
        if (certainty(average, sides[i].sign, level) >= 0) {
          total = log_add(total, models[i] ? models[i]->log_upper(length, length, level) : 0);
        }
      }
      return deviation < best ? Scalar(round_up(total, 4) - log_risk) : Scalar(-1);
    };
    const Scalar accuracy =
        std::max<Scalar>(Scalar(options.tolerance / 1000), 64 * epsilon<Scalar>());
    const SearchRange<Scalar> deviations{std::min<Scalar>(guess, best) / 1024, guess, best};
    // The last factor steps clear of a lattice point that the search has closed in on.
    best = std::min<Scalar>(best, *least_passing(excess, deviations, accuracy) * (1 + accuracy));
    if (abs(best - guess) * exponent < guess) {
      break;
    }
    guess = best;
  }
  return best;
}

}  // namespace ergodic::detail
