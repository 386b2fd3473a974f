#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include <ergodic/bounds/sharp/complex.hpp>
#include <ergodic/chain/structure.hpp>

// The operator whose powers give E exp(z U), scaled so that errors never grow under it.
// The notation and the error analysis are those of docs/proofs/sharp.md.
namespace ergodic::detail {

/// Complex matrices and blocks of complex vectors are real ones with the real parts left of the
/// imaginary ones, so that they pass through the real kernels.
template <Real Scalar>
[[nodiscard]] Complex<Scalar> complex_at(const RowMatrix<Scalar>& block, Index x, Index column) {
  return {block(x, column), block(x, block.cols() / 2 + column)};
}

template <Real Scalar>
void set_complex(RowMatrix<Scalar>& block, Index x, Index column, const Complex<Scalar>& value) {
  block(x, column) = value.re;
  block(x, block.cols() / 2 + column) = value.im;
}

/// The widest range of log h that keeps products and squares clear of overflow and underflow.
template <Real Scalar>
[[nodiscard]] Scalar widest_log_height() {
  using std::log;
  return std::min(Scalar(-log(tiniest<Scalar>()) / 4), Scalar(200));
}

/// The least number of steps after which every closed class is back in the same cyclic class, or 1
/// where that number is large. Any stride is valid; this one lets the powers settle.
template <Real Scalar>
[[nodiscard]] Index cyclic_stride(const ChainData<Scalar>& chain) {
  constexpr Index longest = 512;
  constexpr std::size_t most_classes = 16;
  return chain.memo().get([&]() -> Index {
    const Structure& parts = structure(chain);
    Index stride = parts.irreducible() ? period(chain) : 1;
    if (!parts.irreducible() && parts.closed.size() <= most_classes) {
      for (const int closed : parts.closed) {
        stride = std::lcm(stride, period(*restrict_to_closed(chain, closed)));
        stride = std::min(stride, longest + 1);
      }
    }
    return stride <= longest ? stride : 1;
  });
}

/// B(theta) = P diag(exp(w)), or exp(t (Q + diag w)), with w = (r + i theta) g - log_rate.
/// As B(0) h <= h, each B(theta) is a contraction in the norm max |v| / h.
template <Real Scalar>
struct Contraction {
  const ChainData<Scalar>& chain;
  Vector<Scalar> excess;  ///< g, whose sum along the path is U.
  Scalar r;
  Scalar log_rate;
  Vector<Scalar> height;  ///< h, with least entry 1.
  Vector<Scalar> start;   ///< The law of X_0 over its product with h.
  Scalar log_scale;       ///< E exp(z U) = exp(log_scale + length log_rate) start . B^length 1
  Vector<Scalar> weight = height.cwiseInverse();
  Scalar largest_excess = excess.cwiseAbs().maxCoeff();
  Scalar pace = chain.exit().maxCoeff();
  Index stride = cyclic_stride(chain);
  Scalar least_excess = excess.minCoeff();
  /// In continuous time, counts only the paths that never leave the states of least excess.
  bool confined = false;

  [[nodiscard]] bool counts(Index x) const { return !confined || excess[x] == least_excess; }

  [[nodiscard]] Index states() const { return chain.states(); }
  [[nodiscard]] bool discrete() const { return chain.time() == Time::discrete; }

  [[nodiscard]] Complex<Scalar> exponent(Index x, const Scalar& theta) const {
    return {r * excess[x] - log_rate, theta * excess[x]};
  }

  /// Not below |w|, nor below the size of the terms that w is made of.
  [[nodiscard]] Scalar reach(const Scalar& theta) const {
    using std::abs;
    return (r + theta) * largest_excess + abs(log_rate);
  }

  /// The relative error of each term in a product with the chain, its factor exp(w) included.
  [[nodiscard]] Scalar rounding(const Scalar& theta) const {
    return epsilon<Scalar>() * (2 * Scalar(chain.rates().widest_row()) + 16 +
                                (discrete() ? Scalar(8 * reach(theta)) : Scalar(0)));
  }

  /// The norm of the vector with entries `entry(x)`. The floor pays for underflow.
  template <class Entry>
  [[nodiscard]] Scalar norm(const Entry& entry) const {
    using std::sqrt;
    Scalar largest = tiniest<Scalar>();
    for (Index x = 0; x < states(); ++x) {
      const Scalar square = (entry(x) * weight[x]).square();
      if (!(square <= largest)) {
        largest = is_finite(square) ? square : infinity<Scalar>();
      }
    }
    return sqrt(largest);
  }

  [[nodiscard]] Scalar column_norm(const RowMatrix<Scalar>& block, Index column) const {
    return norm([&](Index x) { return complex_at(block, x, column); });
  }
};

/// v = B^j 1 and its change y = (B - I) v, or its derivative, for a few frequencies. The change is
/// carried by itself and never found as a difference, so its error is small beside its own size:
/// that is what keeps rounding from growing in proportion to the length.
template <Real Scalar>
struct Orbit {
  struct Errors {
    Scalar value;
    Scalar change;
  };

  std::vector<Scalar> thetas;
  RowMatrix<Scalar> factors;  ///< exp(w), or the diagonal of Q + diag w.
  RowMatrix<Scalar> value;
  RowMatrix<Scalar> change;
  std::vector<Errors> errors;  ///< In the norm, for each frequency.

  [[nodiscard]] Index frequencies() const { return static_cast<Index>(errors.size()); }
};

/// Replaces each column by its product with P, the diagonal included.
template <Real Scalar>
void average_columns(const ChainData<Scalar>& chain, RowMatrix<Scalar>& block) {
  RowMatrix<Scalar> product;
  chain.rates().apply(block, product);
  for (Index x = 0; x < block.rows(); ++x) {
    add_multiple(&product(x, 0), chain.stay()[x], &block(x, 0), block.cols());
  }
  block.swap(product);
}

/// The orbit at length 0, where the change is P (exp(w) - 1) because P 1 = 1, or w.
template <Real Scalar>
[[nodiscard]] Orbit<Scalar> start_orbit(const Contraction<Scalar>& contraction,
                                        std::vector<Scalar> thetas) {
  using std::cos;
  using std::exp;
  using std::expm1;
  using std::sin;
  const auto count = static_cast<Index>(thetas.size());
  const bool discrete = contraction.discrete();
  const Index n = contraction.states();
  Orbit<Scalar> orbit{std::move(thetas), {n, 2 * count}, {n, 2 * count}, {n, 2 * count}, {}};
  for (Index x = 0; x < n; ++x) {
    const Scalar real = contraction.exponent(x, 0).re;
    const Scalar modulus = discrete ? Scalar(exp(real)) : Scalar(0);
    const Scalar gain = discrete ? Scalar(expm1(real)) : Scalar(0);
    for (Index k = 0; k < count; ++k) {
      Complex<Scalar> change = contraction.exponent(x, orbit.thetas[k]);
      Complex<Scalar> factor = change - Complex<Scalar>{contraction.chain.exit()[x], 0};
      if (discrete) {
        // The sine of half the angle keeps the digits of exp(w) - 1.
        const Scalar sine = sin(change.im / 2);
        const Complex<Scalar> turn{-2 * sine * sine, 2 * sine * cos(change.im / 2)};
        factor = Complex<Scalar>{1 + turn.re, turn.im} * modulus;
        change = {gain * (1 + turn.re) + turn.re, factor.im};
      }
      set_complex(orbit.factors, x, k, factor);
      set_complex(orbit.value, x, k, {Scalar(contraction.counts(x) ? 1 : 0), 0});
      set_complex(orbit.change, x, k, change);
    }
  }
  for (const Scalar& theta : orbit.thetas) {
    const Scalar reach = contraction.reach(theta);
    const Scalar size = discrete ? std::min(reach, Scalar(1)) : reach;
    // A confined change is left to `renew`.
    orbit.errors.push_back({0, contraction.confined
                                   ? infinity<Scalar>()
                                   : Scalar(4 * contraction.rounding(theta) * size)});
  }
  if (discrete) {
    average_columns(contraction.chain, orbit.change);
  }
  return orbit;
}

/// Starts the orbit afresh from its computed value, wherever the change found from that is more
/// accurate than the one carried. The value keeps its error, which a contraction never enlarges.
/// Without this the rounding of a large early change would be charged to every later step.
template <Real Scalar>
void renew(const Contraction<Scalar>& contraction, Orbit<Scalar>& orbit) {
  const bool discrete = contraction.discrete();
  std::vector<Index> stale;
  for (Index k = 0; k < orbit.frequencies(); ++k) {
    const Scalar& theta = orbit.thetas[k];
    const Scalar size = discrete ? Scalar(1) : Scalar(contraction.pace + contraction.reach(theta));
    const Scalar error =
        2 * contraction.rounding(theta) * size * contraction.column_norm(orbit.value, k);
    if (8 * error < orbit.errors[k].change) {
      orbit.errors[k].change = error;
      stale.push_back(k);
    }
  }
  if (stale.empty()) {
    return;
  }
  const auto weighted = [&](Index x, Index k) {
    return complex_at(orbit.factors, x, k) * complex_at(orbit.value, x, k);
  };
  RowMatrix<Scalar> moved = orbit.value;
  for (Index x = 0; x < contraction.states() && discrete; ++x) {
    for (const Index k : stale) {
      set_complex(moved, x, k, weighted(x, k));
    }
  }
  average_columns(contraction.chain, moved);
  for (Index x = 0; x < contraction.states(); ++x) {
    for (const Index k : stale) {
      const Complex<Scalar> change = discrete
                                         ? complex_at(moved, x, k) - complex_at(orbit.value, x, k)
                                         : complex_at(moved, x, k) + weighted(x, k);
      set_complex(orbit.change, x, k, contraction.counts(x) ? change : Complex<Scalar>{});
    }
  }
}

/// A way to move an orbit on. Lengths are whole numbers of ticks, held as scalars.
template <Real Scalar>
class Propagator {
 public:
  Propagator(const Propagator&) = delete;
  Propagator& operator=(const Propagator&) = delete;
  virtual ~Propagator() = default;

  /// The length of a tick: 1 in discrete time.
  [[nodiscard]] virtual Scalar tick() const = 0;
  /// How far to go from `position` before looking again whether the orbit has settled.
  [[nodiscard]] virtual Scalar leap(const Scalar& position) const = 0;
  /// The predicted operations in moving on by so many ticks.
  [[nodiscard]] virtual double cost(const Scalar& ticks) const = 0;
  virtual void advance(Orbit<Scalar>& orbit, const Scalar& ticks) = 0;

  /// The operations so far.
  [[nodiscard]] double work() const { return work_; }

 protected:
  Propagator() = default;
  void charge(double operations) { work_ += operations; }

 private:
  double work_ = 0;
};

}  // namespace ergodic::detail
