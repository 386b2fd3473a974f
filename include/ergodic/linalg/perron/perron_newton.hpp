#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/linalg/perron/collatz_wielandt.hpp>
#include <ergodic/linalg/perron/perron_relaxation.hpp>
#include <ergodic/linalg/perron/perron_step.hpp>

namespace ergodic::detail {

/// Newton's method on log g, which levels the local growth. The damping bounds each step, and
/// fades as the linear model proves good. The largest entry of the potential is 0.
template <Real Scalar>
class PerronNewton {
 public:
  /// An empty `guess`, or a poor one, gives way to the flat vector.
  PerronNewton(const PerronMatrix<Scalar>& matrix, const Vector<Scalar>& potential,
               const PerronGoal<Scalar>& goal, Vector<Scalar> guess)
      : matrix_(matrix), potential_(potential), goal_(goal), span_(-extremes(potential).least) {
    if (guess.size() > 0) {
      move_to(std::move(guess));
    }
    if (!growth_ || !(growth_->spread() < span_ + matrix.largest_leak())) {
      move_to(matrix.discrete() ? potential : Vector<Scalar>::Zero(matrix.size()).eval());
    }
    radius_ = std::max<Scalar>(16, matrix.discrete() ? span_ : Scalar(0));
  }

  /// Takes the cheap steps that need no linear solve. True if the goal is then met.
  bool start() {
    if (satisfied()) {
      return true;
    }
    hard_states_ = {0, place_of(growth_->growth(), growth_->least()),
                    place_of(growth_->growth(), growth_->greatest())};
    margin_ = Scalar(1) / (goal_.is_guide ? 8 : 1);
    constexpr Index fewest_relaxed = 32;
    for (bool gaining = matrix_.size() >= fewest_relaxed; gaining && !satisfied();) {
      gaining = relax();
    }
    return satisfied();
  }

  /// Iterates until the goal is met, rounding hides further gains, or the budget is spent.
  void run(ProductBudget& budget) {
    while (!satisfied() && budget.left > 0 && is_finite(growth_->spread())) {
      const Scalar before = growth_->spread();
      step(margin_ * wanted_spread(), budget);
      // Rounding log g moves F too.
      const Scalar noise =
          growth_->noise() + epsilon<Scalar>() * growth_->range() * matrix_.diagonal_size() / 2;
      if (growth_->spread() < 8 * noise && 2 * growth_->spread() > before) {
        return;
      }
    }
  }

  /// Whether the result meets the goal, or is within `slack` times all attainable digits, and not
  /// by the luck of rounding.
  [[nodiscard]] bool meets_goal(const Scalar& slack) const {
    return std::max(growth_->spread(), growth_->noise()) <=
           std::max<Scalar>(wanted_spread(), slack * full_accuracy(span_, upper_));
  }

  [[nodiscard]] PerronPair<Scalar> result() && {
    if (fallback_spread_ < growth_->spread()) {
      move_to(std::move(fallback_));
    }
    PerronPair<Scalar> pair{.root = {lower_, std::clamp(value_, lower_, upper_), upper_},
                            .log_vector = std::move(log_vector_),
                            .rate = growth_->upper(),
                            .spread = std::max(growth_->spread(), growth_->noise()),
                            .iterated = !hard_states_.empty(),
                            .hard_states = hard_states_};
    if (pair.iterated) {
      pair.hard_states[0] = place_of(pair.log_vector, Scalar(0));
    }
    return pair;
  }

 private:
  /// The first state that has this value, or else the last state.
  [[nodiscard]] static Index place_of(const Vector<Scalar>& values, const Scalar& value) {
    return std::find(values.data(), values.data() + values.size() - 1, value) - values.data();
  }

  [[nodiscard]] bool satisfied() const { return growth_->spread() <= margin_ * wanted_spread(); }

  [[nodiscard]] Scalar wanted_spread() const {
    using std::abs;
    using std::sqrt;
    const Scalar size = abs(value_ + goal_.offset);
    Scalar spread = goal_.relative_error * size;
    if (goal_.weights != nullptr && variance_ > 0) {
      // Rayleigh's quotient is off by about the variance of F over the gap. The vector's range over
      // the potential's measures the inverse of the gap.
      const Scalar error = variance_ * growth_->range() / span_;
      spread = std::max<Scalar>(spread, growth_->spread() * sqrt(spread / error));
    }
    return std::max<Scalar>(std::min<Scalar>(spread, goal_.relative_width * size),
                            full_accuracy(span_, upper_));
  }

  void move_to(Vector<Scalar> log_vector) {
    log_vector.array() -= extremes(log_vector).greatest;
    growth_.reset();
    growth_.emplace(matrix_, potential_, log_vector);
    log_vector_ = std::move(log_vector);
    lower_ = std::max(lower_, growth_->lower());
    upper_ = std::min(upper_, growth_->upper());
    estimate();
  }

  /// Averages F under pi g^2 e^-V, the stationary law of Doob's transform if pi is the chain's.
  void estimate() {
    const Vector<Scalar>& growth = growth_->growth();
    variance_ = 0;
    value_ = growth[place_of(log_vector_, Scalar(0))];
    if (growth_->is_wide()) {
      return;
    }
    Scalar total(0);
    Scalar first(0);
    Scalar second(0);
    over_packs<Scalar>(growth.size(), [&]<class Lanes>(Lanes, Index x, Index end) {
      using Pack = typename Lanes::Pack;
      Pack totals{};
      Pack firsts{};
      Pack seconds{};
      for (Pack weight, a, b; x < end; x += Lanes::count) {
        Lanes::load(weight, growth_->vector().data() + x);
        b = weight;
        if (matrix_.discrete()) {
          Lanes::load(a, matrix_.stay.data() + x);
          Lanes::load(b, growth_->flow().data() + x);
          b += a * weight;
        }
        weight *= b;
        if (goal_.weights != nullptr) {
          Lanes::load(a, goal_.weights->data() + x);
          weight *= a;
        }
        Lanes::load(a, growth.data() + x);
        a -= value_;
        totals += weight;
        firsts += weight * a;
        seconds += weight * a * a;
      }
      total += Lanes::sum(totals);
      first += Lanes::sum(firsts);
      second += Lanes::sum(seconds);
    });
    if (total > tiniest<Scalar>() / epsilon<Scalar>()) {
      value_ += first / total;
      variance_ = (second - first * first / total) / total;
    }
  }

  /// About how many moves the chain takes to forget its state, since log g adds up the potential
  /// over that time.
  [[nodiscard]] Scalar memory() const {
    return span_ > 0 ? Scalar(growth_->range() * speed() / span_) : Scalar(0);
  }

  [[nodiscard]] const Scalar& speed() const {
    return matrix_.memo.get([&]() -> Scalar { return matrix_.exit.mean(); });
  }

  /// False once Jacobi's steps gain too little.
  [[nodiscard]] bool relax() {
    const Scalar before = growth_->spread();
    if (growth_->is_wide() || !(before < 16) || memory() > 4) {
      return false;
    }
    const Vector<Scalar> change =
        jacobi_steps<Scalar>(matrix_, *growth_, value_, margin_ * wanted_spread() / before);
    if (change.size() == 0) {
      return false;
    }
    Vector<Scalar> previous = log_vector_;
    move_to(previous + change);
    if (!(growth_->spread() < before)) {
      move_to(std::move(previous));
    }
    return 3 * growth_->spread() < before;
  }

  void step(const Scalar& wanted, ProductBudget& budget) {
    const LocalGrowth<Scalar>& here = *growth_;
    const Scalar spread = here.spread();
    const Scalar damping = spread / radius_;
    const Scalar moves = std::min<Scalar>(memory(), 1 / (1024 * epsilon<Scalar>()));
    const Scalar lumped = moves > 32 ? Scalar(1 - 1 / moves) : Scalar(0);
    // No use solving past the error of the linear model, or past the goal.
    const Scalar forcing =
        std::clamp<Scalar>(spread / speed(), Scalar(1) / 100'000, Scalar(1) / 20);
    const Scalar tolerance =
        std::min<Scalar>(std::max<Scalar>(forcing * spread, wanted / 3), spread / 20);
    Vector<Scalar> change = here.growth().array() - here.growth().mean();
    change = here.is_wide()
                 ? NewtonSystem<Scalar, Wide<Scalar>>(matrix_, here.wide_vector().data(),
                                                      here.wide_flow().data(), damping, lumped)
                       .solve(std::move(change), tolerance, budget)
                 : NewtonSystem<Scalar, Scalar>(matrix_, here.vector().data(), here.flow().data(),
                                                damping, lumped)
                       .solve(std::move(change), tolerance, budget);
    const Scalar length = extremes(change).span();
    Vector<Scalar> previous = log_vector_;
    budget.left -= 2;
    move_to(previous + change);
    // The linear model has F level up to damping * change.
    change = growth_->growth() - damping * change;
    const Scalar misfit = is_finite(growth_->spread()) ? Scalar(extremes(change).span() / spread)
                                                       : infinity<Scalar>();
    if (3 * misfit < 1) {
      radius_ = std::min<Scalar>(4 * radius_, 1 / epsilon<Scalar>());
    } else if (!(4 * misfit < 3)) {
      radius_ = std::max<Scalar>(std::min<Scalar>(radius_, length > 0 ? 2 * length : radius_) / 4,
                                 Scalar(1) / 16);
    }
    const bool forced = radius_ <= least_radius_ && is_finite(misfit);
    if (!(misfit < 2) && !forced) {
      move_to(std::move(previous));
    }
    if (is_finite(misfit)) {
      guard_against_creeping();
    }
  }

  /// Under a large tilt the method is like Howard's policy iteration: long steps make spikes in F
  /// that the next steps remove, and short ones get nowhere. So steps are forced to lengthen while
  /// the spread fails to halve.
  void guard_against_creeping() {
    constexpr int patience = 6;
    if (2 * growth_->spread() < milestone_) {
      milestone_ = growth_->spread();
      idle_steps_ = 0;
      least_radius_ /= 2;
    } else if (++idle_steps_ % patience == 0) {
      if (growth_->spread() < fallback_spread_) {
        fallback_spread_ = growth_->spread();
        fallback_ = log_vector_;
      }
      least_radius_ =
          std::min<Scalar>(4 * std::max<Scalar>(least_radius_, 1), 1 + growth_->range());
    }
    radius_ = std::max(radius_, least_radius_);
  }

  const PerronMatrix<Scalar>& matrix_;
  const Vector<Scalar>& potential_;
  PerronGoal<Scalar> goal_;
  Scalar span_;
  Vector<Scalar> log_vector_;
  std::optional<LocalGrowth<Scalar>> growth_;
  Scalar lower_ = -infinity<Scalar>();
  Scalar upper_{0};
  Scalar value_{0};
  Scalar variance_{0};
  Scalar radius_{1};
  Scalar least_radius_{0};
  Scalar milestone_ = infinity<Scalar>();
  int idle_steps_ = 0;
  Vector<Scalar> fallback_;  // The best vector from which steps were forced.
  Scalar fallback_spread_ = infinity<Scalar>();
  Scalar margin_{1};
  std::vector<Index> hard_states_;
};

}  // namespace ergodic::detail
