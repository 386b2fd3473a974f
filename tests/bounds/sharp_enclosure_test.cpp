#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>

#include <ergodic/bounds/sharp.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/exact_tail.hpp"

namespace ergodic::test::sharp_enclosure_test {

/// The dynamic programs are good to about this.
constexpr double oracle_error = 1e-11;

/// Ill-conditioned, or with few edges and so often reducible, periodic or absorbing.
Eigen::MatrixXd any_chain(RandomStream& random) {
  if (below(random, 3) == 0) {
    return nasty_chain(random, 6);
  }
  const int n = 1 + below(random, 6);
  const int moves = 1 + below(random, 4);
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(n, n);
  for (int x = 0; x < n; ++x) {
    for (int k = below(random, 2); k <= moves; ++k) {
      weights(x, below(random, n)) += 0.02 + random.uniform();
    }
  }
  return normalized(weights);
}

Eigen::VectorXd any_start(RandomStream& random, Index states) {
  Eigen::VectorXd start = Eigen::VectorXd::Unit(states, below(random, states));
  for (int more = below(random, 3); more > 0; --more) {
    start[below(random, states)] += std::pow(random.uniform(), 8);
  }
  return start / start.sum();
}

Eigen::VectorXd whole_values(RandomStream& random, Index states, int count) {
  Eigen::VectorXd f(states);
  std::generate(f.begin(), f.end(), [&] { return below(random, count); });
  return f;
}

Side any_side(RandomStream& random) {
  return below(random, 2) == 0 ? Side::upper : Side::lower;
}

SharpOptions any_options(RandomStream& random) {
  constexpr std::array tolerances{0.01, 0.01, 0.01, 0.1, 1.0};
  return {.tolerance = tolerances[below(random, tolerances.size())]};
}

/// Both questions against the exact tail. True if the enclosure is within the tolerance's aim.
template <Time time>
bool check(const Sharp<double, time>& bound, const TailOptions<double, time>& question,
           double exact) {
  const Enclosure<> ends = tail_enclosure(bound, question);
  const double bounded = tail(bound, question);
  CAPTURE(exact, ends.lower, ends.upper, bounded);
  CHECK(ends.lower <= exact * (1 + oracle_error));
  CHECK(ends.upper >= exact * (1 - oracle_error));
  CHECK(bounded >= exact * (1 - oracle_error));
  CHECK(ends.contains(ends.value));
  return exact < 1e-300 || ends.upper <= ends.lower * (1 + 4 * bound.options().tolerance);
}

TEST_CASE("Sharp encloses the exact tail of a whole-valued f") {
  const int count = cases(120);
  int tight = 0;
  for (int seed = 0; seed < count; ++seed) {
    RandomStream random(61, seed);
    const Eigen::MatrixXd P = any_chain(random);
    const Eigen::VectorXd f =
        whole_values(random, P.rows(), 2 + below(random, 4)).array() - below(random, 4);
    const Eigen::VectorXd start = any_start(random, P.rows());
    const auto length = static_cast<std::int64_t>(std::pow(500, random.uniform()));
    const double anywhere = f.minCoeff() + (f.maxCoeff() - f.minCoeff()) * random.uniform();
    const auto n = static_cast<double>(length);
    const std::array levels{anywhere, anywhere, std::round(anywhere * n) / n, f.minCoeff(),
                            f.maxCoeff()};
    const double level = levels[below(random, levels.size())];
    const Side side = any_side(random);
    CAPTURE(seed, P, f.transpose(), start.transpose(), length, level, side);
    tight += check(Sharp(TimeAverage(Chain(P), f, start), any_options(random)),
                   {.length = length, .level = level, .side = side},
                   exact_tail(P, f, start, length, level, side));
  }
  CHECK(tight > 0.85 * count);
}

TEST_CASE("Sharp encloses the exact tail of random chains that are too large to square") {
  for (int seed = 0; seed < cases(4); ++seed) {
    RandomStream random(66, seed);
    const int n = 60 + below(random, 30);
    // A slow line, or a drift along it with random leaps; some states may never be seen again.
    const bool leaps = seed % 2 == 1;
    Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(n, n);
    for (int x = 0; x < n; ++x) {
      weights(x, std::min(x + 1, n - 1)) += 1;
      weights(x, leaps ? below(random, n) : std::max(x - 1, 0)) += 0.5 + random.uniform();
    }
    const Eigen::MatrixXd P = normalized(weights);
    const Eigen::VectorXd f = whole_values(random, n, 3);
    const Eigen::VectorXd start = any_start(random, n);
    const std::int64_t length = 1 + below(random, 200);
    const double level = 0.5 + random.uniform();
    const Side side = any_side(random);
    CAPTURE(seed, length, level, side);
    check(Sharp(TimeAverage(Chain(P), f, start)), {.length = length, .level = level, .side = side},
          exact_tail(P, f, start, length, level, side));
  }
}

TEST_CASE("A frequency from the eigenvector's series is within its error of plain products") {
  RandomStream random(83);
  for (int k = 0; k < cases(12); ++k) {
    const Eigen::MatrixXd P = k % 2 == 0 ? Eigen::MatrixXd(birth_death(9, .3, .25))
                                         : Eigen::MatrixXd(random_graph(9, 1, false, k));
    const Eigen::VectorXd f = Eigen::VectorXd::NullaryExpr(9, [&] { return random.uniform(); });
    const TimeAverage average(Chain{P}, f, 2);
    const int sign = k % 4 < 2 ? 1 : -1;
    const double unit = 1 / detail::memory_of(average.data());
    const std::complex<double> z(0.05 * unit, random.uniform() * unit);
    detail::Flank<double> flank(average.data(), sign, 0.5 * sign);
    const auto contraction = flank.contraction(z.real(), 200);
    REQUIRE(contraction);
    const auto segment =
        detail::Expansion<double>(average.data(), sign).segment(*contraction, z.imag());
    const Eigen::VectorXd chi = sign * P * detail::poisson_solution(average.data());
    const Eigen::VectorXcd weights = (z * (sign * (f.array() - 0.5)) - contraction->log_rate).exp();
    Eigen::VectorXcd v = (z * chi.array()).exp();
    for (int n = 0; n < 200; ++n, v = P * weights.cwiseProduct(v)) {
      const std::complex<double> exact = contraction->start[2] * v[2];
      const auto found = segment.values[0] * (segment.exponent * n).exponential();
      REQUIRE(std::abs(exact - std::complex<double>(found.re, found.im)) <= segment.drift(n));
      REQUIRE(std::abs(exact) <= segment.size);
    }
  }
}

TEST_CASE("Sharp is not misled by the far end of a long queue") {
  // Tilted towards short queues, the eigenvector falls by hundreds of powers of e along the line.
  const Eigen::MatrixXd P = birth_death(150, 0.2, 0.5);
  const Eigen::VectorXd start = Eigen::VectorXd::Unit(150, 0);
  const Eigen::VectorXd waiting = Eigen::VectorXd::LinSpaced(150, 0, 149).array().round();
  CHECK(check(Sharp(TimeAverage(Chain(P), waiting, start)),
              {.length = 100, .level = 0.205, .side = Side::lower},
              exact_tail(P, waiting, start, 100, 0.205, Side::lower)));

  const Eigen::MatrixXd Q = as_generator(birth_death(40, 0.2, 0.5));
  const Eigen::VectorXd busy = waiting.head(40).cwiseMin(1);
  const Eigen::VectorXd empty = start.head(40);
  CHECK(check(Sharp(TimeAverage(ContinuousChain(Q), busy, empty), {.tolerance = 0.1}),
              {.length = 100, .level = 0.05, .side = Side::lower},
              exact_occupation_tail(Q, busy, empty, 100, 0.05, Side::lower)));
}

TEST_CASE("Sharp encloses the exact tail of an f that is off every lattice, or nearly on one") {
  const int count = cases(30);
  int tight = 0;
  for (int seed = 0; seed < count; ++seed) {
    RandomStream random(62, seed);
    const Eigen::MatrixXd P = any_chain(random);
    const Eigen::VectorXd start = any_start(random, P.rows());
    const int length = 1 + below(random, 30);
    // Between 1/8 and 1, and in 30 steps, every sum below is exact in a 64-bit significand.
    const std::array thirds{std::sqrt(0.5), 0.7, 0.2 + 0.7 * random.uniform(), 0.4 + 1e-9};
    const std::array value{0.2, 0.3, thirds[below(random, thirds.size())]};
    Eigen::VectorXd f(P.rows());
    Eigen::VectorXd code(P.rows());
    for (Index x = 0; x < P.rows(); ++x) {
      const int which = below(random, 3);
      f[x] = value[which];
      code[x] = which == 2 ? length + 1 : which;
    }
    const double level = below(random, 3) == 0
                             ? value[below(random, 3)]
                             : f.minCoeff() + (f.maxCoeff() - f.minCoeff()) * random.uniform();
    const Side side = any_side(random);
    SumLaw law(P, code, start);
    law.advance_to(length);
    long double exact = 0;
    for (int second = 0; second <= length; ++second) {
      for (int third = 0; second + third <= length; ++third) {
        const long double excess = (length - second - third) * (value[0] - (0.0L + level)) +
                                   second * (value[1] - (0.0L + level)) +
                                   third * (value[2] - (0.0L + level));
        if (side == Side::upper ? excess >= 0 : excess <= 0) {
          exact += law.probability(second + third * (length + 1));
        }
      }
    }
    CAPTURE(seed, P, f.transpose(), start.transpose(), length, level, side);
    tight += check(Sharp(TimeAverage(Chain(P), f, start), any_options(random)),
                   {.length = length, .level = level, .side = side}, static_cast<double>(exact));
  }
  CHECK(tight > 0.5 * count);
}

TEST_CASE("Sharp encloses the exact tail of an occupation time") {
  const int count = cases(15);
  int tight = 0;
  for (int seed = 0; seed < count; ++seed) {
    RandomStream random(63, seed);
    const double speed = std::pow(10, 8 * random.uniform() - 4);
    const Eigen::MatrixXd Q = as_generator(speed * any_chain(random));
    const Eigen::VectorXd f = whole_values(random, Q.rows(), 2);
    const Eigen::VectorXd start = any_start(random, Q.rows());
    const double length = std::pow(10, 4 * random.uniform() - 2) / speed;
    const double level = below(random, 6) == 0 ? below(random, 2) : random.uniform();
    const Side side = any_side(random);
    CAPTURE(seed, Q, f.transpose(), start.transpose(), length, level, side);
    tight += check(Sharp(TimeAverage(ContinuousChain(Q), f, start), any_options(random)),
                   {.length = length, .level = level, .side = side},
                   exact_occupation_tail(Q, f, start, length, level, side));
  }
  CHECK(tight > 0.5 * count);
}

TEST_CASE("Sharp gives a tail on a lattice to many digits, down to 1e-300") {
  const Eigen::MatrixXd P = rows({{.5, .3, .2}, {.6, .1, .3}, {.7, .2, .1}});
  const Eigen::VectorXd f = values({0, 1, 3});
  const Sharp bound(TimeAverage(Chain{P}, f, 0));
  SumLaw law(P, f, values({1, 0, 0}));
  law.advance_to(400);
  for (const double level : {0.5, 1.0, 1.5, 2.0, 2.5, 2.625}) {
    const double exact = law.tail(level, Side::upper);
    const Enclosure<> ends =
        tail_enclosure(bound, {.length = 400, .level = level, .side = Side::upper});
    CAPTURE(level, exact, ends.lower, ends.upper);
    CHECK(ends.contains(exact));
    CHECK(ends.width() < 1e-8 * exact);
  }
  // Only the path that stays in the last state has an average of 3.
  const Enclosure<> logs = log_tail_enclosure(bound, {.length = 1000, .level = 3.0});
  CHECK(logs.contains(std::log(.2) + 999 * std::log(.1)));
  CHECK(logs.width() < 1e-6);
}

TEST_CASE("Sharp encloses a binomial tail over 1e10 steps") {
  // Independent draws, hidden in a chain whose states 1 and 2 both count as a success.
  const Eigen::MatrixXd P = rows({{.75, .125, .125}, {.75, .25, 0}, {.75, .0625, .1875}});
  const Sharp bound(TimeAverage(Chain{P}, values({0, 1, 1}), 0));
  constexpr std::int64_t length = 10'000'000'000;
  constexpr std::int64_t mode = length / 4;
  for (const std::int64_t least : {mode + 50'000, mode + 400'000}) {
    long double term = 1;
    long double total = 1;
    long double above = 0;
    for (std::int64_t k = mode; term > 1e-40L; --k) {
      total += term *= 3.0L * k / (length - k + 1);
    }
    term = 1;
    for (std::int64_t k = mode + 1; term > 1e-40L; ++k) {
      total += term *= (length - k + 1) / (3.0L * k);
      above += k >= least ? term : 0;
    }
    const double level = (static_cast<double>(least) - 0.5) / 1e10;
    const auto exact = static_cast<double>(above / total);
    const Enclosure<> ends = tail_enclosure(bound, {.length = length, .level = level});
    CAPTURE(exact, ends.lower, ends.upper);
    CHECK(ends.contains(exact));
    CHECK(ends.width() < 1e-5 * exact);
  }
}

TEST_CASE("The majorant and the minorant lie on either side of the periodic step") {
  for (const std::int64_t degree : {1, 2, 7, 64}) {
    for (const double r : {0.01, 1.0, 9.0}) {
      constexpr double period = 2.5;
      constexpr int points = 1500;
      const auto sum = [&](double margin, double u) {
        const detail::Kernel<double> kernel{r, period, degree, margin};
        double total = 0;
        for (std::int64_t k = 0; k <= degree; ++k) {
          total +=
              (kernel.coefficient(k) * detail::Complex<double>{0, kernel.z(k).im * u}.exponential())
                  .re;
        }
        return total;
      };
      double worst = 1;
      double area = 0;
      // Both ends are on the grid, so both one-sided limits at the jump are checked.
      for (int i = 0; i <= points; ++i) {
        const double u = period * i / points;
        const double step = std::exp(-r * u) / -std::expm1(-r * period);
        const double above = sum(1, u);
        const double under = sum(-1, u);
        worst = std::min({worst, above - step, step - under});
        area += i < points ? (above - under) / points : 0;
      }
      CAPTURE(degree, r);
      CHECK(worst > -1e-13);
      CHECK_THAT(area, WithinRel(1 / static_cast<double>(degree + 1), 1e-9));
    }
  }
}

TEST_CASE("Without a tilt the kernel is Vaaler's polynomial, and its envelope covers it") {
  constexpr std::int64_t degree = 20;
  const detail::Kernel<double> flat{1e-9, 1, degree};
  for (std::int64_t k = 1; k <= degree; ++k) {
    const double t = static_cast<double>(k) / (degree + 1);
    const double vaaler = std::numbers::pi * t * (1 - t) / std::tan(std::numbers::pi * t) + t;
    CHECK_THAT(-flat.coefficient(k).im * std::numbers::pi * static_cast<double>(k),
               WithinRel(vaaler, 1e-6));
    for (const double r : {1e-9, 0.3, 10.0, 1e5}) {
      const detail::Kernel<double> kernel{r, 1, degree, 1};
      CHECK(kernel.coefficient(k).modulus() <= kernel.envelope(k));
      CHECK(kernel.envelope(k) <= kernel.envelope(k - 1));
    }
  }
}

}  // namespace ergodic::test::sharp_enclosure_test
