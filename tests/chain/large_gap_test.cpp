#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include <ergodic/chain/gap.hpp>

#include "support/gaps.hpp"

namespace ergodic::test::large_gap_test {

using std::numbers::pi;

TEST_CASE("a tiny gap survives in a large chain that is not reversible") {
  const Sparse slow = sparse(rows({{0, 1e-100}, {3e-100, 0}}));
  const Enclosure small = spectral_gap(ContinuousChain(side_by_side(slow, cycle(150, .7))));
  check_gap(small, 4e-100);
  CHECK(small.miss_chance == 0);
  const Enclosure large = spectral_gap(ContinuousChain(side_by_side(slow, cycle(1500, .7))));
  check_gap(large, 4e-100, 1e-3);
  CHECK(large.miss_chance <= 1e-6);
}

TEST_CASE("a large chain's tiny gap has nine digits in any order of the states") {
  for (const double rate : {1e-7, 1e-15, 1e-100}) {
    CAPTURE(rate);
    // Two slow modes lie close together, far under the grid's.
    const Sparse slow = side_by_side(sparse(rows({{0, rate}, {3 * rate, 0}})),
                                     sparse(rows({{0, 2 * rate}, {2.001 * rate, 0}})));
    const Sparse ordered = side_by_side(slow, grid(24));
    RandomStream random(3);
    const std::vector<int> name = permutation(ordered.rows(), random);
    Triplets entries;
    for (int y = 0; y < ordered.cols(); ++y) {
      for (Sparse::InnerIterator entry(ordered, y); entry; ++entry) {
        entries.emplace_back(name[entry.row()], name[y], entry.value());
      }
    }
    Sparse shuffled(ordered.rows(), ordered.cols());
    shuffled.setFromTriplets(entries.begin(), entries.end());
    const ContinuousChain chain(shuffled);
    check_gap(spectral_gap(chain), 4 * rate, 1e-3);
    CHECK_THAT(spectral_gap(chain).value, WithinRel(4 * rate, 1e-9));
    check_gap(spectral_gap(chain, {.relative_width = 1e-7}), 4 * rate, 1e-7);
  }
}

TEST_CASE("a tiny gap that stands alone is certified to nine digits with no chance of missing") {
  for (const double rate : {1e-7, 1e-100}) {
    const Sparse slow = sparse(rows({{0, rate}, {3 * rate, 0}}));
    const Enclosure gap =
        spectral_gap(ContinuousChain(side_by_side(slow, grid(40))), {.relative_width = 1e-9});
    check_gap(gap, 4 * rate, 1e-9);
    CHECK(gap.miss_chance == 0);
  }
}

TEST_CASE("two rates whose product underflows leave the absolute gap right") {
  const double rate = 1e-290;
  Eigen::MatrixXd matrix = side_by_side(birth_death(12, .3, .1), cycle(12, rate, rate / 2));
  matrix.diagonal().array() += 1;
  RandomStream random(3);
  const Chain chain(sparse(renamed(matrix, permutation(matrix.rows(), random))));
  // This near to underflow, what it may have lost takes up the last digit of the width.
  check_gap(absolute_gap(chain), 1.5 * rate * versine(2 * pi / 12), 1e-7);
}

TEST_CASE("a large dense chain's gaps are certified by factors") {
  const int states = 530;
  const Chain chain(
      Eigen::MatrixXd(Eigen::MatrixXd(cycle(states, .5, .5)).array() / 2 + .5 / states));
  check_gap(spectral_gap(chain), .5 + versine(2 * pi / states) / 2);
  check_gap(absolute_gap(chain), .5);
}

TEST_CASE("a gap that equals every other eigenvalue is not lost to the shift") {
  for (const int states : {17, 60, 300}) {
    const Eigen::RowVectorXd law = random_dense(states, false).row(0);
    for (const double fresh : {1.0, 0.3, 1e-9}) {
      CAPTURE(states, fresh);
      Eigen::MatrixXd matrix = fresh * law.replicate(states, 1);
      matrix.diagonal().array() += 1 - fresh;
      for (const Chain<double>& chain : {Chain(matrix), Chain(sparse(matrix))}) {
        check_gap(spectral_gap(chain), fresh);
        check_gap(absolute_gap(chain), fresh);
      }
    }
  }
}

TEST_CASE("one pair out of balance is seen anywhere in a dense matrix") {
  Eigen::MatrixXd rates = as_generator(random_dense(39, true));
  rates(3, 20) = rates(20, 3) = 0;
  REQUIRE(is_reversible(ContinuousChain(as_generator(rates))));
  for (Index x = 0; x < rates.rows(); ++x) {
    for (Index y = 0; y < rates.rows(); ++y) {
      Eigen::MatrixXd changed = rates;
      changed(x, y) = changed(x, y) * (1 + 1e-12) + 1e-200;
      CAPTURE(x, y);
      CHECK(is_reversible(ContinuousChain(as_generator(changed))) == (x == y));
    }
  }
}

TEST_CASE("gaps of grids and lines are certified by elimination") {
  for (const int side : {11, 21, 44, 51, 100}) {
    CAPTURE(side);
    const Enclosure gap = spectral_gap(Chain(grid(side)));
    check_gap(gap, .4 * versine(pi / side), side * side <= 2000 ? 1e-8 : 1e-3);
    CHECK(gap.miss_chance == 0);
  }
  check_gap(spectral_gap(Chain(birth_death(100'000, .3, .3))), .6 * versine(pi / 100'000));
}

TEST_CASE("factors that fit only as symmetric ones are planned, and never made in full") {
  using detail::EliminationPlan;
  // A box of four dimensions. The law spans 1e330 along its length, so the flows underflow.
  const Sparse edge = birth_death(12, .1, .1);
  const ContinuousChain box(
      side_by_side(birth_death(56, 1e-7, .1), side_by_side(edge, side_by_side(edge, edge))));
  const detail::Operator<double>& rates = box.data().rates();
  const detail::RootLaw<double> root(box.data());
  const Index last = root.law().likeliest;
  CHECK_FALSE(EliminationPlan(rates, last, detail::Search::thorough).affordable());

  const EliminationPlan plan(rates, last, detail::Search::thorough, true);
  REQUIRE(plan.affordable());
  REQUIRE(plan.entries() > EliminationPlan::most_entries);
  CHECK_FALSE(detail::Green<double>(plan, {rates, true}, root, box.data().monitor()).usable());
}

TEST_CASE("a chain too tangled to eliminate gets its lower end from the random start") {
  const double truth = (1 - std::tanh(1.0)) / 13;
  const Chain chain(ising_ring(13, .5));
  const Enclosure gap = spectral_gap(chain);
  check_gap(gap, truth, 1e-3);
  CHECK(gap.miss_chance == 1e-6);
  check_gap(absolute_gap(chain), truth, 1e-3);
  // Rounding hides a component this small from any one run.
  const Enclosure surer = spectral_gap(chain, {.miss_chance = 1e-30});
  check_gap(surer, truth, 1e-3);
  CHECK(surer.miss_chance == 1e-30);
  check_gap(spectral_gap(chain, {.relative_width = 1e-6, .seed = 2}), truth, 1e-6);

  const Enclosure estimate = spectral_gap(chain, {.certify = false});
  CHECK(estimate.lower == 0);
  CHECK(estimate.miss_chance == 0);
  CHECK(estimate.upper >= truth);
  CHECK_THAT(estimate.upper, WithinRel(truth, 1e-7));
}

TEST_CASE("the progress of a long gap rises through each task") {
  std::string task;
  double fraction = 0;
  double highest = 0;
  const auto listen = [&](const Progress& progress) {
    CHECK((progress.task != task || progress.fraction >= fraction));
    task = progress.task;
    fraction = progress.fraction;
    highest = std::max(highest, fraction);
    return true;
  };
  CHECK(spectral_gap(Chain(random_graph(10'000, 4, true), {.progress = listen})).lower > 0);
  CHECK(highest > 0.5);
}

}  // namespace ergodic::test::large_gap_test
