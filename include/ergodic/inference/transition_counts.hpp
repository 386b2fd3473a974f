#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <ergodic/core/errors.hpp>
#include <ergodic/core/sums.hpp>
#include <ergodic/inference/count_table.hpp>
#include <ergodic/inference/packed.hpp>
#include <ergodic/inference/summands.hpp>
#include <ergodic/linalg/sparse_assembly.hpp>

namespace ergodic {

/// Options of `TransitionCounts` and `ContinuousTransitionCounts`.
struct CountOptions {
  /// `observe` and `add_path` count the steps from X_0 to X_lag, from X_lag to X_2lag, and so on,
  /// which do not overlap. Every result then describes the chain P^lag. With several paths, whether
  /// one ends between two counted states must not depend on the states in between.
  std::int64_t lag = 1;
  /// Whether a state past the last one adds states, in place of being refused. Intervals are then
  /// conditional on there being no others.
  bool infer_states = false;
};

/// How often each move was seen, on one path or on several. Memory does not grow with the length:
/// it is 8 bytes a pair up to 1,024 states, rounded up to a power of two, and beyond that in
/// proportion to the pairs seen. A call that is refused changes nothing.
template <Time time>
class BasicTransitionCounts {
 public:
  /// The most states that may be declared or inferred.
  static constexpr Index most_states = 100'000'000;

  /// No moves yet, among states numbered from 0 to `states - 1`.
  explicit BasicTransitionCounts(Index states, const CountOptions& options = {})
      : options_(options) {
    const Index fewest = options.infer_states ? 0 : 1;
    if (states < fewest || states > most_states) {
      detail::fail("TransitionCounts: the number of states is ", states, "; it must be from ",
                   fewest, " to ", most_states);
    }
    if (options.lag < 1 || (time == Time::continuous && options.lag != 1)) {
      detail::fail("TransitionCounts: .lag is ", options.lag,
                   "; it must be at least 1, and exactly 1 in continuous time");
    }
    table_ = detail::CountTable(states);
    held_.resize(time == Time::continuous ? states : 0);
  }

  /// Counts one step.
  [[gnu::always_inline]] void add(Index from, Index to) requires(time == Time::discrete) {
    count_move(from, to);
  }

  /// Counts the same step `times` times.
  void add(Index from, Index to, std::int64_t times) requires(time == Time::discrete) {
    if (times < 0 || times > detail::largest_exact_count) {
      detail::fail("TransitionCounts: the count of the step from ", from, " to ", to, " is ", times,
                   "; it must be from 0 to 2^53");
    }
    admit(std::min(from, to), std::max(from, to));
    table_.add(from, to, times);
  }

  /// Counts a stay of `holding_time` in `from`, ended by a jump to `to`.
  void add(Index from, Index to, double holding_time) requires(time == Time::continuous) {
    detail::check_holding_time(holding_time, "TransitionCounts");
    if (from == to) {
      admit(from, from);
    } else {
      count_move(from, to);
    }
    held_[from].add(holding_time);
  }

  /// Counts a stay that was not seen to end, such as the last one of a path cut at a fixed time.
  /// Leaving those out of many paths would inflate every rate.
  void add_holding(Index state, double holding_time) requires(time == Time::continuous) {
    add(state, state, holding_time);
  }

  /// Takes the next state of the current path.
  void observe(Index state) requires(time == Time::discrete) {
    if (state < 0 || state >= states()) [[unlikely]] {
      admit(state, state);
    }
    if (--until_counted_ == 0) {
      if (last_counted_ >= 0) {
        count_move(last_counted_, state);
      }
      last_counted_ = state;
      until_counted_ = options_.lag;
    }
  }

  /// Ends the current path, so that the next state observed starts another.
  void end_path() {
    last_counted_ = -1;
    until_counted_ = 1;
  }

  /// Counts a whole path, given as a container of states, after ending the current one.
  template <class States>
  void add_path(const States& path) requires(time == Time::discrete) {
    Index least = 0;
    Index greatest = -1;
    for (const std::integral auto state : path) {
      least = std::min(least, static_cast<Index>(state));
      greatest = std::max(greatest, static_cast<Index>(state));
    }
    admit(least, greatest);
    end_path();
    for (const std::integral auto state : path) {
      observe(static_cast<Index>(state));
    }
    end_path();
  }

  /// Adds the counts of other paths of the same chain, whose states are numbered alike.
  void merge(const BasicTransitionCounts& other) {
    if (&other == this) {
      detail::fail("TransitionCounts: cannot merge counts into themselves; each move counts once");
    }
    if (other.lag() != lag()) {
      detail::fail("TransitionCounts: cannot merge counts at lag ", other.lag(),
                   " into counts at lag ", lag());
    }
    if (other.states() != states() && !states_inferred() && !other.states_inferred()) {
      detail::fail("TransitionCounts: cannot merge counts on ", other.states(),
                   " states into counts on ", states(), "; declare the same states for both");
    }
    admit(0, other.states() - 1);
    other.table_.for_each(
        [&](Index from, Index to, std::int64_t seen) { table_.add(from, to, seen); });
    for (std::size_t x = 0; x < other.held_.size(); ++x) {
      held_[x].add(other.held_[x].value());
    }
  }

  /// Forgets every move, and keeps the states and options.
  void clear() { *this = BasicTransitionCounts(states(), options_); }

  /// The counts as plain numbers, to save or to send to another process.
  [[nodiscard]] std::vector<double> pack() const {
    std::vector<double> numbers{static_cast<double>(states()), static_cast<double>(lag()),
                                states_inferred() ? 1.0 : 0.0, static_cast<double>(held_.size())};
    for (const detail::CompensatedSum<double>& held : held_) {
      numbers.push_back(held.value());
    }
    table_.for_each([&](Index from, Index to, std::int64_t seen) {
      numbers.insert(numbers.end(), {static_cast<double>(from), static_cast<double>(to),
                                     static_cast<double>(seen)});
    });
    return numbers;
  }

  /// Merges the counts that `pack` wrote.
  void merge_packed(std::span<const double> numbers) {
    detail::PackReader<double> reader(numbers);
    const Index size = reader.whole(most_states);
    BasicTransitionCounts other(size, {.lag = reader.whole(), .infer_states = reader.whole(1) > 0});
    reader.expect(reader.whole() == static_cast<std::int64_t>(other.held_.size()));
    for (detail::CompensatedSum<double>& held : other.held_) {
      held.add(reader.real());
      reader.expect(held.value() >= 0);
    }
    while (!reader.done()) {
      const Index from = reader.whole(size - 1);
      const Index to = reader.whole(size - 1);
      other.table_.add(from, to, reader.whole());
    }
    merge(other);
  }

  /// The number of states.
  [[nodiscard]] Index states() const { return table_.states(); }
  /// Whether the states are inferred from the data and not declared.
  [[nodiscard]] bool states_inferred() const { return options_.infer_states; }
  /// The number of steps that one counted move spans.
  [[nodiscard]] std::int64_t lag() const { return options_.lag; }

  /// How often the move was seen.
  [[nodiscard]] std::int64_t count(Index from, Index to) const {
    check_range(std::min(from, to), std::max(from, to), states());
    return table_.count(from, to);
  }

  /// The number of moves counted.
  [[nodiscard]] std::int64_t transitions() const {
    std::int64_t total = 0;
    table_.for_each([&](Index /*from*/, Index /*to*/, std::int64_t seen) { total += seen; });
    return total;
  }

  /// The counts, with the moves from x in row x.
  [[nodiscard]] SparseRows<double> matrix() const {
    return detail::sparse_from_entries<double>(states(), states(), [&](const auto& add_entry) {
      table_.for_each([&](Index from, Index to, std::int64_t seen) {
        add_entry(from, to, static_cast<double>(seen));
      });
    });
  }

  /// The number of steps taken from each state, or the time spent in it.
  [[nodiscard]] Vector<double> exposures() const {
    Vector<double> totals = departures();
    for (std::size_t x = 0; x < held_.size(); ++x) {
      totals[static_cast<Index>(x)] = held_[x].value();
    }
    return totals;
  }

  /// The states from which no move was counted.
  [[nodiscard]] std::vector<Index> never_left() const {
    const Vector<double> totals = departures();
    std::vector<Index> found;
    for (Index x = 0; x < states(); ++x) {
      if (totals[x] == 0) {
        found.push_back(x);
      }
    }
    return found;
  }

 private:
  static void check_range(Index least, Index greatest, Index end) {
    if (least < 0 || greatest >= end) {
      detail::fail("TransitionCounts: state ", least < 0 ? least : greatest,
                   " is out of range; the states are numbered from 0 to ", end - 1);
    }
  }

  /// Refuses states out of range, or makes room for them if states are inferred.
  void admit(Index least, Index greatest) {
    check_range(least, greatest, states_inferred() ? most_states : states());
    if (greatest >= states()) {
      held_.resize(time == Time::continuous ? greatest + 1 : 0);
      table_.grow(greatest + 1);
    }
  }

  [[gnu::always_inline]] void count_move(Index from, Index to) {
    if (!table_.try_increment(from, to)) [[unlikely]] {
      count_slowly(from, to);
    }
  }

  [[gnu::cold, gnu::noinline]] void count_slowly(Index from, Index to) {
    admit(std::min(from, to), std::max(from, to));
    table_.add(from, to, 1);
  }

  [[nodiscard]] Vector<double> departures() const {
    Vector<double> totals = Vector<double>::Zero(states());
    table_.for_each([&](Index from, Index /*to*/, std::int64_t seen) {
      totals[from] += static_cast<double>(seen);
    });
    return totals;
  }

  CountOptions options_;
  detail::CountTable table_;
  std::vector<detail::CompensatedSum<double>> held_;
  Index last_counted_ = -1;
  std::int64_t until_counted_ = 1;
};

/// Counts of steps in discrete time.
using TransitionCounts = BasicTransitionCounts<Time::discrete>;
/// Counts of jumps, with the time spent in each state.
using ContinuousTransitionCounts = BasicTransitionCounts<Time::continuous>;

}  // namespace ergodic
