#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <ergodic/bounds/bound.hpp>
#include <ergodic/inference/diagnostics.hpp>
#include <ergodic/inference/run_record.hpp>
#include <ergodic/inference/summands.hpp>

namespace ergodic {
namespace detail {

/// True only if 0 <= x < end, for an end that is not negative. Doubles of that kind are ordered as
/// their bits, and negative ones and NaN lie above them all, so that one comparison is enough.
template <Real Number>
[[nodiscard, gnu::always_inline]] inline bool lies_below(const Number& x, const Number& end) {
  if constexpr (std::same_as<Number, double>) {
    return std::bit_cast<std::uint64_t>(x) < std::bit_cast<std::uint64_t>(end);
  } else {
    return x >= 0 && x < end;
  }
}

}  // namespace detail

/// The mean and the usual diagnostics of a stream of values, in about 30 kB a run. The error of
/// the sum does not grow with the length. It needs no bound and gives no guarantee; for that, see
/// `RunningAverage`. A call that is refused changes nothing.
template <Real Scalar = double, Time time = Time::discrete>
class RunningMoments {
 public:
  /// The type of the sums and of `pack`: the scalar, but `double` for `float`.
  using Number = detail::Accumulated<Scalar>;

  /// No values yet.
  RunningMoments() : RunningMoments({}, default_anchor) {}

  /// Takes the value of f after one more step. X_0 is not part of a time average.
  void add(const Scalar& value) requires(time == Time::discrete) { take(Number(value), Number(1)); }

  /// Takes a value of f and the time for which it was held.
  void add(const Scalar& value, const Scalar& holding_time) requires(time == Time::continuous) {
    take(Number(value), Number(holding_time));
  }

  /// The number of steps, or the duration, over all runs.
  [[nodiscard]] Length<Scalar, time> length() const {
    return static_cast<Length<Scalar, time>>(totals().length.value());
  }

  /// The average so far, over all runs. Throws `NotApplicable` before the first value.
  [[nodiscard]] Scalar mean() const {
    const detail::Totals<Number> all = totals();
    if (all.length.value() == 0) {
      detail::fail<NotApplicable>("the running average has no mean yet: add a value first");
    }
    return static_cast<Scalar>(all.mean());
  }

  /// Estimates of the error that are no guarantee. They take up to a few milliseconds.
  [[nodiscard]] Diagnostics<Scalar> diagnostics() const {
    return detail::diagnose<Scalar>(all_runs(), totals());
  }

  /// Adds the runs of `other`, which are independent of these and of the same chain and f, and
  /// have not been merged before. Later values go on with this object's own run.
  void merge(const RunningMoments& other) {
    if (&other == this) {
      detail::fail("merge: a running average cannot take itself; the runs must be independent");
    }
    merge_packed(other.pack());
  }

  /// Forgets every run.
  void clear() {
    run_ = {};
    merged_.clear();
    waiting_ = granted_ = 0;
    ++revision_;
  }

  /// The runs as plain numbers, to save or to send to another process.
  [[nodiscard]] std::vector<Number> pack() const {
    const std::vector<detail::RunRecord<Number>> runs = all_runs();
    std::vector<Number> numbers{Number(checkpoints_.whole ? 1 : 0), Number(checkpoints_.anchor),
                                Number(runs.size())};
    for (const detail::RunRecord<Number>& run : runs) {
      run.pack(numbers);
    }
    return numbers;
  }

  /// Merges the runs that `pack` wrote.
  void merge_packed(std::span<const Number> numbers) {
    detail::PackReader<Number> reader(numbers);
    reader.expect((reader.whole(1) == 1) == checkpoints_.whole);
    if (const Number anchor = reader.real(); anchor != Number(checkpoints_.anchor)) {
      detail::fail("merge: the runs are tuned to lengths ", checkpoints_.anchor, " and ", anchor,
                   "; give both the same .planned_length");
    }
    std::vector<detail::RunRecord<Number>> runs;
    for (std::int64_t left = reader.whole(); left > 0; --left) {
      const auto& run = runs.emplace_back(detail::RunRecord<Number>::unpack(reader));
      // No checkpoint may claim more data than the run has.
      reader.expect(run.averages.empty() || checkpoints_.length(run.averages.size() - 1) <=
                                                static_cast<double>(run.length()) * (1 + 1e-9));
    }
    reader.expect(reader.done());
    merged_.insert(merged_.end(), runs.begin(), runs.end());
    ++revision_;
  }

 protected:
  /// \cond
  static constexpr double default_anchor = time == Time::discrete ? 1e5 : 1e3;

  RunningMoments(const ValueRange<Scalar>& range, double anchor)
      : lowest_(std::max(Number(range.lowest), Number(-detail::largest_summand))),
        highest_(std::min(Number(range.highest), Number(detail::largest_summand))),
        checkpoints_{anchor, time == Time::discrete} {}

  /// The runs that have begun, with this object's own last.
  [[nodiscard]] std::vector<detail::RunRecord<Number>> all_runs() const {
    std::vector<detail::RunRecord<Number>> runs = merged_;
    if (run_.length() > 0) {
      runs.push_back(run_);
      close_stretch(runs.back());
    }
    return runs;
  }

  [[nodiscard]] const detail::Checkpoints& checkpoints() const { return checkpoints_; }

  /// Changes whenever a checkpoint is passed or the set of runs changes.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  /// \endcond

 private:
  static constexpr std::size_t capacity = detail::RunRecord<Number>::longest_stretch;

  /// Values wait in a buffer, since a sum kept in memory would make each call wait for the last.
  [[gnu::always_inline]] void take(const Number& x, const Number& held) {
    const std::size_t place = waiting_;
    if (place == granted_ || !(x >= lowest_) || !(highest_ >= x) ||
        (time == Time::continuous && !detail::lies_below(held, longest_hold_))) [[unlikely]] {
      add_slowly(x, held);
      return;
    }
    values_[place] = x;
    if constexpr (time == Time::continuous) {
      holds_[place] = held;
    }
    waiting_ = place + 1;
  }

  void close_stretch(detail::RunRecord<Number>& run) const {
    if (waiting_ > 0) {
      run.template add_values<time>(values_.data(), holds_.data(), waiting_);
    }
  }

  [[nodiscard]] detail::Totals<Number> totals() const {
    detail::RunRecord<Number> all;
    all.totals = run_.totals;
    if (waiting_ > 0) {
      all.add(
          detail::summarize<time>(all.totals.mean(), values_.data(), holds_.data(), 0, waiting_));
    }
    for (const detail::RunRecord<Number>& run : merged_) {
      all.totals.add(run.length(), run.totals.sum.value(), run.totals.spread.value());
    }
    return all.totals;
  }

  void check(const Number& x, const Number& held) const {
    if (!(x >= lowest_ && x <= highest_)) {
      detail::fail("add: the value is ", x, "; it must be a number from ", lowest_, " to ",
                   highest_, ", the range of f that the bound states or that sums can hold");
    }
    detail::check_holding_time(held, "add");
  }

  /// Checks the value, closes the open stretch, and cuts the stay at each checkpoint.
  [[gnu::noinline]] void add_slowly(Number x, Number held) {
    check(x, held);
    close_stretch(run_);
    run_.values += 1;
    if (run_.length() == 0) {
      run_.batch_length = held;
      next_checkpoint_ = Number(checkpoints_.length(0));
      ++revision_;
    }
    const auto room = [&] { return std::max<Number>(next_checkpoint_ - run_.length(), 0); };
    detail::CompensatedSum<Number> rest;
    rest.add(held);
    while (run_.batch_length > 0 && rest.value() >= room()) {
      rest.add(-room());
      run_.add_stay(x, room());
      run_.pass_checkpoint();
      next_checkpoint_ = Number(checkpoints_.length(run_.averages.size()));
      ++revision_;
    }
    run_.add_stay(x, rest.value());
    grant(room());
  }

  /// Lets as many values wait as cannot, together, fill the `room` before the next checkpoint.
  void grant(const Number& room) {
    Number count = room - 1;
    if constexpr (time == Time::continuous) {
      const Number typical = run_.length() / run_.values;
      longest_hold_ = std::min(std::max<Number>(room / Number(capacity + 1), 6 * typical),
                               Number(detail::largest_summand));
      count = longest_hold_ > 0 ? Number(room / longest_hold_ - Number(0.5)) : Number(0);
    }
    waiting_ = 0;
    // Values wait only in a run that has begun, whose mean is their origin.
    granted_ = run_.length() == 0
                   ? 0
                   : static_cast<std::size_t>(std::clamp<Number>(count, 0, Number(capacity)));
  }

  Number lowest_;
  Number highest_;
  Number longest_hold_{};
  std::size_t waiting_ = 0;
  std::size_t granted_ = 0;
  std::array<Number, capacity> values_{};
  std::array<Number, time == Time::continuous ? capacity : 0> holds_{};
  detail::Checkpoints checkpoints_;
  Number next_checkpoint_{};
  detail::RunRecord<Number> run_;
  std::vector<detail::RunRecord<Number>> merged_;
  std::uint64_t revision_ = 1;
};

}  // namespace ergodic
