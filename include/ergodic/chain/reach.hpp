#pragma once

#include <vector>

#include <ergodic/chain/state_vectors.hpp>
#include <ergodic/chain/structure.hpp>
#include <ergodic/linalg/graph.hpp>
#include <ergodic/linalg/map_entries.hpp>

// Sets of states, and which states lead to them.
namespace ergodic::detail {

/// A flag for each state.
using StateSet = std::vector<bool>;

/// The set of the states listed, of which there must be one at least.
[[nodiscard]] inline StateSet checked_set(const std::vector<Index>& listed, Index states,
                                          const char* name) {
  if (listed.empty()) {
    fail(name, " is missing: list one state at least");
  }
  StateSet set(states);
  for (const Index x : listed) {
    set[checked_state(x, states, name)] = true;
  }
  return set;
}

[[nodiscard]] inline StateSet complement(StateSet set) {
  set.flip();
  return set;
}

/// The states that are in either set, in increasing order.
[[nodiscard]] inline std::vector<Index> members(const StateSet& first, const StateSet& second) {
  std::vector<Index> states;
  for (Index x = 0; x < static_cast<Index>(first.size()); ++x) {
    if (first[x] || second[x]) {
      states.push_back(x);
    }
  }
  return states;
}

[[nodiscard]] inline std::vector<Index> members(const StateSet& set) {
  return members(set, set);
}

/// The states with a path to `goal` that never leaves a state of `barrier`.
template <Real Scalar>
[[nodiscard]] StateSet leading_to(const ChainData<Scalar>& chain, const StateSet& goal,
                                  const StateSet& barrier) {
  const auto passable = [&](Index x, Index /*y*/, const Scalar& /*rate*/) {
    return Scalar(barrier[x] ? 0 : 1);
  };
  const std::vector<Index> roots = members(goal);
  const SearchTree tree =
      breadth_first(*map_entries(chain.rates(), passable, Placement::transposed),
                    std::vector<int>(roots.begin(), roots.end()));
  StateSet found(goal.size());
  for (const int x : tree.order) {
    found[x] = true;
  }
  return found;
}

/// The states from which the chain never gets to `goal`.
template <Real Scalar>
[[nodiscard]] StateSet cut_off_from(const ChainData<Scalar>& chain, const StateSet& goal) {
  const StateSet none(goal.size());
  return structure(chain).irreducible() ? none : complement(leading_to(chain, goal, none));
}

}  // namespace ergodic::detail
