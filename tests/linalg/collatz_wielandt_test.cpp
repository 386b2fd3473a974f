#include <algorithm>
#include <cmath>

#include <ergodic/core/random.hpp>
#include <ergodic/linalg/perron/collatz_wielandt.hpp>

#include "support/catch.hpp"

namespace ergodic::test::collatz_wielandt_test {

using Eigen::VectorXd;

/// Whole packs and some states left over.
constexpr Index states = 11;

/// Multiples of 1 / 256, whose sums are exact.
RowMatrix<double> random_rates(RandomStream& random) {
  RowMatrix<double> rates(states, states);
  for (double& rate : rates.reshaped()) {
    rate = std::ceil(16 * random.uniform()) / 256;
  }
  rates.diagonal().setZero();
  return rates;
}

detail::LocalGrowth<double> measured(Time time, const RowMatrix<double>& rates,
                                     const VectorXd& potential, const VectorXd& logs) {
  const VectorXd exit = rates.rowwise().sum();
  const VectorXd stay = 1 - exit.array();
  return {{time, detail::DenseOperator<double>(rates), exit, stay, {}, 0, {}, {}}, potential, logs};
}

TEST_CASE("The extremes of the local growth are enclosed in each of its three forms") {
  RandomStream random(5);
  for (int k = 0; k < cases(40); ++k) {
    const Time time = k % 2 == 0 ? Time::discrete : Time::continuous;
    const RowMatrix<double> rates = random_rates(random);
    for (const double range : {1e-200, 1e-9, 0.999999, 1.0, 354.1, 354.3, 600.0}) {
      const auto draw = [&] { return -range * random.uniform(); };
      const VectorXd potential = VectorXd::NullaryExpr(states, draw);
      VectorXd logs = VectorXd::NullaryExpr(states, draw);
      logs[k % states] = 0;
      logs[(k + 1) % states] = -range;
      long double least = HUGE_VALL;
      long double greatest = -HUGE_VALL;
      for (Index x = 0; x < states; ++x) {
        long double change = 0;
        for (Index y = 0; y < states; ++y) {
          change += rates(x, y) * std::expm1(static_cast<long double>(logs[y]) - logs[x]);
        }
        const long double growth =
            potential[x] + (time == Time::discrete ? std::log1p(change) : change);
        least = std::min(least, growth);
        greatest = std::max(greatest, growth);
      }
      const detail::LocalGrowth<double> found = measured(time, rates, potential, logs);
      CAPTURE(k, range);
      CHECK((found.lower() <= least && least - found.lower() < 1e-11 * (greatest - least)));
      CHECK((found.upper() >= greatest && found.upper() - greatest < 1e-11 * (greatest - least)));
    }
  }
}

TEST_CASE("A NaN in any state leaves the local growth unbounded") {
  RandomStream random(6);
  const RowMatrix<double> rates = random_rates(random);
  for (const Time time : {Time::discrete, Time::continuous}) {
    for (const double range : {0.0, 0.5, 5.0, 600.0}) {
      for (Index x = 0; x < states; ++x) {
        // The potential's NaN stays in one lane, and the vector's spreads.
        const VectorXd sound = VectorXd::LinSpaced(states, -range, 0);
        VectorXd broken = sound;
        broken[x] = NAN;
        CAPTURE(range, x);
        for (const auto& found :
             {measured(time, rates, broken, sound), measured(time, rates, sound, broken)}) {
          CHECK((found.lower() == -HUGE_VAL && found.upper() == HUGE_VAL));
        }
      }
    }
  }
}

}  // namespace ergodic::test::collatz_wielandt_test
