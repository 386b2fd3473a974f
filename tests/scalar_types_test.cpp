// The library in float, long double and 50 digits. Every input is a dyadic fraction, so the closed
// forms hold to the precision of each type.

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <ergodic/ergodic.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/exact_tail.hpp"

namespace ergodic::test::scalar_types_test {

using Precise = boost::multiprecision::cpp_bin_float_50;

template <class Scalar>
Matrix<Scalar> in(const Eigen::MatrixXd& matrix) {
  Matrix<Scalar> result(matrix.rows(), matrix.cols());
  for (Index k = 0; k < matrix.size(); ++k) {
    result(k) = Scalar(matrix(k));
  }
  return result;
}

/// The relative error, in units of the scalar's precision.
template <class Scalar>
double roundings(const Scalar& found, const Precise& truth) {
  return static_cast<double>(abs(Precise(found) / truth - 1) /
                             Precise(std::numeric_limits<Scalar>::epsilon()));
}

/// Holds the truth, and has at least half the scalar's digits or the default width of 1e-8.
template <class Scalar>
bool encloses(const Enclosure<Scalar>& found, const Precise& truth) {
  const Precise width =
      std::max<Precise>(sqrt(Precise(std::numeric_limits<Scalar>::epsilon())), 1e-8);
  return Precise(found.lower) <= truth && truth <= Precise(found.upper) &&
         Precise(found.upper - found.lower) <= width * abs(truth);
}

const Eigen::MatrixXd two_states = rows({{.875, .125}, {.375, .625}});
const Eigen::MatrixXd turning = rows({{.5, .5, 0}, {0, .5, .5}, {.5, 0, .5}});

TEMPLATE_TEST_CASE("a chain's quantities have the precision of the scalar", "", float, long double,
                   Precise) {
  using Scalar = TestType;
  const Chain chain(in<Scalar>(two_states));
  const TimeAverage average(chain, Vector<Scalar>(in<Scalar>(values({0, 1}))), 0);
  CHECK(roundings(stationary(chain)[0], Precise(3) / 4) < 8);
  CHECK(roundings(mean(average), Precise(1) / 4) < 8);
  CHECK(roundings(asymptotic_variance(average), Precise(9) / 16) < 32);
  CHECK(roundings(hitting_times(chain, {1})[0], 8) < 8);
  CHECK(roundings(law_after(chain, 0, 3)[1], Precise(7) / 32) < 16);
  CHECK(roundings(dobrushin(chain), Precise(1) / 2) < 8);
  CHECK(encloses(spectral_gap(chain), Precise(1) / 2));

  // The larger root of x^2 - trace x + determinant, for P diag(1, e).
  const Precise e = exp(Precise(1));
  const Precise trace = (7 + 5 * e) / 8;
  const Precise root = (trace + sqrt(trace * trace - 2 * e)) / 2;
  CHECK(encloses(perron_root(average, Scalar(1)), root));
  CHECK(roundings(perron_root(average, Scalar(1)).value, root) < 4096);

  const Chain cycle(in<Scalar>(turning));
  CHECK(roundings(stationary(cycle)[2], Precise(1) / 3) < 8);
  CHECK(encloses(spectral_gap(cycle), Precise(3) / 4));
  CHECK(encloses(absolute_gap(cycle), Precise(1) / 2));
  CHECK(encloses(multiplicative_gap(cycle), Precise(3) / 4));
  CHECK(encloses(spectral_gap(ContinuousChain(in<Scalar>(as_generator(turning)))), Precise(3) / 4));

  const FeynmanKac model(chain, Vector<Scalar>(in<Scalar>(values({0, -1}))), 0);
  CHECK(roundings(flow(model, 2).log_normalizer, log((7 + 1 / e) / 8)) < 256);
}

TEMPLATE_TEST_CASE("bounds hold in every scalar", "", float, long double, Precise) {
  using Scalar = TestType;
  const Chain chain(in<Scalar>(two_states));
  const TimeAverage average(chain, Vector<Scalar>(in<Scalar>(values({0, 1}))), 0);
  const double exact =
      exact_tail(two_states, values({0, 1}), values({1, 0}), 400, 0.3125, Side::upper);
  const TailOptions<Scalar> question{.length = 400, .level = Scalar(0.3125), .side = Side::upper};
  const auto tail_of = [&](const auto& bound) {
    return static_cast<double>(tail(bound, question));
  };
  const double lezaud = tail_of(Lezaud(average));
  const double perron = tail_of(Perron(average));
  const double tightest = tail_of(Tightest(average));
  CHECK(lezaud < 1);
  CHECK(perron < lezaud);
  CHECK(tightest < perron);
  CHECK(tightest < 1.2 * exact);
  CHECK(exact <= tightest);

  const Enclosure<Scalar> simulated = monte_carlo_tail(
      average,
      {.length = 400, .level = Scalar(0.3125), .side = Side::upper, .replicas = 2000, .seed = 1});
  CHECK(simulated.contains(Scalar(exact)));
}

TEST_CASE("a drift that stalls BiCGSTAB in float is not taken for a well") {
  // Independent bits, too many to eliminate; f reads one.
  constexpr int bits = 15;
  constexpr int states = 1 << bits;
  constexpr float up = 1e-4F;
  const auto rates = detail::sparse_from_entries<float>(states, states, [](auto add) {
    for (int x = 0; x < states; ++x) {
      float exit = 0;
      for (int bit = 1; bit < states; bit *= 2) {
        const float rate = (x & bit) != 0 ? 1 : up;
        add(x, x ^ bit, rate);
        exit += rate;
      }
      add(x, x, -exit);
    }
  });
  const Eigen::VectorXf f = Eigen::Vector2f(0, 1).replicate(states / 2, 1);
  CHECK_THAT(asymptotic_variance(TimeAverage(ContinuousChain<float>(rates), f)),
             WithinRel(2 * up / std::pow(1 + up, 3.0F), 1e-4F));
}

}  // namespace ergodic::test::scalar_types_test
