#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/average/tilt_family.hpp>
#include <ergodic/chain/killed.hpp>

// The part of a chain that an average can reach, and the closed classes there that no length cures.
namespace ergodic::detail {

/// The states that the start reaches, and the chain, f and the start on them.
template <Real Scalar>
struct ReachedPart {
  std::vector<Index> states;
  const ChainData<Scalar>* chain;
  Vector<Scalar> values;
  Vector<Scalar> start;
  /// The true law of X_0 is within a factor exp(start_error) of `start`.
  Scalar start_error = 64 * epsilon<Scalar>();
};

template <Real Scalar>
[[nodiscard]] const ReachedPart<Scalar>& reached_part(const AverageData<Scalar>& average) {
  return average.memo().get([&] {
    const Subchain<Scalar>& live = reached_classes(average)->live();
    ReachedPart<Scalar> part{std::vector<Index>(live.size()), &live.chain(),
                             live.part_of(average.values()), live.part_of(average.start())};
    for (Index i = 0; i < live.size(); ++i) {
      part.states[i] = live.state(i);
    }
    if (average.starts_stationary()) {
      const Scalar error = stationary_law(average.chain()).relative_error;
      part.start_error += 2 * error < 1 ? Scalar(2 * error) : infinity<Scalar>();
    }
    return part;
  });
}

/// Not under the chance of ending in the closed classes on which `h` is 1; it is 0 elsewhere. Any
/// h >= 0 that is so on the closed classes and has P h <= h bounds that chance. The solution is
/// given some slack, and the inequality is checked with its rounding.
template <Real Scalar>
[[nodiscard]] Scalar most_chance_of_ending(const ReachedPart<Scalar>& part,
                                           std::vector<Index> recurrent, Vector<Scalar> h) {
  const ChainData<Scalar>& chain = *part.chain;
  const Index n = chain.states();
  const Scalar rounding = epsilon<Scalar>() * Scalar(2 * chain.rates().widest_row() + 8);
  if (std::ssize(recurrent) < n) {
    const KilledFactors<Scalar> factors(chain, std::move(recurrent));
    if (!factors.affordable()) {
      return 1;
    }
    Vector<Scalar> flow;
    chain.rates().apply(h, flow);
    Vector<Scalar> transient = factors.solve(flow);
    const Scalar floor = tiniest<Scalar>() / epsilon<Scalar>();
    for (Index x = 0; x < n; ++x) {
      flow[x] += chain.exit()[x] * (16 * rounding * transient[x] + floor);
    }
    transient = factors.solve(flow);
    add_multiple(h.data(), Scalar(1), transient.data(), n);
    chain.rates().apply(h, flow);
    const Structure& parts = structure(chain);
    for (Index x = 0; x < n; ++x) {
      if (!parts.classes[parts.class_of[x]].closed &&
          !(flow[x] >= 0 && flow[x] * (1 + rounding) < chain.exit()[x] * h[x])) {
        return 1;
      }
    }
  }
  return dot(part.start.data(), h.data(), n) * (1 + 2 * part.start_error + Scalar(n) * rounding);
}

/// f with its least value on each closed class whose mean may reach a level. A path that enters no
/// such class has the same average.
template <Real Scalar>
struct Spared {
  Vector<Scalar> values;
  Scalar chance;  ///< Not under that of entering one.
};

/// For a `level` of sign f, where the start reaches several closed classes.
template <Real Scalar>
[[nodiscard]] Spared<Scalar> without_bad_classes(const AverageData<Scalar>& average, int sign,
                                                 const Scalar& level) {
  const ReachedPart<Scalar>& part = reached_part(average);
  const Structure& parts = structure(*part.chain);
  const Scalar least = sign > 0 ? part.values.minCoeff() : part.values.maxCoeff();
  Vector<Scalar> values = average.values();
  Vector<Scalar> bad = Vector<Scalar>::Zero(part.values.size());
  std::vector<Index> recurrent;
  for (const int closed : parts.closed) {
    const std::vector<Index>& states = parts.classes[closed].states;
    recurrent.insert(recurrent.end(), states.begin(), states.end());
    Enclosure<Scalar> mean = exactly(part.values[states.front()]);
    if (states.size() > 1) {
      mean = moments(AverageData<Scalar>(restrict_to_closed(*part.chain, closed),
                                         entries_at(part.values, states), {}))
                 .mean;
    }
    for (const Index x : states) {
      if (!((sign > 0 ? mean.upper : Scalar(-mean.lower)) < level)) {
        bad[x] = 1;
        values[part.states[x]] = least;
      }
    }
  }
  return {std::move(values), most_chance_of_ending(part, std::move(recurrent), std::move(bad))};
}

}  // namespace ergodic::detail
