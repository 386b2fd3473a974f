#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <ergodic/bounds/questions.hpp>
#include <ergodic/inference/running_moments.hpp>

namespace ergodic {

/// Options of `RunningAverage`.
template <Real Scalar = double, Time time = Time::discrete>
struct RunningOptions {
  double risk = 0.05;  ///< The chance that the interval ever misses, however long the run.
  /// The length that matters most, fixed before the run. It gets half of the risk, so that a
  /// single run reaches there the deviation for which `sample_size` gave it at half the risk.
  std::optional<LengthArgument<Scalar, time>> planned_length{};
  /// The number of runs that will be merged, fixed beforehand. With any other number the interval
  /// holds too, so that runs may be merged until it is narrow enough, but it is wider.
  std::int64_t planned_runs = 1;
};

namespace detail {

/// The last result of a function of a changing object, safe to ask for from many threads.
/// A copy starts empty.
template <class Result>
class LatestResult {
 public:
  LatestResult() = default;
  LatestResult(const LatestResult& /*other*/) {}
  LatestResult& operator=(const LatestResult& /*other*/) {
    revision_ = 0;
    return *this;
  }
  ~LatestResult() = default;

  /// `revision` is positive, and differs whenever the result may.
  template <class Compute>
  [[nodiscard]] Result get(std::uint64_t revision, const Compute& compute) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (revision_ != revision) {
      result_ = compute();
      revision_ = revision;
    }
    return result_;
  }

  /// The result for whichever revision was last asked about.
  [[nodiscard]] Result last() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    return revision_ > 0 ? result_ : Result{};
  }

 private:
  mutable std::mutex mutex_;
  mutable std::uint64_t revision_ = 0;
  mutable Result result_{};
};

/// Whether the bound on each side is never below Chernoff's, so that m runs obey its m-th power.
template <class B>
concept FromGeneratingFunction = B::from_generating_function;

/// The bound for the average of several runs: `Tightest` lends the `Perron` that it holds.
template <Bound B>
[[nodiscard]] const auto& bound_for_pooling(const B& bound) {
  if constexpr (requires { bound.perron(); }) {
    return bound.perron();
  } else {
    return bound;
  }
}

}  // namespace detail

/// A running average with an interval for the mean that holds at all times at once, so that it is
/// valid to stop on it. Each run must start as the bound assumes. The interval is renewed each time
/// the length has grown by a quarter (docs/proofs/inference.md, 1).
template <Real Scalar = double, Time time = Time::discrete>
class RunningAverage : public RunningMoments<Scalar, time> {
 public:
  /// From any bound, which is copied. Values outside its range of f are refused.
  template <Bound B>
  requires std::same_as<typename B::Scalar, Scalar> &&
      (B::time == time) explicit RunningAverage(const B& bound,
                                                const RunningOptions<Scalar, time>& options = {})
      : RunningMoments<Scalar, time>(with_slack(detail::range_of(bound)),
                                     options.planned_length
                                         ? static_cast<double>(options.planned_length->checked())
                                         : RunningAverage::default_anchor),
        range_(detail::range_of(bound)),
        risk_(detail::checked_risk<double>(options.risk)),
        planned_(options.planned_length.has_value()),
        planned_runs_(options.planned_runs),
        pools_(detail::FromGeneratingFunction<
               std::remove_cvref_t<decltype(detail::bound_for_pooling(bound))>>) {
    if (planned_runs_ < 1) {
      detail::fail("RunningAverage: .planned_runs is ", planned_runs_, "; it must be at least 1");
    }
    // The chance that the bound's constants are wrong is charged once, not at each checkpoint.
    deviation_ = detail::within_risk(bound, Scalar(risk_), [](auto surer, Scalar log_risk) {
      return Deviation([surer, log_risk](Length<Scalar, time> length, Side side, Share share) {
        const double part = side == Side::both ? share.part : share.part / 2;
        const Scalar allowed = (log_risk + Scalar(std::log(part))) / Scalar(share.runs);
        return share.runs == 1 ? detail::least_deviation(surer, length, side, allowed)
                               : detail::least_deviation(detail::bound_for_pooling(surer), length,
                                                         side, allowed);
      });
    });
  }

  /// The interval for the mean. Its `value` is the average so far, moved inside if need be, and its
  /// `miss_chance` is the risk. With too little data it is the range of f, or the whole line.
  [[nodiscard]] Enclosure<Scalar> interval() const {
    const ValueRange<Scalar> known = ends();
    const Scalar average = this->length() > 0 ? this->mean() : Scalar(0);
    return {known.lowest, std::clamp(average, known.lowest, known.highest), known.highest, risk_};
  }

  /// Whether half the interval's width is at most `half_width`. Cheap enough to ask at every step:
  /// while the last interval found is far too wide, it says no without asking the bound.
  [[nodiscard]] bool reached(const Scalar& half_width) const {
    if (!(half_width > 0)) {
      detail::fail("reached: the half-width is ", half_width, "; it must be positive");
    }
    if (least_width_.get(this->revision(), [&] { return least_width(); }) > 2 * half_width) {
      return false;
    }
    const ValueRange<Scalar> known = ends();
    return known.highest - known.lowest <= 2 * half_width;
  }

 private:
  using Number = detail::Accumulated<Scalar>;
  using Runs = std::vector<detail::RunRecord<Number>>;

  /// A part of the risk, for the average of this many runs.
  struct Share {
    double part;
    std::size_t runs;
  };
  /// An interval, and `passed_alone` when it was found.
  struct Look {
    ValueRange<Scalar> ends{};
    std::size_t passed = 0;
  };
  using Deviation = std::function<Scalar(Length<Scalar, time>, Side, Share)>;

  /// The user's f may round differently from the constants that describe it.
  [[nodiscard]] static ValueRange<Scalar> with_slack(const ValueRange<Scalar>& range) {
    return {detail::round_down(range.lowest, 16), detail::round_up(range.highest, 16)};
  }

  [[nodiscard]] ValueRange<Scalar> ends() const {
    const auto look = [&] {
      const Runs runs = this->all_runs();
      return Look{find_ends(runs), passed_alone(runs)};
    };
    return look_.get(this->revision(), look).ends;
  }

  /// The checkpoints that a single run has passed; 0 for several runs.
  [[nodiscard]] static std::size_t passed_alone(const Runs& runs) {
    return runs.size() == 1 ? runs.front().averages.size() : 0;
  }

  /// What the last look says of the width now. The width for the sum does not fall as the run
  /// grows, except at the planned length, and by half where an end of f's range cuts it.
  [[nodiscard]] Scalar least_width() const {
    constexpr std::size_t anchor = detail::Checkpoints::anchor_index;
    const Look last = look_.last();
    const std::size_t passed = passed_alone(this->all_runs());
    const Scalar width = last.ends.highest - last.ends.lowest;
    if (last.passed == 0 || passed < last.passed || !detail::is_finite(width) ||
        (planned_ && last.passed <= anchor && passed > anchor)) {
      return Scalar(0);
    }
    const detail::Checkpoints& marks = this->checkpoints();
    return width / 2 * Scalar(marks.length(last.passed - 1) / marks.length(passed - 1));
  }

  /// Every run's own interval holds, and so does that of their average at a common checkpoint.
  [[nodiscard]] ValueRange<Scalar> find_ends(const Runs& runs) const {
    const bool pooled = pools_ && runs.size() > 1;
    std::map<std::size_t, std::vector<Enclosure<Number>>> alone;
    std::size_t common = std::numeric_limits<std::size_t>::max();
    for (const detail::RunRecord<Number>& run : runs) {
      for (const std::size_t k : telling_checkpoints(run.averages.size())) {
        alone[k].push_back(run.averages[k]);
      }
      common = std::min(common, run.averages.size());
    }
    const auto count = static_cast<double>(runs.size());
    const double part =
        (pooled ? 0.5 : 1) * (std::ssize(runs) == planned_runs_
                                  ? 1
                                  : detail::Checkpoints::spare / (count * (count + 1)));
    ValueRange<Scalar> known = range_;
    for (const auto& [k, averages] : alone) {
      narrow(known, k, averages, {part / count, 1});
    }
    for (const std::size_t k : telling_checkpoints(pooled ? common : 0)) {
      narrow(known, k, {average_of_runs(runs, k)}, {part, runs.size()});
    }
    if (known.lowest > known.highest) {  // Only if the risk has come true, or the bound is false.
      std::swap(known.lowest, known.highest);
    }
    return known;
  }

  /// The last of the checkpoints passed, and the planned one if it is among the earlier.
  [[nodiscard]] std::vector<std::size_t> telling_checkpoints(std::size_t passed) const {
    std::vector<std::size_t> chosen;
    if (planned_ && passed > detail::Checkpoints::anchor_index + 1) {
      chosen.push_back(detail::Checkpoints::anchor_index);
    }
    if (passed > 0) {
      chosen.push_back(passed - 1);
    }
    return chosen;
  }

  [[nodiscard]] static Enclosure<Number> average_of_runs(const Runs& runs, std::size_t k) {
    detail::CompensatedSum<Number> lower;
    detail::CompensatedSum<Number> upper;
    for (const detail::RunRecord<Number>& run : runs) {
      lower.add(run.averages[k].lower / Number(runs.size()));
      upper.add(run.averages[k].upper / Number(runs.size()));
    }
    return {lower.value(), lower.value(), upper.value()};
  }

  /// Intersects `known` with the interval around each of these averages at checkpoint k.
  void narrow(ValueRange<Scalar>& known, std::size_t k,
              const std::vector<Enclosure<Number>>& averages, Share share) const {
    const double spread = detail::Checkpoints::share(k);
    const bool as_planned = planned_ && k == detail::Checkpoints::anchor_index;
    share.part *= as_planned ? 0.5 + spread / 2 : planned_ ? spread / 2 : spread;
    const auto length = static_cast<Length<Scalar, time>>(this->checkpoints().length(k));
    Scalar above = deviation_(length, Side::upper, share);
    Scalar below = deviation_(length, Side::lower, share);
    // `sample_size` lets one side use the risk that the other does not, so equal halves may not do.
    if (as_planned) {
      if (const Scalar either = deviation_(length, Side::both, share); 2 * either < above + below) {
        above = below = either;
      }
    }
    for (const Enclosure<Number>& average : averages) {
      known.lowest =
          std::max(known.lowest, detail::round_down(static_cast<Scalar>(average.lower - above), 2));
      known.highest =
          std::min(known.highest, detail::round_up(static_cast<Scalar>(average.upper + below), 2));
    }
  }

  ValueRange<Scalar> range_;
  double risk_;
  bool planned_;
  std::int64_t planned_runs_;
  bool pools_;
  Deviation deviation_;
  detail::LatestResult<Look> look_;
  detail::LatestResult<Scalar> least_width_;
};

/// \cond
template <Bound B>
RunningAverage(const B&, const RunningOptions<typename B::Scalar, B::time>& = {})
    -> RunningAverage<typename B::Scalar, B::time>;
/// \endcond

}  // namespace ergodic
