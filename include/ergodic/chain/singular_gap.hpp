#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <ergodic/chain/gap.hpp>

namespace ergodic {
namespace detail {

/// From the norm of Green's operator, at any size of gap. Nothing if the factors do not fit.
template <Real Scalar>
[[nodiscard]] std::optional<Enclosure<Scalar>> singular_gap_by_elimination(
    const ConjugateRates<Scalar>& rates, const EigenvalueGoal<Scalar>& goal) {
  const ChainData<Scalar>& chain = rates.chain();
  SharedOperator<Scalar> copy;
  if (!chain.rates().stored()) {
    if (!has_readable_rows(chain.rates()) || chain.rates().entries() > most_stored_entries) {
      return std::nullopt;
    }
    copy = map_entries(chain.rates(), [](Index, Index, const Scalar& rate) { return rate; });
  }
  const Operator<Scalar>& stored = copy ? *copy : chain.rates();
  const EliminationPlan plan(stored, rates.root().law().likeliest);
  if (!plan.affordable()) {
    return std::nullopt;
  }
  const Green<Scalar> green(plan, {stored}, rates.root(), chain.monitor());
  if (!green.usable()) {
    return std::nullopt;
  }
  // The projections use the computed law.
  const Scalar tilt = 3 * rates.root().law().relative_error;
  if (chain.states() <= largest_made_dense && (goal.certify || chain.states() < 100)) {
    const Enclosure<Scalar> norm = largest_singular_value(green.dense(), goal, chain.monitor());
    return green.inverse(widened<Scalar>(norm, 0, tilt + green.dense_error()));
  }
  const SymmetricMap<Scalar> map = dilated_map(green.map(), green.map(true).apply);
  return green.inverse(widened<Scalar>(top_eigenvalue(map, goal, chain.monitor()), 0, tilt));
}

/// At least the norm of L = diag(exit) - A.
template <Real Scalar>
[[nodiscard]] Scalar laplacian_norm(const ConjugateRates<Scalar>& rates) {
  return Scalar(2.125) * std::max(rates.chain().exit().maxCoeff(), rates.inflow().maxCoeff());
}

/// From the top eigenvalue of -L' L / unit^2, for an L that is within `error` units of the true
/// one.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> singular_gap_from(const Enclosure<Scalar>& top, const Scalar& unit,
                                                  const Scalar& error) {
  const Enclosure<Scalar> gap =
      square_root<Scalar>({-top.upper, -top.value, -top.lower, top.miss_chance});
  return widened<Scalar>({gap.lower * unit, gap.value * unit, gap.upper * unit, gap.miss_chance}, 0,
                         error * unit);
}

/// From the dense matrix L' L, which keeps the digits of a gap that is not small.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> singular_gap_by_matrix(const ConjugateRates<Scalar>& rates,
                                                       const EigenvalueGoal<Scalar>& goal) {
  const ChainData<Scalar>& chain = rates.chain();
  const Index n = chain.states();
  const Scalar unit = laplacian_norm(rates);
  RowMatrix<Scalar> transposed = RowMatrix<Scalar>::Zero(n, n);
  for_each_entry(chain.rates(), [&](Index x, Index y, const Scalar& rate) {
    transposed(y, x) = -rates.root().conjugate(x, y, rate) / unit;
  });
  for (Index x = 0; x < n; ++x) {
    transposed(x, x) += chain.exit()[x] / unit;
  }
  return singular_gap_from<Scalar>(
      gram_eigenvalue(transposed, &rates.root().values(), goal, chain.monitor()), unit,
      64 * epsilon<Scalar>() + Scalar(n) * tiniest<Scalar>() / unit);
}

/// From the least non-zero eigenvalue of L' L, where L = diag(exit) - A has the null vector w.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> singular_gap_by_products(const ConjugateRates<Scalar>& rates,
                                                         const EigenvalueGoal<Scalar>& goal) {
  const ChainData<Scalar>& chain = rates.chain();
  const Vector<Scalar>& w = rates.root().values();
  const Scalar unit = laplacian_norm(rates);
  const auto laplacian = [&](bool transposed) -> Product<Scalar> {
    return [&, moves = transposed ? rates.backward() : rates.forward()](const Vector<Scalar>& v,
                                                                        Vector<Scalar>& y) {
      moves(v, y);
      set_entries(y.data(), y.size(),
                  [unit, exit = chain.exit().data(), v = v.data(),
                   y = y.data()](Index x) -> Scalar { return (exit[x] * v[x] - y[x]) / unit; });
    };
  };
  const Scalar error = rates.relative_error() + 16 * epsilon<Scalar>() +
                       Scalar(chain.states()) * tiniest<Scalar>() / unit;
  SymmetricMap<Scalar> map =
      gram_map<Scalar>({chain.states(), laplacian(false), 1, error, rates.work()}, laplacian(true));
  map.apply = [&w, gram = map.apply](const Vector<Scalar>& v, Vector<Scalar>& y) {
    gram(v, y);
    y = -y - accurate_dot(w, v) * w;
  };
  map.norm = Scalar(1.125);
  map.error += 2 * dot_error<Scalar>(map.size);
  return singular_gap_from<Scalar>(top_eigenvalue(map, goal, chain.monitor()), unit, 0);
}

/// For an irreducible chain.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> find_singular_gap(const ChainData<Scalar>& chain,
                                                  const GapOptions& options) {
  using std::sqrt;
  const StationaryLaw<Scalar>& law = stationary_law(chain);
  if (balance(chain).reversible) {
    // The singular gap is never under the spectral gap, and a skew part can raise it only so much.
    Enclosure<Scalar> gap = spectral_gap(chain, options);
    const Scalar skew = 4 * skew_of(chain);
    gap.upper += skew * std::min<Scalar>(sqrt(gap.upper) * sqrt(chain.exit().maxCoeff()),
                                         2 * gap.upper / law.probabilities[law.likeliest]);
    return gap;
  }
  const ConjugateRates<Scalar> rates(chain);
  EigenvalueGoal<Scalar> goal = goal_for<Scalar>(options, chain.states());
  goal.miss_chance /= 2;
  constexpr Index fewest_useful_products = 1000;
  constexpr Index largest_always_eliminated = 32;
  std::optional<Enclosure<Scalar>> gap;
  if (chain.states() > largest_made_dense &&
      products_worth_trying(chain.rates()) > fewest_useful_products) {
    gap = singular_gap_by_products(rates, goal);
  } else if (chain.states() > largest_always_eliminated && chain.states() <= largest_made_dense &&
             64 * spectral_gap(chain, {.certify = false}).value > chain.exit().maxCoeff()) {
    gap =
        goal.certify ? singular_gap_by_matrix(rates, goal) : singular_gap_by_products(rates, goal);
  }
  if (!gap || !(doubt_in(*gap, options) <= goal.width * gap->value)) {
    if (const auto better = singular_gap_by_elimination(rates, goal)) {
      gap = gap ? intersection(*better, *gap) : *better;
    } else if (!gap) {
      gap = singular_gap_by_products(rates, goal);
    }
  }
  return intersection(widened<Scalar>(*gap, law.relative_error * (2 + law.relative_error)),
                      {0, 0, infinity<Scalar>()});
}

template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> singular_gap(const ChainData<Scalar>& chain,
                                             const GapOptions& options = {}) {
  return cached_gap(chain, "singular_gap", options, [&] {
    return gap_of_closed_class(
        chain, [&](const ChainData<Scalar>& part) { return find_singular_gap(part, options); });
  });
}

}  // namespace detail

/// The least non-zero singular value of I - P, or of -Q, in L2(pi): Chatterjee's gap for chains
/// that need not be reversible. It is at least `spectral_gap`, and equal to it for a reversible
/// chain.
template <Real Scalar, Time time>
[[nodiscard]] Enclosure<Scalar> singular_gap(const BasicChain<Scalar, time>& chain,
                                             const GapOptions& options = {}) {
  return detail::singular_gap(chain.data(), options);
}

}  // namespace ergodic
