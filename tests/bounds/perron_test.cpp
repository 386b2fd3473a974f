#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <ergodic/bounds/chernoff.hpp>
#include <ergodic/bounds/perron.hpp>

#include "support/catch.hpp"
#include "support/exact_tail.hpp"
#include "support/matrix_free.hpp"
#include "support/tilting.hpp"

namespace ergodic::test::perron_test {

const Eigen::MatrixXd ladder = rows({{.8, .2, 0}, {.1, .7, .2}, {0, .4, .6}});
const Eigen::VectorXd rungs = values({0, 1, 2});

TEST_CASE("Perron's eigenvector form has its reference values") {
  const TailOptions<> question{.length = 400, .deviation = 0.25, .side = Side::upper};
  for (const auto& chain :
       {Chain<>(ladder), Chain<>(moves_of(sparse(ladder))), Chain<>(products_of(sparse(ladder)))}) {
    CHECK_THAT(tail(Perron(TimeAverage(chain, rungs), PerronForm::eigenvector), question),
               WithinAbs(0.01703, 5e-6));
    CHECK_THAT(tail(PerronEigenvector(TimeAverage(chain, rungs, 2)), question),
               WithinAbs(0.01999, 5e-6));
  }
}

TEST_CASE("Each form of Perron is the paper's formula, and the default is the least") {
  const Eigen::VectorXd law = values({.25, .5, .25});
  const Eigen::VectorXd centred = values({-1, 0, 1});
  const TimeAverage average(Chain{ladder}, rungs, 2);
  const TailOptions<> question{.length = 400, .deviation = 0.25, .side = Side::upper};
  const double nine = least_by_thirds(
      [&](double r) {
        return r + std::log(2) +
               400 * (std::log(top_by_squaring(weighted_matrix(ladder, r * centred))) - r / 4);
      },
      0, 1);
  const double section = least_by_thirds(
      [&](double r) {
        const Eigen::MatrixXd a = weighted_matrix(ladder, r * centred);
        const Eigen::MatrixXd adjoint =
            law.cwiseInverse().asDiagonal() * a.transpose() * law.asDiagonal();
        return std::log(2) + 400 * (std::log(top_by_squaring(adjoint.lazyProduct(a))) / 2 - r / 4);
      },
      0, 1);
  CHECK_THAT(log_tail(Perron(average, PerronForm::reversible), question), WithinAbs(nine, 1e-6));
  CHECK_THAT(log_tail(Perron(average, PerronForm::symmetrized), question),
             WithinAbs(section, 1e-6));
  const TimeAverage stored_sparse(Chain(sparse(ladder)), rungs, 2);
  CHECK_THAT(log_tail(Perron(stored_sparse, PerronForm::symmetrized), question),
             WithinAbs(section, 1e-6));
  CHECK(log_tail(Perron(average), question) == log_tail(PerronEigenvector(average), question));
  const TimeAverage stationary(Chain{ladder}, rungs);
  CHECK(log_tail(Perron(stationary), question) < log_tail(PerronEigenvector(stationary), question));

  // The symmetric part of this drifting cycle is the walk at half the rate each way.
  const TimeAverage round(ContinuousChain(as_generator(cycle(3, 1))), rungs);
  const double remark = least_by_thirds(
      [&](double r) {
        const Eigen::MatrixXd a =
            Eigen::MatrixXd(cycle(3, .5, .5)) + Eigen::MatrixXd((r * rungs).asDiagonal());
        return 30 * (top_by_squaring(a) - 1 - r * 1.25);
      },
      0, 2);
  CHECK_THAT(log_tail(Perron(round, PerronForm::symmetrized), {.length = 30, .level = 1.25}),
             WithinAbs(remark, 1e-6));
}

TEST_CASE("Chernoff and Perron ask for the tabulated sample sizes") {
  const TimeAverage sticky(Chain(rows({{.9, .1}, {.3, .7}})), values({0, 1}), 0);
  CHECK_THAT(static_cast<double>(sample_size(Chernoff(sticky), {.deviation = 0.02, .risk = 0.05})),
             WithinRel(13'828, 1e-3));
  const TimeAverage round(Chain(cycle(7, 0.9)), Eigen::VectorXd::Unit(7, 0).eval(), 0);
  CHECK_THAT(static_cast<double>(sample_size(Chernoff(round), {.deviation = 0.005, .risk = 0.05})),
             WithinRel(4'026, 1e-3));
}

TEST_CASE("Chernoff's bound on independent steps is the divergence, up to 1e12 of them") {
  const TimeAverage average(Chain(rows({{.5, .5}, {.5, .5}})), values({0, 1}), 0);
  for (const std::int64_t length : {std::int64_t{10}, std::int64_t{1'000'000'000'000}}) {
    const double t = 2 / std::sqrt(static_cast<double>(length));
    const double exponent =
        static_cast<double>(length) * (t * std::atanh(t) + std::log1p(-t * t) / 2);
    const double found =
        log_tail(Chernoff(average), {.length = length, .deviation = t / 2, .side = Side::upper});
    CHECK(found >= -exponent);
    CHECK(found < -exponent + 1e-5);
  }
  CHECK_THAT(tail(Chernoff(average), {.length = 10, .level = 1}), WithinRel(1.0 / 1024, 1e-9));
  CHECK(tail(Perron(average), {.length = 10, .level = 1.01}) == 0);
  CHECK(tail(Perron(average), {.length = 10, .level = 0.4, .side = Side::upper}) == 1);
}

template <Time time>
void check_above(const TimeAverage<double, time>& average,
                 const TailOptions<double, time>& question, double exact) {
  const double floor = exact * (1 - 1e-11);
  const double chernoff = tail(Chernoff(average), question);
  CHECK(chernoff >= floor);
  for (const PerronForm form :
       {PerronForm::eigenvector, PerronForm::reversible, PerronForm::symmetrized}) {
    if (detail::perron_obstacle(average.data(), form) == nullptr) {
      const double bound = tail(Perron(average, form), question);
      CHECK(bound >= floor);
      CHECK(tail(Perron(average), question) <= bound);
    }
  }
  CHECK(chernoff <= tail(PerronEigenvector(average), question));
}

TEST_CASE("No form of Perron or Chernoff falls under the exact tail") {
  int informative = 0;
  for (int turn = -1; turn < cases(120); ++turn) {
    const int k = turn < 0 ? 8684 : turn;  // In that case the bound is flat in the tilt.
    RandomStream random(11, k);
    const int n = 2 + below(random, 4);
    Eigen::MatrixXd matrix = k % 4 == 0 ? nasty_chain(random, 5) : random_dense(n, k % 2 == 0, k);
    for (Index x = 0; x < matrix.rows() && k % 4 == 1; ++x) {
      matrix.row(x) =
          (matrix.row(x).array() < matrix.row(x).maxCoeff() * 0.8).select(0, matrix.row(x));
    }
    matrix = normalized(matrix);
    const bool discrete = k % 3 != 0;
    Eigen::VectorXd f(matrix.rows());
    for (double& value : f) {
      value = below(random, discrete ? 4 : 2);
    }
    const Side side = random.uniform() < 0.5 ? Side::upper : Side::lower;
    const double share = random.uniform() < 0.15 ? 1 : 0.4 + 0.6 * random.uniform();
    const double level = (side == Side::upper ? share : 1 - share) * f.maxCoeff();
    const auto length = static_cast<int>(std::pow(200, random.uniform()));
    const Chain chain(matrix);
    const bool from_law = is_irreducible(chain) && random.uniform() < 0.5;
    const Eigen::VectorXd start = from_law ? stationary(chain) : Eigen::VectorXd::Unit(f.size(), 0);
    CAPTURE(k, matrix, f, level, length, from_law, discrete);
    double exact = 0;
    if (discrete) {
      exact = exact_tail(matrix, f, start, length, level, side);
      check_above(from_law ? TimeAverage(chain, f) : TimeAverage(chain, f, 0),
                  {.length = length, .level = level, .side = side}, exact);
    } else {
      const ContinuousChain process(as_generator(matrix));
      exact = exact_occupation_tail(as_generator(matrix), f, start, length, level, side);
      check_above(from_law ? TimeAverage(process, f) : TimeAverage(process, f, 0),
                  {.length = length, .level = level, .side = side}, exact);
    }
    informative += exact > 0 && exact < 0.1 ? 1 : 0;
  }
  CHECK(informative > cases(120) / 5);
}

TEST_CASE("Chernoff's sample size outlasts a tail that is small at first and rises later") {
  const auto check = [](const auto& average) {
    const Chernoff bound(average);
    CHECK(tail(bound, {.length = 1000, .level = 0.55, .side = Side::upper}) < 0.05);
    const SampleSizeOptions<> question{.level = 0.55, .risk = 0.05, .side = Side::upper};
    const auto size = sample_size(bound, question);
    CHECK(size <= sample_size(PerronEigenvector(average), question));
    // The normal law needs 1.645^2 / (4e-6 * 0.05^2).
    CHECK(size > 270'000'000);
  };
  const Eigen::MatrixXd sticky = rows({{1 - 1e-6, 1e-6}, {1e-6, 1 - 1e-6}});
  check(TimeAverage(Chain(sticky), values({0, 1}), 0));
  check(TimeAverage(ContinuousChain(as_generator(sticky)), values({0, 1}), 0));
}

TEST_CASE("Chernoff's sample size keeps the risk at every larger length of a periodic chain") {
  const Eigen::MatrixXd matrix = rows({{0, 1, 0}, {.3, 0, .7}, {0, 1, 0}});
  const Eigen::VectorXd f = values({0, -3, 1});
  const Chernoff bound(TimeAverage(Chain{matrix}, f, 1));
  const std::int64_t length = sample_size(bound, {.deviation = 0.1, .risk = 0.05});
  for (std::int64_t n = length; n < length + 12; ++n) {
    CHECK(tail(bound, {.length = n, .deviation = 0.1}) <= 0.05);
  }
  // On one side nothing is given away: a little earlier, one of the two parities fails.
  const std::int64_t shorter =
      sample_size(bound, {.deviation = 0.1, .risk = 0.05, .side = Side::upper}) - 3;
  const auto upper = [&](std::int64_t n) {
    return tail(bound, {.length = n, .deviation = 0.1, .side = Side::upper});
  };
  CHECK(std::max(upper(shorter), upper(shorter + 1)) > 0.05);
}

TEST_CASE("Perron works from a transient start, and with a level on several closed classes") {
  const Eigen::MatrixXd leaking = rows({{.9, .1, 0}, {0, 1, 0}, {0, 0, 1}});
  const TimeAverage average(Chain{leaking}, values({1, 0, 5}), 0);
  // The chain must stay for 100 steps, and cannot reach the best state.
  const TailOptions<> question{.length = 200, .level = 0.5, .side = Side::upper};
  const double exact = 100 * std::log(0.9);
  CHECK(log_tail(Chernoff(average), question) > exact);
  CHECK(log_tail(Perron(average), question) < exact + 5);
  CHECK(tail(Perron(average), {.length = 200, .level = 2, .side = Side::upper}) == 0);
  CHECK_THAT(refusal<NotApplicable>(
                 [&] { return tail(Perron(average), {.length = 9, .deviation = 0.1}); }),
             Mentions("2 closed classes"));
  CHECK_THAT(refusal<NotApplicable>([&] { return Perron(average, PerronForm::symmetrized); }),
             Mentions("PerronForm::eigenvector"));
  CHECK_THAT(refusal<NotApplicable>([] {
               return Perron(TimeAverage(Chain(cycle(3, .5)), rungs), PerronForm::reversible);
             }),
             Mentions("needs a reversible chain"));
}

TEST_CASE("Perron scales with a gap of 1e-30, and half_width inverts it") {
  const auto with_wells = [](double rate) {
    const ContinuousChain chain(
        as_generator(rows({{0, 1, 0, 0}, {1, 0, rate, 0}, {0, rate, 0, 1}, {0, 0, 1, 0}})));
    return Perron(TimeAverage(chain, values({0, 1, 2, 3}), 0));
  };
  const double length = sample_size(with_wells(1e-30), {.deviation = 0.1, .risk = 0.01});
  const Perron two_states(
      TimeAverage(ContinuousChain(rows({{-.5, .5}, {.5, -.5}})), values({.5, 2.5}), 0));
  CHECK_THAT(length * 1e-30,
             WithinRel(sample_size(two_states, {.deviation = 0.1, .risk = 0.01}), 1e-6));
  CHECK_THAT(half_width(with_wells(1e-30), {.length = length, .risk = 0.01}), WithinRel(0.1, 1e-6));
}

TEST_CASE("Perron and Chernoff on a large chain agree with its lumped form") {
  const int copies = 12;
  Triplets moves;
  for (int k = 0; k < copies; ++k) {
    moves.emplace_back(k, k + 1, 0.2 * (copies - k) / copies);
    moves.emplace_back(k + 1, k, 0.5 * (k + 1) / copies);
  }
  const TimeAverage small(Chain(with_stays(copies + 1, moves)),
                          Eigen::VectorXd::LinSpaced(copies + 1, 0, copies).eval(), 0);
  const TimeAverage large(Chain<>(moves_of(product_chain(copies, 0.2, 0.5))),
                          weighted_bits(Eigen::VectorXd::Ones(copies)), 0);
  const TailOptions<> question{.length = 100'000, .deviation = 0.1, .side = Side::upper};
  CHECK_THAT(log_tail(Perron(large), question), WithinRel(log_tail(Perron(small), question), 1e-3));
  CHECK_THAT(log_tail(Chernoff(large), question),
             WithinRel(log_tail(Chernoff(small), question), 1e-3));
}

TEST_CASE("The start's average of a vector is rounded up at any range") {
  const Chain chain(rows({{.5, .5, 0}, {.25, .5, .25}, {0, .5, .5}}));
  const Eigen::VectorXd f = values({0, 1, 2});
  for (const double depth : {0.0, 1e-9, 3.0, 300.0, 330.0, 400.0, 5000.0}) {
    const Eigen::VectorXd logs = values({7 - depth, 7 - 2 * depth, 7});
    const auto check = [&](const TimeAverage<>& average, long double truth) {
      CAPTURE(depth);
      const double found = detail::log_start_average(average.data(), logs);
      CHECK(found >= truth);
      CHECK(found <= truth + 1e-13 * (1 + depth));
    };
    const long double first = std::exp(logs[0] - 7.0L);
    const long double second = std::exp(logs[1] - 7.0L);
    check(TimeAverage(chain, f), 7 + std::log((first + 2 * second + 1) / 4));
    check(TimeAverage(chain, f, 0), logs[0]);
  }
}

}  // namespace ergodic::test::perron_test
