#include <array>
#include <functional>
#include <latch>
#include <memory>
#include <thread>
#include <vector>

#include <ergodic/average/perron_root.hpp>
#include <ergodic/bounds/average_facts.hpp>
#include <ergodic/bounds/lezaud.hpp>
#include <ergodic/bounds/tightest.hpp>
#include <ergodic/inference/running_average.hpp>
#include <ergodic/sampling/finite_particles.hpp>
#include <ergodic/sampling/monte_carlo.hpp>
#include <ergodic/sampling/path.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"

namespace ergodic::test::shared_threads_test {

using Question = std::function<double()>;

/// Questions that share their objects, none of which has computed anything.
std::vector<Question> questions(const Sparse& P) {
  const Chain chain(P);
  const TimeAverage average(chain, Eigen::VectorXd::LinSpaced(P.rows(), 0, 1), 0);
  const Tightest bound(average);
  const FeynmanKac model(chain, Eigen::VectorXd::LinSpaced(P.rows(), -1, 0), 0);
  const auto running = std::make_shared<RunningAverage<>>(Lezaud(average));
  for (int step = 0; step < 10'000; ++step) {
    running->add(step % 2);
  }
  return {
      [=] { return running->interval().upper; },
      [=] { return run_particles(model, {.particles = 50, .steps = 5}).log_normalizer; },
      [=] { return simulate_path(chain, {.length = 30}).states.back(); },
      [=] { return stationary(chain)[1]; },
      [=] { return spectral_gap(chain).lower; },
      [=] { return asymptotic_variance(average); },
      [=] { return log_perron_root(average, 0.5).upper; },
      [=] { return log_tail(Lezaud(average), {.length = 100'000, .deviation = 0.1}); },
      [=] { return tail(bound, {.length = 300, .deviation = 0.1}); },
      [=] { return half_width(bound, {.length = 300, .risk = 0.05}); },
      [=] {
        return monte_carlo_tail(average, {.length = 30, .deviation = 0.1, .replicas = 200}).value;
      },
  };
}

TEST_CASE("threads that share objects get the answers of a thread alone") {
  const Sparse P = random_graph(12, 2, GENERATE(true, false));
  std::vector<double> alone;
  for (const Question& question : questions(P)) {
    alone.push_back(question());
  }

  const std::vector<Question> shared = questions(P);
  std::array<std::vector<double>, 4> answers;
  std::latch ready(answers.size());
  {
    std::vector<std::jthread> threads;
    for (std::size_t k = 0; k < answers.size(); ++k) {
      threads.emplace_back([&, k] {
        answers[k].resize(shared.size());
        ready.arrive_and_wait();
        // Each thread begins with another question.
        for (std::size_t asked = 0; asked < shared.size(); ++asked) {
          const std::size_t next = (2 * k + asked) % shared.size();
          answers[k][next] = shared[next]();
        }
      });
    }
  }
  for (const std::vector<double>& found : answers) {
    CHECK(found == alone);
  }
}

}  // namespace ergodic::test::shared_threads_test
