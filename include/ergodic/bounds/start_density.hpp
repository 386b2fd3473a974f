#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <ergodic/bounds/facts.hpp>
#include <ergodic/chain/stationary.hpp>

namespace ergodic::detail {

/// The law of the first state that is averaged, with no entry lost to underflow. A chain that
/// cannot list its rows keeps the law of X_0, whose density has the larger norms.
template <Real Scalar>
[[nodiscard]] WideVector<Scalar> first_averaged_law(const ChainData<Scalar>& chain,
                                                    const Vector<Scalar>& start) {
  if (chain.time() == Time::continuous || !chain.rates().lists_rows()) {
    return {start.data(), start.data() + start.size()};
  }
  WideVector<Scalar> law(chain.states());
  RowBuffer<Scalar> buffer;
  for (Index x = 0; x < chain.states(); ++x) {
    if (start[x] > 0) {
      const Wide<Scalar> mass(start[x]);
      law[x] += mass * chain.stay()[x];
      for_each_entry(chain.rates().row(x, buffer),
                     [&](Index y, const Scalar& rate) { law[y] += mass * rate; });
    }
  }
  return law;
}

/// The norms of law / pi, for a law that is 0 wherever pi is.
template <Real Scalar>
[[nodiscard]] StartDensity<Scalar> density_norms(const StationaryLaw<Scalar>& pi,
                                                 const WideVector<Scalar>& law) {
  using std::abs;
  std::vector<Scalar> log_weights;
  std::vector<Scalar> log_ratios;
  Scalar size(0);
  for (std::size_t x = 0; x < law.size(); ++x) {
    if (law[x] > Scalar(0)) {
      log_weights.push_back(log(pi.weights[x]));
      log_ratios.push_back(log(law[x] / pi.weights[x]));
      size = std::max<Scalar>(size, abs(log_weights.back()) + abs(log_ratios.back()));
    }
  }
  const Scalar error =
      pi.relative_error + (8 * size + 2 * Scalar(law.size()) + 64) * epsilon<Scalar>();
  StartDensity<Scalar> density;
  density.stationary = false;
  density.log_norms[0] = *std::max_element(log_ratios.begin(), log_ratios.end()) + error;
  std::vector<Scalar> terms(log_ratios.size());
  for (int order = 1; order < density.orders; ++order) {
    const Scalar inverse_power = density.inverse_power(order);
    for (std::size_t k = 0; k < terms.size(); ++k) {
      terms[k] = log_weights[k] + log_ratios[k] / inverse_power;
    }
    density.log_norms[order] = inverse_power * log_sum<Scalar>(terms) + error;
  }
  return density;
}

}  // namespace ergodic::detail
