#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <ergodic/chain/chain.hpp>
#include <ergodic/sampling/exponential.hpp>
#include <ergodic/sampling/transition_sampler.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"

namespace ergodic::test::transition_sampler_test {

using Words = std::vector<std::uint64_t>;

/// Plays back given words in place of random ones.
struct Script {
  struct RanOut {};
  const Words& words;
  std::size_t used = 0;

  std::uint64_t operator()() { return used < words.size() ? words[used++] : throw RanOut{}; }
};

/// The exact chance that `happens(random)` holds, given its first words. Each further word is
/// compared with a threshold in its upper half, which bisection finds.
template <class Event>
double chance_given(const Event& happens, Words& words) {
  const auto outcome = [&]() -> std::optional<bool> {
    try {
      Script script{words};
      return happens(script);
    } catch (const Script::RanOut&) {
      return std::nullopt;
    }
  };
  if (const std::optional<bool> decided = outcome()) {
    return *decided ? 1 : 0;
  }
  words.push_back(0);
  const auto outcome_at = [&](std::uint64_t digits) {
    words.back() = digits << 32U;
    return outcome();
  };
  constexpr std::uint64_t last = 0xFFFF'FFFF;
  const std::optional<bool> below = outcome_at(0);
  const std::optional<bool> above = outcome_at(last);
  std::uint64_t edge = 0;
  for (std::uint64_t stride = (last + 1) / 2; below && stride > 0; stride /= 2) {
    edge += outcome_at(edge + stride - 1) == below ? stride : 0;
  }
  words.back() = edge << 32U;
  const auto decided =
      static_cast<double>((below == true ? edge : 0) + (above == true ? last - edge : 0));
  const double chance = (decided + chance_given(happens, words)) * 0x1p-32;
  words.pop_back();
  return chance;
}

/// The exact chance of the step from 0 to `target`, over all `width` columns and all 2^16 coins.
double chance_of_step(const Chain<>& chain, Index target, std::uint64_t width) {
  return detail::transition_sampler(chain.data()).visit([&](const auto& step) {
    const auto happens = [&](Script& script) { return step(0, script) == target; };
    double total = 0;
    Words words(1);
    for (std::uint64_t column = 0; column < width; ++column) {
      const std::uint64_t middle = ((2 * column + 1) << 31U) / width;
      for (std::uint64_t coin = 0; coin < 65'536; ++coin) {
        words[0] = (middle << 32U) | (column << 16U) | coin;
        total += chance_given(happens, words);
      }
    }
    return total / 65'536 / static_cast<double>(width);
  });
}

TEST_CASE("a rare transition is sampled at its own rate") {
  const double rare = GENERATE(1e-5, 1e-15, 1e-40, 1e-300);
  const int states = GENERATE(4, 100);  // A dense table of 4 columns, and a sparse row of 3.
  Eigen::MatrixXd P = Eigen::MatrixXd::Identity(states, states);
  P.row(0).head(4) << 0.3, rare, 0, 0.7 - rare;
  const Chain<> chain(P);
  const std::uint64_t width = states == 4 ? 4 : 3;
  CHECK_THAT(chance_of_step(chain, 0, width), WithinRel(0.3, 1e-14));
  CHECK_THAT(chance_of_step(chain, 1, width), WithinRel(rare, 1e-14));
  CHECK(chance_of_step(chain, 2, width) == 0);
}

TEST_CASE("a row padded to the width of the others keeps its chances") {
  const double rare = GENERATE(1e-5, 1e-300);
  constexpr int states = 100;
  Eigen::MatrixXd P = Eigen::MatrixXd::Zero(states, states);
  P.rightCols(5).setConstant(0.2);
  P.row(0).setZero().head(4) << 0, rare, 0.3, 0.7 - rare;
  const Chain<> chain(P);
  CHECK(chance_of_step(chain, 0, 5) == 0);
  CHECK_THAT(chance_of_step(chain, 1, 5), WithinRel(rare, 1e-14));
  CHECK_THAT(chance_of_step(chain, 2, 5), WithinRel(0.3, 1e-14));
}

TEST_CASE("a Bernoulli draw has exactly its probability") {
  for (const double chance : {0.0, 4.9e-324, 1e-15, 0.1, 0.5, 1 - 0x1p-53, 1.0}) {
    Words words;
    const auto happens = [&](Script& script) { return detail::bernoulli(chance, script); };
    CHECK(chance_given(happens, words) == chance);
  }
}

TEST_CASE("a uniform column rejects the word that would favour one") {
  // 2^32 = 3 k + 1, so exactly one value of the upper half must be drawn again.
  const Words again{~std::uint64_t{0}};
  Script script{again};
  CHECK(detail::uniform_below(3, std::uint64_t{1} << 32U, script) == 0);
  CHECK(script.used == 0);
  CHECK(detail::uniform_below(3, 0, script) == 2);
  CHECK(script.used == 1);
}

TEST_CASE("alias columns add up to the weights, entry by entry") {
  RandomStream random(3);
  for (int trial = 0; trial < cases(300); ++trial) {
    Eigen::VectorXd weights(1 + below(random, 40));
    for (double& weight : weights) {
      weight = below(random, 3) == 0 ? 0 : std::pow(random.uniform(), 20 * below(random, 3));
    }
    weights[below(random, weights.size())] = 1;
    detail::AliasColumns columns;
    columns.keep.assign(weights.begin(), weights.end());
    columns.pair_up();
    Eigen::VectorXd mass = Eigen::VectorXd::Zero(weights.size());
    for (Index k = 0; k < mass.size(); ++k) {
      mass[k] += columns.keep[k];
      mass[columns.alias[k]] += 1 - columns.keep[k];
    }
    weights *= static_cast<double>(weights.size()) / weights.sum();
    REQUIRE(((mass - weights).array().abs() <= 1e-13 * weights.array()).all());
  }
}

/// Checks the frequencies of `draw()` against `law`, to five standard errors.
template <class Draw>
void check_frequencies(const Eigen::VectorXd& law, const Draw& draw) {
  constexpr int draws = 200'000;
  Eigen::ArrayXd seen = Eigen::ArrayXd::Zero(law.size());
  for (int k = 0; k < draws; ++k) {
    ++seen[draw()];
  }
  const Eigen::ArrayXd expected = draws * law.array();
  CHECK(((seen - expected).square() <= 25 * expected).all());
}

TEST_CASE("every kind of step follows its row") {
  RandomStream random(5);
  for (const Chain<>& chain : {Chain<>(random_dense(70, false)), Chain<>(ising_ring(8, 0.5))}) {
    const Eigen::VectorXd row = Eigen::MatrixXd(chain.matrix()).row(3);
    detail::transition_sampler(chain.data()).visit([&](const auto& step) {
      check_frequencies(row, [&] { return step(3, random); });
    });
    detail::RowBuffer<double> buffer;
    const detail::RowStep<double> by_rows{chain.data(), buffer};
    check_frequencies(row, [&] { return by_rows(3, random); });
    const detail::LawSampler law(row);
    check_frequencies(row, [&] { return law(random); });
  }
}

TEST_CASE("exponential draws follow their law into the tail") {
  RandomStream random(7);
  Eigen::VectorXd law(41);
  for (Index k = 0; k < law.size(); ++k) {
    law[k] = std::exp(-0.2 * static_cast<double>(k)) * (k == 40 ? 1 : -std::expm1(-0.2));
  }
  check_frequencies(law, [&] {
    return static_cast<Index>(std::min(5 * detail::standard_exponential(random), 40.0));
  });
  CHECK_THAT(detail::ExponentialLayers().bottom.back(), WithinAbs(1, 1e-12));
}

}  // namespace ergodic::test::transition_sampler_test
