#pragma once

#include <string_view>
#include <type_traits>

#include <ergodic/bounds/perron.hpp>
#include <ergodic/bounds/sharp.hpp>

namespace ergodic {

/// An answer, and the bound that gave it.
template <class Value>
struct Attributed {
  Value value{};             ///< The answer.
  std::string_view bound{};  ///< The bound's name; the text lasts as long as the program.
};

/// The best guarantee that the library gives within a limit on work, for any chain, start and f.
/// That is `Sharp`'s, except where a chain is too large or too slow for it; there `Perron`'s may be
/// better. Neither rests on a gap or on a random start.
template <Real ScalarType = double, Time kind = Time::discrete>
class Tightest {
 public:
  using Scalar = ScalarType;          ///< The type of its numbers.
  static constexpr Time time = kind;  ///< The kind of time.

  /// Costs nothing: the work is done when a question is asked.
  explicit Tightest(const TimeAverage<ScalarType, kind>& average, const SharpOptions& options = {})
      : sharp_(average, options), perron_(average) {}

  /// Its name in messages and reports.
  [[nodiscard]] static constexpr std::string_view name() { return "Tightest"; }

  /// The sharp bound with the same options, for `tail_enclosure` and `size_bracket`.
  [[nodiscard]] const Sharp<Scalar, time>& sharp() const { return sharp_; }
  /// The bound from the generating function that it holds, which lets a running average pool runs.
  [[nodiscard]] const Perron<Scalar, time>& perron() const { return perron_; }

  /// The mean of f; unknown if the chain has several closed classes.
  [[nodiscard]] Enclosure<Scalar> mean() const { return sharp_.mean(); }
  /// The range of f on the states that the start reaches.
  [[nodiscard]] ValueRange<Scalar> range() const { return sharp_.range(); }

  /// The logarithm of the bound on reaching `level` from one side.
  [[nodiscard]] Scalar log_bound_at_level(const Length<Scalar, time>& length, const Scalar& level,
                                          Side side) const {
    return best_log_bound(length, level, side).value;
  }

  /// A length from which on the event is within the risk.
  [[nodiscard]] Length<Scalar, time> least_length(const Event<Scalar>& event,
                                                  const Scalar& log_risk) const {
    return best_length(event, log_risk).value;
  }

  /// A deviation that is within the risk.
  [[nodiscard]] Scalar least_deviation(const Length<Scalar, time>& length, Side side,
                                       const Scalar& log_risk) const {
    return best_deviation(length, side, log_risk).value;
  }

  /// `log_bound_at_level` with its source.
  [[nodiscard]] Attributed<Scalar> best_log_bound(const Length<Scalar, time>& length,
                                                  const Scalar& level, Side side) const {
    return better(sharp_.log_bound_at_level(length, level, side),
                  perron_.log_bound_at_level(length, level, side));
  }

  /// `least_length` with its source. Perron's bound falls with the length, so one value of it tells
  /// whether it is worth a search. Often the roots that `Sharp` has found prove that it is not.
  [[nodiscard]] Attributed<Length<Scalar, time>> best_length(const Event<Scalar>& event,
                                                             const Scalar& log_risk) const {
    const detail::LengthEnds<Scalar> ends = sharp_.search(event, log_risk);
    const Scalar& enough = ends.enough;
    const Length<Scalar, time> longest = detail::all_lengths<Scalar, time>().most;
    const bool found = enough < static_cast<Scalar>(longest);
    const Length<Scalar, time> length = found ? sharp_.checked_length(enough, event) : longest;
    if ((found && ends.beats_chernoff) ||
        !(detail::log_event(perron_, length, event) <= log_risk)) {
      return {sharp_.checked_length(enough, event), sharp_.name()};
    }
    const Length<Scalar, time> rival = detail::least_length(perron_, event, log_risk);
    return found ? better(length, rival) : Attributed<Length<Scalar, time>>{rival, perron_.name()};
  }

  /// `least_deviation` with its source.
  [[nodiscard]] Attributed<Scalar> best_deviation(const Length<Scalar, time>& length, Side side,
                                                  const Scalar& log_risk) const {
    const Scalar width = sharp_.least_deviation(length, side, log_risk);
    if (!(detail::log_event(perron_, length, {width, false, side}) <= log_risk)) {
      return {width, sharp_.name()};
    }
    return better(width, detail::least_deviation(perron_, length, side, log_risk));
  }

 private:
  template <class Value>
  [[nodiscard]] Attributed<Value> better(const Value& sharp, const Value& perron) const {
    return perron < sharp ? Attributed<Value>{perron, perron_.name()}
                          : Attributed<Value>{sharp, sharp_.name()};
  }

  Sharp<Scalar, time> sharp_;
  Perron<Scalar, time> perron_;
};

namespace detail {

/// `Tightest`, noting which bound gave the answer. Of two sides it notes the one that counts more.
template <Real Scalar, Time time>
class Witnessed : public Tightest<Scalar, time> {
 public:
  explicit Witnessed(const Tightest<Scalar, time>& bound) : Tightest<Scalar, time>(bound) {}

  [[nodiscard]] Scalar log_bound_at_level(const Length<Scalar, time>& length, const Scalar& level,
                                          Side side) const {
    const Attributed<Scalar> found = this->best_log_bound(length, level, side);
    if (found.value > largest_) {
      largest_ = note(found);
    }
    return found.value;
  }

  [[nodiscard]] Length<Scalar, time> least_length(const Event<Scalar>& event,
                                                  const Scalar& log_risk) const {
    return note(this->best_length(event, log_risk));
  }

  [[nodiscard]] Scalar least_deviation(const Length<Scalar, time>& length, Side side,
                                       const Scalar& log_risk) const {
    return note(this->best_deviation(length, side, log_risk));
  }

  template <class Value>
  [[nodiscard]] Attributed<Value> attribute(const Value& answer) const {
    return {answer, winner_};
  }

 private:
  template <class Value>
  [[nodiscard]] Value note(const Attributed<Value>& found) const {
    winner_ = found.bound;
    return found.value;
  }

  mutable std::string_view winner_ = Sharp<Scalar, time>::name();
  mutable Scalar largest_ = -infinity<Scalar>();
};

}  // namespace detail

/// `tail`, and the bound that won; of two sides, the one that won on the likelier.
template <Real Scalar, Time time>
[[nodiscard]] Attributed<Scalar> attributed_tail(
    const Tightest<Scalar, time>& bound,
    const std::type_identity_t<TailOptions<Scalar, time>>& options) {
  const detail::Witnessed<Scalar, time> witnessed(bound);
  return witnessed.attribute(tail(witnessed, options));
}

/// `sample_size`, and the bound that won.
template <Real Scalar, Time time>
[[nodiscard]] Attributed<Length<Scalar, time>> attributed_sample_size(
    const Tightest<Scalar, time>& bound,
    const std::type_identity_t<SampleSizeOptions<Scalar>>& options) {
  const detail::Witnessed<Scalar, time> witnessed(bound);
  return witnessed.attribute(sample_size(witnessed, options));
}

/// `half_width`, and the bound that won.
template <Real Scalar, Time time>
[[nodiscard]] Attributed<Scalar> attributed_half_width(
    const Tightest<Scalar, time>& bound,
    const std::type_identity_t<HalfWidthOptions<Scalar, time>>& options) {
  const detail::Witnessed<Scalar, time> witnessed(bound);
  return witnessed.attribute(half_width(witnessed, options));
}

}  // namespace ergodic
