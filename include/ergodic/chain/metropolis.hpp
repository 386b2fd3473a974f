#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/chain/chain.hpp>
#include <ergodic/chain/state_vectors.hpp>
#include <ergodic/core/wide.hpp>
#include <ergodic/linalg/map_entries.hpp>

namespace ergodic {
namespace detail {

template <Real Scalar>
[[nodiscard]] SharedChain<Scalar> metropolis(const ChainData<Scalar>& proposal,
                                             const Vector<Scalar>& log_weights) {
  require_rows(proposal.rates(), "metropolis");
  const Index n = proposal.states();
  for (Index x = 0; x < n; ++x) {
    if (!(log_weights[x] < infinity<Scalar>())) {
      fail("metropolis: log_weights is ", log_weights[x], " at state ", x,
           "; each must be finite, or minus infinity for a state of weight 0");
    }
  }
  const Scalar top = log_weights.maxCoeff();
  if (!is_finite(top)) {
    fail("metropolis: all the log weights are minus infinity; one at least must be finite");
  }
  // Each weight is rounded once, so detailed balance holds to rounding however large the logs are.
  WideVector<Scalar> weights(n);
  for (Index x = 0; x < n; ++x) {
    weights[x] = Wide<Scalar>::from_log(log_weights[x] - top);
  }

  Vector<Scalar> stay = proposal.stay();
  RowBuffer<Scalar> buffer;
  const auto accept = [&](Index x, Index y, const Scalar& there) -> Scalar {
    if (!is_finite(log_weights[x])) {
      return there;
    }
    const Scalar back = proposal.rates().row(y, buffer).at(x);
    const Scalar balanced = (weights[y] / weights[x] * back).narrow();
    const Scalar accepted = balanced < tiniest<Scalar>() ? Scalar(0) : std::min(there, balanced);
    if (proposal.time() == Time::discrete) {
      stay[x] += there - accepted;
    }
    return accepted;
  };
  SharedOperator<Scalar> rates = map_entries(proposal.rates(), accept);
  return std::make_shared<const ChainData<Scalar>>(proposal.time(), std::move(rates),
                                                   std::move(stay), proposal.monitor());
}

}  // namespace detail

/// The Metropolis-Hastings chain, reversible for the weights w = exp(log_weights), which need not
/// be normalised. It moves from x to y at min(K(x, y), K(y, x) w(y) / w(x)), for the proposal K.
/// A move that is less likely than the least normal number is left out.
template <Real Scalar, Time time, StateVector Values>
[[nodiscard]] ChainIn<Scalar, time> metropolis(const BasicChain<Scalar, time>& proposal,
                                               const Values& log_weights) {
  return ChainIn<Scalar, time>(detail::metropolis(
      proposal.data(),
      detail::state_vector<Scalar>(log_weights, proposal.states(), "metropolis: log_weights")));
}

}  // namespace ergodic
