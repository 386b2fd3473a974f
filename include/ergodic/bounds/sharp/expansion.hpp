#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <ergodic/average/moments.hpp>
#include <ergodic/average/perturbation.hpp>
#include <ergodic/average/tilt_curve.hpp>
#include <ergodic/bounds/sharp/track.hpp>

// Low frequencies without following the chain. The eigenvector of A(z) is 1 + z chi + ..., a Taylor
// series whose terms take one Poisson solve each and serve every frequency. It is within O(z^2) of
// exp(z chi), whose orbit is the generating function of U + chi(X_n); and that sum differs from U
// by no more than the range of chi. The errors are measured, so any terms give a true bound.
namespace ergodic::detail {

/// The largest entry of the solution of Poisson's equation: about the most that the present state
/// adds to the sum of f. Infinite if it cannot be found.
template <Real Scalar>
[[nodiscard]] Scalar memory_of(const AverageData<Scalar>& average) {
  return average.memo().get([&]() -> Scalar {
    try {
      return structure(average.chain()).irreducible() ? largest_entry(poisson_solution(average))
                                                      : infinity<Scalar>();
    } catch (const NotConverged&) {
      return infinity<Scalar>();
    }
  });
}

/// The terms of the eigenvector in powers of z `memory_of(average)`, as far as they can be found.
template <Real Scalar>
[[nodiscard]] const std::vector<Vector<Scalar>>& eigenvector_terms(
    const AverageData<Scalar>& average) {
  return average.memo().get([&] {
    constexpr int order = 14;
    Perturbation<Scalar> series(average.chain(), average.values() / memory_of(average), order);
    try {
      for (int n = 0; n < order && largest_entry(series.vectors().back()) * epsilon<Scalar>() < 1;
           ++n) {
        series.extend(true);
      }
    } catch (const NotConverged&) {
      // Fewer terms serve fewer frequencies.
    }
    return std::move(series).take_vectors();
  });
}

/// Where the series is cheap and converges fast, hands the Perron solver the eigenvector at the
/// tilt r of f, which saves it a few factorisations.
template <Real Scalar>
void suggest_eigenvector(const AverageData<Scalar>& average, const Scalar& r) {
  using std::abs;
  using std::log1p;
  const ChainData<Scalar>& chain = average.chain();
  const TiltFamily<Scalar>& family = tilt_grid(average).family();
  if (!family.is_large() || !is_finite(memory_of(average)) || !solved_poisson(average).eliminated ||
      !(3 * abs(r) * memory_of(average) < 1)) {
    return;
  }
  const std::vector<Vector<Scalar>>& terms = eigenvector_terms(average);
  Vector<Scalar> sum = Vector<Scalar>::Zero(chain.states());
  Scalar power(1);
  for (std::size_t j = 1; j < terms.size(); ++j) {
    power *= r * memory_of(average);
    add_multiple(sum.data(), power, terms[j].data(), sum.size());
  }
  if (abs(power) * largest_entry(terms.back()) < Scalar(1e-4) && largest_entry(sum) < 1) {
    const Scalar on_arrival = chain.time() == Time::discrete ? r : Scalar(0);
    for (Index x = 0; x < sum.size(); ++x) {
      sum[x] = log1p(sum[x]) + on_arrival * (average.values()[x] - average.values()[0]);
    }
    family.suggest(r, std::move(sum));
  }
}

/// The series for sign f. It borrows the average.
template <Real Scalar>
class Expansion {
 public:
  Expansion(const AverageData<Scalar>& average, int sign)
      : terms_(eigenvector_terms(average)), unit_(Scalar(sign) * memory_of(average)) {}

  /// The least and the greatest value of chi.
  [[nodiscard]] Bracket<Scalar> range() const {
    Bracket<Scalar> ends{0, 0};
    for (Index x = 0; x < terms_[0].size(); ++x) {
      ends = {std::min(ends.lower, chi(x)), std::max(ends.upper, chi(x))};
    }
    return ends;
  }

  /// The orbit of exp(z chi) at one frequency, from length 0 on. The stride must be 1.
  [[nodiscard]] Segment<Scalar> segment(const Contraction<Scalar>& contraction,
                                        const Scalar& theta) const {
    using std::abs;
    const Index n = contraction.states();
    const Complex<Scalar> z{contraction.r, theta};
    const auto eigenvector = [&, step = z * unit_](Index x) {
      Complex<Scalar> sum;
      for (std::size_t j = terms_.size(); j-- > 0;) {
        sum = sum * step + Complex<Scalar>{terms_[j][x], 0};
      }
      return sum;
    };
    const auto wanted = [&](Index x) { return (z * chi(x)).exponential(); };
    // The multiple of the eigenvector that is nearest on a sample of the states.
    Complex<Scalar> multiple;
    const Index samples = std::min<Index>(n, 251);
    for (Index k = 0; k < samples; ++k) {
      const Index x = k * n / samples;
      multiple = multiple + wanted(x) * eigenvector(x).inverse() * Scalar(1 / Scalar(samples));
    }
    Orbit<Scalar> orbit = start_orbit(contraction, {theta});
    for (Index x = 0; x < n; ++x) {
      set_complex(orbit.value, x, 0, multiple * eigenvector(x));
    }
    orbit.errors[0].change = infinity<Scalar>();
    renew(contraction, orbit);
    Segment<Scalar> found = SegmentFit<Scalar>(contraction, nullptr, orbit)(0, 0);
    const Scalar distance =
        contraction.norm([&](Index x) { return wanted(x) - complex_at(orbit.value, x, 0); });
    const Scalar error =
        distance + 8 * epsilon<Scalar>() * (1 + z.size() * reach_) * (found.size + distance);
    found.error += error;
    found.size += error;
    return found;
  }

 private:
  [[nodiscard]] Scalar chi(Index x) const {
    return terms_.size() > 1 ? Scalar(unit_ * terms_[1][x]) : Scalar(0);
  }

  const std::vector<Vector<Scalar>>& terms_;
  Scalar unit_;
  Scalar reach_ = range().upper - range().lower;
};

}  // namespace ergodic::detail
