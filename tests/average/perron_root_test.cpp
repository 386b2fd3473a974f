#include <cmath>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/average/perron_root.hpp>

#include "support/catch.hpp"
#include "support/matrix_free.hpp"
#include "support/reference.hpp"
#include "support/tilting.hpp"

namespace ergodic::test::perron_root_test {

/// `truth` is itself good to a few roundings of `scale`, which is |r| max |f|.
void check_root(const Enclosure<double>& root, double truth, double scale, double error = 1e-12) {
  CAPTURE(root.lower, root.value, root.upper, truth);
  CHECK(std::abs(root.value - truth) <= error * scale);
  CHECK(root.lower <= truth + 1e-15 * scale);
  CHECK(root.upper >= truth - 1e-15 * scale);
  CHECK(root.width() <= std::max(1e3 * error * scale, error > 1e-12 ? 1e-3 * std::abs(truth) : 0));
}

TEST_CASE("Perron roots match the published chains' reference values") {
  for (const ReferenceRow& row : reference_rows("log_perron_root")) {
    with_published_chain(row.chain, [&](const auto& chain) {
      CAPTURE(row.chain, row.argument);
      const TimeAverage average(chain, reference_function(chain.states()));
      check_root(log_perron_root(average, row.argument), row.value, 2 * std::abs(row.argument));
    });
  }
}

TEST_CASE("Tiny and huge tilts keep their digits") {
  const TimeAverage average(Chain(rows({{.9, .1}, {.2, .8}})), values({0, 1}));
  check_root(log_perron_root(average, 1e-10), 3.333333333962963e-11, 1e-10);
  check_root(log_perron_root(average, 1), 0.7956760890479782, 1);
  check_root(log_perron_root(average, 800), 799.7768564486858, 800);
  check_root(log_perron_root(average, -800), -0.1053605156578263, 800);
  CHECK(log_perron_root(average, 0).width() == 0);
  const Enclosure<double> overflowing = perron_root(average, 800);
  CHECK(overflowing.lower == std::numeric_limits<double>::max());
  CHECK(std::isinf(overflowing.upper));
}

TEST_CASE("A periodic chain has its positive Perron root") {
  const TimeAverage average(Chain(rows({{0, 1, 0}, {.3, 0, .7}, {0, 1, 0}})), values({0, 0, 1}));
  CHECK(perron_root(average, 1).contains(1.484182360736487));
  check_root(log_perron_root(average, 1000), (1000 + std::log(.7)) / 2, 1000);
  for (const double r : {1e-12, 0.3, -1000.0}) {
    const TimeAverage round(Chain(cycle(30, 1)), reference_function(30));
    check_root(log_perron_root(round, r), r, 2 * std::abs(r));
  }
}

TEST_CASE("A zero on the diagonal stays zero under a large tilt") {
  const Chain chain(rows({{0, .7, .2, .1}, {.5, .5, 0, 0}, {.5, 0, .5, 0}, {.5, 0, 0, .5}}));
  check_root(log_perron_root(TimeAverage(chain, values({1, 0, 0, 0})), 100), 50 + std::log(.5) / 2,
             100);
}

TEST_CASE("A stiff generator has its Perron root at any scale of r") {
  for (const double rate : {1e-100, 1e-30, 1e-9}) {
    // States 0 and 1 mix so fast that they act as one, which is left at half of state 0's rate.
    const ContinuousChain chain(
        as_generator(rows({{0, 1e9, rate}, {1e9, 0, 0}, {2 * rate, 0, 0}})));
    const TimeAverage average(chain, values({0, 0, 1}));
    check_root(log_perron_root(average, rate), rate * top_of_two(-.5, .5, 2, -1), rate);
  }
}

TEST_CASE("The Perron root of a reducible chain is that of its best class") {
  const Chain chain(rows({{.5, .25, .25, 0}, {.25, .5, 0, .25}, {0, 0, 1, 0}, {0, 0, 0, 1}}));
  const TimeAverage average(chain, values({2, 2, 0, 1}), 2);
  check_root(log_perron_root(average, 0.1), 0.1, 0.2);
  check_root(log_perron_root(average, -0.1), 0, 0.2);
  check_root(log_perron_root(average, 3), 6 + std::log(.75), 6);
}

TEST_CASE("An eigenvector far wider than a double's range is no obstacle") {
  // In a long queue the potential is periodic, so the root is that of the symmetrised matrix.
  const int n = 400;
  const Eigen::MatrixXd queue = birth_death(n, 0.7, 0.1);
  for (const double r : {-1000.0, -1.0, 1e-3, 5.0}) {
    const Eigen::VectorXd potential = r * Eigen::VectorXd::LinSpaced(n, 0, 1);
    // Sturm's count on the tridiagonal matrix, which is accurate whatever the eigenvector.
    long double low = -1001;
    long double high = 6;
    for (int k = 0; k < 90; ++k) {
      const long double middle = (low + high) / 2;
      long double pivot = 1;
      for (int x = 0; x < n && pivot > 0; ++x) {
        const long double stay = 1 - (x > 0 ? 0.1L : 0) - (x + 1 < n ? 0.7L : 0);
        pivot = std::exp(middle - potential[x]) - stay - (x > 0 ? 0.07L / pivot : 0);
      }
      (pivot > 0 ? high : low) = middle;
    }
    const TimeAverage average(Chain(sparse(queue)), Eigen::VectorXd(potential / r));
    CAPTURE(r);
    check_root(log_perron_root(average, r), static_cast<double>(high), std::abs(r));
  }
}

/// The roots of independent two-state processes add up.
double product_root(const Eigen::VectorXd& weights, double r) {
  const auto copies = static_cast<long double>(weights.size());
  long double sum = 0;
  for (const double weight : weights) {
    const long double b = (0.2 + 0.5) / copies - r * weight;
    const long double c = 0.2 / copies * r * weight;
    const long double root = std::sqrt(b * b + 4 * c);
    sum += b > 0 ? 2 * c / (b + root) : (root - b) / 2;
  }
  return static_cast<double>(sum);
}

TEST_CASE("Perron roots agree across storages, stored or not") {
  const Eigen::VectorXd weights = Eigen::VectorXd::LinSpaced(7, 0.05, 0.25);
  const Eigen::VectorXd f = weighted_bits(weights);
  const Sparse matrix = product_chain(7, 0.2, 0.5);
  const Sparse generator = sparse_generator(matrix);
  for (const double r : {1e-12, -0.1, 3.0, 1000.0}) {
    CAPTURE(r);
    const double scale = std::abs(r) * f.maxCoeff();
    for (const auto& chain :
         {ContinuousChain<>(generator), ContinuousChain<>(Eigen::MatrixXd(generator)),
          ContinuousChain<>(moves_of(generator)), ContinuousChain<>(products_of(generator))}) {
      check_root(log_perron_root(TimeAverage(chain, f), r), product_root(weights, r), scale);
    }
    const double stored = log_perron_root(TimeAverage(Chain(matrix), f), r).value;
    for (const auto& chain : {Chain<>(moves_of(matrix)), Chain<>(products_of(matrix))}) {
      CHECK_THAT(log_perron_root(TimeAverage(chain, f), r).value, WithinAbs(stored, 1e-12 * scale));
    }
  }
}

TEST_CASE("A curve of Perron roots comes in the order asked, small chain or large") {
  std::vector<double> rs{0.3, 0, -2, 0.3, 1e-9, 40};
  for (int k = 1; k < 30; ++k) {
    rs.push_back(0.01 * k);
  }
  for (const int copies : {6, 12}) {
    for (const double least : {0.02, 0.1}) {
      const Eigen::VectorXd weights = Eigen::VectorXd::LinSpaced(copies, least, 0.1);
      const TimeAverage average(ContinuousChain(sparse_generator(product_chain(copies, 0.2, 0.5))),
                                weighted_bits(weights));
      const std::vector<Enclosure<double>> roots = log_perron_roots(average, rs);
      REQUIRE(roots.size() == rs.size());
      for (std::size_t k = 0; k < rs.size(); ++k) {
        CAPTURE(copies, least, rs[k]);
        check_root(roots[k], product_root(weights, rs[k]), std::abs(rs[k]) * weights.sum(),
                   copies > 10 ? 1e-8 : 1e-12);
      }
      CHECK(log_perron_roots(average, {}).empty());
    }
  }
}

TEST_CASE("Fitted starts leave a large curve within its stated width") {
  const Eigen::VectorXd weights = Eigen::VectorXd::LinSpaced(14, 0.02, 0.1);
  const TimeAverage average(ContinuousChain(sparse_generator(product_chain(14, 0.2, 0.5))),
                            weighted_bits(weights));
  std::vector<double> rs;
  for (int k = -10; k < 15; ++k) {
    rs.push_back(0.2 * k + 0.1);
  }
  const std::vector<Enclosure<double>> roots = log_perron_roots(average, rs);
  for (std::size_t k = 0; k < rs.size(); ++k) {
    const double truth = product_root(weights, rs[k]);
    CAPTURE(rs[k]);
    check_root(roots[k], truth, std::abs(truth), 1e-7);
  }
}

TEST_CASE("A fit finds the eigenvector in the span of its vectors") {
  // With equal weights the logarithm of the eigenvector is a multiple of f.
  const Eigen::VectorXd f = weighted_bits(Eigen::VectorXd::Ones(6));
  const ContinuousChain chain(sparse_generator(product_chain(6, 0.2, 0.5)));
  const double r = 0.03;
  const double slope = std::log1p(product_root(Eigen::VectorXd::Ones(6), r) / 0.2);
  detail::Combination<double> guess;
  for (const Eigen::VectorXd& vector : {f, f, Eigen::VectorXd(f.cwiseAbs2())}) {
    guess.add(std::make_shared<const Eigen::VectorXd>(vector), 0);
  }
  const auto classes = detail::all_classes(chain.data());
  guess.weights = detail::GrowthFit<double>(classes->live().matrix(), guess).improve(r, f);
  CHECK((guess.sum() - slope * f).cwiseAbs().maxCoeff() < 1e-9);
}

TEST_CASE("A dense chain that forgets its state at once has its closed-form root") {
  const Eigen::VectorXd law = Eigen::VectorXd::LinSpaced(40, 1, 40) / 820;
  const Eigen::VectorXd f = reference_function(40);
  const TimeAverage average(Chain(Eigen::MatrixXd(law.transpose().replicate(40, 1))), f);
  for (const double r : {1e-12, -0.5, 30.0}) {
    double excess = 0;
    for (Index x = 0; x < f.size(); ++x) {
      excess += law[x] * std::expm1(r * f[x]);
    }
    check_root(log_perron_root(average, r), std::log1p(excess), 2 * std::abs(r));
  }
}

/// The root without elimination, in at most this many of Newton's products.
Enclosure<double> root_within(Index products, const Sparse& matrix, Eigen::VectorXd potential,
                              Time time) {
  const Chain chain(matrix);
  const ContinuousChain process(sparse_generator(matrix));
  const detail::PerronMatrix<double> tilted =
      detail::all_classes(time == Time::discrete ? chain.data() : process.data())->live().matrix();
  const double top = potential.maxCoeff();
  potential.array() -= top;
  detail::PerronNewton<double> newton(tilted, potential, {}, {});
  detail::ProductBudget budget{products, tilted.monitor, "Perron root"};
  newton.start();
  newton.run(budget);
  const Enclosure<double> root = std::move(newton).result().root;
  return {root.lower + top, root.value + top, root.upper + top};
}

TEST_CASE("A huge tilt of a random graph converges without elimination") {
  const Sparse matrix = random_graph(2500, 3, false);
  RandomStream random(1);
  Eigen::VectorXd f(matrix.rows());
  for (double& value : f) {
    value = random.uniform();
  }
  const Eigen::VectorXd potential = 200 * (f.array() - f.maxCoeff());
  const Eigen::ArrayXd stay = Eigen::VectorXd(matrix.diagonal());
  for (const Time time : {Time::discrete, Time::continuous}) {
    const Enclosure<double> root = root_within(3000, matrix, potential, time);
    CHECK(root.width() < 1e-12 * 200);
    // Staying in one state is one way to grow.
    const Eigen::ArrayXd staying =
        time == Time::discrete ? Eigen::ArrayXd(stay.log()) : Eigen::ArrayXd(stay - 1);
    CHECK(root.upper >= (potential.array() + staying).maxCoeff());
  }
}

/// The potential under which exp(logs) is the eigenvector and the root is 0.
Eigen::VectorXd potential_for(const Sparse& matrix, const Eigen::VectorXd& logs, Time time) {
  Vector<long double> change = Vector<long double>::Zero(logs.size());
  for (Index k = 0; k < matrix.outerSize(); ++k) {
    for (Sparse::InnerIterator move(matrix, k); move; ++move) {
      const long double jump = static_cast<long double>(logs[move.col()]) - logs[move.row()];
      change[move.row()] += move.value() * std::expm1(jump);
    }
  }
  return change.unaryExpr([time](long double c) {
    return static_cast<double>(time == Time::discrete ? -std::log1p(c) : -c);
  });
}

TEST_CASE("Jacobi's steps alone find a planted eigenvector on a random graph") {
  const Sparse matrix = random_graph(1001, 4, false);
  for (const Time time : {Time::discrete, Time::continuous}) {
    for (const double size : {1e-12, 0.3}) {
      const Eigen::VectorXd logs = size * Eigen::VectorXd::LinSpaced(1001, 0, 900).array().sin();
      check_root(root_within(0, matrix, potential_for(matrix, logs, time), time), 0, size);
    }
  }
}

TEST_CASE("Lumped pivots find a smooth planted eigenvector on a grid") {
  const int side = 40;
  const Sparse matrix = grid(side, 0.1);
  Eigen::VectorXd logs(side * side);
  for (int x = 0; x < side * side; ++x) {
    logs[x] = 4 * std::cos(3.14 * (x % side) / side) + 3 * std::cos(3.14 * x / side / side);
  }
  for (const Time time : {Time::discrete, Time::continuous}) {
    check_root(root_within(250, matrix, potential_for(matrix, logs, time), time), 0, 0.1);
  }
}

TEST_CASE("A tilt that is not finite is refused, and a Perron root can be cancelled") {
  const TimeAverage average(Chain(rows({{.9, .1}, {.2, .8}})), values({0, 1e10}));
  CHECK_THAT(refusal<InvalidInput>([&] { return log_perron_root(average, NAN); }),
             Mentions("r is"));
  CHECK_THAT(refusal<InvalidInput>([&] { return perron_root(average, 1e300); }),
             Mentions("r f must be finite"));
  CHECK_THROWS_AS(log_perron_roots(average, {1, INFINITY}), InvalidInput);
  bool go_on = true;
  const Chain watched(grid(20, 0.5), {.progress = [&](const Progress&) { return go_on; }});
  const TimeAverage slow(watched, reference_function(400));
  go_on = false;
  CHECK_THROWS_AS(log_perron_root(slow, 1), Cancelled);
  CHECK_THROWS_AS(log_perron_roots(slow, {1, 2}), Cancelled);
}

}  // namespace ergodic::test::perron_root_test
