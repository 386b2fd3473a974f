#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <ergodic/chain/chain.hpp>
#include <ergodic/chain/killed.hpp>
#include <ergodic/chain/reach.hpp>

// Which of several sets of states the chain reaches first.
namespace ergodic {
namespace detail {

/// The chance of being stopped in `goal`, where `solve` inverts the stopped chain.
template <Real Scalar, class Solver>
[[nodiscard]] Vector<Scalar> chance_of_ending_in(const ChainData<Scalar>& chain,
                                                 const std::vector<Index>& goal,
                                                 const Solver& solver) {
  Vector<Scalar> indicator = Vector<Scalar>::Zero(chain.states());
  for (const Index x : goal) {
    indicator[x] = 1;
  }
  Vector<Scalar> entry_rates;
  chain.rates().apply(indicator, entry_rates);
  Vector<Scalar> chances = solver.solve(entry_rates);
  for (Index x = 0; x < chances.size(); ++x) {
    chances[x] = std::clamp<Scalar>(chances[x] + indicator[x], 0, 1);
  }
  return chances;
}

template <Real Scalar>
[[nodiscard]] Vector<Scalar> chance_of_reaching(const ChainData<Scalar>& chain,
                                                const StateSet& goal, StateSet avoided) {
  for (const Index x : members(avoided, cut_off_from(chain, goal))) {
    avoided[x] = true;
  }
  return chance_of_ending_in(chain, members(goal),
                             KilledSolver<Scalar>(chain, members(goal, avoided)));
}

/// The states of all the closed classes.
[[nodiscard]] inline std::vector<Index> recurrent_states(const Structure& parts) {
  std::vector<Index> states;
  for (const int index : parts.closed) {
    states.insert(states.end(), parts.classes[index].states.begin(),
                  parts.classes[index].states.end());
  }
  return states;
}

template <Real Scalar>
[[nodiscard]] Matrix<Scalar> absorption_probabilities(const ChainData<Scalar>& chain) {
  constexpr Index most_entries = Index{1} << 27U;
  const Structure& parts = structure(chain);
  const auto classes = static_cast<Index>(parts.closed.size());
  if (classes == 1) {
    return Matrix<Scalar>::Ones(chain.states(), 1);
  }
  if (classes * chain.states() > most_entries) {
    fail("absorption_probabilities: ", chain.states(), " states by ", classes,
         " closed classes is past the limit of ", most_entries,
         " entries; pass a start, for one row");
  }
  Matrix<Scalar> chances(chain.states(), classes);
  const auto fill = [&](const auto& solver) {
    for (Index k = 0; k < classes; ++k) {
      chain.monitor().report("absorption", static_cast<double>(k) / static_cast<double>(classes));
      chances.col(k) = chance_of_ending_in(chain, parts.classes[parts.closed[k]].states, solver);
    }
  };
  // With many classes one factorisation costs less than an iteration for each.
  const std::vector<Index> recurrent = recurrent_states(parts);
  if (classes > 4 && static_cast<Index>(recurrent.size()) < chain.states()) {
    if (const KilledFactors<Scalar> factors(chain, recurrent); factors.affordable()) {
      fill(factors);
      return chances;
    }
  }
  fill(KilledSolver<Scalar>(chain, recurrent));
  return chances;
}

/// One solve gives the time spent in each transient state, and so the flow into each class.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> absorption_probabilities(const ChainData<Scalar>& chain,
                                                      const Vector<Scalar>& start) {
  const Structure& parts = structure(chain);
  Vector<Scalar> chances = Vector<Scalar>::Ones(static_cast<Index>(parts.closed.size()));
  if (chances.size() == 1) {
    return chances;
  }
  Vector<Scalar> inflow;
  chain.rates().apply_transposed(
      KilledSolver<Scalar>(chain, recurrent_states(parts)).solve_transposed(start), inflow);
  for (Index k = 0; k < chances.size(); ++k) {
    CompensatedSum<Scalar> sum;
    for (const Index x : parts.classes[parts.closed[k]].states) {
      sum.add(start[x] + inflow[x]);
    }
    chances[k] = std::min(sum.value(), Scalar(1));
  }
  return chances;
}

}  // namespace detail

/// From each state, the chance of ever being in `targets`.
template <Real Scalar, Time time>
[[nodiscard]] Vector<Scalar> hitting_probabilities(const BasicChain<Scalar, time>& chain,
                                                   const std::vector<Index>& targets) {
  const Index n = chain.states();
  const detail::StateSet goal = detail::checked_set(targets, n, "hitting_probabilities: a target");
  return detail::structure(chain.data()).irreducible()
             ? Vector<Scalar>(Vector<Scalar>::Ones(n))
             : detail::chance_of_reaching(chain.data(), goal, detail::StateSet(n));
}

/// From each state, the chance of reaching `to` before `from`: 0 on `from` and 1 on `to`. A small
/// chance keeps its digits. The backward committor is `committor(time_reversal(chain), to, from)`.
template <Real Scalar, Time time>
[[nodiscard]] Vector<Scalar> committor(const BasicChain<Scalar, time>& chain,
                                       const std::vector<Index>& from,
                                       const std::vector<Index>& to) {
  const detail::StateSet goal = detail::checked_set(to, chain.states(), "committor: one of `to`");
  const detail::StateSet avoided =
      detail::checked_set(from, chain.states(), "committor: one of `from`");
  for (const Index x : from) {
    if (goal[x]) {
      detail::fail("committor: state ", x, " is in both `from` and `to`; they must not overlap");
    }
  }
  return detail::chance_of_reaching(chain.data(), goal, avoided);
}

/// The chance of ending in each closed class: a row for each start, and a column for each class, in
/// the order of `stationary_laws`.
template <Real Scalar, Time time>
[[nodiscard]] Matrix<Scalar> absorption_probabilities(const BasicChain<Scalar, time>& chain) {
  return detail::absorption_probabilities(chain.data());
}

/// The same from one state or law, at the cost of one solve however many classes there are.
template <Real Scalar, Time time, StartingPoint Start>
[[nodiscard]] Vector<Scalar> absorption_probabilities(const BasicChain<Scalar, time>& chain,
                                                      const Start& start) {
  return detail::absorption_probabilities(
      chain.data(),
      detail::checked_law<Scalar>(start, chain.states(), "absorption_probabilities: the start"));
}

}  // namespace ergodic
