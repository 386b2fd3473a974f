// Bootstrap filters and Dobrushin's coefficient, beside what one would write without the library.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#ifdef ERGODIC_HAVE_BOOST
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#endif

#include <ergodic/feynman_kac/dobrushin.hpp>
#include <ergodic/sampling/exponentiate.hpp>
#include <ergodic/sampling/normal.hpp>
#include <ergodic/sampling/run_particles.hpp>

#include "../../examples/nile.hpp"
#include "benchmarks/paired.hpp"
#include "support/feynman_kac.hpp"

namespace ergodic::benchmark {
namespace {

constexpr int particles = 100'000;
constexpr int steps = 100;

/// Returns whose log variance is an autoregression. The potential costs an exponential.
struct Volatility {
  double start_mean = 0;
  double start_deviation = 0.8;
  double step_deviation = 0.25;
  double persistence = 0.95;
  std::vector<double> squared_returns;

  Volatility() {
    RandomStream random(7);
    for (double x = initial(random); squared_returns.size() < steps; x = move(0, x, random)) {
      squared_returns.push_back(std::exp(x) * std::pow(standard_normal(random), 2));
    }
  }

  double initial(RandomStream& random) const { return start_deviation * standard_normal(random); }
  double move(std::int64_t /*step*/, double x, RandomStream& random) const {
    return persistence * x + step_deviation * standard_normal(random);
  }
  [[nodiscard]] double log_potential(std::int64_t step, double x) const {
    return -(x + squared_returns[step] * std::exp(-x)) / 2;
  }
};

/// The same model, with the potential in Eigen's vector instructions.
struct BatchedVolatility : Volatility {
  void log_potentials(std::int64_t step, std::span<const double> states,
                      std::span<double> logs) const {
    const auto size = static_cast<Eigen::Index>(states.size());
    const Eigen::Map<const Eigen::ArrayXd> x(states.data(), size);
    Eigen::Map<Eigen::ArrayXd>(logs.data(), size) = -0.5 * (x + squared_returns[step] * (-x).exp());
  }
};

/// The same again, with the library's exponential.
struct ExponentiatedVolatility : Volatility {
  void log_potentials(std::int64_t step, std::span<const double> states,
                      std::span<double> logs) const {
    const auto size = static_cast<Eigen::Index>(states.size());
    const Eigen::Map<const Eigen::ArrayXd> x(states.data(), size);
    Eigen::Map<Eigen::ArrayXd> result(logs.data(), size);
    result = -x;
    exponentiate(logs);
    result = -0.5 * (x + squared_returns[step] * result);
  }
};

#ifdef ERGODIC_HAVE_BOOST
/// The textbook filter with systematic resampling at each step, and no allocation in its loop.
template <class Engine, class Model>
double plain_filter(const Model& model, double persistence) {
  Engine engine(1);
  boost::random::normal_distribution<double> normal;
  std::vector<double> states(particles);
  std::vector<double> next(particles);
  std::vector<double> weights(particles);
  for (double& x : states) {
    x = model.start_mean + model.start_deviation * normal(engine);
  }
  double log_likelihood = 0;
  for (int step = 0; step < steps; ++step) {
    double high = -HUGE_VAL;
    for (int i = 0; i < particles; ++i) {
      weights[i] = model.log_potential(step, states[i]);
      high = std::max(high, weights[i]);
    }
    double total = 0;
    for (double& weight : weights) {
      total += std::exp(weight - high);
      weight = total;
    }
    const double spacing = total / particles;
    log_likelihood += high + std::log(spacing);
    const double offset = boost::random::uniform_01<double>()(engine);
    for (int i = 0, parent = 0; i < particles; ++i) {
      while (parent + 1 < particles && weights[parent] <= (i + offset) * spacing) {
        ++parent;
      }
      next[i] = persistence * states[parent] + model.step_deviation * normal(engine);
    }
    states.swap(next);
  }
  return log_likelihood;
}

template <class Model>
void compare_filters(const std::string& name, const Model& model, double persistence) {
  const auto ours = [&] {
    return run_particles(model, {.particles = particles, .steps = steps, .seed = 1}).log_normalizer;
  };
  // Each log-likelihood has a standard deviation of about 0.03.
  const auto close = [](double a, double b) { return std::abs(a - b) < 0.2; };
  const std::string task = "Bootstrap filter, 1e5 particles, " + name;
  compare(
      {.task = task, .peer = "Boost's ziggurat, mt19937_64", .target = 2.5}, ours,
      [&] { return plain_filter<boost::random::mt19937_64>(model, persistence); }, close);
  compare(
      {.task = task, .peer = "Boost's ziggurat, xoshiro256++", .target = 2.5}, ours,
      [&] { return plain_filter<RandomStream>(model, persistence); }, close);
}
#endif

/// The peer gets the matrix by rows, the order that suits it.
void compare_dobrushin(const std::string& name, const RowMatrix<double>& kernel) {
  compare(
      {.task = "Dobrushin, " + name + " 1,000",
       .peer = "a plain Eigen loop",
       .target = 2,
       .tolerance = 1e-9},
      [&] { return dobrushin(Chain(kernel)); }, [&] { return test::plain_dobrushin(kernel); });
}

void compare_dobrushin() {
  const Eigen::MatrixXd rough = test::random_dense(1000, false);
  const Eigen::MatrixXd uniform = Eigen::MatrixXd::Constant(1000, 1000, 1e-3);
  compare_dobrushin("dense", rough);
  compare_dobrushin("nearly equal rows", (1 - 1e-5) * uniform + 1e-5 * rough);
  compare_dobrushin("lazy uniform", (uniform + Eigen::MatrixXd::Identity(1000, 1000)) / 2);
}

}  // namespace
}  // namespace ergodic::benchmark

int main() {
  using namespace ergodic::benchmark;
#ifdef ERGODIC_HAVE_BOOST
  compare_filters("Nile", NileModel(), 1);
  compare_filters("volatility", Volatility(), Volatility().persistence);
  compare_filters("volatility in batches", BatchedVolatility(), Volatility().persistence);
  compare_filters("volatility by `exponentiate`", ExponentiatedVolatility(),
                  Volatility().persistence);
#endif
  compare_dobrushin();
  return exit_status();
}
