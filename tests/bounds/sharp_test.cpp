#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include <ergodic/bounds/sharp.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/exact_tail.hpp"
#include "support/matrix_free.hpp"

namespace ergodic::test::sharp_test {

/// 1 on the first third of the states.
Eigen::VectorXd first_third(Index states) {
  Eigen::VectorXd f = Eigen::VectorXd::Zero(states);
  f.head(states / 3).setOnes();
  return f;
}

void check_encloses(const Enclosure<>& ends, double exact, double width) {
  CAPTURE(exact, ends.lower, ends.upper);
  CHECK(ends.lower <= exact * (1 + 1e-11));
  CHECK(ends.upper >= exact * (1 - 1e-11));
  CHECK(ends.width() < width * exact);
}

TEST_CASE("Sharp encloses the same tail from dense, sparse and matrix-free chains") {
  // The smaller chain is squared and the larger one is stepped.
  const int states = GENERATE(12, 72);
  const Sparse P = random_graph(states, 3, false);
  const Eigen::VectorXd f = first_third(states);
  const double exact = exact_tail(P, f, Eigen::VectorXd::Unit(states, 0), 300, 0.5, Side::upper);
  const auto check = [&](const Chain<>& chain) {
    check_encloses(tail_enclosure(Sharp(TimeAverage(chain, f, 0)),
                                  {.length = 300, .level = 0.5, .side = Side::upper}),
                   exact, 1e-6);
  };
  check(Chain(P));
  check(Chain(Eigen::MatrixXd(P)));
  check(Chain(moves_of(P)));
  check(Chain(products_of(P)));
}

TEST_CASE("Sharp encloses an occupation time from stored and matrix-free generators") {
  const int states = GENERATE(6, 66);
  const Sparse Q = sparse(as_generator(random_graph(states, 3, false)));
  const Eigen::VectorXd f = first_third(states);
  const double exact =
      exact_occupation_tail(Q, f, Eigen::VectorXd::Unit(states, 0), 40, 0.6, Side::upper);
  const auto check = [&](const ContinuousChain<>& chain) {
    check_encloses(tail_enclosure(Sharp(TimeAverage(chain, f, 0), {.tolerance = 0.2}),
                                  {.length = 40, .level = 0.6, .side = Side::upper}),
                   exact, 0.4);
  };
  check(ContinuousChain(Q));
  check(ContinuousChain(products_of(Q)));
}

TEST_CASE("Stepping a large chain agrees with the exact law of the chain that it lumps to") {
  // Each state of the small chain is split into 40, and each move lands on one of two of them.
  constexpr int copies = 40;
  const bool periodic = GENERATE(false, true);
  const Eigen::MatrixXd small =
      periodic ? rows({{0, .3, 0, .7}, {.4, 0, .6, 0}, {0, .8, 0, .2}, {.9, 0, .1, 0}})
               : rows({{.5, .3, .2, 0}, {0, .6, .4, 0}, {0, .1, .2, .7}, {0, .9, .1, 0}});
  const Eigen::VectorXd small_f = values({0, 1, 2, 0});
  RandomStream random(67);
  Eigen::MatrixXd P = Eigen::MatrixXd::Zero(4 * copies, 4 * copies);
  for (Index x = 0; x < P.rows(); ++x) {
    for (Index y = 0; y < 4; ++y) {
      P(x, y + 4 * ((x / 4 + 1) % copies)) += small(x % 4, y) / 2;
      P(x, y + 4 * below(random, copies)) += small(x % 4, y) / 2;
    }
  }
  const TimeAverage average(Chain(sparse(P)), Eigen::VectorXd(small_f.replicate(copies, 1)), 0);
  const SizeBracket bracket = size_bracket(Sharp(average), {.deviation = 0.03, .risk = 0.05});
  const std::int64_t least =
      exact_sample_size(SumLaw(small, small_f, values({1, 0, 0, 0})), mean(average), 0.03, 0.05,
                        Side::both, bracket.enough * 5 / 4);
  CHECK(bracket.too_short < least);
  CHECK(least <= bracket.enough);
  CHECK(bracket.enough <= least * 103 / 100);
}

TEST_CASE("Jumping along a large slow chain agrees with the small chain that it lumps to") {
  // Each of 3 places on a slow line is a lazy ring of 170 states: too many in all to be squared
  // with this effort, and too few for the eigenvector's series.
  constexpr int ring = 170;
  const Eigen::MatrixXd small = birth_death(3, 1e-4, 2e-4);
  const Eigen::VectorXd small_f = values({0, 1, 3});
  Triplets moves;
  for (int x = 0; x < 3 * ring; ++x) {
    for (int y = 0; y < 3; ++y) {
      moves.emplace_back(x, x - x % 3 + y, y == x % 3 ? 0 : small(x % 3, y));
    }
    moves.emplace_back(x, (x + 3) % (3 * ring), 0.3);
    moves.emplace_back(x, (x + 3 * ring - 3) % (3 * ring), 0.3);
  }
  const Sparse P = with_stays(3 * ring, moves);
  const Eigen::VectorXd f = small_f.replicate(ring, 1);
  const auto check = [&](const auto& large, const auto& lumped) {
    const auto ends = [](const auto& average, const SharpOptions& options) {
      return tail_enclosure(Sharp(average, options),
                            {.length = 10'000'001, .level = 0.82, .side = Side::upper});
    };
    const Enclosure<> squared = ends(TimeAverage(lumped, small_f, 0), {.tolerance = 1e-3});
    check_encloses(ends(TimeAverage(large, f, 0), {.tolerance = 0.25, .effort = 0.05}),
                   squared.value, 0.5);
  };
  check(Chain(P), Chain(small));
  check(ContinuousChain(sparse(as_generator(P))), ContinuousChain(as_generator(small)));
}

TEST_CASE("The eigenvector's series bounds a large slow chain like the line that it lumps to") {
  constexpr int side = 24;
  const Sparse line = birth_death(side, 0.2, 0.2);
  const Eigen::VectorXd line_f = Eigen::VectorXd::LinSpaced(side, 0, 3).array().square();
  const Eigen::VectorXd f = line_f.replicate(side, 1);
  const Index start = GENERATE(0, side - 1);
  const auto check = [&](const auto& large, const auto& lumped) {
    const Sharp exact(TimeAverage(lumped, line_f, start), {.tolerance = 1e-3});
    // So little effort affords no steps.
    const Sharp bound(TimeAverage(large, f, start), {.effort = 1e-3});
    for (const Side end : {Side::upper, Side::lower}) {
      const auto ends = [&](const auto& sharp) {
        return tail_enclosure(sharp, {.length = 3'000'000, .deviation = 0.07, .side = end});
      };
      check_encloses(ends(bound), ends(exact).value, 0.5);
    }
    const auto least = size_bracket(exact, {.deviation = 0.07, .risk = 0.05});
    const auto found = size_bracket(bound, {.deviation = 0.07, .risk = 0.05});
    CHECK(found.too_short < least.enough);
    CHECK(found.enough > least.too_short);
    CHECK(found.enough < least.enough + least.enough / 6);
  };
  check(Chain(grid(side)), Chain(line));
  check(ContinuousChain(sparse(as_generator(grid(side)))), ContinuousChain(as_generator(line)));
}

TEST_CASE("The weights of Chebyshev's series give powers and their sums") {
  for (const Time time : {Time::discrete, Time::continuous}) {
    for (const double jumps : {40.0, 1001.0, 50000.0}) {
      const auto range = static_cast<std::size_t>(detail::walk_range(jumps, 33.0));
      const detail::WalkWeights<double> weights = detail::walk_weights(time, jumps, range);
      for (const double x : {-1.0, 0.2, 1 - 2 / jumps}) {
        double power = 0;
        double sum = 0;
        for (std::size_t k = 0; k < range; ++k) {
          power += weights.ends[k] * std::cos(static_cast<double>(k) * std::acos(x));
          sum += weights.visits[k] * std::cos(static_cast<double>(k) * std::acos(x));
        }
        const double exact =
            time == Time::discrete ? std::pow(x, jumps) : std::exp(jumps * (x - 1));
        CHECK_THAT(power, WithinAbs(exact, 1e-12));
        CHECK_THAT(sum, WithinAbs((1 - exact) / (1 - x), 1e-12 * jumps));
      }
    }
  }
}

TEST_CASE("Sharp encloses the chance of missing an availability that one failure can break") {
  const Eigen::MatrixXd Q = rows({{-.0011, .001, .0001}, {.5, -.5, 0}, {.1, 0, -.1}});
  const Eigen::VectorXd up = values({1, 0, 0});
  const Sharp bound(TimeAverage(ContinuousChain{Q}, up, 0));
  for (const double level : {0.999, 0.99, 0.9}) {
    check_encloses(tail_enclosure(bound, {.length = 500, .level = level, .side = Side::lower}),
                   exact_occupation_tail(Q, up, up, 500, level, Side::lower), 0.1);
  }
  // The same machine beside 20 states that do not matter is stepped, with fewer frequencies.
  Eigen::MatrixXd large = Eigen::MatrixXd::Zero(60, 60);
  for (Index x = 0; x < 60; ++x) {
    large.row(x).segment(x - x % 3, 3) = Q.row(x % 3);
    large(x, (x + 3) % 60) = 0.05;
  }
  const TimeAverage average(ContinuousChain(sparse(as_generator(large))),
                            Eigen::VectorXd(up.replicate(20, 1)), 0);
  check_encloses(tail_enclosure(Sharp(average, {.tolerance = 0.03}),
                                {.length = 500, .level = 0.99, .side = Side::lower}),
                 exact_occupation_tail(Q, up, up, 500, 0.99, Side::lower), 0.25);
}

TEST_CASE("Sharp's answers follow the units of f") {
  const Chain chain(rows({{.9, .1}, {.3, .7}}));
  const auto asked = [&](double low, double unit) {
    const TimeAverage average(chain, values({low, low + unit}), 0);
    return static_cast<double>(
        sample_size(Sharp(average), {.deviation = 0.02 * std::abs(unit), .risk = 0.05}));
  };
  const double plain = asked(0, 1);
  for (const double unit : {1e-250, 1e-100, -0.1, 3.0, 1e100}) {
    CAPTURE(unit);
    CHECK_THAT(asked(0, unit), WithinRel(plain, 0.005));
    CHECK_THAT(asked(1e6 * unit, unit), WithinRel(plain, 0.005));
  }
}

TEST_CASE("Sharp knows a constant f, a chain that never moves and a fixed cycle") {
  const Sharp constant(TimeAverage(Chain(rows({{.9, .1}, {.3, .7}})), values({2, 2})));
  CHECK(tail(constant, {.length = 5, .deviation = 0.1}) == 0);
  CHECK(tail_enclosure(constant, {.length = 5, .level = 2.0, .side = Side::upper}).lower == 1);
  CHECK(sample_size(constant, {.deviation = 0.1, .risk = 0.05}) == 1);
  CHECK(half_width(constant, {.length = 5, .risk = 0.05}) < 1e-12);

  const Sharp still(TimeAverage(Chain(rows({{1, 0}, {0, 1}})), values({0, 1}), values({.7, .3})));
  check_encloses(tail_enclosure(still, {.length = 1000, .level = 0.5, .side = Side::upper}), 0.3,
                 1e-6);

  // From state 0 the average is 1/2 + 1/(2n) at odd n, so 0.51 is last reached at n = 49.
  const Sharp flip(TimeAverage(Chain(rows({{0, 1}, {1, 0}})), values({0, 1}), 0));
  const SizeBracket bracket = size_bracket(flip, {.deviation = 0.0101, .risk = 0.05});
  CHECK(bracket.too_short == 49);
  CHECK(bracket.enough == 50);
}

TEST_CASE("Less effort gives a looser answer, and never a wrong one") {
  const Sparse P = random_graph(200, 3, false);
  const TimeAverage average(Chain{P}, first_third(200), 0);
  const auto bracket = [&](double effort) {
    return size_bracket(Sharp(average, {.tolerance = 0.05, .effort = effort}),
                        {.deviation = 0.001, .risk = 0.05});
  };
  const SizeBracket full = bracket(1);
  const SizeBracket some = bracket(3e-5);
  const SizeBracket none = bracket(0);
  CHECK(full.too_short > full.enough * 4 / 5);
  CHECK(full.enough <= some.enough);
  CHECK(some.enough <= none.enough);
  CHECK(none.enough > 3 * full.enough / 2);
  CHECK(none.too_short == 0);
}

TEST_CASE("Sharp reports its progress and can be cancelled") {
  const int states = GENERATE(10, 100);
  int reports = 0;
  bool cancel = false;
  const Chain chain(random_graph(states, 3, false), {.progress = [&](const Progress& progress) {
                      const bool ours = progress.task.find("sharp") != std::string::npos;
                      reports += ours ? 1 : 0;
                      return !(ours && cancel);
                    }});
  const Sharp bound(TimeAverage(chain, first_third(states)), {.tolerance = 0.1});
  const std::int64_t length = sample_size(bound, {.deviation = 0.01, .risk = 0.05});
  CHECK(reports > 0);
  cancel = true;
  // The last search is kept, so only a new question has anything to cancel.
  CHECK(too_short(bound, {.deviation = 0.01, .risk = 0.05}) < length);
  CHECK_THROWS_AS(sample_size(bound, {.deviation = 0.005, .risk = 0.05}), Cancelled);
  cancel = false;
  CHECK_THAT(static_cast<double>(sample_size(bound, {.deviation = 0.005, .risk = 0.05})),
             WithinRel(4 * static_cast<double>(length), 0.05));
}

TEST_CASE("Sharp refuses bad options by name") {
  const TimeAverage average(Chain(rows({{.9, .1}, {.3, .7}})), values({0, 1}));
  const auto message = [&](const SharpOptions& options) {
    return refusal<InvalidInput>([&] { return Sharp(average, options); });
  };
  CHECK_THAT(message({.tolerance = 0}), Mentions(".tolerance is 0"));
  CHECK_THAT(message({.tolerance = std::numeric_limits<double>::quiet_NaN()}),
             Mentions(".tolerance"));
  CHECK_THAT(message({.effort = -1}), Mentions(".effort is -1"));
}

}  // namespace ergodic::test::sharp_test
