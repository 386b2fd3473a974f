#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/bounds/sharp/kernel.hpp>
#include <ergodic/bounds/sharp/series.hpp>
#include <ergodic/bounds/sharp/tuning.hpp>

namespace ergodic::detail {

/// What a model of one tail is for.
template <Real Scalar>
struct ModelGoal {
  Window<Scalar> window;
  Scalar length;     ///< The length at which it should be tightest.
  Scalar log_tail;   ///< About how large the tail is there.
  double tolerance;  ///< The relative error wanted in the tail.
  double effort;
  /// Above 1, leaves room for a second model, tuned differently, to confirm this one's answers.
  double margin = 1;
  bool only_lattice = false;  ///< Whether to give up unless the lattice's own series is affordable.
  double least_aliasing = 0;  ///< Raised where few frequencies are known to be affordable.
  Scalar atom = 0;  ///< The share of the tilted law that is known to sit at the least value of U.
};

/// Both ends of one tail, at every length in a window and at every level. It borrows the flank.
template <Real Scalar>
class TailModel {
 public:
  TailModel(Flank<Scalar>& flank, const ModelGoal<Scalar>& goal) : flank_(&flank) {
    using std::ceil;
    using std::exp;
    if (!(goal.effort > 0) ||
        (flank.discrete() && !(4 * goal.window.last * epsilon<Scalar>() < 1))) {
      return;
    }
    const TiltPoint<Scalar> saddle = flank.saddle(goal.length);
    const Forecast forecast = forecast_for(flank, saddle.r, goal.window.last, goal.effort);
    const double affordable = forecast.frequencies;
    if (affordable < 4 || (goal.only_lattice && forecast.break_even == 0)) {
      return;
    }
    const auto aliasing = static_cast<Scalar>(
        goal.only_lattice ? goal.tolerance
                          : std::max({goal.tolerance / 10, 1 / affordable, goal.least_aliasing}));
    Tuning<Scalar> tuning =
        tune(flank, saddle, goal.length, goal.window.last, goal.log_tail, aliasing, goal.atom);
    const std::optional<Contraction<Scalar>> contraction = flank.contraction(tuning.r, goal.length);
    if (!contraction || !is_finite(tuning.period)) {
      return;
    }
    const TiltPoint<Scalar> tilt = flank.points().back();
    std::int64_t degree = 0;
    std::int64_t stepped_degree = 0;
    if (!goal.only_lattice) {
      // The majorant adds about r period / (2 degree) of the tail. A length depends on that the
      // less the smaller the risk, so only a tail takes more frequencies as r period grows.
      const double depth =
          goal.window.first < goal.window.last ? 0 : static_cast<double>(tuning.r * tuning.period);
      degree = static_cast<std::int64_t>(std::clamp(depth / 2, 8.0, 64.0) / goal.tolerance);
      stepped_degree = std::max<std::int64_t>(static_cast<std::int64_t>(3 / goal.tolerance), 3);
    }
    std::int64_t points = 0;
    if (const std::optional<Lattice<Scalar>>& lattice = flank.lattice()) {
      const Scalar count = std::max<Scalar>(ceil(tuning.period / lattice->span), 2);
      if (goal.only_lattice ? count * epsilon<Scalar>() < Scalar(1e-3)
                            : count <= Scalar(8 * degree)) {
        points = static_cast<std::int64_t>(count);
        tuning.period = count * lattice->span;
        degree = points / 2;
        stepped_degree = goal.only_lattice || degree < 2 * stepped_degree ? degree : stepped_degree;
      }
    }
    if (degree == 0) {
      return;
    }
    const Scalar tail = exp(std::min<Scalar>(goal.log_tail - tilt.log_moment(goal.length), 0));
    const SpectrumPlan<Scalar> plan{tuning.period,
                                    goal.window,
                                    degree,
                                    stepped_degree,
                                    aliasing * tail / 2,
                                    4 * tail,
                                    goal.effort,
                                    goal.only_lattice,
                                    flank,
                                    goal.only_lattice ? infinity<double>() : forecast.break_even};
    Spectrum<Scalar> spectrum = SpectrumBuilder<Scalar>(*contraction, plan).build();
    work_ = spectrum.work;
    if (const std::optional<Segment<Scalar>>& atom = spectrum.atom) {
      atom_ = atom->values[0].re * exp(atom->exponent.re * (goal.length - atom->from));
    }
    if (spectrum.degree < 1) {
      return;
    }
    Kernel<Scalar> kernel{tuning.r, tuning.period, spectrum.degree, Scalar(goal.margin)};
    const bool on_lattice = points > 0 && spectrum.addition.lower == spectrum.addition.upper;
    series_.emplace(std::move(spectrum), tilt, goal.window, flank.discrete());
    majorant_ = series_->weigh(kernel);
    kernel.margin = -1;
    minorant_ = series_->weigh(kernel);
    if (on_lattice && kernel.degree == points / 2) {
      kernel.points = points;
      exact_ = series_->weigh(kernel);
    }
  }

  /// The operations that it took.
  [[nodiscard]] double work() const { return work_; }
  /// The last frequency that it could afford.
  [[nodiscard]] std::int64_t degree() const { return majorant_.kernel.degree; }
  /// About what share of the tilted law sits at the least value of U.
  [[nodiscard]] const Scalar& atom() const { return atom_; }
  /// Whether a narrower window would make it tighter.
  [[nodiscard]] bool unsettled() const { return series_ && series_->unsettled(); }

  /// Not below the logarithm of the chance of reaching `level`, at any length from `first` to
  /// `last`.
  [[nodiscard]] Scalar log_upper(const Scalar& first, const Scalar& last,
                                 const Scalar& level) const {
    using std::round;
    Scalar bound = flank_->log_chernoff(first, last, level);
    const auto improve = [&](const KernelTerms<Scalar>& weights, const Threshold<Scalar>& threshold,
                             const std::optional<Scalar>& gain) {
      const Scalar found = sum_up(series_->log_most(weights, first, last, threshold, gain),
                                  flank_->part().start_error);
      bound = std::min(bound, without_sure_copies(found, weights.kernel, first, last, threshold));
    };
    if (exact_) {
      // The sum must reach a whole number, which is at least a line of whole slope.
      const Scalar position = flank_->lattice()->position(level, -1);
      const Scalar slope = first < last ? Scalar(round(position)) : Scalar(0);
      const Scalar offset = std::min(least_whole(first * (position - slope), -1),
                                     least_whole(last * (position - slope), -1));
      improve(*exact_, lattice_threshold(first, last, offset, slope), std::nullopt);
    }
    if (series_ && (!exact_ || first < last)) {
      const Scalar slope = flank_->slope(level, -1);
      improve(majorant_, {0, slope, 0}, flank_->greatest_excess());
    }
    return bound;
  }

  /// Not above the logarithm of the chance of reaching `level`.
  [[nodiscard]] Scalar log_lower(const Scalar& length, const Scalar& level) const {
    if (!series_) {
      return -infinity<Scalar>();
    }
    Threshold<Scalar> threshold{0, flank_->slope(level, 1), 0};
    if (exact_) {
      const Lattice<Scalar>& lattice = *flank_->lattice();
      Scalar total = least_whole(length * lattice.position(level, 1), 1);
      total -= Scalar(lattice.surely_reaches(total - 1, length, level) ? 1 : 0);
      threshold = lattice_threshold(length, length, total, 0);
    }
    const KernelTerms<Scalar>& weights = exact_ ? *exact_ : minorant_;
    const Scalar error = flank_->part().start_error;
    const Scalar with_copies = series_->log_least(weights, length, threshold) - error;
    const Scalar copies = log_copies(weights.kernel, length, threshold);
    return round_down(log_subtract(with_copies, copies), 8) - error;
  }

 private:
  /// The least whole number not under `x`, once `x` is moved past its rounding in `direction`.
  [[nodiscard]] static Scalar least_whole(const Scalar& x, int direction) {
    using std::ceil;
    return ceil(direction > 0 ? round_up(x, 2) : round_down(x, 2));
  }

  /// The value of U at which the multiples add up to offset + slope length.
  [[nodiscard]] Threshold<Scalar> lattice_threshold(const Scalar& first, const Scalar& last,
                                                    const Scalar& offset,
                                                    const Scalar& slope) const {
    using std::abs;
    const Scalar span = flank_->lattice()->span;
    const Scalar rise = slope - flank_->origin();
    const Scalar size = abs(offset) + std::max(first, last) * abs(rise);
    return {span * offset, span * rise, 4 * epsilon<Scalar>() * span * size};
  }

  /// The logarithm of 1 / (exp(rate period) - 1), rounded in `direction`.
  [[nodiscard]] static Scalar log_geometric(const Scalar& rate, const Scalar& period,
                                            int direction) {
    const Scalar exponent = rate * period;
    return -log_subtract(exponent, Scalar(0)) +
           Scalar(32 * direction) * epsilon<Scalar>() * (8 + exponent);
  }

  /// If U cannot be a period under the threshold, the copies below are certain and are taken off.
  [[nodiscard]] Scalar without_sure_copies(const Scalar& log_sum, const Kernel<Scalar>& kernel,
                                           const Scalar& first, const Scalar& last,
                                           const Threshold<Scalar>& threshold) const {
    using std::abs;
    for (const Scalar& length : {first, last}) {
      const Scalar least = length * flank_->least_excess();
      const Scalar size = abs(least) + abs(threshold.offset) + abs(threshold.slope * length);
      if (!(threshold.at(length) - least + 2 * threshold.doubt + 16 * epsilon<Scalar>() * size <
            kernel.period)) {
        return log_sum;
      }
    }
    const Scalar copies = log_geometric(kernel.r, kernel.period, -1);
    return is_finite(log_sum) && copies < log_sum
               ? Scalar(round_up(log_subtract(log_sum, copies), 8) + 32 * epsilon<Scalar>())
               : log_sum;
  }

  /// What the copies of the event add: each one below has chance at most 1, and those above obey
  /// Chernoff's bound at any larger tilt.
  [[nodiscard]] Scalar log_copies(const Kernel<Scalar>& kernel, const Scalar& length,
                                  const Threshold<Scalar>& threshold) const {
    const Scalar shift = round_down(threshold.at(length), 4) - threshold.doubt;
    Scalar above = infinity<Scalar>();
    for (const TiltPoint<Scalar>& point : flank_->points()) {
      if (point.r > kernel.r) {
        above = std::min<Scalar>(above, point.log_moment(length, shift) +
                                            log_geometric(point.r - kernel.r, kernel.period, 1));
      }
    }
    return round_up(log_add(log_geometric(kernel.r, kernel.period, 1), above), 8) +
           8 * epsilon<Scalar>();
  }

  const Flank<Scalar>* flank_;
  double work_ = 0;
  Scalar atom_ = 0;
  std::optional<Series<Scalar>> series_;
  KernelTerms<Scalar> majorant_;
  KernelTerms<Scalar> minorant_;
  std::optional<KernelTerms<Scalar>> exact_;
};

}  // namespace ergodic::detail
