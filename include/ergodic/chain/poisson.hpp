#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <ergodic/chain/killed.hpp>
#include <ergodic/chain/stationary.hpp>

namespace ergodic::detail {

/// Poisson's equation by iteration on the jump chain J, with the regular operator I - J + 1 flow'.
///
/// One state that is slow to leave makes the solution huge there, and a residual that is small
/// beside it says nothing of the others. So each row's residual is measured against that row's own
/// terms, and the correction is solved for in those units.
template <Real Scalar>
class PoissonIteration {
 public:
  /// The residual, relative to its row, past which a result counts for nothing.
  [[nodiscard]] static Scalar loosest() {
    using std::sqrt;
    return std::min<Scalar>(Scalar(1e5) * epsilon<Scalar>(), sqrt(epsilon<Scalar>()));
  }

  PoissonIteration(const ChainData<Scalar>& chain, const Vector<Scalar>& source)
      : rates_(chain.rates()),
        flow_(stationary_law(chain).probabilities.cwiseProduct(chain.exit())),
        wait_(chain.exit()),
        mixes_(stationary_law(chain).iterated) {
    // An absorbing state is the whole closed class, where the source is 0.
    for (Scalar& wait : wait_) {
      wait = wait > 0 ? Scalar(1 / wait) : Scalar(0);
    }
    if (const Scalar total = accurate_sum(flow_.data(), flow_.size()); total > 0) {
      flow_ /= total;
    }
    b_ = source.cwiseProduct(wait_);
    unit_ = expectation<Scalar>(flow_, b_.cwiseAbs());
    unit_ = unit_ > 0 ? unit_ : largest_entry(b_);
    b_ /= unit_;
  }

  [[nodiscard]] Iterate<Scalar> run(ProductBudget& budget) {
    constexpr int most_rounds = 32;
    const Scalar tolerance = loosest() / 100;
    u_.setZero(b_.size());
    sizes_.setConstant(b_.size(), largest_entry(b_));
    Vector<Scalar> residual = b_.cwiseQuotient(sizes_);
    Vector<Scalar> correction;
    Bicgstab<Scalar> solver(
        [&](const Vector<Scalar>& e, Vector<Scalar>& y) {
          correction = e.cwiseProduct(sizes_);
          apply(correction, y);
        },
        budget);
    Scalar before = largest_entry(residual);
    for (int round = 0; round < most_rounds && before > 16 * tolerance; ++round) {
      const typename Bicgstab<Scalar>::Solution found = solver.solve(residual, tolerance);
      if (!(found.residual < before / 2)) {
        break;
      }
      u_ += found.x.cwiseProduct(sizes_);
      measure_rows();
      apply(u_, residual);
      residual = b_.cwiseQuotient(sizes_) - residual;
      before = largest_entry(residual);
    }
    const Scalar error = before <= loosest() ? relative_error(residual) : infinity<Scalar>();
    const bool trusted = is_finite(error) && (mixes_ || reaches_ground(solver, budget));
    return {u_ * unit_, trusted ? error : infinity<Scalar>()};
  }

 private:
  /// A residual r hides r^2 T of the variance, where T is the jumps needed to leave a well, and a
  /// source with nearly the same mean in every well converges without meeting T. So this finds a z
  /// with (I - J) z >= 1/2 off the state of most flow, which proves T under about 1 / epsilon.
  [[nodiscard]] bool reaches_ground(Bicgstab<Scalar>& solver, ProductBudget& budget) {
    constexpr Index most_plain_steps = 2000;
    const Index ground = std::max_element(flow_.data(), flow_.data() + flow_.size()) - flow_.data();
    sizes_.setOnes();
    Vector<Scalar> source = sizes_;
    if (flow_[ground] > 0) {
      source[ground] -= 1 / flow_[ground];
    }
    typename Bicgstab<Scalar>::Solution z = solver.solve(source, Scalar(0.125));
    const auto proved = [&] {
      return z.residual + epsilon<Scalar>() * largest_entry(z.x) <= Scalar(0.25);
    };
    // A strong drift can stall BiCGSTAB, and is where plain steps of the lazy chain do well.
    Vector<Scalar> image;
    for (Index k = 0; k < most_plain_steps && !proved() && budget.left > 0; ++k, --budget.left) {
      budget.monitor.report(budget.task, 1);
      apply(z.x, image);
      add_multiple<Scalar>(image.data(), Scalar(-1), source.data(), image.size());
      z.residual = largest_entry(image);
      add_multiple<Scalar>(z.x.data(), Scalar(-0.5), image.data(), image.size());
    }
    return proved();
  }

  /// y = (u - J u + flow . u) / sizes
  void apply(const Vector<Scalar>& u, Vector<Scalar>& y) const {
    rates_.apply(u, y);
    const Scalar average = dot(flow_.data(), u.data(), u.size());
    for (Index x = 0; x < u.size(); ++x) {
      y[x] = (u[x] - y[x] * wait_[x] + average) / sizes_[x];
    }
  }

  /// Sums the absolute terms of each row, and 1 for the mean size of the source.
  void measure_rows() {
    using std::abs;
    const Vector<Scalar> size = u_.cwiseAbs();
    rates_.apply(size, sizes_);
    const Scalar common = 1 + expectation(flow_, size);
    for (Index x = 0; x < size.size(); ++x) {
      sizes_[x] = sizes_[x] * wait_[x] + size[x] + abs(b_[x]) + common;
    }
  }

  /// The residual and its rounding over the source, each weighted as in the asymptotic variance.
  [[nodiscard]] Scalar relative_error(const Vector<Scalar>& residual) const {
    using std::abs;
    Scalar error(0);
    Scalar total(0);
    for (Index x = 0; x < u_.size(); ++x) {
      const Scalar weight = flow_[x] * abs(u_[x]);
      error += weight * sizes_[x] * (abs(residual[x]) + epsilon<Scalar>());
      total += weight * (abs(b_[x]) + 1);
    }
    return total > 0 ? Scalar(error / total)
                     : Scalar((largest_entry(residual) + epsilon<Scalar>()) * sizes_.maxCoeff());
  }

  const Operator<Scalar>& rates_;
  Vector<Scalar> flow_;
  Vector<Scalar> wait_;
  bool mixes_;
  Vector<Scalar> b_;  // Like the solution, in multiples of `unit_`.
  Scalar unit_{};
  Vector<Scalar> u_;
  Vector<Scalar> sizes_;
};

/// The factors of the chain killed at its likeliest state, where elimination loses least.
template <Real Scalar>
[[nodiscard]] const KilledFactors<Scalar>& grounded_factors(const ChainData<Scalar>& chain) {
  return chain.memo().get(
      [&] { return KilledFactors<Scalar>(chain, {stationary_law(chain).likeliest}); });
}

template <Real Scalar>
struct PoissonSolution {
  Vector<Scalar> values;
  /// Whether they come from `grounded_factors`.
  bool eliminated = false;
};

/// The u with (I - P) u = f - pi f, or -Q u = f - pi f, and pi u = 0. The caller means to solve
/// for `solves` functions on this chain.
template <Real Scalar>
[[nodiscard]] PoissonSolution<Scalar> find_poisson_solution(const ChainData<Scalar>& chain,
                                                            const Vector<Scalar>& f,
                                                            Index solves = 1) {
  const StationaryLaw<Scalar>& law = stationary_law(chain);
  Vector<Scalar> source = centred(law, f);
  if (largest_entry(source) == 0) {
    return {std::move(source)};
  }
  std::optional<Iterate<Scalar>> found = iterate_or_eliminate<Scalar>(
      chain.rates(), chain.monitor(), "Poisson's equation", Scalar(1e5) * epsilon<Scalar>(),
      [&](ProductBudget& budget) { return PoissonIteration<Scalar>(chain, source).run(budget); },
      [&] { return grounded_factors(chain).affordable(); }, solves);
  return {centred(law, found ? std::move(found->x) : grounded_factors(chain).solve(source)),
          !found};
}

template <Real Scalar>
[[nodiscard]] Vector<Scalar> solve_poisson(const ChainData<Scalar>& chain, const Vector<Scalar>& f,
                                           Index solves = 1) {
  return find_poisson_solution(chain, f, solves).values;
}

}  // namespace ergodic::detail
