#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>
#include <vector>

#include <ergodic/chain/data.hpp>
#include <ergodic/core/rounding.hpp>
#include <ergodic/linalg/method_choice.hpp>

namespace ergodic::detail {

/// The stationary law of an irreducible chain by iteration, with a proved error in every entry.
///
/// For an estimate x let flow = x * exit and T e = R' (x * e) / flow. The true law is x * t with
/// T t = t, so solving for t corrects small entries as well as large ones.
template <Real Scalar>
class StationaryIteration {
 public:
  explicit StationaryIteration(const ChainData<Scalar>& chain) : chain_(chain) {}

  /// For a chain that mixes fast. On any other it gives up after a few products.
  [[nodiscard]] Iterate<Scalar> by_sweeps() {
    if (!relax()) {
      return {};
    }
    const Scalar imbalance = imbalance_bound();
    return imbalance <= 4 * settled() ? certified(imbalance, visits_to_ground(imbalance))
                                      : Iterate<Scalar>{};
  }

  /// Goes on from where `by_sweeps` stopped.
  [[nodiscard]] Iterate<Scalar> by_krylov(ProductBudget& budget) {
    budget.left -= sweeps_;
    if (budget.left < fewest_krylov_products) {
      budget.left = 0;
    }
    Bicgstab<Scalar> solver([this](const Vector<Scalar>& e, Vector<Scalar>& y) { deflated(e, y); },
                            budget);
    refine(solver, budget);
    if (budget.left <= 0) {
      return {};
    }
    const Scalar imbalance = imbalance_bound();
    return imbalance * Scalar(chain_.states()) < 1 ? certified(imbalance, times_to_ground(solver))
                                                   : Iterate<Scalar>{};
  }

 private:
  static constexpr int most_rounds = 60;

  /// Of a vector z that is not negative at the ground state: a bound on its entries, and a lower
  /// bound on (I - T) z off the ground.
  struct Supersolution {
    Scalar largest{0};
    Scalar least_excess{0};
  };

  [[nodiscard]] static Scalar settled() { return 16 * epsilon<Scalar>(); }

  /// Plain sweeps for as long as they gain fast, which they do until the end if the chain mixes
  /// fast. Returns whether the estimate seems settled.
  [[nodiscard]] bool relax() {
    estimate_ = chain_.exit().cwiseInverse();
    Vector<Scalar> inflow;
    Scalar change = infinity<Scalar>();
    Scalar ceiling = change;
    if (chain_.rates().sparse() != nullptr) {
      start_gauss_seidel(inflow);
    }
    for (sweeps_ = 1;; ++sweeps_) {
      const Scalar previous = std::exchange(change, sweep(inflow));
      chain_.monitor().report("stationary law", 0);
      // At this pace the next change would be change^2 / previous.
      if (change * change <= std::min<Scalar>(previous, 1) * settled() / 4 && sweeps_ > 1) {
        set_estimate(std::move(estimate_));
        return true;
      }
      if (!(change <= ceiling && is_finite(change))) {
        break;
      }
      // Each sweep must gain 30%, but one may lag.
      ceiling = Scalar(0.7) * std::min<Scalar>(ceiling, 2 * change);
    }
    const bool usable = is_finite(change) && estimate_.minCoeff() > 0;
    set_estimate(usable ? std::move(estimate_) : Vector<Scalar>(chain_.exit().cwiseInverse()));
    return false;
  }

  /// Each state's inflow from the later ones, which the first sweep reaches after it.
  void start_gauss_seidel(Vector<Scalar>& inflow) const {
    inflow.setZero(chain_.states());
    for (Index x = 0; x < inflow.size(); ++x) {
      inflow[x] = 0;
      scatter(row_of(*chain_.rates().sparse(), x), estimate_[x], inflow.data());
    }
  }

  /// Sets each entry to its inflow over its exit rate, and returns the largest relative change. A
  /// sparse chain passes each new entry on at once (Gauss-Seidel), which halves the sweeps.
  [[nodiscard]] Scalar sweep(Vector<Scalar>& inflow) {
    using std::abs;
    const SparseRows<Scalar>* rows = chain_.rates().sparse();
    if (rows == nullptr) {
      chain_.rates().apply_transposed(estimate_, inflow);
    }
    Scalar change(0);
    for (Index x = 0; x < inflow.size(); ++x) {
      // The division need not wait for the inflow.
      const Scalar next = std::exchange(inflow[x], Scalar(0)) * (1 / chain_.exit()[x]);
      if (!(abs(next - estimate_[x]) <= change * next)) {
        change = is_finite(next) ? Scalar(abs(next - estimate_[x]) / next) : infinity<Scalar>();
      }
      estimate_[x] = next;
      if (rows != nullptr) {
        scatter(row_of(*rows, x), next, inflow.data());
      }
    }
    return change;
  }

  /// Rounds of BiCGSTAB on the correction t.
  void refine(Bicgstab<Scalar>& solver, const ProductBudget& budget) {
    using std::sqrt;
    const Index n = chain_.states();
    const Scalar deepest_cut = sqrt(epsilon<Scalar>());
    Vector<Scalar> ratios;
    Scalar previous = infinity<Scalar>();
    for (int round = 0; round < most_rounds && budget.left > 0; ++round) {
      // A step of the jump chain restores entries that the last correction cut short.
      step(Vector<Scalar>::Ones(n), ratios);
      correct(ratios, deepest_cut);
      step(Vector<Scalar>::Ones(n), ratios);
      ratios.array() -= Scalar(1);
      const Scalar imbalance = largest_entry(ratios);
      if (imbalance <= settled() || !is_finite(imbalance) ||
          (imbalance < deepest_cut && imbalance > previous / 4)) {
        return;
      }
      previous = imbalance;
      const Scalar goal = std::max<Scalar>(settled() / 4, imbalance * deepest_cut / 100);
      ratios = solver.solve(ratios, goal).x;
      ratios.array() += Scalar(1);
      correct(ratios, deepest_cut);
    }
  }

  void set_estimate(Vector<Scalar> estimate) {
    estimate_ = std::move(estimate);
    estimate_ /= dot(estimate_.data(), chain_.exit().data(), estimate_.size());
    flow_ = estimate_.cwiseProduct(chain_.exit());
  }

  void correct(const Vector<Scalar>& ratios, const Scalar& least) {
    set_estimate(estimate_.cwiseProduct(ratios.cwiseMax(least)));
  }

  /// y = T e, where y may be e.
  void step(const Vector<Scalar>& e, Vector<Scalar>& y) {
    weighted_ = estimate_.cwiseProduct(e);
    chain_.rates().apply_transposed(weighted_, y);
    y = y.cwiseQuotient(flow_);
  }

  /// y = (I - T) e + flow . e, which is regular.
  void deflated(const Vector<Scalar>& e, Vector<Scalar>& y) {
    step(e, y);
    const Scalar average = dot(flow_.data(), e.data(), e.size());
    for (Index x = 0; x < e.size(); ++x) {
      y[x] = e[x] - y[x] + average;
    }
  }

  /// The flow into each state, within 12 epsilon however many terms it has.
  [[nodiscard]] std::vector<CompensatedSum<Scalar>> accurate_inflow() const {
    const Index n = chain_.states();
    std::vector<CompensatedSum<Scalar>> inflow(n);
    const RowMatrix<Scalar>* matrix = chain_.rates().dense();
    if (matrix == nullptr) {
      for_each_entry(chain_.rates(), [&](Index x, Index y, const Scalar& rate) {
        inflow[y].add(estimate_[x] * rate);
      });
      return inflow;
    }
    // A hardware scalar's band is eight sums of eight terms; any other's is added term by term.
    constexpr Index band = std::is_floating_point_v<Scalar> ? 64 : 16;
    Vector<Scalar> part(n);
    for (Index top = 0; top < n; top += band) {
      part.setZero();
      multiply_add<Scalar>({part.data(), n}, {estimate_.data() + top, n},
                           {matrix->data() + top * n, n}, 1, n, std::min(band, n - top));
      for (Index y = 0; y < n; ++y) {
        inflow[y].add(part[y]);
      }
    }
    return inflow;
  }

  /// A bound on |T 1 - 1|, rounding included.
  [[nodiscard]] Scalar imbalance_bound() {
    const Index n = chain_.states();
    Vector<Scalar> ratios(n);
    Scalar roundings(16);
    if (chain_.rates().lists_rows()) {
      const std::vector<CompensatedSum<Scalar>> inflow = accurate_inflow();
      for (Index x = 0; x < n; ++x) {
        ratios[x] = inflow[x].value() / flow_[x];
      }
    } else {
      step(Vector<Scalar>::Ones(n), ratios);
      roundings += Scalar(chain_.rates().widest_row());
    }
    ratios.array() -= Scalar(1);
    return largest_entry(ratios) + roundings * epsilon<Scalar>();
  }

  [[nodiscard]] Index ground() const {
    return std::max_element(flow_.data(), flow_.data() + flow_.size()) - flow_.data();
  }

  /// Let q_k = T^k e, for the indicator e of the ground, and w = q_0 + ... + q_(k-1). Then
  /// z = max w - w has (I - T) z >= q_k - imbalance * max w off the ground, and q_k tends to the
  /// ground's flow everywhere. Nothing is subtracted, so the products round by n epsilon of w.
  [[nodiscard]] Supersolution visits_to_ground(const Scalar& imbalance) {
    const Index n = chain_.states();
    const Index home = ground();
    const Scalar limit = flow_[home];
    Vector<Scalar> visits = Vector<Scalar>::Zero(n);
    Vector<Scalar> chances = visits;
    chances[home] = 1;
    Scalar spread = infinity<Scalar>();
    for (Index steps = 1;; ++steps) {
      add_multiple(visits.data(), Scalar(1), chances.data(), n);
      step(chances, chances);
      const Scalar previous = std::exchange(spread, Scalar(0));
      Scalar least = limit;
      for (Index x = 0; x < n; ++x) {
        spread += flow_[x] * (chances[x] - limit) * (chances[x] - limit);
        least = std::min(least, chances[x]);
      }
      if (!(spread < previous * Scalar(0.8))) {
        return {};
      }
      if (2 * least > limit) {
        const Scalar largest = round_up(largest_entry(visits), static_cast<int>(steps));
        const Scalar rounding = Scalar(n + chain_.rates().widest_row() + 4) * epsilon<Scalar>();
        return {largest, Scalar(least - (imbalance + rounding) * largest)};
      }
    }
  }

  /// The reversed jump chain's times to reach the ground.
  [[nodiscard]] Supersolution times_to_ground(Bicgstab<Scalar>& solver) {
    const Index n = chain_.states();
    const Index home = ground();
    Vector<Scalar> source = Vector<Scalar>::Ones(n);
    source[home] -= 1 / flow_[home];
    Vector<Scalar> times = solver.solve(source, Scalar(0.25)).x;
    times.array() -= Scalar(times[home]);
    const Scalar longest = largest_entry(times);
    step(times, source);
    source = times - source;
    source[home] = 1;
    return {longest, Scalar(source.minCoeff() - Scalar(n + 4) * epsilon<Scalar>() * longest)};
  }

  /// Scale t to 1 at the ground. Elsewhere (I - T)(t - 1) = T 1 - 1, and I - T has a non-negative
  /// inverse there. So if (I - T) z >= c > 0 there, |t - 1| <= z max|T 1 - 1| / c.
  [[nodiscard]] Iterate<Scalar> certified(const Scalar& imbalance, const Supersolution& z) const {
    const Scalar error = z.largest * imbalance / z.least_excess;
    if (!(z.least_excess > 0 && error < Scalar(0.25) &&
          flow_.minCoeff() > tiniest<Scalar>() / imbalance)) {
      return {};
    }
    // Normalising the law at most doubles the error.
    return {estimate_, Scalar(2 * error / (1 - error))};
  }

  const ChainData<Scalar>& chain_;
  Index sweeps_ = 0;
  Vector<Scalar> estimate_;
  Vector<Scalar> flow_;
  Vector<Scalar> weighted_;
};

}  // namespace ergodic::detail
