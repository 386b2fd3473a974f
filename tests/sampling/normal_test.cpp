#include <cmath>
#include <numbers>
#include <vector>

#include <ergodic/sampling/normal.hpp>

#include "support/catch.hpp"
#include "support/sample_mean.hpp"

namespace ergodic::test::normal_test {

double upper_tail(double x) {
  return std::erfc(x / std::numbers::sqrt2) / 2;
}

TEST_CASE("The layers of the normal ziggurat end at height 1") {
  CHECK_THAT(detail::NormalLayers().height.back(), WithinAbs(1, 1e-11));
}

TEST_CASE("Normal draws fill bins as the error function says") {
  constexpr int draws = 10'000'000;
  constexpr int bins = 90;  // A tenth wide from -4.5 to 4.5; the outer two take the tails.
  std::vector<double> seen(bins);
  RandomStream random(1);
  for (int draw = 0; draw < draws; ++draw) {
    ++seen[std::clamp(static_cast<int>(standard_normal(random) * 10 + 45), 0, bins - 1)];
  }
  double chi_square = 0;
  for (int bin = 0; bin < bins; ++bin) {
    const double expected = draws * ((bin == 0 ? 1 : upper_tail((bin - 45) / 10.0)) -
                                     (bin == bins - 1 ? 0 : upper_tail((bin - 44) / 10.0)));
    chi_square += (seen[bin] - expected) * (seen[bin] - expected) / expected;
  }
  CHECK(chi_square < bins + 4 * std::sqrt(2 * bins));
}

TEST_CASE("The far tail of the normal sampler has the right mean") {
  constexpr double start = detail::NormalLayers::tail_start;
  RandomStream random(2);
  SampleMean tail;
  for (int draw = 0; draw < 100'000; ++draw) {
    tail.add(detail::NormalLayers::tail(random));
  }
  const double density = std::exp(-start * start / 2) / std::sqrt(2 * std::numbers::pi);
  CHECK(tail.errors_from(density / upper_tail(start)) < 4);
}

}  // namespace ergodic::test::normal_test
