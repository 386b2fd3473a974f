#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include <ergodic/chain/gap/form_factors.hpp>
#include <ergodic/chain/green.hpp>
#include <ergodic/core/rounding.hpp>

namespace ergodic::detail {

/// Encloses the least non-zero eigenvalue of a Dirichlet form's Laplacian S, by the cheapest
/// methods that reach the goal.
///
/// Lanczos on S, or on Green's operator where the gap is small, gives the value and the upper end.
/// The lower end comes from the signs of the pivots of S - trial; from Temple's bound or Green's
/// matrix when the gap is under the rounding of S; and from the random start when no factorisation
/// is affordable.
template <Real Scalar>
class FormGap {
 public:
  /// The form is borrowed.
  FormGap(const DirichletForm<Scalar>& form, const EigenvalueGoal<Scalar>& goal)
      : form_(form),
        goal_(goal),
        monitor_(form.chain().monitor()),
        gap_{0, 0, form.norm()},
        factors_(form) {
    // Either operator may use its random start.
    goal_.miss_chance /= 2;
  }

  [[nodiscard]] Enclosure<Scalar> find() {
    const bool left_early = !search_roughly() && !search_laplacian(true);
    if (!is_finished() && may_try_green() && !search_green() && left_early) {
      search_laplacian(false);
    }
    // The form and the variance are both linear in the law.
    const Scalar error = form_.root().law().relative_error;
    return intersection(widened<Scalar>(gap_, error * (2 + error)), {0, 0, infinity<Scalar>()});
  }

 private:
  [[nodiscard]] Scalar wanted_width() const { return goal_.width * goal_.size_of(gap_.value); }

  [[nodiscard]] bool is_narrow() const { return gap_.width() <= wanted_width(); }

  [[nodiscard]] bool is_finished() const { return goal_.certify ? is_narrow() : is_accurate_; }

  [[nodiscard]] bool is_small(const Scalar& gap, int divisor) const {
    return !(gap * Scalar(divisor) > form_.norm());
  }

  [[nodiscard]] bool may_try_green() {
    return is_small(gap_.value, 16) && factors_.plan() != nullptr;
  }

  void learn(const Enclosure<Scalar>& found) { gap_ = intersection(found, gap_); }

  /// For a dense chain. False if the same search has to be made in full precision.
  bool search_roughly() {
    if constexpr (std::is_same_v<Scalar, double>) {
      constexpr Index fewest_states = 48;
      constexpr Index most_steps = 1000;
      // Past this a certificate by factors costs more than one from a random start in full
      // precision.
      constexpr Index most_factored = 4000;
      const Index n = form_.size();
      if (!form_.is_direct() || n < fewest_states || goal_.accuracy < 1e-10 ||
          (goal_.certify && (n <= largest_always_polished || n > most_factored))) {
        return false;
      }
      const auto search = [&](auto matrix) {
        const auto product = [&](const Vector<Scalar>& v, Vector<Scalar>& y) {
          matrix.apply(v, y);
          form_.subtract_rest(v, y);
        };
        return top_eigenvalue_from_rough<Scalar>(
            form_.map(), product, static_cast<double>(n * n) / (form_.additive() ? 16 : 4), goal_,
            monitor_, [&](const Scalar& value, Index steps) {
              return is_small(-value, 4096) || steps > std::min(2 * n, most_steps);
            });
      };
      const auto top = form_.additive() ? search(rough_symmetrized(form_.rates(), form_.norm()))
                                        : search(RoughReversedPair<Scalar>(form_.rates()));
      if (!top) {
        return false;
      }
      learn({0, -top->value, -top->lower});
      is_accurate_ = gap_.upper - gap_.value <= wanted_width() / 2;
      if (goal_.certify) {
        certify_value();
      }
      return is_finished();
    } else {
      return false;
    }
  }

  void certify_value() {
    const Scalar margin = wanted_width() / 4;
    gap_.lower =
        std::max(gap_.lower, factors_.certify(gap_.value - margin, margin).value_or(Scalar(0)));
  }

  /// False if it has left the rest to Green's operator.
  bool search_laplacian(bool may_leave) {
    const bool dense = form_.prefers_dense();
    const SymmetricMap<Scalar> map = dense ? factors_.dense().map() : form_.map();
    const Scalar error = dense ? form_.forming_error() : Scalar(0);
    EigenvalueSearch<Scalar> search(map, goal_, monitor_);
    const auto learn_from = [&](const Scalar& ceiling, double chance) {
      learn(widened<Scalar>({-ceiling, -search.value(), -search.floor(), chance}, 0, error));
    };
    bool gave_up = false;
    const bool converged =
        search.converge([&] { return gave_up = may_leave && prefers_green(search, map.work); });
    learn_from(0, 0);
    is_accurate_ = converged && gap_.upper - gap_.value <= wanted_width() / 2;
    if (gave_up || (may_leave && !is_accurate_ && may_try_green())) {
      return false;
    }
    gap_.upper = std::min<Scalar>(gap_.upper, round_up<Scalar>(error - search.refined_floor(), 2));
    if (!goal_.certify) {
      return true;
    }
    // A random start takes about twice the steps of the estimate.
    const double budget = 3e7 + 2 * map.work * static_cast<double>(search.steps());
    if (form_.size() <= largest_made_dense ||
        (factors_.costs_under(budget) && factors_.plan() != nullptr)) {
      const auto certificate = [&](const Scalar& trial) {
        const std::optional<Scalar> lower = factors_.certify(-trial, wanted_width() / 4);
        return lower ? std::optional<Scalar>(-*lower) : std::nullopt;
      };
      learn_from(search.ceiling(certificate) - error, 0);
    }
    if (!is_narrow() && form_.size() > largest_made_dense) {
      learn_by_chance(gap_, [&] { learn_from(search.ceiling_by_chance(), goal_.miss_chance); });
    }
    return true;
  }

  /// False if Green's operator is of no use: its factors do not fit, or their rounding is too
  /// large.
  bool search_green() {
    using std::sqrt;
    std::optional<Green<Scalar>> green;
    const auto factor = [&] {
      green.emplace(*factors_.plan(),
                    typename Green<Scalar>::Rates{form_.stored()->rates(), true, form_.defect(),
                                                  form_.underflow()},
                    form_.root(), monitor_);
    };
    factor();
    if (!green->usable()) {
      return false;
    }
    EigenvalueGoal<Scalar> goal = goal_;
    goal.size_of = EigenvalueGoal<Scalar>().size_of;
    if (goal.certify) {
      // Another step or two gives a large chain's value the digits of a small one's.
      goal.accuracy = std::min<Scalar>(goal.accuracy, sqrt(epsilon<Scalar>()) / 96);
    }
    const SymmetricMap<Scalar> map = green->map();
    EigenvalueSearch<Scalar> search(map, goal, monitor_);
    const auto learn_from = [&](const Scalar& ceiling, double chance) {
      learn(green->inverse({search.floor(), search.value(), ceiling, chance}));
    };
    search.converge();
    learn_from(map.norm, 0);
    if (!goal_.certify) {
      gap_.lower = 0;
      return true;
    }
    if (4 * factors_.likely_error() < wanted_width()) {
      // Two sets of large factors are never held at once.
      if (form_.size() > largest_made_dense) {
        green.reset();
      }
      certify_value();
    }
    if (is_narrow() || gap_.value < tiniest<Scalar>()) {
      return true;
    }
    if (!green) {
      factor();
    }
    constexpr double cheap = 1e8;
    const bool small = form_.size() <= largest_made_dense;
    if (small || factors_.costs_under(cheap)) {
      // The next eigenvalue may be clear of the rounding that hides the gap.
      const Scalar margin = gap_.value / 64 + 64 * factors_.likely_error();
      const std::optional<Scalar> next = factors_.certify(gap_.value + margin, margin / 2, 1);
      if (next && *next > gap_.upper) {
        learn_from(search.ceiling_apart_from(green->inverse(exactly(*next)).upper), 0);
      }
    }
    if (is_narrow()) {
      return true;
    }
    if (small) {
      certify_by_matrix(*green, goal);
    } else {
      learn_by_chance(gap_, [&] { learn_from(search.ceiling_by_chance(), goal.miss_chance); });
    }
    return true;
  }

  void certify_by_matrix(const Green<Scalar>& green, const EigenvalueGoal<Scalar>& goal) {
    factors_.drop_dense();
    const RowMatrix<Scalar> matrix = green.dense();
    DenseSymmetric<Scalar> upper(form_.size(), 5, [&](Strided<Scalar> block) {
      for (Index x = 0; x < form_.size(); ++x) {
        std::copy_n(matrix.data() + x * form_.size(), form_.size(), block.row(x));
      }
    });
    learn(green.inverse(
        widened<Scalar>(top_eigenvalue(upper, goal, monitor_), 0, green.dense_error())));
  }

  /// Keeps a lower end that rests on chance only if it is better than the one `before`.
  template <class Learn>
  void learn_by_chance(const Enclosure<Scalar> before, const Learn& attempt) {
    attempt();
    gap_.miss_chance = gap_.lower > before.lower ? 2 * goal_.miss_chance : before.miss_chance;
  }

  /// Whether to leave S: its rounding hides the gap's digits, or the steps to come, which grow as
  /// sqrt(norm / separation), would cost more than an elimination.
  [[nodiscard]] bool prefers_green(const EigenvalueSearch<Scalar>& search, double work) {
    const Scalar gap = -search.value();
    if (!is_small(gap, 256)) {
      return false;
    }
    if (gap * goal_.accuracy < 4 * epsilon<Scalar>() * form_.norm()) {
      return factors_.plan() != nullptr;
    }
    const double needed =
        24 * std::sqrt(static_cast<double>(form_.norm() / search.separation(4 * gap)));
    return factors_.costs_under(std::max(needed, static_cast<double>(search.steps())) * work) &&
           factors_.plan() != nullptr;
  }

  const DirichletForm<Scalar>& form_;
  EigenvalueGoal<Scalar> goal_;
  const Monitor& monitor_;
  Enclosure<Scalar> gap_;
  bool is_accurate_ = false;  // Whether the value and the upper end meet the goal.
  FormFactors<Scalar> factors_;
};

}  // namespace ergodic::detail
