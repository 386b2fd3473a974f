#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <ergodic/chain/data.hpp>
#include <ergodic/core/errors.hpp>
#include <ergodic/core/random.hpp>
#include <ergodic/core/wide.hpp>
#include <ergodic/linalg/eigenvalues/column_reader.hpp>
#include <ergodic/linalg/graph.hpp>

// Detailed balance: pi(x) P(x, y) = pi(y) P(y, x).
namespace ergodic::detail {

template <Real Scalar>
struct Balance {
  /// Whether the chain is irreducible and in detailed balance with `weights`, to rounding.
  bool reversible = false;
  /// A bound on |weights(x) P(x, y) / (weights(y) P(y, x)) - 1| over the edges.
  Scalar defect{0};
  /// Not normalised; empty unless reversible.
  WideVector<Scalar> weights{};
};

/// The rounding that a rate may carry, as one computed from an energy difference does.
template <Real Scalar>
[[nodiscard]] Scalar balance_tolerance(Index cycle_length) {
  return epsilon<Scalar>() * Scalar(256 + 4 * cycle_length);
}

/// The largest |weight there(k) / (weights(k) back(k)) - 1| over the pairs with an edge, or 1 if a
/// flow back is not finite and above `least_flow`.
template <Real Scalar>
[[nodiscard]] Scalar largest_defect(const Scalar& weight, const Scalar* there,
                                    const Scalar* weights, const Scalar* back, Index count,
                                    const Scalar& least_flow) {
  return with_packs<Scalar>([=]<class Lanes>(Lanes) {
    const auto look = [&]<class Part>(Part, Index k, typename Part::Pack& largest) {
      using Pack = typename Part::Pack;
      const Pack zero{};
      const Pack one = zero + 1;
      Pack out;
      Pack in;
      Pack flow;
      Part::load(out, there + k);
      Part::load(in, back + k);
      Part::load(flow, weights + k);
      flow *= in;
      Pack defect = (weight * out - flow) / (flow > least_flow ? flow : one);
      defect = defect < -defect ? -defect : defect;
      defect = defect < one ? defect : one;
      defect = flow > least_flow ? defect : (out + in > zero ? one : zero);
      largest = largest < defect ? defect : largest;
    };
    typename Lanes::Pack largest{};
    Index k = 0;
    for (; k + Lanes::count <= count; k += Lanes::count) {
      look(Lanes(), k, largest);
    }
    std::array<Scalar, Lanes::count> lanes;
    Lanes::store(lanes.data(), largest);
    for (; k < count; ++k) {
      look(typename Lanes::One(), k, lanes[0]);
    }
    return *std::max_element(lanes.begin(), lanes.end());
  });
}

/// The weights along a spanning tree are the only candidates; every other edge closes a cycle
/// that tests them (Kolmogorov's criterion).
template <Real Scalar>
[[nodiscard]] Balance<Scalar> balance_on_edges(const Operator<Scalar>& rates) {
  using std::abs;
  const Index n = rates.size();
  RowBuffer<Scalar> buffer;
  // Most chains with one-way moves show one at once.
  const Row<Scalar> first = rates.row(0, buffer);
  if (first.size() > 0 && first.values.back() != 0) {
    const Index neighbour = first.columns.back();
    if (rates.row(neighbour, buffer).at(0) == 0) {
      return {};
    }
  }
  const SearchTree tree = spanning_tree(rates);
  if (static_cast<Index>(tree.order.size()) < n) {
    return {};
  }
  WideVector<Scalar> weights(n, Scalar(1));
  Vector<Scalar> plain = Vector<Scalar>::Ones(n);
  for (Index k = 1; k < n; ++k) {
    const int x = tree.order[k];
    const int parent = tree.parent[x];
    const Scalar back = rates.row(x, buffer).at(parent);
    if (back == 0) {
      return {};
    }
    weights[x] = weights[parent] * rates.row(parent, buffer).at(x) / back;
    plain[x] = weights[x].narrow();
    plain[x] = plain[x] >= tiniest<Scalar>() && is_finite(plain[x]) ? plain[x] : Scalar(0);
  }
  const Index depth = *std::max_element(tree.depth.begin(), tree.depth.end());
  const Scalar tolerance = balance_tolerance<Scalar>(2 * depth);
  const Scalar least_flow = tiniest<Scalar>() / epsilon<Scalar>() / epsilon<Scalar>();
  Scalar defect(0);
  const auto in_balance = [&](Index x, Index y, const Scalar& there, const Scalar& back) {
    // Most edges are settled without a division or the wide exponent.
    const Scalar flow = plain[y] * back;
    if (flow > least_flow && abs(plain[x] * there - flow) - defect * flow <= 0) {
      return true;
    }
    const Scalar ratio = (weights[x] * there / (weights[y] * back)).narrow();
    defect = std::max(defect, Scalar(abs(ratio - 1) + epsilon<Scalar>()));
    return defect <= tolerance;
  };
  if (const RowMatrix<Scalar>* matrix = rates.dense()) {
    ColumnReader<Scalar> columns(*matrix);
    for (Index x = 0; x + 1 < n; ++x) {
      const Scalar* there = &(*matrix)(x, 0);
      const Scalar* back = columns.column(x);
      const Scalar found = largest_defect(plain[x], there + x + 1, &plain[x + 1], back + x + 1,
                                          n - x - 1, least_flow);
      if (found <= tolerance) {
        defect = std::max(defect, found);
        continue;
      }
      for (Index y = x + 1; y < n; ++y) {
        if (there[y] != 0 && back[y] != 0 ? !in_balance(x, y, there[y], back[y])
                                          : there[y] != back[y]) {
          return {};
        }
      }
    }
  } else if (!all_pairs(rates, in_balance)) {
    return {};
  }
  return {true, Scalar(defect + 2 * epsilon<Scalar>()), std::move(weights)};
}

/// The rounding in a flow under the user's log weights, summed over `terms` moves.
template <Real Scalar>
[[nodiscard]] Scalar declared_tolerance(const Vector<Scalar>& logs, Index terms) {
  return balance_tolerance<Scalar>(terms) + 8 * epsilon<Scalar>() * logs.cwiseAbs().maxCoeff();
}

/// The weights relative to the largest, for a chain that can only multiply plain vectors.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> weights_within_range(const Vector<Scalar>& logs) {
  using std::exp;
  const Scalar top = logs.maxCoeff();
  Vector<Scalar> weights(logs.size());
  for (Index x = 0; x < logs.size(); ++x) {
    weights[x] = exp(logs[x] - top);
    if (weights[x] * weights[x] < tiniest<Scalar>()) {
      fail("log_weight at state ", x, " is ", Scalar(top - logs[x]),
           " under the largest, too far for products in this scalar; give the chain as Moves");
    }
  }
  return weights;
}

/// With no rows to read, tests the declared weights on a random vector v: the rates are in detailed
/// balance when weights * (R v) = R' (weights * v).
template <Real Scalar>
[[nodiscard]] Balance<Scalar> balance_on_products(const ChainData<Scalar>& chain) {
  using std::abs;
  const Vector<Scalar>& logs = chain.declared_log_weights();
  if (logs.size() == 0) {
    return {};
  }
  const Vector<Scalar> weights = weights_within_range(logs);
  const Scalar tolerance = declared_tolerance(logs, chain.rates().widest_row());
  RandomStream random(0);
  Vector<Scalar> v(logs.size());
  for (Index x = 0; x < v.size(); ++x) {
    v[x] = Scalar(1 + random.uniform());
  }
  Vector<Scalar> forward;
  Vector<Scalar> backward;
  chain.rates().apply(v, forward);
  v = v.cwiseProduct(weights);
  chain.rates().apply_transposed(v, backward);
  for (Index x = 0; x < v.size(); ++x) {
    if (!(abs(weights[x] * forward[x] - backward[x]) <= tolerance * backward[x])) {
      return {};
    }
  }
  return {true, tolerance, {weights.data(), weights.data() + weights.size()}};
}

template <Real Scalar>
[[nodiscard]] const Balance<Scalar>& balance(const ChainData<Scalar>& chain) {
  return chain.memo().get([&] {
    return chain.rates().lists_rows() ? balance_on_edges(chain.rates())
                                      : balance_on_products(chain);
  });
}

}  // namespace ergodic::detail
