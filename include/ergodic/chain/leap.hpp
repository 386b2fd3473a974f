#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/chain/evolution.hpp>
#include <ergodic/chain/structure.hpp>
#include <ergodic/linalg/bicgstab.hpp>
#include <ergodic/linalg/elimination.hpp>

// Any length in a fixed number of solves, for a large chain whose factors are small.
//
// With L = -Q, the resolvent Z = shift (L + shift)^-1 has its spectrum in [0, 1], and exp(-t L) is
// a smooth function of it. For shift = terms / (t sqrt 2), each Chebyshev term of that function
// gains a factor sqrt 2 + 1. In discrete time L is I - P^2, which has no eigenvalue past 1.
namespace ergodic::detail {

/// The off-diagonal part of the square of rates + diag(stay).
template <Real Scalar>
[[nodiscard]] SharedOperator<Scalar> two_steps(const Operator<Scalar>& rates,
                                               const Vector<Scalar>& stay) {
  const SparseRows<Scalar> steps = with_diagonal(rates, stay);
  return std::make_shared<SparseOperator<Scalar>>(
      sparse_from_entries<Scalar>(steps.rows(), steps.rows(), [&](auto add) {
        for (Index x = 0; x < steps.rows(); ++x) {
          for_each_entry(row_of(steps, x), [&](Index via, const Scalar& first) {
            for_each_entry(row_of(steps, via), [&](Index y, const Scalar& second) {
              if (y != x) {
                add(x, y, Scalar(first * second));
              }
            });
          });
        }
      }));
}

/// The first Chebyshev coefficients of `function` on [0, 1], from twice as many of its values.
template <Real Scalar, class Function>
[[nodiscard]] std::vector<Scalar> chebyshev_coefficients(const Function& function, int terms) {
  using std::cos;
  const int nodes = 2 * terms;
  const Scalar angle = half_turn<Scalar>() / Scalar(2 * nodes);
  std::vector<Scalar> coefficients(terms);
  for (int j = 0; j < nodes; ++j) {
    const Scalar value = function(Scalar((1 + cos(angle * Scalar(2 * j + 1))) / 2)) / Scalar(nodes);
    for (int k = 0; k < terms; ++k) {
      coefficients[k] +=
          (k == 0 ? 1 : 2) * value * cos(angle * Scalar(k * (2 * j + 1) % (4 * nodes)));
    }
  }
  return coefficients;
}

/// What the leaps of one chain share. It borrows the chain's rates.
template <Real Scalar>
class Leaps {
 public:
  explicit Leaps(const ChainData<Scalar>& chain) : chain_(chain) {
    constexpr Index most_paths = Index{1} << 27U;
    const Operator<Scalar>& rates = chain.rates();
    const bool discrete = chain.time() == Time::discrete;
    if (has_small_fronts(rates) &&
        (!discrete || rates.entries() * rates.widest_row() <= most_paths)) {
      squared_ = discrete ? two_steps(rates, chain.stay()) : nullptr;
      plan_.emplace(discrete ? *squared_ : rates);
    }
  }

  /// About how many multiplications a leap is worth; infinite if there can be none.
  [[nodiscard]] double cost() const {
    return plan_ ? plan_->flops() / 4 + 4.0 * terms() * static_cast<double>(plan_->entries())
                 : infinity<double>();
  }

  /// Moves `vector` on by a time, or by so many pairs of steps. False, with no change, where a
  /// strong drift makes the terms too large to cancel.
  bool move(Vector<Scalar>& vector, const Scalar& length, Direction direction) const {
    return move(squared_ ? *squared_ : chain_.rates(), Vector<Scalar>::Zero(vector.size()), vector,
                length, direction);
  }

  /// The same for other `rates` on the moves of the chain, or of its square, with `killing`.
  bool move(const Operator<Scalar>& rates, Vector<Scalar> killing, Vector<Scalar>& vector,
            const Scalar& length, Direction direction) const {
    using std::exp;
    using std::log1p;
    using std::sqrt;
    const Scalar shift = Scalar(terms()) / sqrt(Scalar(2)) / length;
    if (!(shift > sqrt(tiniest<Scalar>()) * std::max<Scalar>(chain_.exit().maxCoeff(), 1))) {
      return false;
    }
    const std::vector<Scalar> weights = chebyshev_coefficients<Scalar>(
        [&](const Scalar& z) -> Scalar {
          const Scalar rate = shift * (1 - z) / z;
          return exp(length * (squared_ ? Scalar(log1p(-std::min<Scalar>(rate, 1))) : -rate));
        },
        terms());
    const Index n = vector.size();
    killing.array() += shift;
    const Elimination<Scalar> factors(*plan_, rates, killing, {}, chain_.monitor());
    const bool forward = direction == Direction::forward;
    const Scalar unit = size_of(vector, forward);
    Vector<Scalar> before = Vector<Scalar>::Zero(n);
    Vector<Scalar> term = vector / unit;
    Vector<Scalar> sum = term * weights[0];
    for (int k = 1; k < terms(); ++k) {
      chain_.monitor().report("following the chain", static_cast<double>(k) / terms());
      Vector<Scalar> solved = term * shift;
      forward ? factors.solve_transposed(solved) : factors.solve(solved);
      for (Index x = 0; x < n; ++x) {
        before[x] = (k == 1 ? 1 : 2) * (2 * solved[x] - term[x]) - before[x];
      }
      term.swap(before);
      if (!(size_of(term, forward) <= 64)) {
        return false;
      }
      add_multiple(sum.data(), weights[k], term.data(), n);
    }
    vector = sum * unit;
    return true;
  }

 private:
  [[nodiscard]] static int terms() { return 4 + std::numeric_limits<Scalar>::digits * 4 / 5; }

  /// The norm that steps of the chain do not raise.
  [[nodiscard]] static Scalar size_of(const Vector<Scalar>& vector, bool is_law) {
    return is_law ? Scalar(vector.cwiseAbs().sum()) : largest_entry(vector);
  }

  const ChainData<Scalar>& chain_;
  SharedOperator<Scalar> squared_;
  std::optional<EliminationPlan> plan_;
};

template <Real Scalar>
[[nodiscard]] const Leaps<Scalar>& leaps_of(const ChainData<Scalar>& chain) {
  return chain.memo().get([&] { return Leaps<Scalar>(chain); });
}

/// Moves `vector` on by `length`, with an error of some hundred roundings of its norm, if the chain
/// is reversible, and steps and squares would cost far more and over `patience`. Returns whether it
/// did.
template <Real Scalar, class Duration>
bool leap(const Step<Scalar>& step, Vector<Scalar>& vector, const Duration& length,
          Direction direction, double patience) {
  const ChainData<Scalar>& chain = step.chain();
  const double otherwise = std::min(step.cost(length), squaring_cost(step, length));
  if (!(otherwise > patience) || !has_small_fronts(chain.rates()) || !balance(chain).reversible) {
    return false;
  }
  const Leaps<Scalar>& leaps = leaps_of(chain);
  if (!(otherwise > 4 * leaps.cost())) {
    return false;
  }
  if constexpr (std::integral<Duration>) {
    const Duration pairs = length / 2;
    if (!leaps.move(vector, static_cast<Scalar>(pairs), direction)) {
      return false;
    }
    if (length % 2 == 1) {
      step.apply(Vector<Scalar>(vector), vector, direction);
    }
    return true;
  } else {
    return leaps.move(vector, length, direction);
  }
}

}  // namespace ergodic::detail
