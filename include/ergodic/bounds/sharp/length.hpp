#pragma once

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>
#include <vector>

#include <ergodic/bounds/sharp/tail.hpp>

namespace ergodic::detail {

/// Finds a length from which on an event is within the risk. Chernoff's bound falls with the length
/// and covers every length past its own answer. From there the search walks down, and takes each
/// step only once it has bounded the tail over the whole of that step.
template <Real Scalar>
class LengthSearch {
 public:
  LengthSearch(const AverageData<Scalar>& average, const std::vector<Reaching<Scalar>>& sides,
               const Scalar& log_risk, const SharpOptions& options)
      : discrete_(average.chain().time() == Time::discrete),
        log_risk_(log_risk),
        options_(options),
        small_(reached_part(average).chain->states() <= most_always_squared) {
    using std::log;
    bool certain = false;
    for (const Reaching<Scalar>& side : sides) {
      const int known = certainty(average, side.sign, side.least);
      certain = certain || known > 0;
      if (known == 0) {
        flanks_.emplace_back(average, side.sign, side.least);
        sides_.push_back(side);
      }
    }
    exponent_ = log(Scalar(std::max<std::size_t>(sides_.size(), 1))) - log_risk;
    enough_ = certain ? infinity<Scalar>() : shortest();
    for (Flank<Scalar>& flank : flanks_) {
      enough_ = std::max(enough_, chernoff_length(flank));
    }
    // On a larger chain the work that a rough model saves is not worth a second one.
    rough_ = rough_ && small_;
    if (is_finite(enough_)) {
      descend();
    }
  }

  /// The length; infinite if Chernoff's bound never gets within the risk.
  [[nodiscard]] const Scalar& enough() const { return enough_; }

  /// Whether one side alone is certainly above the risk there under every bound of the form
  /// c exp(length rate), with c >= 1 and a rate not under the root at some tilt.
  [[nodiscard]] bool beats_chernoff() const {
    return is_finite(enough_) &&
           std::any_of(flanks_.begin(), flanks_.end(), [&](const Flank<Scalar>& flank) {
             return round_down<Scalar>(enough_ * flank.least_rate(), 4) > log_risk_;
           });
  }

  /// A length at which the chance is certainly above the risk, or 0. It looks in at most `windows`
  /// windows below the one in which the search ended.
  [[nodiscard]] Scalar too_short(int windows) {
    const auto exceeds = [&](const Scalar& length) {
      Scalar total = -infinity<Scalar>();
      for (std::size_t i = 0; i < models_.size(); ++i) {
        total = log_add(total, models_[i].log_lower(length, sides_[i].most));
      }
      // The risk was rounded down on its way here.
      return round_down(total, 4) > round_up(log_risk_, 16) + 32 * epsilon<Scalar>();
    };
    for (Scalar length = enough_; !models_.empty(); --windows) {
      // Steps grow slowly, so as to land on a tooth of the sawtooth.
      for (; length >= window_.first;
           length -= resolution(length) + whole((enough_ - length) / 32)) {
        if (exceeds(length)) {
          return length;
        }
      }
      // Frequencies that have not settled are known only at the start of each cell.
      for (int cell = unsettled() ? most_cells : -1; cell >= 0; --cell) {
        const Scalar start = window_.first + Scalar(cell) * window_.cell;
        const Scalar inside = discrete_ ? start : round_up(start, 4);
        if (inside < enough_ && inside <= window_.last && exceeds(inside)) {
          return inside;
        }
      }
      if (windows == 0 || length < shortest()) {
        break;
      }
      build(length / 3, length / 2, length);
    }
    return 0;
  }

 private:
  static constexpr int most_cells = 64;

  [[nodiscard]] bool unsettled() const {
    return std::any_of(models_.begin(), models_.end(),
                       [](const TailModel<Scalar>& model) { return model.unsettled(); });
  }

  [[nodiscard]] Scalar shortest() const { return discrete_ ? Scalar(1) : tiniest<Scalar>(); }

  [[nodiscard]] Scalar whole(const Scalar& length) const {
    using std::floor;
    return discrete_ ? Scalar(floor(length)) : length;
  }

  /// The least step worth taking at this length.
  [[nodiscard]] Scalar resolution(const Scalar& length) const {
    const Scalar share = std::max<Scalar>(Scalar(options_.tolerance / 100), 16 * epsilon<Scalar>());
    return std::max(whole(length * share), shortest());
  }

  /// The least length from which one tilt keeps this side within its share of the risk.
  [[nodiscard]] Scalar chernoff_length(Flank<Scalar>& flank) {
    using std::ceil;
    const auto speed = [&](const TiltPoint<Scalar>& point) -> Scalar {
      return point.log_rate / (std::max(point.log_scale, Scalar(0)) + exponent_);
    };
    if (flank.pace() == 0) {
      return infinity<Scalar>();
    }
    const Scalar unit = (discrete_ ? Scalar(1) : flank.pace()) / (flank.highest() - flank.lowest());
    const Scalar least = unit * epsilon<Scalar>() * epsilon<Scalar>();
    // Any slack in the rate must be small beside the rate, so the length that
    // sets it grows until the answer is within it.
    Scalar found = infinity<Scalar>();
    // A large chain may be slow, and then a tilt far too great is costly: its eigenvector spans
    // more than the scalar's range. One far too small is cheap.
    Scalar guess = unit / Scalar(std::max<Index>(64, flank.part().chain->states()));
    for (Scalar horizon = 1024 / flank.pace(); horizon * flank.pace() < Scalar(1e25);
         horizon *= 1024) {
      const TiltPoint<Scalar> point = flank.minimize(speed, horizon, least, guess, Scalar(0.05));
      if (point.log_rate < 0) {
        found = std::min(found, round_up<Scalar>(-1 / speed(point), 32));
        guess = point.r;
        rough_ = rough_ || point.log_scale > 3;
      }
      if (!flank.depends_on_length() || found <= 8 * horizon) {
        break;
      }
    }
    return discrete_ ? Scalar(ceil(found)) : found;
  }

  void build(const Scalar& first, const Scalar& focus, const Scalar& last) {
    window_ = {std::max(whole(first), shortest()), last, 1, 1};
    if (discrete_) {
      while (most_cells * window_.cell < last - window_.first) {
        window_.cell *= 2;
      }
    } else {
      for (window_.cell = window_.first; most_cells * window_.cell / 2 > last - window_.first;) {
        window_.cell /= 2;
      }
      window_.grain = window_.cell;
    }
    models_.clear();
    const Scalar length = std::max(whole(focus), shortest());
    double most_work = 0;
    for (Flank<Scalar>& flank : flanks_) {
      // A side that counts for less needs fewer frequencies, or none.
      const auto share =
          static_cast<double>(flank.log_chernoff(window_.first, last, flank.level()) - log_risk_);
      const double looser = rough_ ? 8 : std::clamp(std::exp(-share) / 2, 1.0, 8.0);
      models_.emplace_back(
          flank, ModelGoal<Scalar>{
                     window_, length, -exponent_,
                     std::max(options_.tolerance, std::min(options_.tolerance * looser, 0.1)),
                     share > -9 ? options_.effort : 0, confirmable});
      most_work = std::max(most_work, models_.back().work());
    }
    options_.effort -= most_work / most_spectrum_work;
  }

  [[nodiscard]] bool covered(const Scalar& first, const Scalar& last) const {
    Scalar total = -infinity<Scalar>();
    for (std::size_t i = 0; i < models_.size(); ++i) {
      total = log_add(total, models_[i].log_upper(first, last, sides_[i].least));
    }
    return round_up(total, 4) <= log_risk_;
  }

  /// Lowers the answer through the window, by steps that double on success and shrink on failure.
  void walk() {
    constexpr int most_steps = 4000;
    const Scalar gap = discrete_ ? 1 : 0;
    Scalar step = whole((enough_ - window_.first) / 4);
    for (int count = 0; count < most_steps && enough_ > window_.first; ++count) {
      const Scalar least = resolution(enough_);
      step = std::max(step, least);
      const Scalar next = std::max<Scalar>(enough_ - step, window_.first);
      if (covered(next, std::max<Scalar>(enough_ - gap, next))) {
        enough_ = next;
        step *= 2;
      } else if (step > least) {
        step = whole(step / 4);
      } else {
        return;
      }
    }
  }

  void descend() {
    constexpr int most_windows = 24;
    Scalar share = std::max<Scalar>(1 - log_prefactor_guess(exponent_) / exponent_, Scalar(0.3));
    Scalar depth = share * Scalar(0.75);
    for (int count = 0, narrowed = 0; count < most_windows && enough_ > shortest(); ++count) {
      build(enough_ * depth, enough_ * share, enough_);
      walk();
      if (enough_ <= window_.first) {
        share = Scalar(0.7);
        depth = Scalar(0.4);
      } else if (std::exchange(rough_, false)) {
        share = Scalar(0.9);
        depth = Scalar(0.7);
      } else if (window_.cell > (discrete_ ? 60 : 1) * enough_ * Scalar(options_.tolerance / 100) &&
                 window_.cell > shortest() && narrowed++ < 2 &&
                 (unsettled() || (narrowed == 1 && count > 0 && !small_))) {
        // Shorter cells follow a chain that has not yet settled more closely, and an answer that
        // is windows away from Chernoff's is worth a model tuned for it alone.
        share = 1;
        depth = Scalar(0.9);
      } else {
        return;
      }
    }
  }

  bool discrete_;
  Scalar log_risk_;
  SharpOptions options_;
  bool small_;
  Scalar exponent_;  ///< Minus the logarithm of each side's share of the risk.
  Scalar enough_;
  std::vector<Reaching<Scalar>> sides_;
  std::vector<Flank<Scalar>> flanks_;
  std::vector<TailModel<Scalar>> models_;
  Window<Scalar> window_{};
  /// Where the start counts for much, the answer may be several windows under Chernoff's. Cheap
  /// models then find its place first.
  bool rough_ = false;
};

template <Real Scalar>
struct LengthEnds {
  Scalar too_short{0};  ///< Or 0.
  Scalar enough{0};     ///< Or infinity.
  bool beats_chernoff = false;
};

/// The ends of a search for a length. The average keeps its last search, since a report asks for
/// one end and then for the other. With `insist` it looks further down for a length that is too
/// short.
template <Real Scalar>
[[nodiscard]] LengthEnds<Scalar> length_ends(const AverageData<Scalar>& average,
                                             const std::vector<Reaching<Scalar>>& sides,
                                             const Scalar& log_risk, const SharpOptions& options,
                                             bool insist) {
  using std::log;
  struct Last {
    mutable std::mutex mutex;
    mutable std::vector<Scalar> question;
    mutable LengthEnds<Scalar> ends;
  };
  const Last& last = average.memo().get([] { return Last{}; });
  std::vector<Scalar> question{log_risk, Scalar(options.tolerance), Scalar(options.effort)};
  for (const Reaching<Scalar>& side : sides) {
    question.insert(question.end(), {Scalar(side.sign), side.least, side.most});
  }
  if (const std::lock_guard<std::mutex> lock(last.mutex);
      last.question == question && (!insist || last.ends.too_short > 0)) {
    return last.ends;
  }
  LengthSearch<Scalar> search(average, sides, log_risk, options);
  LengthEnds<Scalar> ends{search.too_short(insist ? 4 : 0), search.enough(),
                          search.beats_chernoff()};
  if (!is_finite(ends.enough) && sides.size() == 1 &&
      structure(*reached_part(average).chain).closed.size() > 1) {
    // The closed classes that no length cures take their chance out of the risk.
    Spared<Scalar> spared = without_bad_classes(average, sides[0].sign, sides[0].least);
    if (const Scalar spent = round_up<Scalar>(log(spared.chance), 4); spent < log_risk) {
      const AverageData<Scalar> rest(average.shared_chain(), std::move(spared.values),
                                     average.start());
      const Scalar left = round_down(log_subtract(log_risk, spent), 8) - 8 * epsilon<Scalar>();
      ends.enough = LengthSearch<Scalar>(rest, sides, left, options).enough();
    }
  }
  const std::lock_guard<std::mutex> lock(last.mutex);
  last.question = std::move(question);
  last.ends = ends;
  return ends;
}

}  // namespace ergodic::detail
