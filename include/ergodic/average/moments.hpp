#pragma once

#include <algorithm>
#include <cmath>

#include <ergodic/average/time_average.hpp>
#include <ergodic/chain/poisson.hpp>
#include <ergodic/core/enclosure.hpp>
#include <ergodic/core/rounding.hpp>

namespace ergodic {
namespace detail {

template <Real Scalar>
struct Moments {
  Enclosure<Scalar> mean;
  /// pi (f - pi f)^2
  Enclosure<Scalar> variance;
  /// The range of f over all states.
  Scalar lowest;
  Scalar highest;
};

template <Real Scalar>
[[nodiscard]] Moments<Scalar> find_moments(const AverageData<Scalar>& average) {
  using std::abs;
  const StationaryLaw<Scalar>& law = stationary_law(average.chain());
  const Vector<Scalar>& f = average.values();
  const Vector<Scalar> deviations = centred(law, f);
  const Scalar lowest = f.minCoeff();
  const Scalar highest = f.maxCoeff();
  const Scalar span = highest - lowest;
  if (!is_finite(Scalar(span * span))) {
    fail("TimeAverage: f runs from ", lowest, " to ", highest,
         ", and its variance would overflow; scale it down");
  }
  // Probabilities and products that underflow are missing from the sums.
  const Scalar lost = Scalar(f.size()) * tiniest<Scalar>();
  const Scalar relative = law.relative_error + 8 * epsilon<Scalar>();
  const Scalar offset = abs(deviations[law.likeliest]);
  const Scalar drift =
      relative * (expectation<Scalar>(law.probabilities, deviations.cwiseAbs()) + offset) +
      lost * (span > 0 ? Scalar(span + epsilon<Scalar>()) : span);
  const Scalar mean =
      std::clamp<Scalar>(f[law.likeliest] - deviations[law.likeliest], lowest, highest);
  const Scalar mean_error = drift + epsilon<Scalar>() * abs(mean);
  const Scalar variance = expectation<Scalar>(law.probabilities, deviations.cwiseAbs2());
  const Scalar variance_error = 2 * relative * (variance + offset * offset) + drift * drift +
                                (span > 0 ? lost : 0) * (1 + span * span);
  return {{std::max<Scalar>(mean - mean_error, lowest), mean,
           std::min<Scalar>(mean + mean_error, highest)},
          {std::max<Scalar>(variance - variance_error, 0), variance, variance + variance_error},
          lowest,
          highest};
}

/// Throws `NotApplicable` if the chain has several closed classes.
template <Real Scalar>
[[nodiscard]] const Moments<Scalar>& moments(const AverageData<Scalar>& average) {
  return average.memo().get([&] {
    static_cast<void>(recurrent_part(average.chain(), "The mean"));
    return find_moments(average);
  });
}

template <Real Scalar>
[[nodiscard]] const PoissonSolution<Scalar>& solved_poisson(const AverageData<Scalar>& average) {
  return average.memo().get(
      [&] { return find_poisson_solution(average.chain(), average.values()); });
}

/// The solution u of Poisson's equation for f, with pi u = 0.
template <Real Scalar>
[[nodiscard]] const Vector<Scalar>& poisson_solution(const AverageData<Scalar>& average) {
  return solved_poisson(average).values;
}

/// The rounding of each well's sum of deviations is stretched by the time that the chain stays
/// there. Throws if that could be much of `value`, which is 2 pi(deviations u).
template <Real Scalar>
void check_variance_resolved(const ChainData<Scalar>& chain, const Vector<Scalar>& deviations,
                             const Scalar& value) {
  const Vector<Scalar> rounding = deviations.cwiseAbs() * Scalar(4 * epsilon<Scalar>());
  const Scalar noise =
      expectation<Scalar>(stationary_law(chain).probabilities.cwiseProduct(rounding),
                          grounded_factors(chain).solve(rounding));
  if (!(noise <= value / 10'000 + tiniest<Scalar>())) {
    fail<NotConverged>(
        "asymptotic_variance: f has the same mean, to rounding, on sets of states that the chain ",
        "almost never leaves, so the last digits of the input decide the answer; use a wider ",
        "scalar type, or the chain on one such set");
  }
}

/// The mean squared increment of the martingale u(X_n) + g(X_0) + ... + g(X_n-1), for the
/// deviations g. It is the asymptotic variance in discrete time, as a sum of squares.
template <Real Scalar>
[[nodiscard]] Scalar martingale_variance(const ChainData<Scalar>& chain,
                                         const Vector<Scalar>& deviations,
                                         const Vector<Scalar>& u) {
  Vector<Scalar> squares = chain.stay().cwiseProduct(deviations.cwiseAbs2());
  for_each_entry(chain.rates(), [&](Index x, Index y, const Scalar& chance) {
    const Scalar increment = deviations[x] + (u[y] - u[x]);
    squares[x] += chance * increment * increment;
  });
  return expectation(stationary_law(chain).probabilities, squares);
}

/// 2 pi((f - pi f) u), less the variance in discrete time.
template <Real Scalar>
[[nodiscard]] Scalar asymptotic_variance(const AverageData<Scalar>& average) {
  const Scalar variance = moments(average).variance.value;
  const ChainData<Scalar>& chain = average.chain();
  const StationaryLaw<Scalar>& law = stationary_law(chain);
  const Vector<Scalar> deviations = centred(law, average.values());
  const PoissonSolution<Scalar>& u = solved_poisson(average);
  const Scalar twice =
      2 * expectation<Scalar>(law.probabilities.cwiseProduct(deviations), u.values);
  if (!is_finite(twice)) {
    return infinity<Scalar>();
  }
  if (u.eliminated) {
    check_variance_resolved(chain, deviations, twice);
  }
  const Scalar found = chain.time() == Time::discrete ? Scalar(twice - variance) : twice;
  // The difference cancels in a chain that is nearly periodic.
  if (chain.time() == Time::discrete && found < variance / 1000 && chain.rates().lists_rows()) {
    return martingale_variance(chain, deviations, u.values);
  }
  return std::max<Scalar>(found, 0);
}

/// An upper bound on the logarithm of sqrt(sum q^2 / pi), for a law q.
template <Real Scalar>
[[nodiscard]] Scalar log_density_norm(const StationaryLaw<Scalar>& law, const Vector<Scalar>& q) {
  WideVector<Scalar> terms;
  for (Index x = 0; x < q.size(); ++x) {
    if (q[x] > 0) {
      if (law.weights[x] == Wide<Scalar>()) {
        return infinity<Scalar>();
      }
      terms.push_back(Wide<Scalar>(q[x]) * q[x] / law.weights[x]);
    }
  }
  const Scalar logarithm = log(accurate_sum(terms.data(), static_cast<Index>(terms.size())));
  return (logarithm * (1 + 4 * epsilon<Scalar>()) + law.relative_error + 64 * epsilon<Scalar>()) /
         2;
}

/// An upper bound on log N_q: 0 for a stationary start, infinite from a transient state.
template <Real Scalar>
[[nodiscard]] Scalar log_start_norm(const AverageData<Scalar>& average) {
  return average.memo().get([&] {
    return average.starts_stationary()
               ? Scalar(0)
               : log_density_norm(stationary_law(average.chain()), average.start());
  });
}

/// Not under max |f - pi f|.
template <Real Scalar>
[[nodiscard]] Scalar largest_deviation(const Moments<Scalar>& found) {
  return std::max(sum_up<Scalar>(found.highest, -found.mean.lower),
                  sum_up<Scalar>(found.mean.upper, -found.lowest));
}

/// Refuses a tilt whose potential is not finite.
template <Real Scalar>
void check_tilt(const AverageData<Scalar>& average, const Scalar& r, const char* caller) {
  const Scalar size = largest_entry(average.values());
  if (!is_finite(Scalar(4 * r * size))) {
    fail(caller, ": r is ", r, " and f reaches ", size, " in size; r and r f must be finite");
  }
}

}  // namespace detail

/// pi f, the limit of the time average.
template <Real Scalar, Time time>
[[nodiscard]] Scalar mean(const TimeAverage<Scalar, time>& average) {
  return detail::moments(average.data()).mean.value;
}

/// The limit of the length times the variance of the time average. Throws `NotConverged` if
/// rounding hides it, as it does for a symmetric f between wells that the chain never crosses.
template <Real Scalar, Time time>
[[nodiscard]] Scalar asymptotic_variance(const TimeAverage<Scalar, time>& average) {
  return detail::asymptotic_variance(average.data());
}

}  // namespace ergodic
