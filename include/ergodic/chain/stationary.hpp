#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/chain/stationary_iteration.hpp>
#include <ergodic/chain/structure.hpp>
#include <ergodic/linalg/elimination.hpp>

namespace ergodic {
namespace detail {

template <Real Scalar>
struct StationaryLaw {
  /// The law, with no entry lost to underflow; zero on transient states.
  WideVector<Scalar> weights;
  Vector<Scalar> probabilities;
  /// Each true probability is within a factor 1 + relative_error of its weight.
  Scalar relative_error;
  Index likeliest;
  /// Whether iteration proved it, which it cannot on a chain that is nearly decomposable.
  bool iterated = false;
};

template <Real Scalar>
[[nodiscard]] StationaryLaw<Scalar> normalized_law(WideVector<Scalar> weights,
                                                   const Scalar& relative_error) {
  const auto n = static_cast<Index>(weights.size());
  const Index likeliest = std::max_element(weights.begin(), weights.end()) - weights.begin();
  const Wide<Scalar> total = accurate_sum(weights.data(), n);
  Vector<Scalar> probabilities(n);
  for (Index x = 0; x < n; ++x) {
    weights[x] /= total;
    probabilities[x] = weights[x].narrow();
  }
  return {std::move(weights), std::move(probabilities),
          Scalar(relative_error + 32 * epsilon<Scalar>()), likeliest};
}

/// The law by elimination in plain scalars, or nothing if underflow may have mattered. An underflow
/// misplaces a flow of at most the tiniest scalar, and each cut carries at least the flow through
/// some pivot.
template <Real Scalar>
[[nodiscard]] WideVector<Scalar> law_within_range(const ChainData<Scalar>& chain,
                                                  const EliminationPlan& plan) {
  Elimination<Scalar> factors(plan, chain.rates(), std::vector<Scalar>(chain.states()), {},
                              chain.monitor());
  const std::vector<Scalar> law = factors.left_null_vector();
  const Scalar least = *std::max_element(law.begin(), law.end()) * tiniest<Scalar>() /
                       epsilon<Scalar>() / epsilon<Scalar>();
  const Scalar fastest = std::max<Scalar>(chain.exit().maxCoeff(), 1);
  for (std::size_t k = 0; k + 1 < law.size(); ++k) {
    const Scalar flow = law[plan.order()[k]] * factors.pivots()[k];
    if (!is_finite(flow) || !(flow > least * fastest)) {
      return {};
    }
  }
  return {law.begin(), law.end()};
}

template <Real Scalar>
[[nodiscard]] WideVector<Scalar> law_by_elimination(const ChainData<Scalar>& chain) {
  const EliminationPlan plan(chain.rates(), -1, Search::thorough);
  if (!plan.affordable()) {
    return {};
  }
  WideVector<Scalar> law = law_within_range(chain, plan);
  if (!law.empty()) {
    return law;
  }
  return Elimination<Wide<Scalar>>(plan, chain.rates(), std::vector<Scalar>(chain.states()), {},
                                   chain.monitor())
      .left_null_vector();
}

template <Real Scalar>
[[nodiscard]] StationaryLaw<Scalar> irreducible_law(const ChainData<Scalar>& chain) {
  using std::expm1;
  const Index n = chain.states();
  const Balance<Scalar>& edges = balance(chain);
  if (edges.reversible && chain.rates().lists_rows()) {
    // Changing each rate by half the defect gives exact balance. By the Markov chain tree theorem
    // a probability is a ratio of sums of products of n - 1 rates.
    return normalized_law<Scalar>(edges.weights, expm1(Scalar(n) * edges.defect));
  }
  WideVector<Scalar> weights;
  if (const Vector<Scalar>& logs = chain.declared_log_weights(); logs.size() > 0) {
    const Scalar top = logs.maxCoeff();
    for (Index x = 0; x < n; ++x) {
      weights.push_back(Wide<Scalar>::from_log(logs[x] - top));
    }
    return normalized_law<Scalar>(std::move(weights), 8 * epsilon<Scalar>() * largest_entry(logs));
  }
  const Scalar wanted = Scalar(512 * n) * epsilon<Scalar>();
  StationaryIteration<Scalar> iteration(chain);
  std::optional<Iterate<Scalar>> found;
  if (n > most_eliminated<Scalar>(47) || !chain.rates().stored()) {
    found = iteration.by_sweeps();
  }
  if (!found || !found->proves(wanted)) {
    found = iterate_or_eliminate<Scalar>(
        chain.rates(), chain.monitor(), "stationary law", wanted,
        [&](ProductBudget& budget) { return iteration.by_krylov(budget); },
        [&] { return !(weights = law_by_elimination(chain)).empty(); });
  }
  if (found) {
    StationaryLaw<Scalar> law =
        normalized_law<Scalar>({found->x.data(), found->x.data() + n}, found->relative_error);
    law.iterated = true;
    return law;
  }
  return normalized_law<Scalar>(std::move(weights), Scalar(4 * n) * epsilon<Scalar>());
}

/// The only stationary law; throws `NotApplicable` if there are several.
template <Real Scalar>
[[nodiscard]] const StationaryLaw<Scalar>& stationary_law(const ChainData<Scalar>& chain) {
  return chain.memo().get([&]() -> StationaryLaw<Scalar> {
    const RecurrentPart<Scalar> part = recurrent_part(chain, "The stationary law");
    if (&part.chain == &chain) {
      return irreducible_law(chain);
    }
    const StationaryLaw<Scalar>& inner = stationary_law(part.chain);
    WideVector<Scalar> weights(chain.states());
    for (std::size_t i = 0; i < part.states.size(); ++i) {
      weights[part.states[i]] = inner.weights[i];
    }
    return normalized_law(std::move(weights), inner.relative_error);
  });
}

/// The average of `values` under `law`, with the error of a few roundings. A value may be infinite
/// where the law is 0.
template <Real Scalar>
[[nodiscard]] Scalar expectation(const Vector<Scalar>& law, const Vector<Scalar>& values) {
  CompensatedSum<Scalar> sum;
  for (Index x = 0; x < law.size(); ++x) {
    sum.add(law[x] != 0 ? Scalar(law[x] * values[x]) : Scalar(0));
  }
  return sum.value();
}

/// f - pi f. Taking out the value at the likeliest state first keeps a deviation that is tiny
/// because nearly all the mass is on one value.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> centred(const StationaryLaw<Scalar>& law, Vector<Scalar> f) {
  f.array() -= Scalar(f[law.likeliest]);
  f.array() -= expectation(law.probabilities, f);
  return f;
}

}  // namespace detail

/// The stationary law, accurate in every entry that the scalar can hold. It is zero on transient
/// states. With several closed classes it throws `NotApplicable`; see `stationary_laws`.
template <Real Scalar, Time time>
[[nodiscard]] Vector<Scalar> stationary(const BasicChain<Scalar, time>& chain) {
  return detail::stationary_law(chain.data()).probabilities;
}

/// The logarithm of the stationary law, however far it spans.
template <Real Scalar, Time time>
[[nodiscard]] Vector<Scalar> log_stationary(const BasicChain<Scalar, time>& chain) {
  const detail::WideVector<Scalar>& weights = detail::stationary_law(chain.data()).weights;
  Vector<Scalar> logs(chain.states());
  for (Index x = 0; x < logs.size(); ++x) {
    logs[x] = log(weights[x]);
  }
  return logs;
}

/// A bound on the relative error of every entry of the stationary law.
template <Real Scalar, Time time>
[[nodiscard]] Scalar stationary_error(const BasicChain<Scalar, time>& chain) {
  return detail::stationary_law(chain.data()).relative_error;
}

/// The stationary law on one closed class.
template <Real Scalar = double>
struct ClassLaw {
  std::vector<Index> states;     ///< The class, in increasing order.
  Vector<Scalar> probabilities;  ///< One for each of those states.
};

/// One law for each closed class, in order of their least states.
template <Real Scalar, Time time>
[[nodiscard]] std::vector<ClassLaw<Scalar>> stationary_laws(const BasicChain<Scalar, time>& chain) {
  const detail::Structure& parts = detail::structure(chain.data());
  std::vector<ClassLaw<Scalar>> laws;
  for (const int index : parts.closed) {
    const std::vector<Index>& states = parts.classes[index].states;
    laws.push_back({states, stationary(closed_class(chain, states.front()))});
  }
  return laws;
}

}  // namespace ergodic
