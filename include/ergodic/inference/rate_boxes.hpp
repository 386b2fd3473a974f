#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <ergodic/core/enclosure.hpp>
#include <ergodic/core/errors.hpp>
#include <ergodic/inference/convex_root.hpp>
#include <ergodic/linalg/operator.hpp>

// Intervals for the entries of P or Q that hold at all times at once (docs/proofs/inference.md, 2).
namespace ergodic {

/// Options of the intervals from data.
struct IntervalOptions {
  double risk = 0.05;  ///< The chance that the interval ever misses, however long the path grows.
};

/// An interval from counts. Its `miss_chance` is the risk, which a bound built on it adds.
template <Real Scalar = double>
struct PathInterval : Enclosure<Scalar> {
  /// Whether the states were inferred, so that it holds only if the chain has no others.
  bool conditional = false;
};

namespace detail {

/// The logarithm of the least p with n KL(seen / n, p) <= budget, where n = seen + others.
[[nodiscard]] inline double log_least_chance(double seen, double others, double budget) {
  if (seen == 0) {
    return -infinity<double>();
  }
  if (others == 0) {
    return -budget / seen;
  }
  const double best = -seen * std::log1p(others / seen) - others * std::log1p(seen / others);
  return root_from_outside((best - budget) / seen, [&](double t) {
    const double log_rest = t < -1 ? std::log1p(-std::exp(t)) : std::log(-std::expm1(t));
    return Tangent{best - budget - seen * t - others * log_rest, others / std::expm1(-t) - seen};
  });
}

/// An interval for a probability or a rate that ever misses with chance at most exp(-log_odds).
/// `exposure` is the number of trials, or the time at risk, and is positive.
[[nodiscard]] inline Enclosure<double> entry_box(Time time, double seen, double exposure,
                                                 double log_odds) {
  const double rounding = 1e-6 + 1e-14 * (time == Time::discrete ? exposure : 40 * seen);
  if (time == Time::discrete) {
    const double budget = log_odds + std::log(4 * exposure) / 2 + rounding;
    return {std::exp(log_least_chance(seen, exposure - seen, budget)), seen / exposure,
            -std::expm1(log_least_chance(exposure - seen, seen, budget))};
  }
  // In t = log(rate * exposure + 1/2), the interval is where exp(t) - (seen + 1/2) t + offset <= 0.
  const double budget = log_odds + (std::log(2.0) + 1) / 2 + rounding;
  const double offset = (seen > 0 ? seen * (std::log(seen) - 1) : 0) - budget;
  const auto excess = [&](double t) {
    return Tangent{std::exp(t) - (seen + 0.5) * t + offset, std::exp(t) - seen - 0.5};
  };
  const double low = root_from_outside(offset / (seen + 0.5), excess);
  const double high = root_from_outside(std::log(3 * (seen + budget)), excess);
  return {std::max(std::exp(low) - 0.5, 0.0) / exposure, seen / exposure,
          (std::exp(high) - 0.5) / exposure};
}

/// A box for every entry of P, or every rate of Q, in memory proportional to the moves seen. All
/// hold together except with chance `risk`. Every state must have a positive exposure.
struct RateBoxes {
  Time time;
  SparseRows<double> counts;
  Vector<double> exposures;
  /// One box for each stored count, in the same order.
  std::vector<Enclosure<double>> seen{};
  /// For each state, the upper end for every move from it that was not seen.
  Vector<double> unseen{};

  template <class Counts>
  RateBoxes(Time kind, const Counts& data, double risk)
      : time(kind), counts(data.matrix()), exposures(data.exposures()), unseen(states()) {
    const double log_odds = 2 * std::log(static_cast<double>(states())) - std::log(risk);
    seen.reserve(counts.nonZeros());
    for (Index x = 0; x < states(); ++x) {
      unseen[x] = entry_box(time, 0, exposures[x], log_odds).upper;
      for (const double count : row_of(counts, x).values) {
        seen.push_back(entry_box(time, count, exposures[x], log_odds));
      }
    }
  }

  [[nodiscard]] Index states() const { return exposures.size(); }

  /// Calls `visit(y, box)` for each move from x that was seen.
  template <class Visit>
  void for_each_seen(Index x, const Visit& visit) const {
    for (int k = counts.outerIndexPtr()[x]; k < counts.outerIndexPtr()[x + 1]; ++k) {
      visit(Index{counts.innerIndexPtr()[k]}, seen[k]);
    }
  }

  /// The boxes of all moves from x. In continuous time the one for x itself is [0, 0].
  [[nodiscard]] std::vector<Enclosure<double>> row(Index x) const {
    std::vector<Enclosure<double>> boxes(states(), {0, 0, unseen[x]});
    for_each_seen(x, [&](Index y, const Enclosure<double>& box) { boxes[y] = box; });
    if (time == Time::continuous) {
      boxes[x] = {};
    }
    return boxes;
  }
};

/// Whether the data say something about the moves from every state. A state that they do not could
/// be a trap that holds all the stationary mass.
template <class Counts>
[[nodiscard]] bool covers_every_state(const Counts& counts, const char* caller) {
  if (counts.states() == 0) {
    fail(caller, ": no state has been seen; add a path first");
  }
  // A Poisson solution scales with the unit of time. Past these limits its squares would underflow,
  // and the variance with them, or the rates would overflow.
  const Vector<double> exposures = counts.exposures();
  return exposures.minCoeff() > 1e-100 && exposures.sum() < 1e120;
}

/// The greatest value of rate * factor over the box.
[[nodiscard]] inline double greatest_product(const Enclosure<double>& box, double factor) {
  return factor * (factor > 0 ? box.upper : box.lower);
}

}  // namespace detail
}  // namespace ergodic
