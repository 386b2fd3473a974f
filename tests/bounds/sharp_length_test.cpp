#include <cmath>
#include <cstdint>

#include <ergodic/bounds/sharp.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/exact_tail.hpp"

namespace ergodic::test::sharp_length_test {

/// Checks the bracket from state 0 against the exact least length; returns steps asked over needed.
double overhead(const Eigen::MatrixXd& P, const Eigen::VectorXd& f, double deviation, double risk,
                Side side = Side::both) {
  const TimeAverage average(Chain{P}, f, 0);
  const SizeBracket bracket =
      size_bracket(Sharp(average), {.deviation = deviation, .risk = risk, .side = side});
  const std::int64_t least =
      exact_sample_size(SumLaw(P, f, Eigen::VectorXd::Unit(f.size(), 0)), mean(average), deviation,
                        risk, side, bracket.enough * 5 / 4 + 20);
  CAPTURE(P, f.transpose(), deviation, risk, side, bracket.too_short, least, bracket.enough);
  CHECK(bracket.too_short < least);
  CHECK(least <= bracket.enough);
  const double ratio = static_cast<double>(bracket.enough) / static_cast<double>(least);
  if (least >= 1000) {
    CHECK(ratio <= 1.03);
    CHECK(static_cast<double>(bracket.too_short) >= 0.95 * static_cast<double>(least));
  }
  return ratio;
}

/// A ring with random chords. Moves only go from one of `period` groups of states to the next.
Eigen::MatrixXd ring_with_chords(RandomStream& random, int states, int period) {
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(states, states);
  const double density = random.uniform();
  for (int x = 0; x < states; ++x) {
    for (int y = (x + 1) % period; y < states; y += period) {
      if (y == (x + 1) % states || y == (x + 1 + period) % states || random.uniform() < density) {
        weights(x, y) = std::pow(30, random.uniform());
      }
    }
  }
  return normalized(weights);
}

TEST_CASE("Sharp asks for at most 3% more steps than the exact minimum on random chains") {
  for (int seed = 0; seed < cases(12); ++seed) {
    RandomStream random(64, seed);
    const int period = 1 + below(random, 5) / 2 * below(random, 2);
    const int states = period * (2 + below(random, 6 / period));
    const Eigen::MatrixXd P = ring_with_chords(random, states, period);
    Eigen::VectorXd f(states);
    for (int x = 0; x < states; ++x) {
      f[x] = x == 0 ? 0 : (x == period ? 1 : below(random, 4));
    }
    // The deviation at which the normal approximation asks for 1,100 to 2,000 steps.
    const bool rare = seed % 2 == 1;
    const double variance = asymptotic_variance(TimeAverage(Chain(P), f));
    const double deviation =
        (rare ? 4.9 : 2) * std::sqrt((variance + 1e-3) / (1100 + 900 * random.uniform()));
    CAPTURE(seed);
    overhead(P, f, deviation, rare ? 1e-6 : 0.05, seed % 3 == 2 ? Side::upper : Side::both);
  }
}

TEST_CASE("Sharp's sample size holds at every larger length, also for short runs") {
  for (int seed = 0; seed < cases(40); ++seed) {
    RandomStream random(65, seed);
    const int period = 1 + below(random, 3);
    const Eigen::MatrixXd P = ring_with_chords(random, 2 * period, period);
    Eigen::VectorXd f(P.rows());
    for (double& value : f) {
      value = below(random, 3);
    }
    CAPTURE(seed);
    overhead(P, f, 0.1 + random.uniform() / 2, 0.9 * std::pow(1e-5, random.uniform()));
  }
}

TEST_CASE("Sharp's sample size clears the last tooth of the sawtooth") {
  const Eigen::MatrixXd P = cycle(7, 0.9);
  const Eigen::VectorXd f = Eigen::VectorXd::Unit(7, 0);
  // The tail is within the risk at 2,151 steps, and above it again at 2,198.
  SumLaw law(P, f, f);
  CHECK(law.advance_to(2151).tail(1.0 / 7, 0.005, Side::both) < 0.05);
  CHECK(law.advance_to(2198).tail(1.0 / 7, 0.005, Side::both) > 0.05);
  CHECK(overhead(P, f, 0.005, 0.05) < 1.01);
}

TEST_CASE("Sharp's sample size meets the normal approximation over 1e12 steps") {
  const TimeAverage average(Chain(rows({{.9, .1}, {.3, .7}})), values({0, 1}), 0);
  const double normal = 0.75 * std::pow(1.959963984540054 / 2e-6, 2);
  for (const double tolerance : {0.1, 0.01, 0.001}) {
    const SizeBracket bracket =
        size_bracket(Sharp(average, {.tolerance = tolerance}), {.deviation = 2e-6, .risk = 0.05});
    CAPTURE(tolerance);
    CHECK(static_cast<double>(bracket.too_short) < normal);
    CHECK(static_cast<double>(bracket.enough) > normal);
    CHECK(static_cast<double>(bracket.enough - bracket.too_short) < 2.5 * tolerance * normal);
  }
}

TEST_CASE("Sharp's half-width keeps the risk and is close to the exact one") {
  const Eigen::MatrixXd P = rows({{.5, .3, .2}, {.1, .6, .3}, {.4, .1, .5}});
  const Eigen::VectorXd f = values({0, 1, 3});
  const TimeAverage average(Chain{P}, f, 0);
  SumLaw law(P, f, values({1, 0, 0}));
  for (const std::int64_t length : {1, 3, 20, 1000}) {
    law.advance_to(length);
    for (const double risk : {0.5, 0.05, 1e-9}) {
      for (const Side side : {Side::both, Side::lower}) {
        const double width =
            half_width(Sharp(average), {.length = length, .risk = risk, .side = side});
        CAPTURE(length, risk, side, width);
        CHECK(law.tail(mean(average), width, side) <= risk);
        CHECK(law.tail(mean(average), 0.99 * width - 1 / static_cast<double>(length), side) > risk);
      }
    }
  }
}

TEST_CASE("Sharp brackets the least duration in continuous time") {
  const Eigen::MatrixXd Q = rows({{-1, 1, 0}, {0, -2, 2}, {3, 1, -4}});
  const Eigen::VectorXd f = values({0, 1, 1});
  const Sharp bound(TimeAverage(ContinuousChain{Q}, f, 0));
  for (const double risk : {0.05, 1e-6}) {
    const SizeBracket bracket = size_bracket(bound, {.level = 0.7, .risk = risk});
    const auto exact = [&](double length) {
      return exact_occupation_tail(Q, f, values({1, 0, 0}), length, 0.7, Side::upper);
    };
    CHECK(exact(bracket.too_short) > risk);
    for (const double factor : {1.0, 1.01, 1.3, 2.0}) {
      CHECK(exact(factor * bracket.enough) <= risk);
    }
    CHECK(bracket.enough < 1.03 * bracket.too_short);
  }
}

TEST_CASE("Sharp sizes a run so short that the chain may never leave its start") {
  const Eigen::MatrixXd Q = rows({{-1, 1}, {1, -1}});
  const Eigen::VectorXd f = values({0, 1});
  const Eigen::VectorXd start = values({0, 1});
  const Sharp bound(TimeAverage(ContinuousChain{Q}, f, start), {.tolerance = 0.03});
  const SizeBracket bracket = size_bracket(bound, {.level = 0.8, .risk = 0.3});
  const auto exact = [&](double length) {
    return exact_occupation_tail(Q, f, start, length, 0.8, Side::upper);
  };
  CAPTURE(bracket.too_short, bracket.enough);
  CHECK(exact(bracket.too_short) > 0.3);
  for (const double factor : {1.0, 1.003, 1.02, 1.2, 2.0}) {
    CHECK(exact(factor * bracket.enough) <= 0.3);
  }
  CHECK(bracket.enough < 1.2 * bracket.too_short);
}

TEST_CASE("Sharp's sample size loses little to a large base of exact values") {
  const Chain chain(rows({{.9, .1}, {.3, .7}}));
  const std::int64_t least =
      exact_sample_size(SumLaw(rows({{.9, .1}, {.3, .7}}), values({0, 1}), values({1, 0})), 0.28125,
                        0, 0.05, Side::upper, 3000);
  for (const double base : {1e12, -1e12}) {
    const Sharp bound(TimeAverage(chain, values({base, base + 1}), 0));
    const SizeBracket bracket =
        size_bracket(bound, {.level = base + 0.28125, .risk = 0.05, .side = Side::upper});
    CHECK(bracket.too_short < least);
    CHECK(least <= bracket.enough);
    CHECK(bracket.enough <= least * 103 / 100);
  }
}

TEST_CASE("Sharp's sample size for a short queue does not depend on room that it never uses") {
  const auto bracket = [](int room) {
    const Eigen::VectorXd waiting = Eigen::VectorXd::LinSpaced(room, 0, room - 1);
    const Sharp bound(TimeAverage(Chain(birth_death(room, 0.2, 0.5)), waiting, 0));
    return size_bracket(bound, {.deviation = 0.1, .risk = 0.05, .side = Side::lower});
  };
  // The queue reaches 39 with a chance under 1e-12, so both have the same least length.
  const SizeBracket small = bracket(40);
  const SizeBracket large = bracket(200);
  CHECK(small.too_short < large.enough);
  CHECK(large.too_short < small.enough);
  CHECK(large.enough <= small.too_short * 105 / 100);
}

TEST_CASE("Sharp sizes a run of a reducible chain by the classes that its start reaches") {
  // States 1 and 2 have mean 1/2, state 3 has mean 0, and state 4 is out of reach.
  const Eigen::MatrixXd P = rows({{.9, .05, 0, .05, 0},
                                  {0, .7, .3, 0, 0},
                                  {0, .3, .7, 0, 0},
                                  {0, 0, 0, 1, 0},
                                  {0, 0, 0, 0, 1}});
  const Eigen::VectorXd f = values({1, 0, 1, 0, 5});
  const Sharp bound(TimeAverage(Chain{P}, f, 0));
  const std::int64_t asked = sample_size(bound, {.level = 0.53, .risk = 0.01, .side = Side::upper});
  const std::int64_t least = exact_sample_size(SumLaw(P, f, values({1, 0, 0, 0, 0})), 0.53, 0, 0.01,
                                               Side::upper, asked * 5 / 4);
  CHECK(least <= asked);
  CHECK(asked <= least * 103 / 100);
  CHECK_THAT(refusal<NotApplicable>([&] {
               return sample_size(bound, {.level = 0.4, .risk = 0.01, .side = Side::upper});
             }),
             Mentions("every closed class"));
}

TEST_CASE("Sharp sizes a run that enters a bad closed class with a chance under the risk") {
  // From state 0 the chain ends in 1 and 2, of mean 1/2, or with chance 0.04 in 3 and 4.
  const Eigen::MatrixXd P = rows({{.5, .48, 0, .02, 0},
                                  {0, .7, .3, 0, 0},
                                  {0, .3, .7, 0, 0},
                                  {0, 0, 0, .9, .1},
                                  {0, 0, 0, .5, .5}});
  const double sign = GENERATE(1, -1);
  const Side side = sign > 0 ? Side::upper : Side::lower;
  const Eigen::VectorXd f = sign * values({1, 0, 1, 1, 0});
  const Sharp bound(TimeAverage(Chain{P}, f, 0));
  const std::int64_t asked = sample_size(bound, {.level = 0.55 * sign, .risk = 0.05, .side = side});
  const std::int64_t least = exact_sample_size(SumLaw(P, f, values({1, 0, 0, 0, 0})), 0.55 * sign,
                                               0, 0.05, side, asked * 5 / 4);
  CHECK(least <= asked);
  CHECK(asked <= least * 103 / 100);
  CHECK_THROWS_AS(sample_size(bound, {.level = 0.55 * sign, .risk = 0.0399, .side = side}),
                  NotApplicable);
  const Sharp process(TimeAverage(ContinuousChain(as_generator(P)), f, 0));
  const double time = sample_size(process, {.level = 0.55 * sign, .risk = 0.05, .side = side});
  const double chance = exact_occupation_tail(as_generator(P), values({1, 0, 1, 1, 0}),
                                              values({1, 0, 0, 0, 0}), time, 0.55, Side::upper);
  CHECK(chance <= 0.05);
  CHECK(chance > 0.049);
}

}  // namespace ergodic::test::sharp_length_test
