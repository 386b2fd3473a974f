#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include <ergodic/average/moments.hpp>
#include <ergodic/bounds/questions.hpp>
#include <ergodic/bounds/sharp/length.hpp>

namespace ergodic {

/// A bound within about 1% of the true tail, for any finite chain, start and f. It inverts the
/// generating function through Vaaler's majorants, uses no gap, and pays for its truncation and
/// rounding; where that would cost too much it falls back towards Chernoff's bound.
/// See docs/sharp.md.
template <Real ScalarType = double, Time kind = Time::discrete>
class Sharp {
 public:
  using Scalar = ScalarType;          ///< The type of its numbers.
  static constexpr Time time = kind;  ///< The kind of time.

  /// Costs nothing: each question tunes the bound for itself.
  explicit Sharp(const TimeAverage<ScalarType, kind>& average, const SharpOptions& options = {})
      : average_(average), options_(detail::checked(options)) {}

  /// Its name in messages and reports.
  [[nodiscard]] static constexpr std::string_view name() { return "Sharp"; }

  /// The average that it bounds.
  [[nodiscard]] const TimeAverage<Scalar, time>& average() const { return average_; }
  /// How hard it tries.
  [[nodiscard]] const SharpOptions& options() const { return options_; }

  /// The mean of f; unknown if the chain has several closed classes.
  [[nodiscard]] Enclosure<Scalar> mean() const {
    const bool single = detail::structure(average_.data().chain()).closed.size() == 1;
    return single ? detail::moments(average_.data()).mean : detail::unknown_mean<Scalar>();
  }

  /// The range of f on the states that the start reaches.
  [[nodiscard]] ValueRange<Scalar> range() const {
    const Vector<Scalar>& values = detail::reached_part(average_.data()).values;
    return {values.minCoeff(), values.maxCoeff()};
  }

  /// The logarithm of the bound on reaching `level` from one side.
  [[nodiscard]] Scalar log_bound_at_level(const Length<Scalar, time>& length, const Scalar& level,
                                          Side side) const {
    return log_ends(length, {level, true, side}, false).upper;
  }

  /// The logarithms of two ends that hold the event's chance; `refine` uses a lattice to the full.
  [[nodiscard]] Enclosure<Scalar> log_ends(const Length<Scalar, time>& length,
                                           const Event<Scalar>& event, bool refine) const {
    if (event.side == Side::both && (event.is_level || event.threshold == 0)) {
      return detail::exactly(Scalar(0));
    }
    return detail::log_event_ends(average_.data(), static_cast<Scalar>(length), sides(event),
                                  options_, refine);
  }

  /// A length that is too short, or 0, and one that is enough, or infinity. With `insist` it looks
  /// harder for the first.
  [[nodiscard]] detail::LengthEnds<Scalar> search(const Event<Scalar>& event,
                                                  const Scalar& log_risk,
                                                  bool insist = false) const {
    return detail::length_ends(average_.data(), sides(event), log_risk, options_, insist);
  }

  /// A length from which on the event is within the risk.
  [[nodiscard]] Length<Scalar, time> least_length(const Event<Scalar>& event,
                                                  const Scalar& log_risk) const {
    return checked_length(search(event, log_risk).enough, event);
  }

  /// A deviation that is within the risk.
  [[nodiscard]] Scalar least_deviation(const Length<Scalar, time>& length, Side side,
                                       const Scalar& log_risk) const {
    return detail::sharp_half_width(average_.data(), static_cast<Scalar>(length),
                                    sides({0, false, side}), log_risk, options_);
  }

  /// A search's answer as a length. Throws `NotApplicable` if there is none.
  [[nodiscard]] Length<Scalar, time> checked_length(const Scalar& length,
                                                    const Event<Scalar>& event) const {
    if (!detail::is_finite(length)) {
      const Enclosure<Scalar> centre = mean();
      const std::vector<detail::Reaching<Scalar>> list = sides(event);
      if (std::all_of(list.begin(), list.end(), [&](const detail::Reaching<Scalar>& side) {
            return side.least > (side.sign > 0 ? centre.upper : Scalar(-centre.lower));
          })) {
        detail::fail<NotApplicable>(
            "Sharp finds no length: the run would have to be so long that rounding hides the fall "
            "of the tail. Ask for a larger deviation, or use a chain that mixes faster");
      }
      detail::fail<NotApplicable>(
          "Sharp finds no length that makes this unlikely: the threshold is not certainly past the "
          "mean of every closed class that the start reaches, and the others take up the risk. "
          "Move it, or ask for the other .side");
    }
    if (time == Time::discrete && !(length < Scalar(0x1p63))) {
      detail::fail<NotApplicable>(
          "Sharp needs a length of ", length,
          ", more than can be returned: ", "ask for a larger deviation or risk");
    }
    return static_cast<Length<Scalar, time>>(length);
  }

 private:
  [[nodiscard]] std::vector<detail::Reaching<Scalar>> sides(const Event<Scalar>& event) const {
    std::vector<detail::Reaching<Scalar>> list;
    for (const int sign : {1, -1}) {
      if (event.side == (sign > 0 ? Side::lower : Side::upper)) {
        continue;
      }
      if (event.is_level) {
        const Scalar level = Scalar(sign) * event.threshold;
        list.push_back({sign, level, level});
      } else {
        const Enclosure<Scalar> centre = detail::moments(average_.data()).mean;
        list.push_back(
            {sign,
             detail::sum_down<Scalar>(sign > 0 ? centre.lower : -centre.upper, event.threshold),
             detail::sum_up<Scalar>(sign > 0 ? centre.upper : -centre.lower, event.threshold)});
      }
    }
    return list;
  }

  TimeAverage<Scalar, time> average_;
  SharpOptions options_;
};

/// The logarithms of the ends of `tail_enclosure`, which do not underflow.
template <Real Scalar, Time time>
[[nodiscard]] Enclosure<Scalar> log_tail_enclosure(
    const Sharp<Scalar, time>& bound,
    const std::type_identity_t<TailOptions<Scalar, time>>& options) {
  const Length<Scalar, time> length = options.length.checked();
  return bound.log_ends(length, detail::event_of(bound, options), true);
}

/// Two ends that hold the true chance of the event, and their midpoint. Where the values of f lie
/// on a lattice they agree to about ten digits.
template <Real Scalar, Time time>
[[nodiscard]] Enclosure<Scalar> tail_enclosure(
    const Sharp<Scalar, time>& bound,
    const std::type_identity_t<TailOptions<Scalar, time>>& options) {
  using std::exp;
  const Enclosure<Scalar> logs = log_tail_enclosure(bound, options);
  if (logs.lower == 0 || !detail::is_finite(logs.upper)) {
    return detail::exactly<Scalar>(exp(logs.upper));
  }
  const Scalar least = detail::tiniest<Scalar>();
  const Scalar lower = detail::round_down<Scalar>(exp(logs.lower), 2);
  const Scalar upper = std::clamp(detail::round_up<Scalar>(exp(logs.upper), 2), least, Scalar(1));
  return {lower < least ? Scalar(0) : lower, std::min<Scalar>(exp(logs.value), upper), upper};
}

/// Two lengths around the least one from which on the true chance stays within the risk.
template <class Duration>
struct SizeBracket {
  /// Here the true chance is certainly above the risk, so no method can promise this length or a
  /// shorter one. 0 if no such length was found.
  Duration too_short{};
  Duration enough{};  ///< The answer of `sample_size`.
};

/// `sample_size` and `too_short` from one search.
template <Real Scalar, Time time>
[[nodiscard]] SizeBracket<Length<Scalar, time>> size_bracket(
    const Sharp<Scalar, time>& bound,
    const std::type_identity_t<SampleSizeOptions<Scalar>>& options) {
  using Duration = Length<Scalar, time>;
  const Scalar risk = detail::checked_risk(options.risk);
  const Event<Scalar> event = detail::event_of(bound, options);
  detail::require_past_mean(bound, event);
  return detail::within_risk(bound, risk, [&](const auto& sharp, const Scalar& log_risk) {
    const detail::LengthEnds<Scalar> ends = sharp.search(event, log_risk, true);
    const Duration enough = sharp.checked_length(ends.enough, event);
    return SizeBracket<Duration>{static_cast<Duration>(ends.too_short), enough};
  });
}

/// A length at which the true chance of the event is certainly above the risk; 0 if none is found.
template <Real Scalar, Time time>
[[nodiscard]] Length<Scalar, time> too_short(
    const Sharp<Scalar, time>& bound,
    const std::type_identity_t<SampleSizeOptions<Scalar>>& options) {
  return size_bracket(bound, options).too_short;
}

}  // namespace ergodic
