#include <ergodic/chain/normalize_rows.hpp>
#include <ergodic/chain/stationary.hpp>

#include "support/chains.hpp"
#include "support/reference.hpp"

namespace ergodic::test::stationary_test {

double relative_error(const Eigen::VectorXd& found, const Eigen::VectorXd& truth) {
  return detail::largest_entry<double>((found - truth).cwiseQuotient(truth));
}

void check_law(const Eigen::MatrixXd& p, const Eigen::VectorXd& weights) {
  const Eigen::VectorXd truth = weights / weights.sum();
  CHECK(relative_error(stationary(Chain(p)), truth) < 1e-14);
  CHECK(relative_error(stationary(Chain(sparse(p))), truth) < 1e-14);
  CHECK(relative_error(stationary(ContinuousChain(as_generator(p))), truth) < 1e-14);
}

/// Adds to a chain with this law a flow around each triple of neighbours. The law stays, and
/// detailed balance goes.
Sparse swirling_line(int states, double ratio) {
  Triplets moves;
  for (int x = 0; x + 2 < states; ++x) {
    moves.emplace_back(x, x + 1, 0.4 * ratio * ratio);
    moves.emplace_back(x + 1, x + 2, 0.4 * ratio);
    moves.emplace_back(x + 2, x, 0.4);
  }
  return with_stays(states, moves);
}

TEST_CASE("small stationary laws match their closed forms in every entry") {
  check_law(rows({{1}}), values({1}));
  check_law(rows({{.9, .1}, {.2, .8}}), values({2, 1}));
  check_law(rows({{.2, .7, .1}, {.1, .2, .7}, {.3, .1, .6}}), values({25, 29, 57}));
  check_law(rows({{0, 1, 0}, {.3, 0, .7}, {0, 1, 0}}), values({.15, .5, .35}));
  check_law(cycle(300, .9), Eigen::VectorXd::Ones(300));
  check_law(rows({{.7, .2, .1}}).replicate(3, 1), values({.7, .2, .1}));
  check_law(rows({{.1, .2, .3, .25, .15}}).replicate(5, 1), values({.1, .2, .3, .25, .15}));
  check_law(rows({{.9, .2, .4}, {.1, .5, 0}, {0, .3, .6}}).transpose(), values({20, 4, 3}));
  check_law(rows({{.05, .95}, {.85, .15}}), values({17, 19}));
  check_law(
      normalize_rows(rows({{0, 1, 0}, {1, 0, 1}, {0, 0, 0}}), {.zero_rows = ZeroRows::uniform}),
      values({.3, .4, .3}));
  const double e = 1e-17;
  check_law(rows({{.5, .5, 0, 0}, {.5, .5, e, 0}, {0, 0, .5, .5}, {3 * e, 0, .5, .5}}),
            values({3, 3, 1, 1}));
  CHECK_THAT(stationary(Chain(birth_death(12, .001, .5)))[11], WithinRel(2.043904e-30, 1e-13));
  const Chain rounded(
      normalize_rows(rows({{.333, .333, .333}, {.167, .667, .167}, {.143, .286, .571}})));
  CHECK_THAT(stationary(rounded)[0], WithinRel(0.1906302655447696, 1e-14));
}

TEST_CASE("stiff generators keep their small rates") {
  const ContinuousChain stiff(
      generator_from_rates(rows({{0, 1e9, 1e-9}, {1e9, 0, 0}, {2e-9, 0, 0}})));
  CHECK(relative_error(stationary(stiff), values({.4, .4, .2})) < 1e-15);
  const ContinuousChain bare(generator_from_rates(rows({{0, .3, 1}, {.2, 0, 1.5}, {.4, .9, 0}})));
  CHECK(relative_error(stationary(bare), values({.2, .3, .5})) < 1e-15);
  const ContinuousChain loop(rows({{-1, 1, 0}, {0, -2, 2}, {4, 0, -4}}));
  CHECK(relative_error(stationary(loop), values({4, 2, 1}) / 7) < 1e-15);
}

TEST_CASE("a law wider than the scalar's range is right in logarithms, in any order") {
  RandomStream random(5);
  const int n = 400;
  for (const Sparse& line : {birth_death(n, .1, .7), swirling_line(n, 1. / 7)}) {
    std::vector<int> name(n);
    std::iota(name.rbegin(), name.rend(), 0);
    for (int trial = 0; trial < 2; ++trial, name = permutation(n, random)) {
      const Eigen::VectorXd logs = log_stationary(Chain(renamed(line, name)));
      for (int x = 0; x < n; ++x) {
        REQUIRE_THAT(logs[name[x]], WithinAbs(std::log(6. / 7) - x * std::log(7.0), 1e-12));
      }
    }
  }
}

TEST_CASE("transient states get no mass, and several closed classes get a law each") {
  const ContinuousChain decay(rows({{-3, 1, 2}, {1, -1, 0}, {0, 0, 0}}));
  CHECK(stationary(decay) == values({0, 0, 1}));
  CHECK(log_stationary(decay)[0] == -HUGE_VAL);

  const Chain split(rows({{.25, .25, 0, .5}, {0, 0, 1, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}}));
  CHECK_THAT(refusal<NotApplicable>([&] { return stationary(split); }),
             Mentions("2 closed classes, {1, 2}, {3}") && Mentions("stationary_laws"));
  const std::vector<ClassLaw<>> laws = stationary_laws(split);
  REQUIRE(laws.size() == 2);
  CHECK(laws[0].states == std::vector<Index>{1, 2});
  CHECK(laws[0].probabilities == values({.5, .5}));
}

/// A flow along random permutations balances at every state, so rates flow / weight have the law
/// `weights`. With `bridge`, the two halves are joined only by that much flow.
Sparse random_flows(const Eigen::VectorXd& weights, double bridge) {
  RandomStream random(9);
  const auto n = static_cast<int>(weights.size());
  const int size = bridge > 0 ? n / 2 : n;
  Triplets rates{{0, n - 1, bridge / weights[0]}, {n - 1, 0, bridge / weights[n - 1]}};
  for (int k = 0; k < 4 * n / size; ++k) {
    const std::vector<int> next = permutation(size, random);
    const int first = k / 4 * size;
    for (int x = 0; x < size; ++x) {
      rates.emplace_back(first + x, first + next[x], (1 + k % 4) / weights[first + x]);
    }
  }
  Sparse matrix(n, n);
  matrix.setFromTriplets(rates.begin(), rates.end());
  return generator_from_rates(matrix);
}

TEST_CASE("iteration is used only where it proves its error") {
  for (const double bridge : {0.0, 1e-20}) {
    const Eigen::VectorXd weights =
        Eigen::VectorXd::LinSpaced(bridge > 0 ? 2400 : 30'000, -40, 0).array().exp();
    const ContinuousChain chain(random_flows(weights, bridge));
    const double error = relative_error(stationary(chain), weights / weights.sum());
    CHECK(error < 1e-12);
    CHECK(error < stationary_error(chain));
    CHECK(stationary_error(chain) < 1e-8);
  }
}

TEST_CASE("a dense chain that mixes fast is settled by sweeps, within its stated error") {
  // Flows that are constant along each wrapped diagonal balance at every state.
  constexpr Index n = 1100;
  const Eigen::VectorXd weights = Eigen::VectorXd::LinSpaced(n, -20, 0).array().exp();
  const Eigen::VectorXd flows = random_dense(n, false).col(0);
  Eigen::MatrixXd rates(n, n);
  for (Index y = 0; y < n; ++y) {
    for (Index x = 0; x < n; ++x) {
      rates(x, y) = flows[(y + n - x) % n] / weights[x];
    }
  }
  const ContinuousChain chain(as_generator(rates));
  const double error = relative_error(stationary(chain), weights / weights.sum());
  CHECK(error < 1e-13);
  CHECK(error < stationary_error(chain));
  CHECK(stationary_error(chain) < 1e-10);
}

/// Grassmann, Taksar and Heyman's elimination, in the widest hardware type.
Eigen::VectorXd reference_law(const Eigen::MatrixXd& matrix) {
  const Index n = matrix.rows();
  Matrix<long double> p = matrix.cast<long double>();
  for (Index k = n - 1; k > 0; --k) {
    p.col(k).head(k) /= p.row(k).head(k).sum();
    p.topLeftCorner(k, k) += p.col(k).head(k).lazyProduct(p.row(k).head(k));
  }
  Vector<long double> law = Vector<long double>::Ones(n);
  for (Index k = 1; k < n; ++k) {
    law[k] = law.head(k).dot(p.col(k).head(k));
  }
  return (law / law.sum()).cast<double>();
}

TEST_CASE("sweeps prove their error, and never pass a chain that only seems settled") {
  RandomStream random(4);
  int proved = 0;
  const int trials = cases(60);
  for (int trial = 0; trial < trials; ++trial) {
    const int n = 48 + below(random, 50);
    const double density = trial % 2 == 0 ? 1 : 0.1;
    const double weak = trial % 3 == 0 ? std::pow(10.0, -25 * random.uniform()) : 1;
    Eigen::MatrixXd rates = Eigen::MatrixXd::Zero(n, n);
    for (int x = 0; x < n; ++x) {
      const double pace = std::pow(10.0, -6 * random.uniform());
      for (int y = 0; y < n; ++y) {
        if (y == (x + 1) % n || random.uniform() < density) {
          rates(x, y) = pace * (0.1 + random.uniform()) * (2 * x / n == 2 * y / n ? 1 : weak);
        }
      }
    }
    const Eigen::VectorXd truth = reference_law(rates);
    const ContinuousChain chain(as_generator(rates));
    REQUIRE(relative_error(stationary(chain), truth) < 1e-13);
    const detail::Iterate<double> swept = detail::StationaryIteration(chain.data()).by_sweeps();
    if (swept.proves()) {
      ++proved;
      REQUIRE(relative_error(swept.x / swept.x.sum(), truth) < swept.relative_error);
    }
  }
  CHECK(2 * proved > trials);
}

TEST_CASE("a computation can be cancelled and asked for again") {
  bool go_on = false;
  const Chain chain(random_graph(5000, 3, false), {.progress = [&](const Progress& progress) {
                      return go_on && progress.fraction >= 0 && progress.fraction <= 1;
                    }});
  CHECK_THAT(refusal<Cancelled>([&] { return stationary(chain); }), Mentions("stationary law"));
  go_on = true;
  const Eigen::RowVectorXd law = stationary(chain).transpose();
  CHECK((law * chain.matrix()).isApprox(law, 1e-13));
}

TEST_CASE("published chains have their exact stationary laws") {
  for (const char* name : {"hamilton", "benhabib", "alofi_rain", "courtois", "karate", "minnesota",
                           "roget", "double_well", "wag", "mtmam", "cluster2", "badge"}) {
    const auto path = chain_file(std::string(name) + ".pi.txt");
    if (!path) {
      return;
    }
    with_published_chain(name, [&](const auto& chain) {
      std::ifstream file(*path);
      Eigen::VectorXd truth(chain.states());
      for (double& probability : truth) {
        file >> probability;
      }
      INFO(name);
      CHECK(relative_error(stationary(chain), truth) < 1e-12);
    });
  }
}

}  // namespace ergodic::test::stationary_test
