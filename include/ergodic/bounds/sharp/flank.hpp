#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/average/tilt_curve.hpp>
#include <ergodic/bounds/sharp/contraction.hpp>
#include <ergodic/bounds/sharp/expansion.hpp>
#include <ergodic/bounds/sharp/floor.hpp>
#include <ergodic/bounds/sharp/lattice.hpp>
#include <ergodic/bounds/sharp/reached.hpp>
#include <ergodic/core/search.hpp>
#include <ergodic/linalg/perron/collatz_wielandt.hpp>

namespace ergodic::detail {

/// E exp(r U) <= exp(log_scale + length log_rate) at every length.
template <Real Scalar>
struct TiltPoint {
  Scalar r;
  Scalar log_rate;
  Scalar log_scale;
  Scalar log_height;                        ///< The range of log h.
  Scalar least_root = -infinity<Scalar>();  ///< Not above the least rate that any h could prove.

  /// The logarithm of that bound times exp(-r shift), rounded up.
  [[nodiscard]] Scalar log_moment(const Scalar& length, const Scalar& shift = Scalar(0)) const {
    using std::abs;
    return log_scale + length * log_rate - r * shift + rounding(length, shift);
  }

  [[nodiscard]] Scalar rounding(const Scalar& length, const Scalar& shift) const {
    using std::abs;
    return 8 * epsilon<Scalar>() * (1 + abs(log_scale) + abs(length * log_rate) + abs(r * shift));
  }
};

/// One side of a question, turned so that it asks for a large average: U is the sum of
/// sign f - level along the path. Where f is on a lattice, U is built from the lattice points
/// themselves and from a level lowered by their rounding. Every tilt tried is remembered, and each
/// gives Chernoff's bound at all lengths.
template <Real Scalar>
class Flank {
 public:
  /// `level` is a level of sign f.
  Flank(const AverageData<Scalar>& average, int sign, const Scalar& level)
      : average_(&average),
        part_(&reached_part(average)),
        curve_(average, Scalar(sign), Scalar(sign) * level),
        sign_(sign),
        level_(level),
        excess_(part_->values) {
    using std::abs;
    for (Index x = 0; x < excess_.size(); ++x) {
      excess_[x] *= Scalar(sign);
    }
    lowest_ = excess_.minCoeff();
    highest_ = excess_.maxCoeff();
    if (discrete()) {
      lattice_ = find_lattice(excess_);
    }
    for (Index x = 0; x < excess_.size(); ++x) {
      const Scalar exact = excess_[x] - level;
      excess_[x] = lattice_ ? lattice_->span * (lattice_->multiple(excess_[x]) - origin()) : exact;
      snap_ = std::max<Scalar>(snap_, abs(excess_[x] - exact) + 4 * epsilon<Scalar>() * abs(exact));
    }
    least_excess_ = excess_.minCoeff();
    greatest_excess_ = excess_.maxCoeff();
  }

  [[nodiscard]] const AverageData<Scalar>& average() const { return *average_; }
  [[nodiscard]] int sign() const { return sign_; }
  [[nodiscard]] const ReachedPart<Scalar>& part() const { return *part_; }
  [[nodiscard]] bool discrete() const { return part_->chain->time() == Time::discrete; }
  [[nodiscard]] const Scalar& level() const { return level_; }
  /// The least and the greatest value of sign f.
  [[nodiscard]] const Scalar& lowest() const { return lowest_; }
  [[nodiscard]] const Scalar& highest() const { return highest_; }
  /// U is at least the length times this.
  [[nodiscard]] const Scalar& least_excess() const { return least_excess_; }
  /// U gains at most this in a unit of length.
  [[nodiscard]] const Scalar& greatest_excess() const { return greatest_excess_; }
  [[nodiscard]] const std::optional<Lattice<Scalar>>& lattice() const { return lattice_; }
  /// The level that U is measured from, in multiples of the lattice's span.
  [[nodiscard]] Scalar origin() const { return lattice_->position(level_, -1); }
  [[nodiscard]] const std::vector<TiltPoint<Scalar>>& points() const { return points_; }

  /// An average at `level` or above has U >= length times this, for `direction` -1; for 1, such a U
  /// has such an average.
  [[nodiscard]] Scalar slope(const Scalar& level, int direction) const {
    const Scalar gap = lattice_ ? lattice_->span * (lattice_->position(level, direction) - origin())
                                : Scalar(level - level_);
    return direction > 0 ? round_up(gap, 4) : round_down(gap, 4);
  }

  /// Chernoff's bound on reaching `level` at any length from `first` to `last`.
  [[nodiscard]] Scalar log_chernoff(const Scalar& first, const Scalar& last,
                                    const Scalar& level) const {
    const Scalar rise = slope(level, -1);
    Scalar least = 0;
    for (const TiltPoint<Scalar>& point : points_) {
      least = std::min(least, std::max(point.log_moment(first, first * rise),
                                       point.log_moment(last, last * rise)));
    }
    return least;
  }

  /// Whether the tilts so far depend on the length that they were found for.
  [[nodiscard]] bool depends_on_length() const {
    return floored_ || !structure(*part_->chain).irreducible();
  }

  /// Not above the root at any tilt; minus infinity unless the tilts so far lie on both sides of
  /// the least. The root is convex in r and 0 at 0. So the least is between two tilts whose roots
  /// are not under a third's, and there the root is above the chord from the other side.
  [[nodiscard]] Scalar least_rate() const {
    const TiltPoint<Scalar>* best = &points_.front();
    for (const TiltPoint<Scalar>& point : points_) {
      best = point.log_rate < best->log_rate ? &point : best;
    }
    TiltPoint<Scalar> below{0, 0, 0, 0};
    TiltPoint<Scalar> above{infinity<Scalar>(), 0, 0, 0};
    for (const TiltPoint<Scalar>& point : points_) {
      if (point.least_root > best->log_rate && point.r > below.r && point.r < above.r) {
        (point.r < best->r ? below : above) = point;
      }
    }
    const Scalar& root = best->least_root;
    if (!is_finite(above.r) || !is_finite(root)) {
      return -infinity<Scalar>();
    }
    const Scalar ratio = (above.r - best->r) / (best->r - below.r);
    const Scalar dip =
        std::max<Scalar>((below.log_rate - root) * ratio, (above.log_rate - root) / ratio);
    return sum_down<Scalar>(root, -round_up(dip, 8));
  }

  /// The tilt r for runs of about `length`.
  TiltPoint<Scalar> at(const Scalar& r, const Scalar& length) {
    return remember(r, solve(r, length));
  }

  /// The tilt that minimises `objective` among those above `least`, searched for from `guess`.
  TiltPoint<Scalar> minimize(const std::function<Scalar(const TiltPoint<Scalar>&)>& objective,
                             const Scalar& length, const Scalar& least, const Scalar& guess,
                             const Scalar& tolerance) {
    const Scalar speed = discrete() ? Scalar(200) : Scalar(1'000'000 * (pace() + 1 / length));
    const Scalar most = speed / std::min(highest_ - lowest_, smallest_gap());
    std::optional<TiltPoint<Scalar>> best;
    const auto sample = [&](const Scalar& r) -> Scalar {
      const TiltPoint<Scalar> point = at(r, length);
      if (!best || objective(point) < objective(*best)) {
        best = point;
      }
      return objective(point);
    };
    // On a large chain the first search starts where the eigenvector is nearly flat, and cheap.
    const bool cautious = points_.empty() && tilt_grid(*average_).family().is_large() &&
                          is_finite(memory_of(*average_)) && 64 * guess * memory_of(*average_) > 1;
    const Scalar first =
        cautious ? std::max<Scalar>(least, 1 / (64 * memory_of(*average_))) : guess;
    const SearchRange<Scalar> range{std::min<Scalar>(least, most / 4), first, most};
    static_cast<void>(minimize_from<Scalar>(sample, range, tolerance));
    return *best;
  }

  /// The tilt with the least Chernoff bound at this length.
  TiltPoint<Scalar> saddle(const Scalar& length) {
    using std::sqrt;
    const auto objective = [&](const TiltPoint<Scalar>& point) { return point.log_moment(length); };
    const Scalar least = 1 / (100 * length * (highest_ - lowest_));
    Scalar guess = 200 * least * sqrt(1 + length * pace());
    Scalar best = 0;
    for (const TiltPoint<Scalar>& point : points_) {
      guess = objective(point) < best ? point.r / Scalar(1.4) : guess;
      best = std::min(best, objective(point));
    }
    return minimize(objective, length, least, guess, Scalar(0.02));
  }

  /// The fastest rate at which the chain moves.
  [[nodiscard]] Scalar pace() const { return part_->chain->exit().maxCoeff(); }

  /// The operator for the tilt r, or nothing if its h is too steep.
  [[nodiscard]] std::optional<Contraction<Scalar>> contraction(const Scalar& r,
                                                               const Scalar& length) {
    using std::exp;
    const Supersolution<Scalar> solution = solve(r, length);
    const TiltPoint<Scalar> point = remember(r, solution);
    if (!(point.log_height <= widest_log_height<Scalar>()) || !is_finite(point.log_rate)) {
      return std::nullopt;
    }
    const Scalar least = log_heights(solution).first;
    const Scalar scale = exp(-point.log_scale);
    Vector<Scalar> height(excess_.size());
    Vector<Scalar> start(excess_.size());
    for (Index x = 0; x < height.size(); ++x) {
      height[x] = exp(solution.log_vector[part_->states[x]] - least);
      start[x] = part_->start[x] * scale;
    }
    return Contraction<Scalar>{*part_->chain,  excess_,           r,
                               point.log_rate, std::move(height), std::move(start),
                               point.log_scale};
  }

 private:
  /// The distance from the greatest value to the next, which the largest useful tilt must resolve.
  [[nodiscard]] Scalar smallest_gap() const {
    const Scalar& top = greatest_excess_;
    Scalar gap = highest_ - lowest_;
    for (const Scalar& value : span_of(excess_)) {
      gap = value < top ? std::min<Scalar>(gap, top - value) : gap;
    }
    return std::max<Scalar>(gap, (highest_ - lowest_) / 1000);
  }

  [[nodiscard]] Supersolution<Scalar> solve(const Scalar& r, const Scalar& length) {
    using std::abs;
    using std::log;
    const bool one_class = structure(*part_->chain).irreducible();
    suggest_eigenvector(*average_, Scalar(Scalar(sign_) * r));
    Supersolution<Scalar> solution = curve_.at(r, one_class ? Scalar(0) : Scalar(1 / (4 * length)));
    const auto [least, greatest] = log_heights(solution);
    constexpr int worthwhile = 3;
    if (!(greatest - least > 2 * worthwhile) || !is_finite(solution.log_rate)) {
      return solution;
    }
    // The floor costs 1/2 in the exponent at this length; the last 1/20 pays for rounding.
    const Scalar cost = log_floor_cost(*part_->chain, part_->states, excess_, snap_, r, solution);
    const Scalar log_floor = std::min<Scalar>(round_down(-cost - log(2 * length), 2), greatest);
    if (!(log_floor > least + worthwhile)) {
      return solution;
    }
    const Scalar rise = Scalar(0.55) / length;
    const Scalar potential = r * (std::max(greatest_excess_, Scalar(-least_excess_)) + snap_);
    const Scalar speed =
        discrete() ? Scalar(1) : Scalar(pace() + potential + abs(solution.log_rate) + rise);
    Supersolution<Scalar> floored = with_floor(solution, log_floor, rise, speed);
    const Scalar gain = log_start_average(*average_, solution.log_vector) - least -
                        log_start_average(*average_, floored.log_vector) -
                        length * (floored.log_rate - solution.log_rate);
    floored_ = floored_ || gain > worthwhile;
    return gain > worthwhile ? floored : solution;
  }

  [[nodiscard]] std::pair<Scalar, Scalar> log_heights(const Supersolution<Scalar>& solution) const {
    std::pair<Scalar, Scalar> ends{infinity<Scalar>(), -infinity<Scalar>()};
    for (const Index x : part_->states) {
      ends = {std::min(ends.first, solution.log_vector[x]),
              std::max(ends.second, solution.log_vector[x])};
    }
    return ends;
  }

  /// No vector grows faster than the root in every entry (Collatz and Wielandt).
  [[nodiscard]] Scalar least_root(const Scalar& r, const Supersolution<Scalar>& solution) const {
    const Subchain<Scalar>& live = reached_classes(*average_)->live();
    Vector<Scalar> potential = excess_;
    Vector<Scalar> logs = live.part_of(solution.log_vector);
    for (Index x = 0; x < logs.size(); ++x) {
      potential[x] *= r;
      logs[x] += discrete() ? potential[x] : Scalar(0);
    }
    const Scalar greatest = logs.maxCoeff();
    for (Scalar& entry : logs) {
      entry -= greatest;
    }
    return sum_down<Scalar>(LocalGrowth<Scalar>(live.matrix(), potential, logs).lower(),
                            -2 * r * snap_);
  }

  TiltPoint<Scalar> remember(const Scalar& r, const Supersolution<Scalar>& solution) {
    const std::pair<Scalar, Scalar> ends = log_heights(solution);
    points_.push_back(
        {r, sum_up<Scalar>(solution.log_rate, round_up<Scalar>(r * snap_)),
         sum_up<Scalar>(log_start_average(*average_, solution.log_vector), -ends.first),
         ends.second - ends.first, least_root(r, solution)});
    return points_.back();
  }

  const AverageData<Scalar>* average_;
  const ReachedPart<Scalar>* part_;
  TiltCurve<Scalar> curve_;
  int sign_;
  Scalar level_;
  Vector<Scalar> excess_;
  Scalar lowest_;
  Scalar highest_;
  Scalar least_excess_;
  Scalar greatest_excess_;
  std::optional<Lattice<Scalar>> lattice_;
  Scalar snap_ = 0;  ///< How far the excess may be from sign f - level.
  bool floored_ = false;
  std::vector<TiltPoint<Scalar>> points_;
};

}  // namespace ergodic::detail
