#include <cmath>
#include <cstdint>
#include <initializer_list>

#include <ergodic/bounds/tightest.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/exact_tail.hpp"

namespace ergodic::test::tightest_test {

TEST_CASE("Tightest is the sharp bound on a small chain, and says so") {
  const TimeAverage average(Chain(rows({{.9, .1}, {.3, .7}})), values({0, 1}), 0);
  const Tightest bound(average);
  const Attributed length = attributed_sample_size(bound, {.deviation = 0.02, .risk = 0.05});
  CHECK(length.bound == "Sharp");
  CHECK(length.value == sample_size(bound.sharp(), {.deviation = 0.02, .risk = 0.05}));
  CHECK(length.value == sample_size(bound, {.deviation = 0.02, .risk = 0.05}));

  const Attributed chance = attributed_tail(bound, {.length = length.value, .deviation = 0.02});
  CHECK(chance.bound == "Sharp");
  CHECK(chance.value == tail(bound, {.length = length.value, .deviation = 0.02}));
  CHECK(chance.value <= 0.05);

  const Attributed width = attributed_half_width(bound, {.length = length.value, .risk = 0.05});
  CHECK(width.bound == "Sharp");
  CHECK_THAT(width.value, WithinRel(0.02, 0.005));
}

TEST_CASE("Tightest turns to Perron's bound where the sharp one may not work") {
  // A queue is seldom long, so its eigenvector has entries far under their average.
  const Eigen::MatrixXd P = birth_death(30, 0.1, 0.5);
  const Eigen::VectorXd f = Eigen::VectorXd::Unit(30, 0);
  const TimeAverage average(Chain{P}, f);
  const Tightest bound(average, {.effort = 0});
  const SampleSizeOptions<> question{.deviation = 0.1, .risk = 0.01, .side = Side::upper};
  const Attributed length = attributed_sample_size(bound, question);
  CHECK(length.bound == "Perron");
  CHECK(length.value == sample_size(Perron(average), question));
  CHECK(length.value < sample_size(bound.sharp(), question));
  CHECK(length.value >= exact_sample_size(SumLaw(P, f, stationary(average.chain())), mean(average),
                                          0.1, 0.01, Side::upper, 2 * length.value));
  CHECK(attributed_tail(bound, {.length = length.value, .deviation = 0.1, .side = Side::upper})
            .bound == "Perron");
  CHECK(attributed_half_width(bound, {.length = length.value, .risk = 0.01, .side = Side::upper})
            .bound == "Perron");
}

TEST_CASE("Tightest lies between the exact tail and Perron's bound") {
  for (int seed = 0; seed < cases(30); ++seed) {
    RandomStream random(66, seed);
    const Eigen::MatrixXd P = nasty_chain(random, 5);
    Eigen::VectorXd f(P.rows());
    for (double& value : f) {
      value = below(random, 3);
    }
    const TimeAverage average(Chain{P}, f, 0);
    const std::int64_t length = 1 + below(random, 200);
    const double level = 2 * random.uniform();
    const TailOptions<> question{.length = length, .level = level, .side = Side::lower};
    const double found = tail(Tightest(average), question);
    CAPTURE(seed);
    CHECK(found <= tail(Perron(average), question));
    CHECK(found * (1 + 1e-11) >=
          exact_tail(P, f, Eigen::VectorXd::Unit(P.rows(), 0), length, level, Side::lower));
  }
}

TEST_CASE("The rate that lets Tightest skip Perron is under the root at every tilt") {
  // Independent tosses of a coin, whose least rate is minus a relative entropy.
  const TimeAverage average(Chain(rows({{.7, .3}, {.7, .3}})), values({0, 1}), 0);
  const double least = -0.5 * std::log(0.5 / 0.3) - 0.5 * std::log(0.5 / 0.7);
  const double best_tilt = std::log(0.7 / 0.3);
  const auto rate_from = [&](std::initializer_list<double> shares) {
    detail::Flank<double> flank(average.data(), 1, 0.5);
    for (const double share : shares) {
      flank.at(share * best_tilt, 100);
    }
    return flank.least_rate();
  };
  CHECK(rate_from({0.2, 3}) <= least);
  CHECK(rate_from({0.1, 1.7, 4}) <= least);
  CHECK(rate_from({0.3, 0.6}) <= least);
  CHECK(rate_from({0.9, 1.05, 1.2}) <= least);
  CHECK(rate_from({0.9, 1.05, 1.2}) > 1.05 * least);
}

TEST_CASE("Tightest's lengths and half-widths are never above Perron's") {
  for (int seed = 0; seed < cases(12); ++seed) {
    RandomStream random(67, seed);
    const Index states = 2 + below(random, 5);
    const Eigen::VectorXd f =
        Eigen::VectorXd::NullaryExpr(states, [&] { return random.uniform(); });
    const TimeAverage average(Chain{random_dense(states, seed % 2 == 0, seed)}, f, 0);
    const Tightest bound(average, {.effort = seed % 3 == 0 ? 1.0 : 0.0});
    const SampleSizeOptions<> question{.deviation = 0.01, .risk = 0.01};
    const HalfWidthOptions<> run{.length = 10'000, .risk = 0.01, .side = Side::upper};
    CAPTURE(seed);
    CHECK(sample_size(bound, question) <= sample_size(bound.perron(), question));
    CHECK(half_width(bound, run) <= half_width(bound.perron(), run));
  }
}

TEST_CASE("Tightest's sample size outlasts a tail that is small at first and rises later") {
  const Chain sticky(rows({{1 - 1e-6, 1e-6}, {1e-6, 1 - 1e-6}}));
  const Tightest bound(TimeAverage(sticky, values({0, 1}), 0));
  CHECK(tail(bound, {.length = 1000, .level = 0.55, .side = Side::upper}) < 0.05);
  // The normal law with variance n / 4e-6, about a mean that the start lowers by 1 / 4e-6.
  const auto size = static_cast<double>(sample_size(bound, {.level = 0.55, .risk = 0.05}));
  CHECK_THAT((0.05 * size + 1 / 4e-6) / std::sqrt(size / 4e-6), WithinRel(1.645, 0.01));
}

TEST_CASE("Tightest refuses a question that has no answer") {
  const Tightest bound(TimeAverage(Chain(rows({{.9, .1}, {.3, .7}})), values({0, 1})));
  CHECK_THAT(refusal<NotApplicable>([&] {
               return sample_size(bound, {.level = 0.2, .risk = 0.05, .side = Side::upper});
             }),
             Mentions("not certainly past the mean"));
  CHECK_THAT(refusal<NotApplicable>(
                 [&] { return sample_size(bound, {.deviation = 1e-11, .risk = 0.05}); }),
             Mentions("larger deviation"));
  const Chain stuck(rows({{.5, .5, 0, 0}, {.5, .5, 1e-17, 0}, {0, 0, .5, .5}, {3e-17, 0, .5, .5}}));
  CHECK_THAT(refusal<NotApplicable>([&] {
               return sample_size(Tightest(TimeAverage(stuck, values({0, 0, 1, 1}))),
                                  {.deviation = 0.02, .risk = 0.05});
             }),
             Mentions("mixes faster"));
  CHECK(sample_size(bound, {.level = 1.5, .risk = 0.05}) == 1);
  CHECK(tail(bound, {.length = 10, .level = 1.5}) == 0);
}

}  // namespace ergodic::test::tightest_test
