// Every rank runs every check. A rank left waiting shows as a timeout.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

#include <ergodic/feynman_kac/flow.hpp>
#include <ergodic/inference/running_average.hpp>
#include <ergodic/inference/running_moments.hpp>
#include <ergodic/inference/transition_counts.hpp>
#include <ergodic/sampling/mpi.hpp>

#include "support/chains.hpp"

namespace ergodic::test {
namespace {

/// Hoeffding's bound for independent values in [0, 1].
struct IndependentBound {
  using Scalar = double;
  static constexpr Time time = Time::discrete;
  static constexpr bool from_generating_function = true;

  static double log_bound(std::int64_t length, double deviation, Side /*side*/) {
    return -2 * static_cast<double>(length) * deviation * deviation;
  }
};

struct Constant {
  double log_weight;

  static int initial(RandomStream& /*random*/) { return 0; }
  static int move(std::int64_t /*step*/, int x, RandomStream& /*random*/) { return x; }
  [[nodiscard]] double log_potential(std::int64_t /*step*/, int /*x*/) const { return log_weight; }
};

class Checks {
 public:
  explicit Checks(MPI_Comm communicator) : world_(communicator) {
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &ranks_);
  }

  [[nodiscard]] int failures() {
    monte_carlo();
    particles();
    summaries();
    holding_times();
    errors();
    monte_carlo();  // The communicator still works after the errors.
    return failures_;
  }

 private:
  void check(bool holds, const char* what) {
    if (!holds) {
      std::cerr << "rank " << rank_ << " of " << ranks_ << " failed: " << what << '\n';
      ++failures_;
    }
  }

  template <class Error, class Call>
  void check_throws(const std::string& text, const Call& call) {
    try {
      static_cast<void>(call());
      check(false, text.c_str());
    } catch (const Error& error) {
      check(std::string(error.what()).find(text) != std::string::npos, error.what());
    }
  }

  template <Time time>
  void same_tail(const TimeAverage<double, time>& average) {
    for (const std::int64_t replicas : {1, 1001}) {
      const MonteCarloOptions<double, time> options{
          .length = 50, .deviation = 0.1, .replicas = replicas, .seed = 3};
      const Enclosure<double> spread = monte_carlo_tail(world_, average, options);
      const Enclosure<double> alone = monte_carlo_tail(average, options);
      check(spread.value == alone.value && spread.upper == alone.upper, "the same tail");
    }
  }

  void monte_carlo() {
    same_tail(TimeAverage(chain_, values({0, 1})));
    same_tail(TimeAverage(ContinuousChain(rows({{-.1, .1}, {.2, -.2}})), values({0, 1})));
  }

  void particles() {
    const FeynmanKac model(chain_, values({0, -1}), 0);
    const ParticleSystems systems =
        run_particle_systems(world_, model, 101, {.particles = 50, .steps = 20, .seed = 4});
    for (std::uint64_t k = 0; k < 101; ++k) {
      const auto alone =
          run_particles(model, {.particles = 50, .steps = 20, .seed = 4, .replica = k});
      check(systems.log_normalizers.at(k) == alone.log_normalizer, "the same particle system");
    }
    const double error = std::expm1(flow(model, 20).log_normalizer - systems.log_normalizer);
    check(std::abs(error) < 4 * systems.relative_error && systems.relative_error < 0.1, "a good Z");
  }

  void summaries() {
    TransitionCounts own_counts(3);
    TransitionCounts all_counts(3);
    const auto fresh = RunningAverage(IndependentBound(), {.risk = 0.05});
    auto own_average = fresh;
    auto all_average = fresh;
    for (int rank = 0; rank < ranks_; ++rank) {
      TransitionCounts counts(3);
      auto average = fresh;
      RandomStream random(5, rank);
      // Rank 1 has no data.
      for (int k = 0; k < (rank == 1 ? 0 : 500 + rank); ++k) {
        counts.observe(below(random, 3));
        average.add(random.uniform());
      }
      all_counts.merge(counts);
      all_average.merge(average);
      if (rank == rank_) {
        own_counts = counts;
        own_average = average;
      }
    }
    const TransitionCounts counts = merge_ranks(world_, own_counts);
    check(counts.transitions() == all_counts.transitions() &&
              Eigen::MatrixXd(counts.matrix()) == Eigen::MatrixXd(all_counts.matrix()),
          "the same counts");
    const auto average = merge_ranks(world_, own_average);
    check(average.length() == all_average.length() && average.mean() == all_average.mean() &&
              average.interval().upper == all_average.interval().upper,
          "the same running average");
  }

  /// Rank r holds state 0 for r + 1 and jumps.
  void holding_times() {
    ContinuousTransitionCounts counts(2);
    RunningMoments<double, Time::continuous> moments;
    counts.add(0, 1, rank_ + 1.0);
    moments.add(rank_, rank_ + 1.0);
    const double total = ranks_ * (ranks_ + 1) / 2.0;
    counts = merge_ranks(world_, counts);
    check(counts.count(0, 1) == ranks_ && counts.exposures()[0] == total, "the summed stays");
    moments = merge_ranks(world_, moments);
    check(std::abs(moments.length() - total) < 1e-12 &&
              std::abs(moments.mean() - 2 * (ranks_ - 1) / 3.0) < 1e-12,
          "the mean weighted by time");
  }

  void errors() {
    const bool last = rank_ == ranks_ - 1;
    const std::string on_last = "on rank " + std::to_string(ranks_ - 1) + ": ";
    const FeynmanKac model(chain_, values({0, -1}), 0);
    check_throws<InvalidInput>(on_last + "the log potential at step 0", [&] {
      return run_particle_systems(world_, Constant{last ? std::nan("") : 0}, 7, {.steps = 1});
    });
    check_throws<Cancelled>(on_last + "cancelled", [&] {
      return run_particle_systems(world_, model, 7,
                                  {.steps = 2, .progress = [&](const Progress&) { return !last; }});
    });
    check_throws<std::runtime_error>(on_last + "no such file", [&] {
      return spread_replicas(world_, 5, [](std::int64_t k) {
        return k < 4 ? k : throw std::logic_error("no such file");
      });
    });
    check_throws<InvalidInput>(on_last, [&] {
      return monte_carlo_tail(world_, TimeAverage(chain_, values({0, 1})),
                              {.length = last ? -1 : 5, .deviation = 0.1});
    });
    if (ranks_ > 1) {
      check_throws<InvalidInput>(".seed is 0 on rank 0", [&] {
        return run_particle_systems(world_, model, 7, {.seed = last ? 1U : 0U});
      });
      check_throws<InvalidInput>(".steps is 2 on rank 0, but .steps is 3", [&] {
        return run_particle_systems(world_, model, 7, {.steps = last ? 3 : 2});
      });
      check_throws<InvalidInput>(".deviation is 0.25 on rank 0, but .deviation is 0.5", [&] {
        return monte_carlo_tail(world_, TimeAverage(chain_, values({0, 1})),
                                {.length = 5, .deviation = last ? 0.5 : 0.25});
      });
      check_throws<InvalidInput>(
          "on rank 0: ", [&] { return merge_ranks(world_, TransitionCounts(last ? 2 : 3)); });
    }
  }

  MPI_Comm world_;
  int rank_ = 0;
  int ranks_ = 1;
  int failures_ = 0;
  Chain<> chain_{rows({{.9, .1}, {.2, .8}})};
};

}  // namespace
}  // namespace ergodic::test

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int failures = ergodic::test::Checks(MPI_COMM_WORLD).failures();
  MPI_Finalize();
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
