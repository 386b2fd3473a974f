#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <ergodic/chain/chain.hpp>
#include <ergodic/chain/state_vectors.hpp>
#include <ergodic/chain/step.hpp>
#include <ergodic/core/random.hpp>
#include <ergodic/sampling/exponential.hpp>
#include <ergodic/sampling/transition_sampler.hpp>

namespace ergodic {

/// One move in continuous time. An absorbing state is held for an infinite time and leads to
/// itself.
template <Real Scalar = double>
struct Jump {
  Index from = 0;         ///< The state that is left.
  Scalar holding_time{};  ///< How long it was held.
  Index to = 0;           ///< The state that is entered.
};

/// Simulates a chain one move at a time, in constant memory. It keeps its chain alive; a copy goes
/// on with the same random numbers.
template <Real Scalar = double, Time time = Time::discrete>
class Walker {
 public:
  /// Starts at the state `start`, or at one drawn from the law `start`.
  template <StartingPoint Start>
  Walker(const BasicChain<Scalar, time>& chain, const Start& start, const RandomStream& random)
      : chain_(chain.shared()), sampler_(&detail::transition_sampler(*chain_)), random_(random) {
    if constexpr (std::integral<Start>) {
      state_ = detail::checked_state(start, chain.states(), "Walker: the start");
    } else {
      state_ = detail::LawSampler(
          detail::checked_law<Scalar>(start, chain.states(), "Walker: the start"))(random_);
    }
  }

  /// The current state.
  [[nodiscard]] Index state() const { return state_; }

  /// Takes one step and returns the new state.
  Index step() requires(time == Time::discrete) {
    if (next_ == ahead_.size()) [[unlikely]] {
      look_ahead();
    }
    return state_ = ahead_[next_++];
  }

  /// Holds the current state, jumps, and returns what happened.
  Jump<Scalar> step() requires(time == Time::continuous) {
    const Index from = state_;
    const Scalar held = Scalar(detail::standard_exponential(random_)) / chain_->exit()[from];
    state_ = sampler_->visit([&](const auto& next) { return next(from, random_); }, row_);
    return {from, held, state_};
  }

 private:
  /// Steps from a table are drawn many at a time, in a loop that the caller's code cannot slow.
  /// `cold` keeps the caller's variables in registers between calls; `walk` itself is marked hot.
  [[gnu::cold, gnu::noinline]] void look_ahead() {
    const std::size_t first = sampler_->has_table() ? 0 : ahead_.size() - 1;
    sampler_->walk(state_, random_, std::span(ahead_).subspan(first), row_);
    next_ = first;
  }

  detail::SharedChain<Scalar> chain_;
  const detail::TransitionSampler<Scalar>* sampler_;
  RandomStream random_;
  Index state_ = 0;
  detail::RowBuffer<Scalar> row_;
  std::array<int, 128> ahead_{};
  std::size_t next_ = ahead_.size();
};

/// A simulated path.
template <Real Scalar = double>
struct Path {
  /// X_0, X_1, ..., X_n; in continuous time, the states in the order they are entered.
  std::vector<int> states;
  /// When each state is entered, starting with 0. Empty in discrete time.
  std::vector<Scalar> times;
};

/// Options of `simulate_path`.
template <Real Scalar = double, Time time = Time::discrete>
struct PathOptions {
  Length<Scalar, time> length{};  ///< The number of steps, or the duration.
  Index start = 0;                ///< The state X_0.
  std::uint64_t seed = 0;         ///< The path is that of a `Walker` on `RandomStream(seed)`.
};

namespace detail {

inline constexpr std::int64_t longest_stored_path = 500'000'000;
inline constexpr std::size_t moves_between_reports = std::size_t{1} << 22U;

[[noreturn]] inline void refuse_long_path() {
  fail("simulate_path: the path has more than ", longest_stored_path,
       " moves, the most that is stored; use a Walker, which stores none");
}

template <Real Scalar>
[[nodiscard]] Path<Scalar> discrete_path(const ChainData<Scalar>& chain, Index state,
                                         std::int64_t length, RandomStream random) {
  if (length > longest_stored_path) {
    refuse_long_path();
  }
  Path<Scalar> path{std::vector<int>(length + 1, static_cast<int>(state)), {}};
  RowBuffer<Scalar> buffer;
  for (std::size_t begin = 1; begin < path.states.size(); begin += moves_between_reports) {
    chain.monitor().report("path", static_cast<double>(begin) / static_cast<double>(length));
    const std::size_t count = std::min(moves_between_reports, path.states.size() - begin);
    state = transition_sampler(chain).walk(state, random, {&path.states[begin], count}, buffer);
  }
  return path;
}

template <Real Scalar>
[[nodiscard]] Path<Scalar> continuous_path(const BasicChain<Scalar, Time::continuous>& chain,
                                           Index start, const Scalar& length,
                                           const RandomStream& random) {
  if (length * chain.data().exit().minCoeff() > Scalar(longest_stored_path)) {
    refuse_long_path();
  }
  Walker<Scalar, Time::continuous> walker(chain, start, random);
  Path<Scalar> path{{static_cast<int>(start)}, {Scalar(0)}};
  CompensatedSum<Scalar> clock;
  while (true) {
    const Jump<Scalar> jump = walker.step();
    clock.add(std::min(jump.holding_time, length));
    if (clock.value() >= length) {
      return path;
    }
    path.states.push_back(static_cast<int>(jump.to));
    path.times.push_back(clock.value());
    if (path.states.size() % moves_between_reports == 0) {
      chain.data().monitor().report("path", static_cast<double>(clock.value() / length));
      // The pace so far foretells the whole.
      if (Scalar(path.states.size()) * length > Scalar(longest_stored_path) * clock.value()) {
        refuse_long_path();
      }
    }
  }
}

}  // namespace detail

/// A whole path of at most 500 million moves.
template <Real Scalar, Time time>
[[nodiscard]] Path<Scalar> simulate_path(
    const BasicChain<Scalar, time>& chain,
    const std::type_identity_t<PathOptions<Scalar, time>>& options) {
  const Length<Scalar, time> length =
      detail::checked_duration<Scalar, time>(options.length, "simulate_path: .length");
  const Index start = detail::checked_state(options.start, chain.states(), "simulate_path: .start");
  const RandomStream random(options.seed);
  if constexpr (time == Time::discrete) {
    return detail::discrete_path(chain.data(), start, length, random);
  } else {
    return detail::continuous_path(chain, start, length, random);
  }
}

}  // namespace ergodic
