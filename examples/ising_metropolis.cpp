// A Metropolis sampler for the Ising model on a 3 x 3 torus. It estimates the mean absolute
// magnetisation to 1% at 99%: plan the burn-in and the length, run, and stop as soon as the running
// interval allows.

#include <bit>
#include <cmath>
#include <cstdint>
#include <iostream>

#include <ergodic/ergodic.hpp>

using namespace ergodic;

constexpr int torus_side = 3;
constexpr int spins = torus_side * torus_side;
constexpr int configurations = 1 << spins;  // One bit a spin.

Chain<> ising_sampler(double beta) {
  Eigen::SparseMatrix<double> flips(configurations, configurations);
  Eigen::VectorXd log_weights = Eigen::VectorXd::Zero(configurations);
  for (int x = 0; x < configurations; ++x) {
    const auto spin = [x](int row, int column) {
      return 2 * ((x >> (row % torus_side * torus_side + column % torus_side)) & 1) - 1;
    };
    for (int site = 0; site < spins; ++site) {
      const int row = site / torus_side;
      const int column = site % torus_side;
      log_weights[x] += beta * spin(row, column) * (spin(row + 1, column) + spin(row, column + 1));
      flips.insert(x ^ (1 << site), x) = 1.0 / spins;
    }
  }
  return metropolis(Chain(flips), log_weights);
}

int main() {
  const Chain chain = ising_sampler(0.25);
  Eigen::VectorXd magnetisation(configurations);
  for (unsigned x = 0; x < configurations; ++x) {
    magnetisation[x] = std::abs(2.0 * std::popcount(x) - spins) / spins;
  }
  const int start = 0;  // All spins down.
  const double accuracy = 0.01;
  const double risk = 0.01;

  // The mean is at least the least value, so this deviation is sure to be within 1% of it. The
  // planned length gets half of the risk, and the early looks share the rest. The default bound,
  // Tightest, charges so little for the start that no burn-in pays here.
  const auto plan =
      burn_in_plan(TimeAverage(chain, magnetisation, start),
                   {.deviation = accuracy * magnetisation.minCoeff(), .risk = risk / 2});
  std::cout << "Plan: " << plan.burn_in << " steps of burn-in, then at most " << plan.length
            << '\n';

  Walker walker(chain, start, RandomStream(1));
  for (std::int64_t step = 0; step < plan.burn_in; ++step) {
    walker.step();
  }
  const TimeAverage warmed(chain, magnetisation, law_after(chain, start, plan.burn_in));
  RunningAverage running(Tightest{warmed}, {.risk = risk, .planned_length = plan.length});
  // The first test is cheap. The second asks the bound, and makes sure of 1% of the true mean.
  do {
    running.add(magnetisation[walker.step()]);
  } while (!running.reached(accuracy * running.mean()) ||
           !running.reached(accuracy * running.interval().lower));
  const Enclosure<> interval = running.interval();
  std::cout << "Stopped after " << running.length() << " steps: the mean is between "
            << interval.lower << " and " << interval.upper << "\nFrom the matrix: " << mean(warmed)
            << '\n';
}
