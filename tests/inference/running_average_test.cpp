#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include <ergodic/inference/running_average.hpp>
#include <ergodic/sampling/path.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"

namespace ergodic::test::running_average_test {

/// exp(-rate * length * deviation^2) for f in [0, 1], as a user would write it.
template <Time kind, bool chernoff = true>
struct Gaussian {
  using Scalar = double;
  static constexpr Time time = kind;
  static constexpr bool from_generating_function = chernoff;
  double rate = 2;
  double miss = 0;

  [[nodiscard]] double log_bound(Length<double, time> length, double deviation,
                                 Side /*side*/) const {
    return -rate * static_cast<double>(length) * deviation * deviation;
  }
  [[nodiscard]] static ValueRange<> range() { return {0, 1}; }
  [[nodiscard]] double miss_chance() const { return miss; }
};
using Coins = Gaussian<Time::discrete>;

template <class Running>
Running tossed(Running running, int tosses, std::uint64_t seed) {
  RandomStream random(seed);
  for (int k = 0; k < tosses; ++k) {
    running.add(static_cast<double>(random() % 2));
  }
  return running;
}

TEST_CASE("a running sum keeps its digits, and its spread survives an offset") {
  RunningMoments<> moments;
  for (int k = 0; k < 3'000'000; ++k) {
    moments.add(1e9 + 0.1 * (k % 3));
  }
  CHECK(moments.length() == 3'000'000);
  CHECK_THAT(moments.mean(), WithinRel(1e9 + 0.1, 3e-16));
  CHECK_THAT(moments.diagnostics().variance, WithinRel(0.02 / 3, 1e-5));

  RunningMoments<double, Time::continuous> held;
  held.add(7, 0);
  held.add(1, 1e-9);
  held.add(2, 1e9);
  held.add(5, 2e9);
  CHECK_THAT(held.length(), WithinRel(3e9, 1e-15));
  CHECK_THAT(held.mean(), WithinRel(4, 1e-15));
}

TEST_CASE("the diagnostics estimate the asymptotic variance") {
  // Rates 0.1 and 0.3: variance 3/16, and asymptotic variance 3/4 in steps, 15/16 in continuous
  // time.
  const Eigen::MatrixXd P = rows({{0.9, 0.1}, {0.3, 0.7}});
  RunningMoments<> steps;
  RunningMoments<double, Time::continuous> jumps;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    RunningMoments<> some_steps;
    RunningMoments<double, Time::continuous> some_jumps;
    Walker walker(Chain{P}, 0, RandomStream(seed));
    Walker jumper(ContinuousChain(as_generator(P)), 0, RandomStream(seed));
    for (int k = 0; k < 50'000; ++k) {
      some_steps.add(static_cast<double>(walker.step()));
      const Jump<> jump = jumper.step();
      some_jumps.add(static_cast<double>(jump.from), jump.holding_time);
    }
    steps.merge(some_steps);
    jumps.merge(some_jumps);
  }
  const Diagnostics<> found = steps.diagnostics();
  CHECK_THAT(found.variance, WithinRel(3.0 / 16, 0.01));
  CHECK_THAT(found.batch_means_variance, WithinRel(0.75, 0.08));
  CHECK_THAT(found.initial_sequence_variance, WithinRel(0.75, 0.08));
  CHECK_THAT(found.effective_sample_size, WithinRel(250'000, 0.08));
  CHECK_THAT(found.standard_error, WithinRel(std::sqrt(0.75e-6), 0.04));
  CHECK_THAT(jumps.diagnostics().batch_means_variance, WithinRel(15.0 / 16, 0.08));
  CHECK_THAT(jumps.diagnostics().initial_sequence_variance, WithinRel(15.0 / 16, 0.08));
  CHECK(std::isinf(RunningMoments<>().diagnostics().standard_error));
}

TEST_CASE("batches and checkpoints cut a run where a direct sum does") {
  RandomStream random(3);
  RunningMoments<double, Time::continuous> moments;
  std::vector<double> times{0};
  std::vector<double> integrals{0};
  for (int k = 0; k < 100'000; ++k) {
    const double value = random.uniform();
    const double held = k % 9973 == 5 ? 700 : k % 7 == 1 ? 0 : 0.5 + random.uniform();
    moments.add(value, held);
    times.push_back(times.back() + held);
    integrals.push_back(integrals.back() + value * held);
  }
  const auto integral = [&](double t) {
    const auto k = std::upper_bound(times.begin(), times.end(), t) - times.begin();
    return std::lerp(integrals[k - 1], integrals[k],
                     (t - times[k - 1]) / (times[k] - times[k - 1]));
  };
  const std::vector<double> packed = moments.pack();
  detail::PackReader<double> reader(std::span{packed}.subspan(3));
  const auto run = detail::RunRecord<double>::unpack(reader);
  CHECK(run.values == 100'000);
  CHECK(static_cast<double>(run.batch_sums.size()) == std::floor(times.back() / run.batch_length));
  double end = 0;
  for (const double sum : run.batch_sums) {
    end += run.batch_length;
    REQUIRE_THAT(sum, WithinRel(integral(end) - integral(end - run.batch_length), 1e-9));
  }
  const detail::Checkpoints checkpoints{1000, false};
  CHECK(checkpoints.length(run.averages.size()) > times.back());
  for (std::size_t k = 0; k < run.averages.size(); ++k) {
    const double length = checkpoints.length(k);
    REQUIRE_THAT(run.averages[k].value, WithinRel(integral(length) / length, 1e-12));
  }
}

TEST_CASE("the checkpoints share out no more than the risk") {
  double total = 0;
  for (std::size_t k = 0; k < 100'000; ++k) {
    total += detail::Checkpoints::share(k);
  }
  CHECK_THAT(total, WithinAbs(0.9266, 1e-4));
  CHECK((0.5 + 0.927 / 2) * (1 + detail::Checkpoints::spare) < 1);
}

TEST_CASE("a running interval is the bound's at the last checkpoint") {
  RunningAverage running(Coins{}, {.risk = 0.01});
  CHECK(running.interval().width() == 1);
  CHECK(!running.reached(0.4));
  running = tossed(running, 100'000, 1);
  const double half = std::sqrt(std::log(2 / (0.01 * 0.02)) / 200'000);
  CHECK_THAT(running.interval().upper - running.mean(), WithinRel(half, 1e-8));
  CHECK_THAT(running.mean() - running.interval().lower, WithinRel(half, 1e-8));
  CHECK(running.interval().miss_chance == 0.01);
  CHECK(running.reached(1.001 * half));
  CHECK(!running.reached(0.999 * half));

  const RunningAverage doubted = tossed(RunningAverage(Coins{.miss = 0.04}), 100'000, 1);
  CHECK_THAT(doubted.interval().width(), WithinRel(2 * half, 1e-8));
  CHECK_THROWS_AS(RunningAverage(Coins{.miss = 0.05}), NotApplicable);

  RunningAverage held(Gaussian<Time::continuous>{});
  held.add(0.25, 600);
  held.add(0.5, 600);  // The checkpoint at 1000 falls inside this stay.
  CHECK_THAT(held.interval().lower + held.interval().upper, WithinRel(0.7, 1e-9));
}

TEST_CASE("a length planned at half the risk reaches its deviation") {
  const std::int64_t length = sample_size(Coins{}, {.deviation = 0.01, .risk = 0.025});
  const RunningAverage empty(Coins{}, {.planned_length = length});
  CHECK(!tossed(empty, static_cast<int>(length) - 1, 1).reached(0.01));
  CHECK(tossed(empty, static_cast<int>(length), 1).reached(0.01));
  CHECK(tossed(empty, static_cast<int>(length) * 4 / 3, 1).reached(0.01));
}

TEST_CASE("merged runs narrow the interval") {
  RunningAverage pooled(Coins{}, {.planned_runs = 16});
  RunningAverage apart(Gaussian<Time::discrete, false>{}, {.planned_runs = 16});
  const RunningAverage empty(Coins{});
  RunningAverage unplanned = empty;
  const double one = tossed(empty, 10'000, 0).interval().width();
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    pooled.merge(tossed(empty, 10'000, seed));
    unplanned.merge(tossed(empty, 10'000, seed));
    apart.merge_packed(tossed(empty, 10'000, seed).pack());
  }
  CHECK(pooled.length() == 160'000);
  CHECK(pooled.mean() == apart.mean());
  CHECK_THAT(pooled.interval().width(), WithinRel(one / 4, 0.05));
  // The squared width grows by the logarithm of the factor by which the risk is divided.
  const double length = std::ceil(1e5 * std::pow(1.25, -11));
  CHECK_THAT(std::pow(unplanned.interval().width(), 2) - std::pow(pooled.interval().width(), 2),
             WithinRel(2 * std::log(32.0 * 16 * 17) / (16 * length), 1e-6));
  CHECK(apart.interval().width() < one);
  CHECK(pooled.interval().contains(0.5));
  CHECK(apart.interval().contains(0.5));
  pooled.clear();
  CHECK(pooled.interval().width() == 1);
}

TEST_CASE("refused values leave the running average as it was") {
  RunningAverage running = tossed(RunningAverage(Coins{}), 5000, 1);
  const std::vector<double> before = running.pack();
  CHECK_THROWS_AS(running.add(std::nan("")), InvalidInput);
  CHECK_THROWS_WITH(running.add(1.5), Mentions("value is 1.5"));
  CHECK_THROWS_WITH(running.merge(running), Mentions("independent"));
  CHECK_THROWS_WITH(running.merge(RunningAverage(Coins{}, {.planned_length = 7})),
                    Mentions(".planned_length"));
  CHECK_THROWS_AS(running.merge_packed(std::span(before).first(before.size() - 1)), InvalidInput);
  std::vector<double> shortened = before;
  shortened[3] = 100;  // The run's length, now short of its checkpoints.
  CHECK_THROWS_AS(running.merge_packed(shortened), InvalidInput);
  CHECK_THROWS_AS(running.reached(-1), InvalidInput);
  CHECK(running.pack() == before);

  RunningMoments<double, Time::continuous> held;
  CHECK_THROWS_AS(held.mean(), NotApplicable);
  held.add(1, 2);
  CHECK_THROWS_WITH(held.add(3, -1), Mentions("holding time is -1"));
  CHECK_THROWS_AS(held.add(3, detail::infinity<double>()), InvalidInput);
  CHECK_THROWS_AS(held.add(detail::infinity<double>(), 1), InvalidInput);
  CHECK((held.mean() == 1 && held.length() == 2));
  CHECK_THROWS_AS(RunningAverage(Coins{}, {.risk = 0}), InvalidInput);
  CHECK_THROWS_WITH(RunningAverage(Coins{}, {.planned_runs = 0}), Mentions(".planned_runs is 0"));
}

/// Bernstein's bound for independent tosses, which notes the lengths that it is asked about.
struct WatchedCoins {
  using Scalar = double;
  static constexpr Time time = Time::discrete;
  double variance;
  std::set<std::int64_t>* asked;

  [[nodiscard]] double log_bound(std::int64_t length, double deviation, Side /*side*/) const {
    asked->insert(length);
    return -static_cast<double>(length) * deviation * deviation / (2 * variance + deviation);
  }
  [[nodiscard]] static ValueRange<> range() { return {0, 1}; }
};

TEST_CASE("reached agrees with the interval at every step, and asks the bound far less") {
  for (const double chance : {0.5, 0.01, 1e-6}) {
    for (const std::int64_t planned : {100, 3000, 1'000'000}) {
      std::set<std::int64_t> by_reached;
      std::set<std::int64_t> by_interval;
      RunningAverage lazy(WatchedCoins{chance, &by_reached}, {.planned_length = planned});
      RunningAverage eager(WatchedCoins{chance, &by_interval}, {.planned_length = planned});
      const double wanted = 0.002 + std::sqrt(chance) / 20;
      RandomStream random(3);
      while (eager.interval().width() > 2 * wanted && !lazy.reached(wanted)) {
        const double toss = random.uniform() < chance ? 1 : 0;
        lazy.add(toss);
        eager.add(toss);
      }
      CHECK(lazy.reached(wanted));
      CHECK(eager.interval().width() <= 2 * wanted);
      CHECK(2 * by_reached.size() < by_interval.size());
    }
  }
}

}  // namespace ergodic::test::running_average_test
