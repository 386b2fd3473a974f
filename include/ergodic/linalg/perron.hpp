#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <ergodic/linalg/method_choice.hpp>
#include <ergodic/linalg/perron/perron_elimination.hpp>
#include <ergodic/linalg/perron/perron_newton.hpp>

namespace ergodic::detail {

/// Up to this size every root is found to all the digits that its matrix determines.
inline constexpr Index largest_exhaustive_perron = 2000;

/// The products that cost about what the cheapest elimination does. Small fronts cost far more than
/// their arithmetic, but along a line Newton's steps are many and short.
template <Real Scalar>
[[nodiscard]] Index products_at_first(const PerronMatrix<Scalar>& matrix) {
  const Operator<Scalar>& rates = matrix.rates;
  if (rates.dense() != nullptr || rates.size() <= 256) {
    return 120;
  }
  return matrix.memo.get([&]() -> Index {
    return rates.entries() <= 4 * rates.size() && rough_front_size(rates) <= 4 ? 40 : 400;
  });
}

/// How many more to spend before turning to elimination.
template <Real Scalar>
[[nodiscard]] Index products_before_elimination(const PerronMatrix<Scalar>& matrix) {
  constexpr Index factorisations = 8;
  return matrix.memo.get([&] {
    const Index worth =
        matrix.rates.dense() != nullptr ? matrix.size() / 16 : products_worth_trying(matrix.rates);
    return std::min(2 * factorisations * worth, most_products);
  });
}

/// Newton's method first, and elimination where that stalls and the factors fit. The largest entry
/// of the potential is 0.
template <Real Scalar>
[[nodiscard]] PerronPair<Scalar> solve_perron(const PerronMatrix<Scalar>& matrix,
                                              const Vector<Scalar>& potential,
                                              const PerronGoal<Scalar>& goal,
                                              Vector<Scalar> guess) {
  PerronNewton<Scalar> newton(matrix, potential, goal, std::move(guess));
  const auto good_enough = [&] {
    const bool large = matrix.size() > largest_exhaustive_perron;
    return newton.meets_goal(Scalar(large ? 64 : 4));
  };
  const auto iterate = [&](Index products) {
    ProductBudget budget{products, matrix.monitor, "Perron root"};
    newton.run(budget);
    return budget.left <= 0 && !good_enough();
  };
  // Even the estimate of elimination's cost is worth putting off.
  bool unfinished = !newton.start() && iterate(products_at_first(matrix));
  if (unfinished && products_before_elimination(matrix) > products_at_first(matrix)) {
    unfinished = iterate(products_before_elimination(matrix));
  }
  if (!good_enough() && elimination_plan(matrix).affordable()) {
    return PerronElimination<Scalar>(matrix, potential, goal, std::move(newton).result()).run();
  }
  if (unfinished) {
    iterate(most_products - products_before_elimination(matrix));
  }
  return std::move(newton).result();
}

/// The root and right eigenvector of an irreducible matrix. The enclosure also holds for potentials
/// that differ from this one by two roundings. `guess` is empty, or near the logarithm of the
/// vector.
template <Real Scalar>
[[nodiscard]] PerronPair<Scalar> perron_pair(const PerronMatrix<Scalar>& matrix,
                                             Vector<Scalar> potential, PerronGoal<Scalar> goal = {},
                                             Vector<Scalar> guess = {}) {
  using std::abs;
  const Extremes<Scalar> ends = extremes(potential);
  const Scalar& top = ends.greatest;
  const Scalar& bottom = ends.least;
  const Scalar size = std::max<Scalar>(top, -bottom);
  potential.array() -= top;
  goal.offset += top;
  PerronPair<Scalar> pair{.rate = Scalar(0), .spread = Scalar(0)};
  if (bottom == top && !(matrix.largest_leak() > 0)) {
    pair.log_vector.setZero(matrix.size());
  } else {
    const Monitor silent;
    pair = solve_perron<Scalar>(
        {matrix.time, matrix.rates, matrix.exit, matrix.stay, matrix.leak, matrix.entry_error,
         goal.quiet ? silent : matrix.monitor, matrix.memo},
        potential, goal, std::move(guess));
  }
  const auto unshifted = [&](const Scalar& end, int direction) -> Scalar {
    const Scalar rounding =
        epsilon<Scalar>() * (4 * size + (is_finite(end) ? Scalar(abs(end)) : Scalar(0))) +
        (size > 0 || matrix.largest_leak() > 0 ? tiniest<Scalar>() : Scalar(0));
    return top + end + Scalar(direction) * rounding;
  };
  pair.root = {unshifted(pair.root.lower, -1), unshifted(pair.root.value, 0),
               unshifted(pair.root.upper, 1)};
  pair.rate = unshifted(pair.rate, 1);
  return pair;
}

/// Solves (D - rates) g = inflow, for the diagonal D at a rate above the root; `pair` is the
/// matrix's own. Without factors, sweeps come down from a multiple of the eigenvector, so an
/// unfinished g is too large and still grows no faster than the rate.
template <Real Scalar>
[[nodiscard]] WideVector<Scalar> solve_above_root(const PerronMatrix<Scalar>& matrix,
                                                  const Vector<Scalar>& potential,
                                                  const PerronPair<Scalar>& pair,
                                                  const Scalar& rate, WideVector<Scalar> inflow) {
  const Index n = matrix.size();
  const WideVector<Scalar> diagonal = shifted_diagonal(matrix, potential, rate);
  if (elimination_plan(matrix).affordable()) {
    Resolvent<Scalar> resolvent(elimination_plan(matrix), matrix.rates, diagonal, Pivots::diagonal,
                                matrix.monitor);
    if (resolvent.positive()) {
      resolvent.solve(inflow);
      return inflow;
    }
  }
  WideVector<Scalar> g = wide_from_logs(pair.log_vector);
  WideVector<Scalar> flow = wide_product(matrix.rates, g);
  Wide<Scalar> multiple;
  for (Index x = 0; x < n; ++x) {
    const Wide<Scalar> own = diagonal[x] * g[x];
    multiple = std::max(multiple, inflow[x] / std::max(own - flow[x], own * epsilon<Scalar>()));
  }
  for (Wide<Scalar>& entry : g) {
    entry *= multiple;
  }
  constexpr int most_sweeps = 2000;
  for (int sweep = 0, moving = 1; sweep < most_sweeps && moving > 0; ++sweep) {
    matrix.monitor.report("Perron vector", sweep / double{most_sweeps});
    flow = wide_product(matrix.rates, g);
    moving = 0;
    for (Index x = 0; x < n; ++x) {
      const Wide<Scalar> next = (flow[x] + inflow[x]) / diagonal[x];
      moving += next < g[x] * Scalar(1 - 16 * epsilon<Scalar>()) ? 1 : 0;
      g[x] = next;
    }
  }
  return g;
}

}  // namespace ergodic::detail
