#include <ergodic/chain/hitting.hpp>

#include <cmath>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/matrix_free.hpp"

namespace ergodic::test::hitting_test {

struct Passage {
  double mean = 0;
  double variance = 0;
};

/// From the first state of a walk on a line to the last: a sum of independent steps up, whose
/// moments follow from the step before with no cancellation.
Passage crossing(const Eigen::MatrixXd& P) {
  Passage total;
  long double mean = 0;
  long double square = 0;
  for (Index x = 0; x + 1 < P.rows(); ++x) {
    const long double down = x > 0 ? P(x, x - 1) : 0;
    const long double next = (1 + down * mean) / P(x, x + 1);
    square = (2 * next - 1 + down * (square + 2 * mean * next)) / P(x, x + 1);
    mean = next;
    total.mean += static_cast<double>(mean);
    total.variance += static_cast<double>(square - mean * mean);
  }
  return total;
}

TEST_CASE("hitting times across a double well are right in any order of the states") {
  RandomStream random(3);
  for (const double barrier : {2.0, 64.0, 200.0}) {
    const Eigen::MatrixXd P = double_well(61, barrier).toDense();
    const Passage exact = crossing(P.topLeftCorner(51, 51));
    const std::vector<int> name = permutation(61, random);
    const Eigen::MatrixXd shuffled = renamed(P, name);
    for (const Chain<>& chain : {Chain(shuffled), Chain(sparse(shuffled))}) {
      CHECK_THAT(hitting_times(chain, {name[50]})[name[0]], WithinRel(exact.mean, 1e-12));
      CHECK_THAT(hitting_time_variances(chain, {name[50]})[name[0]],
                 WithinRel(exact.variance, 1e-11));
    }
  }
}

TEST_CASE("a nearly constant hitting time keeps the digits of its variance") {
  const double wait = std::ldexp(1.0, -40);
  const Chain chain(birth_death(1001, 1 - wait, 0));
  CHECK_THAT(hitting_time_variances(chain, {1000})[0],
             WithinRel(1000 * wait / (1 - wait) / (1 - wait), 1e-9));
  CHECK(hitting_time_variances(Chain(cycle(9, 1)), {0}).maxCoeff() == 0);
}

TEST_CASE("hitting times in continuous time add exponential stages") {
  const ContinuousChain process(rows({{-1, 1, 0}, {0, -2, 2}, {4, 0, -4}}));
  CHECK(hitting_times(process, {2}).isApprox(values({1.5, 0.5, 0})));
  CHECK(hitting_time_variances(process, {2}).isApprox(values({1.25, 0.25, 0})));
  CHECK(hitting_times(process, {0, 1, 2, 2}).isZero());
}

TEST_CASE("a hitting time is infinite where the target may be missed") {
  // State 3 passes through the target on its way to the trap, and state 0 may go around it.
  const Chain chain(rows({{0, .5, .5, 0}, {0, 0, 1, 0}, {0, 0, 1, 0}, {0, .25, 0, .75}}));
  CHECK(hitting_times(chain, {1}) == values({INFINITY, 0, INFINITY, 4}));
  CHECK(hitting_time_variances(chain, {1}) == values({INFINITY, 0, INFINITY, 12}));
  CHECK_THAT(refusal<InvalidInput>([&] { return hitting_times(chain, {4}); }), Mentions("state 4"));
  CHECK_THAT(refusal<InvalidInput>([&] { return hitting_times(chain, {}); }), Mentions("missing"));
}

TEST_CASE("Kemeny's constant is the sum over the spectrum") {
  CHECK_THAT(kemeny_constant(Chain(cycle(30, 0.5, 0.5))), WithinRel((900 - 1) / 6.0, 1e-12));
  CHECK_THAT(kemeny_constant(Chain(cycle(30, 1))), WithinRel(14.5, 1e-12));
  CHECK_THAT(kemeny_constant(ContinuousChain(rows({{-1e-40, 1e-40}, {3e-40, -3e-40}}))),
             WithinRel(2.5e39, 1e-12));
  double sum = 0;
  for (int k = 1; k < 400; ++k) {
    sum += 1 / (0.8 - 2 * std::sqrt(0.07) * std::cos(M_PI * k / 400));
  }
  CHECK_THAT(kemeny_constant(Chain(birth_death(400, 0.7, 0.1))), WithinRel(sum, 1e-12));
  CHECK(kemeny_constant(Chain(rows({{.5, .5}, {0, 1}}))) == 0);
  CHECK_THROWS_AS(kemeny_constant(Chain(rows({{1, 0}, {0, 1}}))), NotApplicable);
  CHECK_THROWS_AS(kemeny_constant(Chain(cycle(20'001, 0.5))), InvalidInput);
}

TEST_CASE("hitting times of a matrix-free chain are those of its matrix") {
  const Sparse P = random_graph(60, 3, false);
  for (const Chain<>& chain : {Chain(moves_of(P)), Chain(products_of(P))}) {
    CHECK(hitting_times(chain, {0, 1}).isApprox(hitting_times(Chain(P), {0, 1}), 1e-9));
    CHECK(hitting_time_variances(chain, {0}).isApprox(hitting_time_variances(Chain(P), {0}), 1e-9));
  }
}

TEST_CASE("a hitting time that overflows spoils no other") {
  // State 0 goes straight to the target; the states beyond it climb away for some 1e337 steps.
  Eigen::MatrixXd P = birth_death(402, .7, .1);
  P.topLeftCorner(1, 2) = rows({{.75, .25}});
  const Eigen::VectorXd variances = hitting_time_variances(Chain(P), {1});
  CHECK_THAT(variances[0], WithinRel(12, 1e-13));
  CHECK(variances.tail(400).minCoeff() == HUGE_VAL);
  CHECK(kemeny_constant(Chain(double_well(61, 800))) == HUGE_VAL);
}

TEST_CASE("hitting times by iteration do not depend on the unit of time") {
  const Eigen::MatrixXd Q = as_generator(random_graph(60, 3, false));
  const Eigen::VectorXd truth = hitting_times(ContinuousChain(Q), {0});
  for (const double unit : {1e-200, 1e200}) {
    const ContinuousChain process(moves_of(sparse(unit * Q)));
    CHECK((unit * hitting_times(process, {0})).isApprox(truth, 1e-9));
  }
}

TEST_CASE("a nasty chain returns to a state after one over its probability") {
  RandomStream random(6);
  for (int trial = 0; trial < cases(200); ++trial) {
    const Eigen::MatrixXd P = nasty_chain(random, trial % 10 == 0 ? 30 : 8);
    const Chain chain = trial % 2 == 0 ? Chain(P) : Chain(sparse(P));
    CAPTURE(trial);
    CHECK_THAT(1 + P.row(0).dot(hitting_times(chain, {0})),
               WithinRel(1 / stationary(chain)[0], 1e-12));
  }
}

TEST_CASE("a few hundred states that mix fast keep twelve digits of their hitting times") {
  for (const Chain<>& chain :
       {Chain<>(random_dense(300, false)), Chain<>(random_graph(900, 5, false))}) {
    const Index n = chain.states();
    const Eigen::VectorXd eliminated =
        detail::KilledFactors<double>(chain.data(), {7}).solve(Eigen::VectorXd::Ones(n));
    const Eigen::VectorXd times = hitting_times(chain, {7});
    CHECK(((times - eliminated).array().abs() <= 1e-12 * eliminated.array()).all());
    CHECK_THAT(1 + (chain.matrix() * times)[7], WithinRel(1 / stationary(chain)[7], 1e-12));
  }
}

}  // namespace ergodic::test::hitting_test
