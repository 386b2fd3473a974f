#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include <ergodic/average/tilt_family.hpp>
#include <ergodic/chain/evolution.hpp>
#include <ergodic/chain/poisson.hpp>
#include <ergodic/feynman_kac/left_eigenpair.hpp>

// The two operators in the Laurent series of the resolvent: Section 2 of Lezaud (1998).
namespace ergodic {
namespace detail {

inline void require_room_for_matrix(Index states, const char* caller, const char* way_out) {
  if (states > most_states_made_dense) {
    fail(caller, " is a dense matrix, and the chain has ", states, " states, past the limit of ",
         most_states_made_dense, "; ", way_out);
  }
}

}  // namespace detail

/// The projection onto the top eigenvector, which has rank one.
template <Real Scalar = double>
struct Eigenprojection {
  Vector<Scalar> log_right;  ///< The logarithm of the right eigenvector, whose largest entry is 1.
  Vector<Scalar> log_left;   ///< That of the left one, whose product with the right one is 1.

  /// The right eigenvector times the left one, for up to 2,048 states.
  [[nodiscard]] Matrix<Scalar> matrix() const {
    using std::exp;
    const Index n = log_right.size();
    detail::require_room_for_matrix(n, "The eigenprojection", "use log_right and log_left");
    Matrix<Scalar> projection(n, n);
    for (Index y = 0; y < n; ++y) {
      for (Index x = 0; x < n; ++x) {
        projection(x, y) = exp(log_right[x] + log_left[y]);
      }
    }
    return projection;
  }
};

/// The eigenprojection (7) for the top eigenvalue of P diag(exp(r f)), or of Q + r diag(f), on an
/// irreducible chain. At r = 0 each of its rows is the stationary law.
template <Real Scalar, Time time>
[[nodiscard]] Eigenprojection<Scalar> eigenprojection(
    const TimeAverage<Scalar, time>& average, const std::type_identity_t<Scalar>& r = Scalar(0)) {
  detail::check_tilt(average.data(), r, "eigenprojection");
  const detail::ChainData<Scalar>& chain = average.data().chain();
  if (!detail::structure(chain).irreducible()) {
    detail::fail<NotApplicable>("eigenprojection needs an irreducible chain, and this one has ",
                                detail::structure(chain).classes.size(),
                                " classes; take closed_class(chain, state) first");
  }
  const detail::Weighted<Scalar> weighted(chain, r * average.values());
  Eigenprojection<Scalar> projection{detail::top_eigenpair(weighted).log_vector,
                                     detail::left_top_eigenpair(weighted).log_vector};
  const Vector<Scalar> products = projection.log_right + projection.log_left;
  projection.log_left.array() -= detail::log_sum(detail::span_of(products));
  return projection;
}

/// S g, for the reduced resolvent S: the inverse of P - I, or of Q, on functions of mean 0, and 0
/// on constants. So -S g solves Poisson's equation.
template <Real Scalar, Time time, StateVector Values>
[[nodiscard]] Vector<Scalar> reduced_resolvent(const BasicChain<Scalar, time>& chain,
                                               const Values& g) {
  return -detail::solve_poisson(
      chain.data(), detail::finite_vector<Scalar>(g, chain.states(), "reduced_resolvent: g"));
}

/// The reduced resolvent as a matrix, for up to 2,048 states.
template <Real Scalar, Time time>
[[nodiscard]] Matrix<Scalar> reduced_resolvent(const BasicChain<Scalar, time>& chain) {
  const Index n = chain.states();
  detail::require_room_for_matrix(n, "The reduced resolvent",
                                  "apply it with reduced_resolvent(chain, g)");
  Matrix<Scalar> resolvent(n, n);
  for (Index y = 0; y < n; ++y) {
    resolvent.col(y) = -detail::solve_poisson<Scalar>(chain.data(), Vector<Scalar>::Unit(n, y), n);
  }
  return resolvent;
}

}  // namespace ergodic
