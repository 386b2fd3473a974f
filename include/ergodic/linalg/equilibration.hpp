#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include <ergodic/linalg/elimination.hpp>
#include <ergodic/linalg/map_entries.hpp>

// Diagonal similarities, which keep a matrix's eigenvalues and change how sensitive they are.
namespace ergodic::detail {

/// The matrix with the entries basis(x) a(x, y) / basis(y).
template <Real Scalar>
[[nodiscard]] SharedOperator<Scalar> in_basis(const Operator<Scalar>& matrix,
                                              const WideVector<Scalar>& basis) {
  return map_entries(matrix, [&](Index x, Index y, const Scalar& entry) {
    return (basis[x] / basis[y] * entry).narrow();
  });
}

/// Moves `basis` towards the one in which each row of an irreducible non-negative matrix sums to
/// the same as its column (Osborne's balancing). That minimises the sum of the entries, which is
/// convex in the logarithms and has a Laplacian as its Hessian, so Newton's method finds it in a
/// few eliminations. Where they do not fit, the basis stays as it is.
template <Real Scalar>
[[nodiscard]] WideVector<Scalar> equilibrated(const Operator<Scalar>& matrix,
                                              WideVector<Scalar> basis, const Monitor& monitor) {
  using std::abs;
  constexpr int most_steps = 20;
  const Index n = matrix.size();
  for (int step = 0; step < most_steps; ++step) {
    const SharedOperator<Scalar> similar = in_basis(matrix, basis);
    const SparseOperator<Scalar> hessian(sparse_from_entries<Scalar>(n, n, [&](auto add) {
      for_each_entry(*similar, [&](Index x, Index y, const Scalar& entry) {
        add(x, y, entry);
        add(y, x, entry);
      });
    }));
    const EliminationPlan plan(hessian);
    if (!plan.affordable()) {
      break;
    }
    std::vector<Scalar> change(n);
    for_each_entry(*similar, [&](Index x, Index y, const Scalar& entry) {
      change[x] -= entry;
      change[y] += entry;
    });
    Elimination<Scalar>(plan, hessian, std::vector<Scalar>(n), {.symmetric = true}, monitor)
        .solve(change);
    Scalar steepest(0);
    for_each_entry(*similar, [&](Index x, Index y, const Scalar& /*entry*/) {
      const Scalar slope = abs(change[x] - change[y]);
      steepest = is_finite(slope) ? std::max(steepest, slope) : infinity<Scalar>();
    });
    if (!is_finite(steepest) || steepest * Scalar(n) < Scalar(0.125)) {
      break;
    }
    // No entry changes by more than a factor e.
    for (Index x = 0; x < n; ++x) {
      basis[x] *= Wide<Scalar>::from_log(change[x] / std::max<Scalar>(steepest, 1));
    }
  }
  return basis;
}

}  // namespace ergodic::detail
