#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include <ergodic/average/generating_run.hpp>
#include <ergodic/bounds/perron_eigenvector.hpp>

namespace ergodic {
namespace detail {

/// Whether a bound is for its own length, or for that length and all greater ones.
enum class Horizon { exact, onward };

/// Upper bounds on the generating function of an average. With v = A^m 1 for any m <= n and a
/// supersolution h of rate rho,
///
///     q A^n 1 <= e^((n - m) rho) (q . h) max(v / h).
///
/// This *envelope* is the generating function itself once an aperiodic chain has mixed. It bounds
/// the work and the rounding at any length. The bound that it gives falls with n only where rho is
/// at most r times the level.
template <Real Scalar, class Duration>
class GeneratingBounds {
 public:
  explicit GeneratingBounds(const AverageData<Scalar>& average)
      : average_(average), grid_(tilt_grid(average)) {}

  [[nodiscard]] Scalar log_bound(const Duration& length, const Scalar& level, int sign,
                                 Horizon horizon) const {
    using std::abs;
    const auto span = static_cast<Scalar>(length);
    const auto objective = [&](const Scalar& r, const typename TiltGrid<Scalar>::Point& point,
                               const Scalar& exponent) -> Scalar {
      const Scalar slope = Scalar(sign) * r * (level - grid_.centre());
      const Scalar shift = -span * slope;
      const auto [found, rate] = log_generating(Scalar(sign) * r, length, horizon);
      // A start far from the level makes a bound small at first, even one that then rises.
      if (horizon == Horizon::onward && !(rate <= round_down(slope, 2))) {
        return sum_up(point.log_prefactor, exponent);
      }
      return std::min<Scalar>(sum_up(point.log_prefactor, exponent),
                              found + shift + 4 * epsilon<Scalar>() * (abs(found) + abs(shift)));
    };
    const TiltedBound<Scalar> rough =
        TiltCurve<Scalar>(average_, Scalar(sign), level).log_chernoff(length);
    if (cost(length) < most_work_searched) {
      // On a flat objective the two searches can end at different tilts.
      return std::min(rough.log_bound, grid_.minimize(span, level, sign, objective).log_bound);
    }
    // Where each tilt is costly, the eigenvector form's own is near enough to the best.
    return rough.r > 0 ? objective(rough.r, {Scalar(0)}, rough.log_bound) : Scalar(0);
  }

 private:
  static constexpr double most_work_searched = 1e8;
  static constexpr double most_work = 1e10;

  /// A bound on the logarithm of the generating function at one length, and the rate of its
  /// envelope.
  struct Growth {
    Scalar log_value;
    Scalar rate;
  };

  /// log(prefactor) + n rate bounds the logarithm of the generating function for n >= from.
  struct Envelope {
    Duration from;
    Scalar rate;
    Scalar log_prefactor;

    [[nodiscard]] Growth at(const Duration& length) const {
      return {sum_up(log_prefactor, round_up<Scalar>(static_cast<Scalar>(length) * rate, 2)), rate};
    }
  };

  [[nodiscard]] double cost(const Duration& length) const {
    const ChainData<Scalar>& chain = average_.chain();
    const auto n = static_cast<double>(chain.states());
    const double steps =
        1 + static_cast<double>(static_cast<Scalar>(length) *
                                grid_.family().classes().live().matrix().diagonal_size());
    return std::min(steps * (static_cast<double>(chain.rates().entries()) + 50 * n),
                    64 * n * n * (n + 150));
  }

  /// For the potential r (f - centre).
  [[nodiscard]] Growth log_generating(const Scalar& r, const Duration& length,
                                      Horizon horizon) const {
    if (const std::optional<Envelope> known = recall(r); known && known->from < length) {
      return known->at(length);
    }
    const ClassRoots<Scalar> roots = grid_.family().solve(r, grid_.centre(), grid_.goal());
    const NearSupersolution<Scalar> above =
        roots.near_supersolution(1 / static_cast<Scalar>(length));
    GeneratingRun<Scalar, Duration> run(average_, roots.potential());
    // Past this many products the rounding would cost more than the run can gain.
    const Duration longest = run.length_of(
        static_cast<std::int64_t>(std::min(1e-8 / static_cast<double>(epsilon<Scalar>()), 1e15)) +
            1024,
        length);
    bool settled = false;
    Duration piece = run.length_of(32, longest);
    bool hopeless = false;
    Scalar spread = infinity<Scalar>();
    for (bool last = false; !last && !settled && !hopeless; piece = run.length()) {
      const Duration left = longest - run.length();
      // A search over lengths stops half way, where an envelope serves all the lengths to come.
      if (piece < left && run.squares(piece)) {
        piece = horizon == Horizon::onward && 4 * piece < left ? Duration(left / 2) : left;
      }
      last = piece >= left;
      run.advance_by(last ? left : piece);
      if (last && longest == length && horizon == Horizon::exact) {
        const Growth most = envelope(run, roots, above).at(length);
        return {std::min<Scalar>(run.log_value() + run.error(), most.log_value), most.rate};
      }
      const Bracket<Scalar> ratios = log_ratios(run, roots, above);
      const Scalar earlier = std::exchange(spread, ratios.upper - ratios.lower);
      settled = !last && spread < (grid_.family().is_large() ? 1e-3 : 1e-7);
      hopeless = !last && !worth_following(run, piece, cost(longest), earlier, spread);
    }
    Envelope found = envelope(run, roots, above);
    if ((settled || hopeless) && grid_.family().classes().one_block()) {
      const std::lock_guard<std::mutex> lock(mutex_);
      known_.emplace(r, found);
    }
    return found.at(length);
  }

  /// The spread of log(v / h) is the most that is left to gain, and the work allowed is in
  /// proportion to it. The last piece's gain forecasts what that work would bring.
  [[nodiscard]] static bool worth_following(const GeneratingRun<Scalar, Duration>& run,
                                            const Duration& piece, double whole_cost,
                                            const Scalar& earlier, const Scalar& spread) {
    const double allowed = most_work * std::clamp(static_cast<double>(spread), 0.1, 1.0);
    const double spent = run.work(run.length());
    const auto share = static_cast<double>((earlier - spread) / spread);
    const bool gains = spread > 1 || 32 * spent < allowed || share * allowed > run.work(piece);
    return whole_cost < allowed || (spent < allowed && gains);
  }

  [[nodiscard]] std::optional<Envelope> recall(const Scalar& r) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = known_.find(r);
    return found != known_.end() ? std::optional<Envelope>(found->second) : std::nullopt;
  }

  /// The extremes of log(v / h), apart from the run's scale. In discrete time the run holds
  /// e^V A^(m-1) 1.
  [[nodiscard]] Bracket<Scalar> log_ratios(const GeneratingRun<Scalar, Duration>& run,
                                           const ClassRoots<Scalar>& roots,
                                           const NearSupersolution<Scalar>& above) const {
    const Subchain<Scalar>& live = grid_.family().classes().live();
    Bracket<Scalar> extremes{infinity<Scalar>(), -infinity<Scalar>()};
    for (Index i = 0; i < live.size(); ++i) {
      const Index x = live.state(i);
      const Scalar ratio = run.vector().logs()[x] - above.log_vector[x] -
                           (std::integral<Duration> ? roots.potential()[x] : Scalar(0));
      extremes = {std::min(extremes.lower, ratio), std::max(extremes.upper, ratio)};
    }
    return extremes;
  }

  [[nodiscard]] Envelope envelope(const GeneratingRun<Scalar, Duration>& run,
                                  const ClassRoots<Scalar>& roots,
                                  const NearSupersolution<Scalar>& above) const {
    using std::abs;
    const Scalar grown =
        static_cast<Scalar>(run.length() - (std::integral<Duration> ? 1 : 0)) * above.log_rate;
    const Scalar ratio = log_ratios(run, roots, above).upper;
    const Scalar start = log_start_average(average_, above.log_vector);
    const Scalar rounding = 8 * epsilon<Scalar>() *
                            (abs(grown) + abs(ratio) + abs(start) + abs(run.vector().log_scale()));
    return {run.length(), above.log_rate,
            Scalar(run.vector().log_scale() - grown + ratio + start +
                   (run.error() + 4 * above.vector_error + rounding))};
  }

  const AverageData<Scalar>& average_;
  const TiltGrid<Scalar>& grid_;
  mutable std::mutex mutex_;
  mutable std::map<Scalar, Envelope> known_;
};

}  // namespace detail

/// Chernoff's bound with the exact generating function, Lemma 3.1 of Lezaud (1998), at the best
/// tilt. It holds for any chain and any start, and is never above `PerronEigenvector`.
template <Real Scalar = double, Time time = Time::discrete>
class Chernoff : public detail::TiltingBound<Scalar, time> {
 public:
  /// The work is done when a question is asked.
  explicit Chernoff(const TimeAverage<Scalar, time>& average)
      : detail::TiltingBound<Scalar, time>(average) {}

  /// For messages and reports.
  [[nodiscard]] static std::string_view name() { return "Chernoff"; }

  /// The logarithm of the bound on one side of a level.
  [[nodiscard]] Scalar log_bound_at_level(const Length<Scalar, time>& length, const Scalar& level,
                                          Side side) const {
    const detail::AverageData<Scalar>& average = this->average();
    return average.memo()
        .get([&] { return detail::GeneratingBounds<Scalar, Length<Scalar, time>>(average); })
        .log_bound(length, level, detail::sign_of(side), horizon_);
  }

  /// The exact generating function may rise and fall with the length, as on a periodic chain or
  /// from a start far from the level. So a sample size comes from envelopes that only fall.
  [[nodiscard]] Length<Scalar, time> least_length(const Event<Scalar>& event,
                                                  const Scalar& log_risk) const {
    Chernoff onward = *this;
    onward.horizon_ = detail::Horizon::onward;
    return detail::search_length(onward, event, log_risk);
  }

 private:
  detail::Horizon horizon_ = detail::Horizon::exact;
};

}  // namespace ergodic
