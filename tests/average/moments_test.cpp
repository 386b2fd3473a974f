#include <array>
#include <ergodic/average/moments.hpp>

#include "support/chains.hpp"
#include "support/reference.hpp"

namespace ergodic::test::moments_test {

TEST_CASE("two states have their closed-form mean, variance and start norm") {
  const Chain chain(Eigen::Matrix2d{{.9, .1}, {.3, .7}});
  const TimeAverage average(chain, Eigen::Vector2d(0, 1), 1);
  CHECK_THAT(mean(average), WithinRel(0.25, 1e-15));
  CHECK_THAT(asymptotic_variance(average), WithinRel(0.75, 1e-14));
  CHECK(detail::moments(average.data()).variance.contains(0.1875));
  CHECK_THAT(detail::log_start_norm(average.data()), WithinRel(std::log(2.0), 1e-13));

  // 2 a b / (a + b)^3 for the rates a and b.
  const TimeAverage process(ContinuousChain(rows({{-1, 1}, {3, -3}})), std::vector{0, 1});
  CHECK_THAT(asymptotic_variance(process), WithinRel(6.0 / 64, 1e-14));
}

TEST_CASE("the asymptotic variance survives a tiny gap, a period and a large offset") {
  const TimeAverage slow(Chain(rows({{1, 1e-90}, {1e-90, 1}})), std::array{1e9, 1e9 + 1});
  CHECK_THAT(asymptotic_variance(slow), WithinRel(0.25e90, 1e-14));
  const TimeAverage rare(Chain(rows({{1, 1e-40}, {1, 0}})), values({5, 6}));
  CHECK_THAT(asymptotic_variance(rare), WithinRel(1e-40, 1e-14));
  CHECK(asymptotic_variance(TimeAverage(Chain(cycle(3, 1)), values({0, 1, 5}))) < 1e-14);
  CHECK(asymptotic_variance(TimeAverage(Chain(cycle(3, .5)), values({2, 2, 2}))) == 0);
}

TEST_CASE("an eigenfunction has the asymptotic variance of its eigenvalue") {
  for (const int spins : {6, 13}) {
    const TimeAverage average(Chain(ising_ring(spins, 0.5)), magnetisation(spins));
    const double gap = (1 - std::tanh(1.0)) / spins;
    const double variance = detail::moments(average.data()).variance.value;
    CHECK_THAT(asymptotic_variance(average), WithinRel(variance * (2 - gap) / gap, 1e-11));
    CHECK(detail::moments(average.data()).mean.contains(0));
  }
}

TEST_CASE("transient states count only for the start norm") {
  const Chain chain(rows({{.5, .5, 0}, {0, .9, .1}, {0, .3, .7}}));
  const TimeAverage average(chain, values({7, 0, 1}), 0);
  CHECK_THAT(mean(average), WithinRel(0.25, 1e-15));
  CHECK_THAT(asymptotic_variance(average), WithinRel(0.75, 1e-14));
  CHECK(detail::log_start_norm(average.data()) == HUGE_VAL);
}

TEST_CASE("a time average checks its function and its start") {
  const Chain chain(rows({{.9, .1}, {.3, .7}}));
  const auto refused = [&](const auto&... arguments) {
    return refusal<InvalidInput>([&] { return TimeAverage(chain, arguments...); });
  };
  const Eigen::VectorXd f = values({0, 1});
  CHECK_THAT(refused(values({0, 1, 2})), Mentions("f has 3 entries"));
  CHECK_THAT(refused(values({0, std::nan("")})), Mentions("nan at state 1"));
  CHECK_THAT(refused(f, 2), Mentions("state 2"));
  CHECK_THAT(refused(f, -1), Mentions("state -1"));
  CHECK_THAT(refused(f, values({.5, .6})), Mentions("sums to 1.1"));
  CHECK_THAT(refused(f, values({1.5, -.5})), Mentions("negative"));

  const Chain split(rows({{1, 0}, {0, 1}}));
  CHECK_THROWS_AS(TimeAverage(split, f), NotApplicable);
  CHECK_THAT(refusal<NotApplicable>([&] { return mean(TimeAverage(split, f, 0)); }),
             Mentions("{0}, {1}"));
}

TEST_CASE("published chains have their reference means and asymptotic variances") {
  for (const std::string quantity : {"mean", "asymptotic_variance"}) {
    for (const ReferenceRow& row : reference_rows(quantity)) {
      with_published_chain(row.chain, [&](const auto& chain) {
        const TimeAverage average(chain, reference_function(chain.states()));
        INFO(row.chain << ' ' << quantity);
        CHECK_THAT(quantity == "mean" ? mean(average) : asymptotic_variance(average),
                   WithinRel(row.value, 1e-11));
        CHECK((quantity != "mean" || detail::moments(average.data()).mean.contains(row.value)));
      });
    }
  }
}

TEST_CASE("a rare state that is slow to leave does not hide the rest from the iteration") {
  // Ising's magnetisation, with a trap on the first state that adds some 1e-21 to the variance.
  const int spins = 12;
  const int n = 1 << spins;
  Sparse p = ising_ring(spins, 0.1);
  Eigen::VectorXd f = magnetisation(spins);
  const double truth = asymptotic_variance(TimeAverage(Chain(p), f));
  p.conservativeResize(n + 1, n + 1);
  p.coeffRef(0, n) = 1e-50;
  p.coeffRef(n, 0) = 1e-16;
  p.coeffRef(n, n) = 1;
  f.conservativeResize(n + 1);
  f[n] = 1;
  CHECK_THAT(asymptotic_variance(TimeAverage(Chain(p), f)), WithinRel(truth, 1e-11));
}

TEST_CASE("the asymptotic variance keeps its digits when the chain is nearly periodic") {
  // e / (4 (1 - e)) for the chance e of staying.
  const TimeAverage average(Chain(rows({{1e-20, 1}, {1, 1e-20}})), values({0, 1}));
  CHECK_THAT(asymptotic_variance(average), WithinRel(0.25e-20, 1e-9));
}

TEST_CASE("an asymptotic variance that is all rounding is refused") {
  const Eigen::VectorXd s = Eigen::VectorXd::LinSpaced(61, -1.5, 1.5);
  const Chain well(double_well(61, 200));
  CHECK_THAT(
      refusal<NotConverged>([&] { return asymptotic_variance(TimeAverage(well, s.cwiseAbs2())); }),
      Mentions("same mean"));
  CHECK(asymptotic_variance(TimeAverage(well, s)) > 1e80);
}

TEST_CASE("wells with nearly the same mean keep their slow term on a chain that could iterate") {
  // f is the sum of two eigenfunctions, with the rates 1 + weak and 2 weak.
  static constexpr int n = 400;
  const auto variance = [](double weak, double lift) {
    Eigen::MatrixXd rates(n, n);
    Eigen::VectorXd f(n);
    for (int x = 0; x < n; ++x) {
      f[x] = (x % 2 == 0 ? 1 : -1) + (2 * x < n ? lift : -lift);
      for (int y = 0; y < n; ++y) {
        rates(x, y) = x == y ? 0 : (2 * x / n == 2 * y / n ? 1 : weak) * 2 / n;
      }
    }
    return asymptotic_variance(TimeAverage(ContinuousChain(as_generator(rates)), f));
  };
  constexpr double step = 0x1p-40;
  CHECK_THAT(variance(0.5, 1), WithinRel(2 / 1.5 + 2, 1e-12));
  CHECK_THAT(variance(1e-20, step), WithinRel(2 + step * step / 1e-20, 1e-7));
  // The step is 4,096 roundings of f.
  CHECK_THAT(variance(1e-28, step), WithinRel(2 + step * step / 1e-28, 1e-3));
  CHECK_THAT(refusal<NotConverged>([&] { return variance(1e-40, 0); }), Mentions("same mean"));
}

TEST_CASE("transient states that outlast the scalar's range leave the variance alone") {
  Eigen::MatrixXd p = birth_death(402, .7, .1);
  p.topLeftCorner(2, 3) = rows({{.9, .1, 0}, {.3, .7, 0}});
  const TimeAverage average(Chain{p}, Eigen::VectorXd::Unit(402, 1));
  CHECK_THAT(asymptotic_variance(average), WithinRel(0.75, 1e-14));
}

}  // namespace ergodic::test::moments_test
