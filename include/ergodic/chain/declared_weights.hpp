#pragma once

#include <cmath>
#include <functional>

#include <ergodic/chain/balance.hpp>
#include <ergodic/core/errors.hpp>

// Log stationary weights that the user supplies with a matrix-free chain.
namespace ergodic::detail {

/// Empty if the user gave none.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> tabulate_log_weights(const std::function<Scalar(Index)>& log_weight,
                                                  Index states) {
  Vector<Scalar> logs(log_weight ? states : 0);
  for (Index x = 0; x < logs.size(); ++x) {
    logs[x] = log_weight(x);
    if (!is_finite(logs[x])) {
      fail("log_weight is ", logs[x], " at state ", x, "; every log weight must be finite");
    }
  }
  return logs;
}

/// Throws unless, under these weights, as much flows into each state as out of it.
template <Real Scalar>
void check_stationary(const Operator<Scalar>& rates, const Vector<Scalar>& exit,
                      const Vector<Scalar>& logs) {
  using std::abs;
  using std::exp;
  if (logs.size() == 0) {
    return;
  }
  // The inflow of each state over its own weight.
  Vector<Scalar> inflow = Vector<Scalar>::Zero(logs.size());
  if (rates.lists_rows()) {
    WideVector<Scalar> weights(logs.size());
    std::transform(logs.data(), logs.data() + logs.size(), weights.begin(),
                   &Wide<Scalar>::from_log);
    for_each_entry(rates, [&](Index x, Index y, const Scalar& rate) {
      inflow[y] += (weights[x] * rate / weights[y]).narrow();
    });
  } else {
    const Vector<Scalar> weights = weights_within_range(logs);
    rates.apply_transposed(weights, inflow);
    inflow = inflow.cwiseQuotient(weights);
  }
  const Scalar tolerance = declared_tolerance(logs, rates.widest_row());
  for (Index x = 0; x < logs.size(); ++x) {
    if (!(abs(inflow[x] - exit[x]) <= tolerance * exit[x])) {
      fail("log_weight is not stationary: the flow into state ", x, " over the flow out is 1 + ",
           Scalar(inflow[x] / exit[x] - 1), "; correct the weights, or leave them out");
    }
  }
}

}  // namespace ergodic::detail
