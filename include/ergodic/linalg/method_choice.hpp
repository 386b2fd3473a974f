#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include <ergodic/core/errors.hpp>
#include <ergodic/linalg/bicgstab.hpp>
#include <ergodic/linalg/elimination/elimination_order.hpp>

// The choice between elimination, which is always accurate, and iteration, which may be far
// cheaper.
namespace ergodic::detail {

/// The outcome of an iteration.
template <Real Scalar>
struct Iterate {
  Vector<Scalar> x{};
  Scalar relative_error = infinity<Scalar>();

  /// Whether the error is at most `wanted`, and at most the cube root of epsilon.
  [[nodiscard]] bool proves(const Scalar& wanted = Scalar(1)) const {
    using std::cbrt;
    return relative_error <= std::min<Scalar>(wanted, cbrt(epsilon<Scalar>()));
  }
};

/// The most products that one iterative solution may take.
inline constexpr Index most_products = 40'000;

/// Fewer products than this do not take BiCGSTAB to full precision and pay for a certificate.
inline constexpr Index fewest_krylov_products = 32;

/// The size up to which a stored matrix is always eliminated: `usual`, or more for a scalar so
/// narrow that it cannot spare the digit that a certificate loses.
template <Real Scalar>
[[nodiscard]] constexpr Index most_eliminated(Index usual) {
  return std::numeric_limits<Scalar>::digits < std::numeric_limits<double>::digits ? 1000 : usual;
}

/// How many products cost about a quarter of what elimination would; 0 if too few to converge.
template <Real Scalar>
[[nodiscard]] Index products_worth_trying(const Operator<Scalar>& matrix) {
  if (!matrix.stored()) {
    return most_products;
  }
  if (matrix.size() <= most_eliminated<Scalar>(256)) {
    return 0;
  }
  if (matrix.dense() != nullptr) {
    // A small matrix is multiplied in the cache, and eliminated at less than full speed.
    return std::max(fewest_krylov_products, matrix.size() / 64);
  }
  const auto front = static_cast<double>(rough_front_size(matrix));
  const double products = front * front * front / static_cast<double>(64 * (matrix.entries() + 1));
  return products < fewest_krylov_products
             ? 0
             : static_cast<Index>(std::min<double>(products, most_products));
}

/// Iterates for as long as that is cheaper and keeps the result if its error is at most `wanted`.
/// Otherwise calls `eliminate`, which returns false when the factors do not fit; then an error up
/// to the cube root of epsilon has to do. Returns nothing if elimination gave the answer. One
/// elimination would serve all the caller's `solves`, so they share the products.
template <Real Scalar>
[[nodiscard]] std::optional<Iterate<Scalar>> iterate_or_eliminate(
    const Operator<Scalar>& matrix, const Monitor& monitor, const char* task, const Scalar& wanted,
    const std::function<Iterate<Scalar>(ProductBudget&)>& iterate,
    const std::function<bool()>& eliminate, Index solves = 1) {
  const Index products = products_worth_trying(matrix) / (matrix.stored() ? (solves + 3) / 4 : 1);
  ProductBudget budget{products, monitor, task};
  Iterate<Scalar> found = products >= fewest_krylov_products ? iterate(budget) : Iterate<Scalar>{};
  if (found.proves(wanted)) {
    return found;
  }
  if (eliminate()) {
    return std::nullopt;
  }
  if (budget.left < fewest_krylov_products && products < most_products) {
    budget.left = most_products;
    found = iterate(budget);
  }
  if (!found.proves()) {
    const bool stored = matrix.stored();
    fail<NotConverged>(
        task, ": the chain's ", matrix.size(), " states are ",
        stored ? "too many to eliminate" : "not stored and cannot be eliminated",
        ", and it mixes too slowly for iteration to vouch for a result (relative error ",
        found.relative_error, "); ", stored ? "lump states together" : "raise .most_stored",
        ", or use a wider scalar type");
  }
  return found;
}

}  // namespace ergodic::detail
