#include <cmath>
#include <cstdint>

#include <ergodic/average/log_mgf.hpp>

#include "support/catch.hpp"
#include "support/matrix_free.hpp"
#include "support/tilting.hpp"

namespace ergodic::test::log_mgf_test {

double by_steps(const Sparse& matrix, const Eigen::VectorXd& potential, Index start, int length) {
  Eigen::VectorXd v = Eigen::VectorXd::Unit(potential.size(), start);
  const Eigen::VectorXd weights = potential.array().exp();
  long double total = 0;
  for (int k = 0; k < length; ++k) {
    v = weights.cwiseProduct((matrix.transpose() * v).eval());
    total += std::log(v.sum());
    v /= v.sum();
  }
  return static_cast<double>(total);
}

TEST_CASE("log_mgf equals the plain recursion, however it gets there") {
  const Sparse absorbing = sparse(rows({{.5, .3, .2}, {0, .9, .1}, {0, 0, 1}}));
  for (const Sparse& matrix : {birth_death(5, .3, .2), absorbing, cycle(35, 1), cycle(40, .6, .4),
                               random_graph(300, 3, false)}) {
    const Eigen::VectorXd f = Eigen::VectorXd::LinSpaced(matrix.rows(), 1, -0.5);
    const TimeAverage average(Chain{matrix}, f, 1);
    for (const int length : {1, 7, 3001}) {
      for (const double r : {-0.7, 0.01, 4.0}) {
        CAPTURE(matrix.rows(), length, r);
        CHECK_THAT(log_mgf(average, length, r),
                   WithinAbs(by_steps(matrix, r * f, 1, length), 1e-12 * length));
      }
    }
    CHECK(log_mgf(average, 0, 1.0) == 0);
    CHECK(log_mgf(average, 1000, 0.0) == 0);
  }
}

TEST_CASE("log_mgf at a length of 1e12 has the closed form of independent steps") {
  const std::int64_t length = 1'000'000'000'000;
  const TimeAverage average(Chain(rows({{.75, .25}, {.75, .25}})), values({0, 1}));
  for (const double r : {1e-12, 0.5, -1000.0}) {
    CHECK_THAT(log_mgf(average, length, r), WithinRel(1e12 * std::log1p(std::expm1(r) / 4), 1e-10));
  }
  CHECK_THAT(log_mgf(average, 3, 1000), WithinRel(3 * (1000 - std::log(4)), 1e-14));
}

TEST_CASE("log_mgf in continuous time has the closed form of independent processes") {
  const auto one_copy = [](double up, double down, double r, double t) {
    const double top = top_of_two(-up, up, down, r - down);
    const double other = r - up - down - top;
    return top * t + std::log((top * std::exp((other - top) * t) - other) / (top - other));
  };
  for (const int copies : {1, 8}) {
    const Sparse generator = sparse_generator(product_chain(copies, 0.2, 0.5));
    const Eigen::VectorXd f = weighted_bits(Eigen::VectorXd::Ones(copies));
    for (const auto& chain :
         {ContinuousChain<>(generator), ContinuousChain<>(products_of(generator))}) {
      for (const double t : {0.3, 40.0, 1e12}) {
        CAPTURE(copies, t);
        CHECK_THAT(log_mgf(TimeAverage(chain, f, 0), t, 0.05),
                   WithinRel(copies * one_copy(0.2 / copies, 0.5 / copies, 0.05, t), 1e-10));
      }
    }
  }
}

TEST_CASE("log_mgf refuses a negative length and a tilt that is not a number") {
  const TimeAverage average(Chain(rows({{.9, .1}, {.2, .8}})), values({0, 1}));
  CHECK_THAT(refusal<InvalidInput>([&] { return log_mgf(average, -1, 1); }),
             Mentions("length is -1"));
  CHECK_THROWS_AS(log_mgf(average, 1, NAN), InvalidInput);
}

TEST_CASE("log_mgf waits for a start that is far from where f is not 0") {
  const Sparse drift = birth_death(2100, 0.7, 0.1);
  const Eigen::VectorXd f = Eigen::VectorXd::Unit(2100, 200);
  CHECK_THAT(log_mgf(TimeAverage(Chain(drift), f, 0), 600, 0.1),
             WithinRel(by_steps(drift, 0.1 * f, 0, 600), 1e-9));
}

TEST_CASE("log_mgf leaps along a slow chain, unless it oscillates") {
  constexpr int length = 40'001;
  for (const Sparse& matrix : {double_well(400, 4), cycle(400, .5, .5), cycle(401, .6, .3)}) {
    Eigen::VectorXd f = Eigen::VectorXd::LinSpaced(matrix.rows(), 0, 5).array().sin();
    f[7] = 2;
    CHECK_THAT(log_mgf(TimeAverage(Chain{matrix}, f, 1), length, 2e-3),
               WithinAbs(by_steps(matrix, 2e-3 * f, 1, length), 1e-9));
  }
}

TEST_CASE("A weighted leap agrees with squaring in every entry, in both kinds of time") {
  const auto check = [](const auto& chain, auto length) {
    const Eigen::VectorXd potential = Eigen::VectorXd::LinSpaced(chain.states(), -0.02, 0.01);
    const detail::StepView<double> step{chain.data(), potential};
    detail::ScaledLogs<double> leapt(Eigen::VectorXd::Zero(chain.states()));
    detail::advance(step, leapt, length, detail::Direction::backward);
    detail::ScaledLogs<double> squared = leapt;
    const auto piece = detail::weighted_leap(step, leapt, length / 2, 10 * length);
    REQUIRE(piece >= length);
    detail::advance_by_squaring(step, squared, piece, detail::Direction::backward);
    CHECK(detail::largest_entry<double>(leapt.shifted(leapt.log_scale()) -
                                        squared.shifted(squared.log_scale())) < 1e-10);
  };
  check(Chain(grid(8, 0.5)), std::int64_t{200});
  check(ContinuousChain(sparse_generator(birth_death(60, .3, .32))), 200.0);
}

}  // namespace ergodic::test::log_mgf_test
