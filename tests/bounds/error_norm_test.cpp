#include <cmath>
#include <cstdint>
#include <vector>

#include <ergodic/bounds/burn_in_constants.hpp>
#include <ergodic/bounds/error_norm.hpp>
#include <ergodic/bounds/path_functions.hpp>

#include "support/closed_forms.hpp"
#include "support/exact_tail.hpp"

namespace ergodic::test::error_norm_checks {

TEST_CASE("error_norm integrates the tail") {
  // One side is exp(-2 n g^2), whose moment of order p is Gamma(1 + p / 2) / (2 n)^(p / 2).
  const Hoeffding bound(Constants<>{.spectral_gap = 1, .span = 1});
  for (const double p : {1.0, 2.0, 7.5}) {
    const double integral = std::pow(std::tgamma(1 + p / 2), 1 / p) / std::sqrt(2000);
    const double found = error_norm(bound, {.length = 1000, .order = p, .side = Side::upper});
    CHECK(found >= integral);
    CHECK(found <= integral * 1.005);
  }
  CHECK_THAT(error_norm(bound, {.length = 1000}),
             WithinRel(std::sqrt((1 + std::log(2)) / 2000), 0.005));
  CHECK_THROWS_AS(error_norm(bound, {.length = 10, .order = 0.5}), InvalidInput);
  CHECK(error_norm(Hoeffding(Constants<>{.spectral_gap = 1, .span = 0}), {.length = 5}) < 1e-300);
}

TEST_CASE("bounds on moments are above the exact ones") {
  const Eigen::MatrixXd moves = rows({{.8, .2, 0}, {.1, .7, .2}, {0, .4, .6}});
  const TimeAverage average{Chain(moves), values({0, 1, 2})};
  SumLaw sums(moves, average.values(), values({.25, .5, .25}));
  for (const std::int64_t n : {1, 10, 400}) {
    sums.advance_to(n);
    double square = 0;
    for (std::int64_t sum = 0; sum <= 2 * n; ++sum) {
      const double error = static_cast<double>(sum - n) / static_cast<double>(n);
      square += static_cast<double>(sums.probability(sum)) * error * error;
    }
    const double norm = error_norm(Lezaud(average), {.length = n});
    CHECK(norm >= std::sqrt(square));
    CHECK(norm < 1.005);  // No error is above 1.
    CHECK(Paulin(average).stationary_variance(n) >= square);
    CHECK(Paulin(average, PaulinForm::pseudo_spectral_gap).stationary_variance(n) >= square);
    CHECK(Chatterjee(average).stationary_variance(n) >= square);
  }
  CHECK_THAT(Chatterjee(average).stationary_variance(400), WithinRel(0.005 / 0.243844719, 1e-7));
}

TEST_CASE("a function that changes with the step needs the absolute gap") {
  // Alternating f and 1 - f, all 20 terms are 1 with chance 0.9^19 / 2.
  const Chain chain(flip(0.9));
  const PathTailOptions<> asked{std::vector<double>(20, 1), 10, Side::upper};
  const double truth = std::pow(0.9, 19) / 2;
  CHECK(std::exp(-2.0 * 100 / 20) < truth);
  const double bound = varying_sum_tail({.absolute_gap = absolute_gap(chain)}, asked);
  CHECK(bound >= truth);
  CHECK_THAT(bound, WithinRel(std::exp(-10.0 / 9), 1e-7));
  CHECK_THAT(refusal<InvalidInput>([&] { return varying_sum_tail({.spectral_gap = 1.8}, asked); }),
             Mentions(".absolute_gap"));
  CHECK_THAT(varying_sum_tail({.absolute_gap = 1}, {.spans = {3, 0, 4}, .deviation = 4}),
             WithinRel(2 * std::exp(-32.0 / 25), 1e-12));
  CHECK_THAT(refusal<InvalidInput>([] {
               return varying_sum_tail({.absolute_gap = 1}, {.spans = {1, -1}, .deviation = 1});
             }),
             Mentions(".spans[1]"));
}

TEST_CASE("McDiarmid's inequality holds for the number of switches") {
  // The count is Binomial(399, 0.4) from any start, and one state changes it by at most 2.
  const PathTailOptions<> asked{std::vector<double>(400, 2), 60, Side::upper};
  const double truth = exact_tail(rows({{.6, .4}, {.6, .4}}), values({0, 1}), values({1, 0}), 399,
                                  0.4 + 60.0 / 399, Side::upper);
  const double bound = mcdiarmid_tail(Chain(flip(0.4)), asked);
  CHECK(bound >= truth);
  CHECK_THAT(bound, WithinRel(std::exp(-4.5 / std::pow(1.8 / 0.8, 2)), 1e-9));
  CHECK_THAT(mcdiarmid_tail({.mixing_time = 1, .log_start_norm = 5}, asked),
             WithinRel(std::exp(-0.5), 1e-9));
}

TEST_CASE("the pseudo-spectral gap shrinks the start's norm at half the tempting rate") {
  // From a state of this chain N^2 - 1 is 0.81^t, and the pseudo-spectral gap is 0.19.
  const Constants<> known{.pseudo_spectral_gap = 0.19, .log_start_norm = std::log(2) / 2};
  const auto log_distance = detail::distance_by_gaps<double, Time::discrete>(
      detail::ConstantFacts(known, Time::discrete, "test"));
  CHECK(std::pow(0.81, 2 * (20 - 1 / 0.19)) < std::pow(0.81, 20));
  CHECK(2 * log_distance(20) >= 20 * std::log(0.81));
  CHECK_THAT(2 * log_distance(20), WithinRel((20 - 1 / 0.19) * std::log(0.81), 1e-12));
}

}  // namespace ergodic::test::error_norm_checks
