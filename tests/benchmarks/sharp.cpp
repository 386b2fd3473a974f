// The sharp bound from the user's matrix to its answer: its cost against the length and against
// simulation, and how close it comes on two large published problems.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#ifdef ERGODIC_HAVE_BOOST
#include <boost/random/discrete_distribution.hpp>
#endif

#include <ergodic/bounds/sharp.hpp>
#include <ergodic/io/read_labels.hpp>
#include <ergodic/io/read_matrix.hpp>
#include <ergodic/sampling/monte_carlo.hpp>

#include "benchmarks/paired.hpp"
#include "support/chains.hpp"

namespace {

using namespace ergodic;

#ifdef ERGODIC_HAVE_BOOST
using NextState = boost::random::discrete_distribution<int>;
constexpr const char* plain_loop = "Monte Carlo to 3%, Boost alias tables";
#else
using NextState = std::discrete_distribution<int>;
constexpr const char* plain_loop = "Monte Carlo to 3%, `std::discrete_distribution`";
#endif

constexpr double risk = 0.05;

/// The share of paths from state 0 that stray, with a standard error of 3% of the risk.
double simulate(const Eigen::MatrixXd& P, const Eigen::VectorXd& f, std::int64_t length,
                double centre, double deviation) {
  std::vector<NextState> next;
  for (Index x = 0; x < P.rows(); ++x) {
    const Eigen::VectorXd row = P.row(x);
    next.emplace_back(row.data(), row.data() + row.size());
  }
  RandomStream random(1);
  const auto replicas = static_cast<int>((1 - risk) / (risk * 0.03 * 0.03));
  double strayed = 0;
  for (int replica = 0; replica < replicas; ++replica) {
    double sum = 0;
    int state = 0;
    for (std::int64_t step = 0; step < length; ++step) {
      state = next[state](random);
      sum += f[state];
    }
    strayed += std::abs(sum / static_cast<double>(length) - centre) >= deviation ? 1 : 0;
  }
  return strayed / replicas;
}

void small_chain(const std::string& name, const Eigen::MatrixXd& P, const Eigen::VectorXd& f) {
  const TimeAverage average(Chain{P}, f, 0);
  const auto deviation_for = [&](double steps) {
    return 1.96 * std::sqrt(asymptotic_variance(average) / steps);
  };
  const auto asking = [&](double deviation) {
    return [&P, &f, deviation] {
      return sample_size(Sharp(TimeAverage(Chain(P), f, 0)),
                         {.deviation = deviation, .risk = risk});
    };
  };
  const double deviation = deviation_for(1e4);
  benchmark::measure("Sharp sample size of 1e4, " + name, 0.02, asking(deviation));
  benchmark::measure("Sharp sample size of 1e12, " + name, 0.02, asking(deviation_for(1e12)));
  const std::int64_t length = asking(deviation)();
  benchmark::compare(
      {.task = "Sharp against simulation, " + name, .peer = plain_loop, .target = 100, .pairs = 1},
      asking(deviation), [&] { return simulate(P, f, length, mean(average), deviation); },
      [](std::int64_t /*length*/, double share) { return std::abs(share / risk - 1) < 0.15; });
}

/// Prints a row for one long computation, whose figure must be at most `limit`.
template <class Work>
void figure(const std::string& task, const char* unit, double limit, const Work& work) {
  if (benchmark::selected(task)) {
    const double start = benchmark::detail::now(benchmark::Clock::processor);
    const double value = work();
    const double time = benchmark::detail::now(benchmark::Clock::processor) - start;
    std::printf("| %s: %.3f %s | | %.1f s | | | at most %g%s |\n", task.c_str(), value, unit, time,
                limit, value <= limit ? "" : ", missed");
    std::fflush(stdout);
  }
}

double ising_over_normal() {
  const TimeAverage average(Chain(test::ising_ring(16, 0.5)), test::magnetisation(16));
  const std::int64_t length =
      sample_size(Sharp(average), {.deviation = 0.05, .risk = 1e-3, .side = Side::upper});
  constexpr double quantile = 3.090232306167813;
  return static_cast<double>(length) /
         (asymptotic_variance(average) * std::pow(quantile / 0.05, 2));
}

/// The chance that premium service is under 99.99% of a year, checked by simulation.
double cluster_upper_over_lower(const std::filesystem::path& folder) {
  const ContinuousChain process(read_matrix(folder / "cluster2.mtx").matrix);
  const LabelsFile labels = read_labels(folder / "cluster2.found.lab", process.states());
  const TimeAverage average(process, labels.indicator("premium"), labels.indicator("init"));
  const Enclosure<> ends =
      tail_enclosure(Sharp(average), {.length = 8760, .level = 0.9999, .side = Side::lower});
  const Enclosure<> simulated = monte_carlo_tail(
      average, {.length = 8760, .level = 0.9999, .side = Side::lower, .replicas = 200'000});
  benchmark::detail::disagreements +=
      simulated.lower > ends.upper || simulated.upper < ends.lower ? 1 : 0;
  return ends.upper / ends.lower;
}

}  // namespace

int main() {
  const Eigen::VectorXd roots = Eigen::VectorXd::LinSpaced(30, 0, 29).cwiseSqrt();
  small_chain("2 states", test::rows({{.9, .1}, {.3, .7}}), test::values({0, 1}));
  small_chain("dense 30", test::random_dense(30, false), roots);
  small_chain("birth-death 30", test::birth_death(30, 0.3, 0.35), roots);
  const test::Sparse queue = test::birth_death(30, 0.2, 0.3);
  for (const char* deviation : {"0.1", "0.4"}) {
    benchmark::measure("Sharp sample size, queue of 30, deviation " + std::string(deviation), 0.02,
                       [&] {
                         return sample_size(Sharp(TimeAverage(Chain(queue), roots, 0)),
                                            {.deviation = std::stod(deviation), .risk = risk});
                       });
  }
  figure("Sharp sample size, Ising 65,536", "times the normal approximation's", 1.15,
         ising_over_normal);
  if (const char* folder = std::getenv("ERGODIC_CHAINS"); folder != nullptr && *folder != '\0') {
    figure("Sharp enclosure and simulation, cluster2", "upper over lower end", 1.25,
           [&] { return cluster_upper_over_lower(folder); });
  }
  return benchmark::exit_status();
}
