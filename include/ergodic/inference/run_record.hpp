#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <type_traits>
#include <vector>

#include <ergodic/core/enclosure.hpp>
#include <ergodic/core/sums.hpp>
#include <ergodic/inference/packed.hpp>
#include <ergodic/linalg/packs.hpp>

namespace ergodic::detail {

/// Sums of `float` values are kept in `double`.
template <Real Scalar>
using Accumulated = std::conditional_t<std::is_same_v<Scalar, float>, double, Scalar>;

/// The lengths at which a run's average is recorded: anchor * 1.25^k for k from -200 upwards.
struct Checkpoints {
  static constexpr std::size_t anchor_index = 200;
  /// A part of the risk that `share` leaves over, even when the anchor takes half.
  static constexpr double spare = 1.0 / 32;
  double anchor = 1;
  bool whole = false;

  [[nodiscard]] static double offset(std::size_t index) {
    return static_cast<double>(index) - static_cast<double>(anchor_index);
  }

  [[nodiscard]] double length(std::size_t index) const {
    const double exact = anchor * std::pow(1.25, offset(index));
    return whole ? std::ceil(exact) : exact;
  }

  /// Shares of the risk, whose sum over all checkpoints is under 1.
  [[nodiscard]] static double share(std::size_t index) {
    const double distance = std::abs(offset(index)) + 24;
    return 12 / (distance * (distance + 1));
  }
};

/// Consecutive values, summarised by their differences from an origin near them.
template <Real Number>
struct Stretch {
  Number origin{};
  Number length{};
  Number sum{};
  Number squares{};
};

/// Sums the values from `begin` to `end - 1`, weighted by `holds` in continuous time.
template <Time time, Real Number>
[[nodiscard, gnu::hot, gnu::noinline]] Stretch<Number> summarize(const Number origin,
                                                                 const Number* values,
                                                                 const Number* holds,
                                                                 std::size_t begin,
                                                                 std::size_t end) {
  std::size_t k = begin;
  Stretch<Number> stretch = with_packs<Number>([=, &k]<class Lanes>(Lanes) {
    using Pack = typename Lanes::Pack;
    struct Sums {
      Pack length{};
      Pack sum{};
      Pack squares{};
    };
    const auto add = [=](Sums& sums, std::size_t first) {
      Pack offsets;
      Lanes::load(offsets, values + first);
      offsets -= origin;
      Pack weighted = offsets;
      if constexpr (time == Time::continuous) {
        Lanes::load(weighted, holds + first);
        sums.length += weighted;
        weighted *= offsets;
      }
      sums.sum += weighted;
      sums.squares += weighted * offsets;
    };
    Sums even;
    Sums odd;
    std::size_t next = begin;
    for (; next + 2 * Lanes::count <= end; next += 2 * Lanes::count) {
      add(even, next);
      add(odd, next + Lanes::count);
    }
    k = next;
    return Stretch<Number>{
        origin,
        time == Time::discrete ? Number(next - begin) : Lanes::sum(even.length + odd.length),
        Lanes::sum(even.sum + odd.sum), Lanes::sum(even.squares + odd.squares)};
  });
  for (; k < end; ++k) {
    const Number held = time == Time::discrete ? Number(1) : holds[k];
    const Number offset = values[k] - origin;
    stretch.length += held;
    stretch.sum += offset * held;
    stretch.squares += offset * held * offset;
  }
  return stretch;
}

/// How many of the first `count` holds together stay under `room`. It goes four at a time, since
/// each subtraction waits for the last.
template <Real Number>
[[nodiscard]] std::size_t count_within(const Number* holds, std::size_t count, Number room) {
  std::size_t k = 0;
  for (; k + 4 <= count; k += 4) {
    const Number four = (holds[k] + holds[k + 1]) + (holds[k + 2] + holds[k + 3]);
    if (four >= room) {
      break;
    }
    room -= four;
  }
  for (; k < count && holds[k] < room; ++k) {
    room -= holds[k];
  }
  return k;
}

/// The length, sum and spread of some values.
template <Real Number>
struct Totals {
  CompensatedSum<Number> length;
  CompensatedSum<Number> sum;
  /// The sum of squared differences from the mean.
  CompensatedSum<Number> spread;

  [[nodiscard]] Number mean() const { return sum.value() / length.value(); }

  /// Chan, Golub and LeVeque's update, which subtracts no large numbers.
  void add(const Number& more_length, const Number& more_sum, const Number& more_spread) {
    const Number before = length.value();
    if (before > 0 && more_length > 0) {
      const Number shift = more_sum / more_length - mean();
      spread.add(shift * shift * before * (more_length / (before + more_length)));
    }
    length.add(more_length);
    sum.add(more_sum);
    spread.add(more_spread);
  }
};

/// What is kept of one run: at most 2,048 batch sums, and one average for each factor of 1.25 in
/// its length.
template <Real Number>
struct RunRecord {
  static constexpr std::size_t most_batches = 2048;
  /// The most values in a stretch, which is summed without compensation.
  static constexpr int longest_stretch = 512;

  Totals<Number> totals;
  Number values{};    ///< How many values were added.
  Number rounding{};  ///< A bound on the error of the sum.
  Number batch_length{};
  std::vector<Number> batch_sums;
  CompensatedSum<Number> open_batch;
  /// The average at each checkpoint passed, with its rounding.
  std::vector<Enclosure<Number>> averages;

  [[nodiscard]] Number length() const { return totals.length.value(); }

  [[nodiscard]] Number batch_room() const {
    return std::max<Number>(batch_length * Number(batch_sums.size() + 1) - length(), 0);
  }

  /// Adds a stretch that passes neither the end of a batch nor a checkpoint.
  void add(const Stretch<Number>& stretch) {
    using std::abs;
    using std::sqrt;
    if (stretch.length > 0) {
      const Number sum = stretch.origin * stretch.length + stretch.sum;
      const Number spread = stretch.squares - stretch.sum * (stretch.sum / stretch.length);
      totals.add(stretch.length, sum, std::max(spread, Number(0)));
      open_batch.add(sum);
      rounding +=
          2 * longest_stretch * epsilon<Number>() *
          (abs(stretch.origin) * stretch.length + sqrt(stretch.squares) * sqrt(stretch.length));
    }
  }

  /// Adds a stay that passes no checkpoint, cut at the end of each batch.
  void add_stay(const Number& value, const Number& held) {
    CompensatedSum<Number> rest;
    rest.add(held);
    while (batch_length > 0 && rest.value() >= batch_room()) {
      rest.add(-batch_room());
      add({value, batch_room(), Number(0), Number(0)});
      close_batch();
    }
    add({value, rest.value(), Number(0), Number(0)});
  }

  /// Adds at most `longest_stretch` values that pass no checkpoint, to a run that has begun.
  template <Time time>
  void add_values(const Number* first, const Number* holds, std::size_t count) {
    values += Number(count);
    const Stretch<Number> whole = summarize<time>(totals.mean(), first, holds, 0, count);
    if (whole.length < batch_room()) {
      add(whole);
      return;
    }
    for (std::size_t begin = 0, end = 0; begin < count; begin = ++end) {
      if constexpr (time == Time::discrete) {
        end += static_cast<std::size_t>(std::min<Number>(batch_room() - 1, Number(count - begin)));
      } else {
        end += count_within(holds + begin, count - begin, batch_room());
      }
      add(summarize<time>(totals.mean(), first, holds, begin, end));
      if (end < count) {
        add_stay(first[end], time == Time::discrete ? Number(1) : holds[end]);
      }
    }
  }

  void close_batch() {
    batch_sums.push_back(open_batch.value());
    open_batch = {};
    if (batch_sums.size() == most_batches) {
      for (std::size_t k = 0; k < most_batches / 2; ++k) {
        batch_sums[k] = batch_sums[2 * k] + batch_sums[2 * k + 1];
      }
      batch_sums.resize(most_batches / 2);
      batch_length *= 2;
    }
  }

  void pass_checkpoint() {
    averages.push_back(around<Number>(totals.mean(), 2 * rounding / length()));
  }

  void pack(std::vector<Number>& numbers) const {
    numbers.insert(numbers.end(),
                   {length(), totals.sum.value(), totals.spread.value(), values, batch_length,
                    Number(batch_sums.size()), Number(averages.size())});
    numbers.insert(numbers.end(), batch_sums.begin(), batch_sums.end());
    for (const Enclosure<Number>& average : averages) {
      numbers.insert(numbers.end(), {average.lower, average.value, average.upper});
    }
  }

  /// A run that is only read from then on.
  [[nodiscard]] static RunRecord unpack(PackReader<Number>& reader) {
    RunRecord run;
    run.totals.length.add(reader.real());
    run.totals.sum.add(reader.real());
    run.totals.spread.add(reader.real());
    run.values = Number(reader.whole());
    run.batch_length = reader.real();
    reader.expect(run.length() > 0 && run.batch_length > 0 && run.totals.spread.value() >= 0);
    run.batch_sums.resize(reader.whole(most_batches));
    run.averages.resize(reader.whole(10'000));
    for (Number& sum : run.batch_sums) {
      sum = reader.real();
    }
    for (Enclosure<Number>& average : run.averages) {
      average = {reader.real(), reader.real(), reader.real()};
    }
    return run;
  }
};

}  // namespace ergodic::detail
