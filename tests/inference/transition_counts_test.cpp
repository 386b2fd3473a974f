#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <ergodic/inference/transition_counts.hpp>
#include <ergodic/io/read_trajectory.hpp>

#include "support/catch.hpp"
#include "support/counted_paths.hpp"

namespace ergodic::test::transition_counts_test {

TEST_CASE("paths are counted apart, and a lag never overlaps") {
  TransitionCounts counts(3);
  counts.add_path(std::vector<int>{0, 1, 0, 1, 2});
  counts.add_path(Eigen::Vector2i(1, 1));
  CHECK(Eigen::MatrixXd(counts.matrix()) == rows({{0, 2, 0}, {1, 1, 1}, {0, 0, 0}}));
  CHECK(counts.transitions() == 5);
  CHECK(counts.exposures() == values({2, 3, 0}));
  CHECK(counts.never_left() == std::vector<Index>{2});

  TransitionCounts lagged(3, {.lag = 2});
  for (const int state : {0, 1, 2, 1, 1, 0}) {
    lagged.observe(state);
  }
  CHECK(Eigen::MatrixXd(lagged.matrix()) == rows({{0, 0, 1}, {0, 0, 0}, {0, 1, 0}}));
}

TEST_CASE("counts agree with a map as the states grow, and survive packing and merging") {
  RandomStream random(2);
  TransitionCounts counts(0, {.infer_states = true});
  std::map<std::pair<Index, Index>, std::int64_t> expected;
  for (int k = 0; k < 30'000; ++k) {
    const Index reach = k % 3 == 0 ? 1 + k / 10 : std::min(1 + k / 10, 5);
    const std::pair<Index, Index> move{below(random, reach), below(random, reach)};
    counts.add(move.first, move.second);
    ++expected[move];
  }
  REQUIRE(counts.states() > detail::CountTable::most_dense_states);
  TransitionCounts total(0, {.infer_states = true});
  total.merge_packed(counts.pack());
  total.merge(counts);
  total.merge(TransitionCounts(total));
  CHECK(total.transitions() == 4 * 30'000);
  CHECK(total.matrix().nonZeros() == static_cast<Index>(expected.size()));
  CHECK(std::all_of(expected.begin(), expected.end(), [&](const auto& entry) {
    return total.count(entry.first.first, entry.first.second) == 4 * entry.second;
  }));
  total.clear();
  CHECK(total.transitions() == 0);

  TransitionCounts huge(100'000'000);
  huge.add(99'999'999, 5);
  CHECK(huge.count(99'999'999, 5) == 1);
}

TEST_CASE("a state in the padding of the table is refused, or inferred") {
  TransitionCounts declared(3);
  CHECK_THAT(refusal<InvalidInput>([&] { declared.add(0, 3); }), Mentions("state 3"));
  CHECK_THAT(refusal<InvalidInput>([&] { declared.add(3, 0); }), Mentions("state 3"));
  CHECK(declared.transitions() == 0);
  TransitionCounts inferred(3, {.infer_states = true});
  inferred.add(0, 3);
  CHECK(inferred.states() == 4);
}

TEST_CASE("holding times are added up with the jumps") {
  ContinuousTransitionCounts counts(2);
  counts.add(0, 1, 1.5);
  counts.add_holding(1, 2);
  ContinuousTransitionCounts twice = counts;
  twice.merge_packed(counts.pack());
  CHECK(twice.exposures() == values({3, 4}));
  CHECK(twice.transitions() == 2);
  CHECK(twice.never_left() == std::vector<Index>{1});
}

TEST_CASE("refused counts leave what was there") {
  TransitionCounts counts(2);
  counts.observe(0);
  counts.observe(1);
  const std::vector<double> before = counts.pack();
  CHECK_THROWS_WITH(counts.add(0, 2), Mentions("state 2 is out of range"));
  CHECK_THROWS_WITH(counts.add(-1, 0), Mentions("state -1"));
  CHECK_THROWS_AS(counts.add(0, 1, -3), InvalidInput);
  CHECK_THROWS_AS(counts.observe(7), InvalidInput);
  CHECK_THROWS_AS(counts.add_path(std::vector<int>{0, 1, 5}), InvalidInput);
  CHECK_THROWS_WITH(counts.merge(counts), Mentions("themselves"));
  CHECK_THROWS_WITH(counts.merge(TransitionCounts(3)), Mentions("3 states"));
  CHECK_THROWS_WITH(counts.merge(TransitionCounts(2, {.lag = 2})), Mentions("lag 2"));
  CHECK_THROWS_AS(counts.merge_packed(std::vector<double>{2, 1, 0, 0, 0, 1, 4, 0, 9, 1}),
                  InvalidInput);
  CHECK(counts.pack() == before);
  counts.observe(1);
  CHECK(counts.count(1, 1) == 1);

  ContinuousTransitionCounts jumps(2);
  CHECK_THROWS_WITH(jumps.add(0, 1, -1), Mentions("holding time is -1"));
  CHECK_THROWS_AS(jumps.add(0, 1, std::nan("")), InvalidInput);
  CHECK_THROWS_WITH(jumps.add(0, 1, 1e308), Mentions("from 0 to 1e+90"));
  CHECK_THROWS_AS(jumps.add(0, 2, 1), InvalidInput);
  CHECK_THROWS_AS(jumps.merge_packed(before), InvalidInput);
  CHECK(jumps.pack() == ContinuousTransitionCounts(2).pack());
  CHECK_THROWS_AS(TransitionCounts(0), InvalidInput);
  CHECK_THROWS_AS(TransitionCounts(2, {.lag = 0}), InvalidInput);
}

TEST_CASE("the Alofi trajectory gives the published counts") {
  if (const auto path = chain_file("alofi_rain.found.csv")) {
    TransitionCounts counts(3);
    read_trajectory(*path, [&](Index state, bool /*starts_path*/) { counts.observe(state); },
                    {.column = "rain", .states = {"0", "1-5", "6+"}});
    CHECK(Eigen::MatrixXd(counts.matrix()) == rows({{362, 126, 60}, {136, 90, 68}, {50, 79, 124}}));
  }
}

}  // namespace ergodic::test::transition_counts_test
