#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <ergodic/sampling/exponentiate.hpp>
#include <ergodic/sampling/weights.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/sample_mean.hpp"

namespace ergodic::test::resampling_test {

constexpr double inf = std::numeric_limits<double>::infinity();

Resampling each_scheme() {
  return GENERATE(Resampling::multinomial, Resampling::residual, Resampling::stratified,
                  Resampling::systematic);
}

std::vector<int> offspring(const std::vector<Index>& parents, Index size) {
  std::vector<int> counts(size);
  for (const Index parent : parents) {
    ++counts.at(parent);
  }
  return counts;
}

TEST_CASE("exponentiate matches the standard exponential over its whole range") {
  const auto argument = [](std::size_t k) { return -708 + 0.0101 * static_cast<double>(k); };
  std::vector<double> results(140'375);  // To 709.777, and not a whole number of packs.
  for (std::size_t k = 0; k < results.size(); ++k) {
    results[k] = argument(k);
  }
  exponentiate(results);
  std::size_t wrong = 0;
  for (std::size_t k = 0; k < results.size(); ++k) {
    wrong += std::abs(results[k] / std::exp(argument(k)) - 1) < 1e-15 ? 0 : 1;
  }
  CHECK(wrong == 0);

  std::vector<double> ends{0, -inf, -1e300, -746, 709.79, 1e300, inf, std::nan("")};
  exponentiate(ends);
  CHECK(std::isnan(ends.back()));
  ends.pop_back();
  CHECK(ends == std::vector<double>{1, 0, 0, 0, inf, inf, inf});
  exponentiate({});
}

TEST_CASE("Resampling stays in range when the weights add up to just under 1") {
  detail::ParticleWeights weights(11);
  weights.multiply(
      [](std::size_t, std::span<double> logs) {
        std::fill(logs.begin(), logs.end(), std::log(0.1));
        logs.back() = -inf;
      },
      [](std::size_t, double) {});
  const auto draw = [&](std::size_t count, std::uint64_t bits) {
    std::vector<detail::ParticleIndex> parents(count);
    detail::Resampler().draw(weights, Resampling::systematic, bits, parents);
    return parents;
  };
  const std::vector<detail::ParticleIndex> each_once{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  CHECK(draw(1, RandomStream::max()).front() == 9);
  CHECK(draw(10, RandomStream::max()) == each_once);
  CHECK(draw(10, 0) == each_once);
}

TEST_CASE("Offspring counts have the right means with zero and fractional weights") {
  const Resampling scheme = each_scheme();
  const Eigen::VectorXd shares = values({.5, 0, .3, 1e-300, .15, .05});
  const Weights weights(shares.unaryExpr([](double w) { return std::log(w); }));
  RandomStream random(3);
  std::vector<SampleMean> counts(6);
  bool sure_copies = true;
  for (int run = 0; run < 20'000; ++run) {
    const std::vector<int> drawn = offspring(weights.resample(4, random, scheme), 6);
    sure_copies = sure_copies && drawn[0] == 2 && drawn[2] >= 1;
    for (int i = 0; i < 6; ++i) {
      counts[i].add(drawn[i]);
    }
  }
  for (int i = 0; i < 6; ++i) {
    CHECK(counts[i].errors_from(4 * shares[i]) < 4);
  }
  CHECK(counts[1].mean() == 0);
  CHECK(sure_copies == (scheme != Resampling::multinomial));
  if (scheme == Resampling::multinomial) {
    CHECK_THAT(counts[2].variance(), WithinRel(4 * .3 * .7, 0.05));
  }
}

TEST_CASE("Resampling across blocks skips the dead and keeps each scheme's promise") {
  const Resampling scheme = each_scheme();
  RandomStream random(4);
  for (int run = 0; run < 40; ++run) {
    const int size = 1 + below(random, 5000);
    const int count = 1 + below(random, 5000);
    const int dead_from = 1 + below(random, size);
    const int dead_to = dead_from + below(random, 3000);
    Eigen::VectorXd logs(size);
    for (int i = 0; i < size; ++i) {
      const bool dead = (i >= dead_from && i < dead_to) || (i > 0 && random.uniform() < 0.2);
      logs[i] = dead ? -inf : -2000 - run * random.uniform();
    }
    const Weights weights(logs);
    const Eigen::VectorXd expected = count * weights.normalized();
    const std::vector<Index> parents = weights.resample(count, random, scheme);
    REQUIRE(std::is_sorted(parents.begin(), parents.end()));
    const std::vector<int> drawn = offspring(parents, size);
    double surplus = 0;
    double widest = 0;
    int broken = 0;
    for (int i = 0; i < size; ++i) {
      surplus += drawn[i] - expected[i];
      widest = std::max(widest, std::abs(surplus));
      broken += logs[i] == -inf && drawn[i] > 0 ? 1 : 0;
      broken += scheme == Resampling::residual && drawn[i] <= expected[i] - 1 ? 1 : 0;
      broken += scheme == Resampling::systematic && std::abs(drawn[i] - expected[i]) >= 1 ? 1 : 0;
    }
    CHECK(broken == 0);
    // Independent draws pass 3 sqrt(count) with chance under 2 exp(-18).
    const bool strata = scheme == Resampling::systematic || scheme == Resampling::stratified;
    CHECK(widest < (strata ? 1 : 3 * std::sqrt(count)));
  }
}

TEST_CASE("Weights far below the range of a double keep their ratios") {
  const Weights weights(values({-1000, -1001, -1003, -inf}));
  const Eigen::VectorXd right =
      values({0.7053845126982412, 0.2594964603424191, 0.03511902695933972, 0});
  CHECK((weights.normalized() - right).norm() < 1e-15);
  CHECK(weights.normalized()[3] == 0);
  CHECK_THAT(weights.log_mean(), WithinRel(-1001.037282144352, 1e-15));
  CHECK_THAT(weights.effective_size(), WithinRel(1.766350448946048, 1e-14));
}

TEST_CASE("Weights that are all zero, or not numbers, are reported") {
  RandomStream random(5);
  const Weights dead(values({-inf, -inf, -inf, -inf}));
  CHECK(dead.log_mean() == -inf);
  CHECK(dead.effective_size() == 0);
  CHECK(dead.normalized().sum() == 0);
  CHECK_THROWS_AS(dead.resample(4, random), NotApplicable);
  CHECK_THROWS_WITH(Weights(values({0, std::nan(""), 1})), Mentions("log_weights[1] is nan"));
  CHECK_THROWS_WITH(Weights(values({-inf, -inf, inf})), Mentions("log_weights[2] is inf"));
  CHECK_THROWS_AS(Weights(Eigen::VectorXd()), InvalidInput);
  CHECK_THROWS_WITH(Weights(values({0})).resample(0, random), Mentions("count is 0"));
}

}  // namespace ergodic::test::resampling_test
