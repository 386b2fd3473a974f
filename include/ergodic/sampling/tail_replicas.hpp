#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <ergodic/average/moments.hpp>
#include <ergodic/bounds/arguments.hpp>
#include <ergodic/sampling/exponential.hpp>
#include <ergodic/sampling/transition_sampler.hpp>

namespace ergodic::detail {

/// How many replicas are in the tail. The counts differ only if the mean is known less well than
/// the averages are, as on a large chain in `float`.
struct TailHits {
  std::int64_t certain = 0;   ///< Wherever in its enclosure the mean lies.
  std::int64_t likely = 0;    ///< With the computed mean.
  std::int64_t possible = 0;  ///< With some mean in its enclosure.

  TailHits& operator+=(const TailHits& other) {
    certain += other.certain;
    likely += other.likely;
    possible += other.possible;
    return *this;
  }
};

[[nodiscard]] inline TailHits total_hits(std::span<const TailHits> parts) {
  TailHits total;
  for (const TailHits& part : parts) {
    total += part;
  }
  return total;
}

/// Simulates replicas of a time average and counts those in an event.
template <Real Scalar>
class TailReplicas {
 public:
  /// Replicas take their steps in turn, so that one's wait for memory hides behind the others.
  static constexpr std::int64_t lanes = 32;

  TailReplicas(const AverageData<Scalar>& average, const Event<Scalar>& event, std::uint64_t seed)
      : chain_(average.chain()),
        sampler_(transition_sampler(chain_)),
        start_(average.start()),
        side_(event.side),
        seed_(seed) {
    using std::abs;
    const Enclosure<Scalar> centre =
        event.is_level ? exactly(event.threshold) : moments(average).mean;
    const Scalar deviation = event.is_level ? Scalar(0) : event.threshold;
    // Halves, since the difference of two finite numbers can overflow.
    const Vector<Scalar> offsets =
        average.values() / 2 - Vector<Scalar>::Constant(chain_.states(), centre.value / 2);
    const Scalar scale = std::max(largest_entry(offsets), tiniest<Scalar>());
    for (const Scalar& offset : offsets) {
      terms_.push_back(static_cast<double>(offset / scale));
    }
    const Scalar tie = Scalar(input_rounding()) * (abs(centre.value) + deviation);
    const Scalar doubt = std::max<Scalar>(centre.upper - centre.value, centre.value - centre.lower);
    threshold_ = static_cast<double>((deviation - tie) / 2 / scale);
    doubt_ = static_cast<double>(doubt / 2 / scale);
  }

  /// The hits among replicas `first` to `end - 1`.
  template <Time time>
  [[nodiscard]] TailHits hits(const Length<Scalar, time>& length, std::int64_t first,
                              std::int64_t end) const {
    std::vector<Lane> group;
    group.reserve(lanes);
    for (std::int64_t replica = first; replica < end; ++replica) {
      RandomStream random(seed_, replica);
      const Index state = start_(random);
      group.push_back({random, state});
    }
    return sampler_.visit([&](const auto& step) {
      if constexpr (time == Time::discrete) {
        return run_steps(step, group, length);
      } else {
        return run_jumps(step, group, length);
      }
    });
  }

 private:
  /// A sum of f less the centre, beside the sum of its absolute values, which bounds the rounding.
  using Sums = Eigen::Array2d;

  struct Lane {
    RandomStream random;
    Index state;
    Pick pick{};
    const double* term = nullptr;
    Sums sums = Sums::Zero();
  };

  [[nodiscard]] static Sums with_size(double term) { return {term, std::abs(term)}; }

  [[nodiscard]] static double input_rounding() {
    return 2 * std::max(static_cast<double>(epsilon<Scalar>()), epsilon<double>());
  }

  /// An average within rounding of the threshold is a tie, and a tie is a hit.
  [[nodiscard]] TailHits judge(const Sums& average, double roundings) const {
    const double least =
        threshold_ - (input_rounding() + roundings * epsilon<double>()) * average[1];
    const double reach = side_ == Side::both    ? std::abs(average[0])
                         : side_ == Side::upper ? average[0]
                                                : -average[0];
    const auto reaches = [reach](double level) { return std::int64_t{reach >= level ? 1 : 0}; };
    return {reaches(least + doubt_), reaches(least), reaches(least - doubt_)};
  }

  /// Takes `steps` steps in every lane, with the same draws as `TransitionSampler::walk`.
  template <class Step>
  [[gnu::flatten, gnu::noinline]] void advance(const Step step, std::span<Lane> group,
                                               std::int64_t steps) const {
    const double* const terms = terms_.data();
    if constexpr (std::same_as<Step, DenseStep>) {
      for (const bool cached = !sampler_.is_large(); cached && steps >= 2; steps -= 2) {
        for (Lane& lane : group) {
          const std::array<Index, 2> next = DoubleStep{step}(lane.state, lane.random);
          lane.state = next[1];
          lane.sums += with_size(terms[next[0]]) + with_size(terms[next[1]]);
        }
      }
    }
    if (steps == 0) {
      return;
    }
    // A lane's cell and its term are each asked for one turn before they are read.
    static constexpr double nothing = 0;
    for (Lane& lane : group) {
      lane.pick = step.pick(lane.state, lane.random);
      lane.term = &nothing;
    }
    while (--steps > 0) {
      for (Lane& lane : group) {
        const Index next = step.follow(lane.pick, lane.random);
        lane.sums += with_size(*lane.term);
        lane.term = terms + next;
        prefetch(lane.term);
        lane.pick = step.pick(next, lane.random);
      }
    }
    for (Lane& lane : group) {
      lane.state = step.follow(lane.pick, lane.random);
      lane.sums += with_size(*lane.term) + with_size(terms[lane.state]);
    }
  }

  template <class Step>
  [[nodiscard]] TailHits run_steps(const Step& step, std::vector<Lane>& group,
                                   std::int64_t length) const {
    // Sums are restarted every `stretch` steps, to keep their error near sqrt(length) roundings.
    const auto stretch =
        2 * static_cast<std::int64_t>(std::sqrt(static_cast<double>(length)) / 2) + 256;
    std::vector<Sums> totals(group.size(), Sums::Zero());
    for (std::int64_t left = length; left > 0; left -= stretch) {
      advance(step, group, std::min(left, stretch));
      for (std::size_t k = 0; k < group.size(); ++k) {
        totals[k] += group[k].sums;
        group[k].sums.setZero();
      }
    }
    TailHits count;
    for (const Sums& total : totals) {
      count += judge(total / static_cast<double>(length), static_cast<double>(stretch));
    }
    return count;
  }

  template <class Step>
  [[nodiscard, gnu::flatten]] TailHits run_jumps(const Step step, std::vector<Lane>& group,
                                                 const Scalar& length) const {
    const double* const terms = terms_.data();
    const Scalar* const exit = chain_.exit().data();
    std::vector<double> left(group.size(), 1);  // Shares of the length.
    TailHits count;
    for (std::size_t running = group.size(), turns = 4; running > 0; ++turns) {
      for (std::size_t k = running; k-- > 0;) {
        Lane& lane = group[k];
        const double held =
            standard_exponential(lane.random) / static_cast<double>(exit[lane.state] * length);
        lane.sums += std::min(held, left[k]) * with_size(terms[lane.state]);
        left[k] -= held;
        if (!(left[k] > 0)) [[unlikely]] {
          count += judge(lane.sums, static_cast<double>(turns));
          lane = group[--running];
          left[k] = left[running];
        }
      }
      // Every cell is asked for before the first is read.
      for (Lane& lane : std::span(group).first(running)) {
        lane.pick = step.pick(lane.state, lane.random);
      }
      for (Lane& lane : std::span(group).first(running)) {
        lane.state = step.follow(lane.pick, lane.random);
      }
    }
    return count;
  }

  const ChainData<Scalar>& chain_;
  const TransitionSampler<Scalar>& sampler_;
  LawSampler start_;
  Side side_;
  std::uint64_t seed_;
  std::vector<double> terms_;
  double threshold_ = 0;
  double doubt_ = 0;  ///< How far the true mean can be from the centre.
};

}  // namespace ergodic::detail
