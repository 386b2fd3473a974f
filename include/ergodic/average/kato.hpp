#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <ergodic/average/moments.hpp>
#include <ergodic/average/perturbation.hpp>
#include <ergodic/average/symmetrized.hpp>
#include <ergodic/average/tilt_family.hpp>
#include <ergodic/chain/gap.hpp>
#include <ergodic/core/rounding.hpp>

// Kato's perturbation series, as in Sections 2 and 3 of Lezaud (1998).
namespace ergodic {

/// The operator whose top eigenvalue is expanded in r.
enum class Perturbed {
  tilted,      ///< P(r) = P diag(exp(r f)), or Q + r diag(f).
  symmetrized  ///< P(r)* P(r), or (Q + Q*) / 2 + r diag(f).
};

/// What `kato_series` computes.
struct KatoOptions {
  int order = 4;                     ///< The highest power of r.
  Perturbed of = Perturbed::tilted;  ///< The operator.
};

/// Taylor coefficients of a top eigenvalue; entry n goes with r^n.
template <Real Scalar = double>
struct KatoSeries {
  std::vector<Scalar> coefficients;  ///< For f as given.
  std::vector<Scalar> centred;       ///< For f - pi f, which is what `KatoMajorant` bounds.
};

/// The paper's geometric majorant of the centred series, in the units of f.
template <Real Scalar = double>
struct KatoMajorant {
  Scalar radius;              ///< The majorant converges for |r| under this.
  Scalar convergence_radius;  ///< The series itself does for |r| under this larger r_0 of (6).
  Scalar second;              ///< The bound on the coefficient of r^2.

  /// Not under the size of the centred coefficient n.
  [[nodiscard]] Scalar coefficient(int n) const {
    using std::pow;
    if (n < 2) {
      return Scalar(n == 0 ? 1 : 0);
    }
    return detail::round_up<Scalar>(second / pow(radius, n - 2), 4);
  }

  /// Not under the closed class's top eigenvalue for f - pi f, by (11); infinite from the radius
  /// on.
  [[nodiscard]] Scalar operator()(const Scalar& r) const {
    using std::abs;
    const Scalar room = 1 - detail::round_up<Scalar>(abs(r) / radius);
    return room > 0 ? detail::round_up<Scalar>(1 + second * r * r / room, 4)
                    : detail::infinity<Scalar>();
  }
};

namespace detail {

inline void check_order(int order, const char* caller) {
  constexpr int highest = 1000;
  if (order < 0 || order > highest) {
    fail(caller, ": the order is ", order, "; it must be from 0 to ", highest);
  }
}

template <Real Scalar>
void check_coefficient(const Scalar& coefficient, int order) {
  if (!is_finite(coefficient)) {
    fail("the coefficient of order ", order, " overflows; scale f down, or ask for a lower order");
  }
}

/// The top eigenvalue's coefficients for the centred f.
template <Real Scalar>
[[nodiscard]] std::vector<Scalar> centred_series(const ChainData<Scalar>& chain,
                                                 const Vector<Scalar>& values, int order) {
  Perturbation<Scalar> series(chain, values, order - 1);
  for (int n = 1; n <= order; ++n) {
    series.extend(n < order);
    check_coefficient(series.coefficients().back(), n);
  }
  return series.coefficients();
}

template <Real Scalar>
void require_mixing_symmetrization(const ChainData<Scalar>& closed, const char* caller) {
  if (closed.time() == Time::discrete && splits_under_reversal(closed)) {
    fail<NotApplicable>(caller, ": P* P is reducible, so its top eigenvalue is not simple; ",
                        "Perturbed::tilted has a series on any irreducible chain");
  }
}

template <Real Scalar>
[[nodiscard]] KatoSeries<Scalar> kato_series(const AverageData<Scalar>& average,
                                             const KatoOptions& options) {
  check_order(options.order, "kato_series");
  const ChainData<Scalar>* chain = &recurrent_part(average.chain(), "Kato's series").chain;
  const bool discrete = chain->time() == Time::discrete;
  // P(r)* P(r) is similar to P* P diag(exp(2 r f)).
  const Scalar factor(options.of == Perturbed::symmetrized && discrete ? 2 : 1);
  if (options.of == Perturbed::symmetrized) {
    require_mixing_symmetrization(*chain, "kato_series");
    chain = symmetrized(average.chain()).chain.get();
    if (chain == nullptr) {
      fail<NotApplicable>(
          "kato_series: the symmetrised chain has entries that underflow; use a wider scalar");
    }
  }
  KatoSeries<Scalar> series{
      {}, centred_series<Scalar>(*chain, factor * recurrent_values(average), options.order)};
  series.coefficients = series.centred;
  const Scalar mean = factor * moments(average).mean.value;
  Scalar power(1);
  for (int k = 1; k <= options.order; ++k) {
    power *= mean / Scalar(k);
    for (int n = k; n <= options.order && discrete; ++n) {
      series.coefficients[n] += power * series.centred[n - k];
    }
  }
  if (!discrete && options.order > 0) {
    series.coefficients[1] = mean;
  }
  return series;
}

template <Real Scalar>
[[nodiscard]] std::vector<Scalar> asymptotic_cumulants(const AverageData<Scalar>& average,
                                                       int order) {
  check_order(order, "asymptotic_cumulants");
  const std::vector<Scalar> series = kato_series(average, {.order = order}).centred;
  std::vector<Scalar> logarithm = series;
  logarithm[0] = 0;
  for (int n = 2; n <= order && average.chain().time() == Time::discrete; ++n) {
    for (int k = 1; k < n; ++k) {
      logarithm[n] -= Scalar(k) * logarithm[k] * series[n - k] / Scalar(n);
    }
  }
  for (int n = 1; n <= order; ++n) {
    logarithm[n] = n == 1 ? moments(average).mean.value : logarithm[n];
    // The factorial alone overflows sooner than the cumulant.
    for (int k = 2; k <= n; ++k) {
      logarithm[n] *= Scalar(k);
    }
    check_coefficient(logarithm[n], n);
  }
  return logarithm;
}

template <Real Scalar>
[[nodiscard]] KatoMajorant<Scalar> kato_majorant(const AverageData<Scalar>& average, Perturbed of) {
  const ChainData<Scalar>& chain = recurrent_part(average.chain(), "Kato's series").chain;
  const bool tilted = of == Perturbed::tilted;
  if (tilted && !balance(chain).reversible) {
    fail<NotApplicable>("kato_majorant: the majorant of P(r) needs a reversible chain; ",
                        "Perturbed::symmetrized has one for others");
  }
  if (!tilted) {
    require_mixing_symmetrization(chain, "kato_majorant");
  }
  const Scalar gap =
      tilted ? spectral_gap(average.chain()).lower : multiplicative_gap(average.chain()).lower;
  // P(r)* P(r) has the majorant of P* P under the function 2 f.
  const Scalar factor(tilted ? 1 : 2);
  const Moments<Scalar>& found = moments(average);
  const Scalar size = factor * largest_deviation(found);
  return {round_down<Scalar>(gap / (5 * size), 4),
          round_down<Scalar>(gap / (size * (2 + gap / 2)), 4),
          round_up<Scalar>(factor * factor * found.variance.upper / gap, 4)};
}

}  // namespace detail

/// The Taylor series in r of the top eigenvalue, on the only closed class. It is the sum (10) of
/// Lezaud (1998), computed by a recursion that takes one Poisson solve an order.
template <Real Scalar, Time time>
[[nodiscard]] KatoSeries<Scalar> kato_series(const TimeAverage<Scalar, time>& average,
                                             const KatoOptions& options = {}) {
  return detail::kato_series(average.data(), options);
}

/// Entry n is the limit of the n-th cumulant of the sum of f over the length, which is the n-th
/// derivative of log beta_0 at 0. Entry 1 is the mean, and entry 2 the asymptotic variance.
template <Real Scalar, Time time>
[[nodiscard]] std::vector<Scalar> asymptotic_cumulants(const TimeAverage<Scalar, time>& average,
                                                       int order) {
  return detail::asymptotic_cumulants(average.data(), order);
}

/// The majorant behind Theorem 1.1, which needs a reversible chain, or with
/// `Perturbed::symmetrized` the one behind Theorem 3.3. It takes the safe ends of the gap, the mean
/// and the variance, and fails with the miss chance of that gap.
template <Real Scalar>
[[nodiscard]] KatoMajorant<Scalar> kato_majorant(const TimeAverage<Scalar, Time::discrete>& average,
                                                 Perturbed of = Perturbed::tilted) {
  return detail::kato_majorant(average.data(), of);
}

/// C(n) of Section 3.1: the terms of the sum (10), each counted with its weight 1 / p.
[[nodiscard]] inline double kato_term_count(int order) {
  detail::check_order(order, "kato_term_count");
  double count = 0;
  double term = 1;  // binomial(n - 1, p - 1) times the Catalan number p - 1
  for (int p = 1; p <= order; ++p) {
    count += term;
    term = term * (order - p) * (4 * p - 2) / (p * (p + 1));
  }
  return count;
}

}  // namespace ergodic
