#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/bounds/sharp/plan.hpp>
#include <ergodic/bounds/sharp/powers.hpp>

// The generating function at the frequencies 2 pi k / period, from k = 0 up to as far as is wanted
// and affordable. The number of frequencies decides how tight the bound is, never whether it holds.
namespace ergodic::detail {

template <Real Scalar>
class SpectrumBuilder {
 public:
  SpectrumBuilder(const Contraction<Scalar>& contraction, const SpectrumPlan<Scalar>& plan)
      : contraction_(contraction), plan_(plan) {}

  /// Picks the method by predicted cost. The degree is -1 if none is of use.
  [[nodiscard]] Spectrum<Scalar> build() && {
    using std::log;
    spectrum_.stride = contraction_.stride;
    const auto ticks = static_cast<double>(log(plan_.window.last / squaring_tick()));
    const double squaring = (std::min(1.5 * ticks, 20.0) + (contraction_.discrete() ? 1 : 10)) *
                            Powers<Scalar>::squaring_cost(contraction_.states());
    // Squaring computes about 24 frequencies where stepping computes 75 blocks.
    if (contraction_.states() <= most_always_squared) {
      const double whole_run =
          block_product_cost(contraction_.chain) * static_cast<double>(plan_.window.last);
      if (steps_may_pay() &&
          whole_run * static_cast<double>(plan_.stepped_degree) < 600 * squaring) {
        step(4 * whole_run, plan_.stepped_degree);
      }
    } else if (plan_.break_even > 0) {
      const bool rival = contraction_.states() <= most_squared_states && 24 * squaring <= budget();
      step(std::min(plan_.break_even, rival ? squaring / 3 : budget() / 2), plan_.stepped_degree);
    }
    if (spectrum_.degree < 0 && is_finite(plan_.break_even)) {
      return expanded_spectrum(contraction_, plan_);
    }
    if (spectrum_.degree < 0 && contraction_.states() <= most_squared_states &&
        8 * squaring <= budget()) {
      square();
    }
    if (!contraction_.discrete() && plan_.window.first == plan_.window.last &&
        spectrum_.degree > 0 && spectrum_.faded.empty()) {
      follow_atom();
    }
    return std::move(spectrum_);
  }

 private:
  static constexpr std::int64_t block_size = block_frequencies<Scalar>;

  [[nodiscard]] double budget() const { return most_spectrum_work * plan_.effort; }

  /// The gain from one more frequency falls with their number, and so does what it may cost.
  [[nodiscard]] bool affordable(double work, std::int64_t frequencies) const {
    const double worth =
        plan_.window.first < plan_.window.last ? length_worth(contraction_.states()) : tail_worth;
    return work <= budget() && work * static_cast<double>(frequencies) <= worth * budget();
  }

  /// A short run of a small chain costs less by steps. In continuous time their number grows with
  /// the frequency, and a lattice's many digits need the smaller rounding of squares.
  [[nodiscard]] bool steps_may_pay() const {
    return contraction_.states() <= most_always_squared && contraction_.discrete() &&
           !plan_.all_or_nothing;
  }

  [[nodiscard]] Scalar theta(std::int64_t k) const { return spacing_ * Scalar(k); }

  /// An address that differs from thread to thread.
  [[nodiscard]] static const void* this_thread() {
    static thread_local char mark = 0;
    return &mark;
  }

  /// Only the thread that asked may call the user's callback.
  void report(double fraction) const {
    if (this_thread() == caller_) {
      contraction_.chain.monitor().report(frequencies_task, fraction);
    }
  }

  [[nodiscard]] bool of_use(const Track<Scalar>& zeroth) const {
    const Segment<Scalar>& segment = zeroth.front();
    return segment.drift((plan_.window.first - segment.from) / Scalar(contraction_.stride)) <
           plan_.tail;
  }

  void keep(std::int64_t k, Track<Scalar> track) { keep(k, std::move(track), plan_.tolerance); }

  void keep(std::int64_t k, Track<Scalar> track, const Scalar& tolerance) {
    if (track.front().size <= tolerance) {
      spectrum_.faded.push_back({k, k, track.front().size});
    } else {
      spectrum_.followed.push_back({k, std::move(track)});
    }
  }

  struct Block {
    std::vector<Track<Scalar>> tracks;
    double work = 0;
    Scalar longest_jump{0};
  };

  [[nodiscard]] Block step_block(std::int64_t first, const Following<Scalar>& following) const {
    std::vector<Scalar> thetas;
    for (std::int64_t k = first; k < first + block_size; ++k) {
      thetas.push_back(theta(k));
    }
    Stepper<Scalar> stepper(contraction_, thetas.back(), plan_.window.grain, following.tolerance,
                            longest_jump_);
    return {follow<Scalar>(contraction_, stepper, thetas, following), stepper.work(),
            stepper.longest_jump()};
  }

  /// An atom keeps every frequency from fading, and can outweigh the whole tail.
  void follow_atom() {
    Contraction<Scalar> confined = contraction_;
    confined.confined = true;
    const std::vector<Scalar> thetas(block_size, Scalar(0));
    Stepper<Scalar> stepper(confined, 0, plan_.window.grain, 0, infinity<Scalar>());
    const std::vector<Track<Scalar>> tracks = follow<Scalar>(
        confined, stepper, thetas, {plan_.window, plan_.tolerance, spectrum_.work / 4});
    if (!tracks.empty()) {
      spectrum_.atom = tracks.front().front();
      spectrum_.least_excess = confined.least_excess;
    }
  }

  /// Blocks of frequencies in waves, up to `degree`. The first block runs alone and prices the
  /// others.
  void step(double most_pilot_work, std::int64_t degree) {
    using std::log;
    // On a large chain the products are threaded instead, and one block is in memory at a time.
    const bool side_by_side =
        contraction_.states() <= most_cached_states && contraction_.chain.rates().lists_rows();
    const std::int64_t widest_wave = side_by_side ? 8 : 1;
    Following<Scalar> following{plan_.window, plan_.tolerance, most_pilot_work};
    following.report = [&] {
      report(std::max(spectrum_.work / budget(),
                      static_cast<double>(spectrum_.degree) / static_cast<double>(degree)));
    };
    for (std::int64_t count = 1; count > 0;) {
      const std::int64_t first = spectrum_.degree + 1;
      // The coefficients fall with the frequency, and so does what an error costs.
      following.tolerance =
          plan_.tolerance *
          Scalar(plan_.all_or_nothing ? 1 : std::clamp<std::int64_t>(first / 8, 1, 4));
      std::vector<Block> blocks(count);
      for_each_block(count, side_by_side && following.most_work > 1e5, [&](std::ptrdiff_t b) {
        blocks[b] = step_block(first + b * block_size, following);
      });
      double price = 0;
      for (const Block& block : blocks) {
        spectrum_.work += block.work;
        price += block.work / static_cast<double>(count);
      }
      for (Block& block : blocks) {
        if (block.tracks.empty() || (first == 0 && !of_use(block.tracks.front()))) {
          return;
        }
        // A frequency whose error is far under the tolerance was done sooner.
        const Segment<Scalar>& highest = block.tracks.back().front();
        const Scalar error = std::min(highest.size, highest.drift(plan_.window.last));
        const Scalar share = error < following.tolerance
                                 ? Scalar(log(following.tolerance) / log(error))
                                 : Scalar(0.5);
        following.head_start =
            plan_.all_or_nothing ? Scalar(0) : Scalar(highest.from * std::min(share, Scalar(0.9)));
        longest_jump_ = block.longest_jump;
        for (std::size_t k = 0; k < block.tracks.size() && spectrum_.degree < degree; ++k) {
          keep(++spectrum_.degree, std::move(block.tracks[k]), following.tolerance);
        }
      }
      const auto reaches = [&](std::int64_t more) {
        return affordable(spectrum_.work + price * static_cast<double>(more),
                          spectrum_.degree + more * block_size);
      };
      const std::int64_t wanted = (degree - spectrum_.degree + block_size - 1) / block_size;
      if (plan_.all_or_nothing && !reaches(wanted)) {
        return;
      }
      for (count = std::min({wanted, 2 * count, widest_wave}); count > 0 && !reaches(count);) {
        --count;
      }
      // In continuous time a higher frequency needs shorter ticks, and can cost much more.
      following.most_work = std::max(8 * price, budget() / 100);
    }
  }

  [[nodiscard]] Scalar squaring_tick() const {
    Scalar tick = plan_.window.grain;
    const Scalar size = 2 * (contraction_.pace + contraction_.reach(theta(plan_.degree)));
    while (!contraction_.discrete() && 8 * tick * size > 1) {
      tick /= 2;
    }
    return tick;
  }

  /// How many frequencies on each side of the probe's have faded by the start of the window; -1 if
  /// not even its own has. Moving one frequency on changes row x of a power by at most
  /// sqrt(2 (sum at frequency 0 - sum at frequency 1)), and norms of powers multiply.
  [[nodiscard]] std::int64_t faded_radius(Powers<Scalar>& probe, Powers<Scalar>& zeroth,
                                          Powers<Scalar>& first) const {
    using std::exp;
    using std::floor;
    using std::log;
    using std::sqrt;
    const Scalar ticks = plan_.window.first / probe.tick();
    const Scalar log_tolerance = log(plan_.tolerance);
    Scalar best = -1;
    std::size_t level = 0;
    for (Scalar span = 1; span <= ticks; span *= 2, ++level) {
      const Scalar allowed = exp(log_tolerance / floor(ticks / span)) - 4 * epsilon<Scalar>();
      const auto rows = probe.rows(level);
      const auto mass = zeroth.rows(level);
      const auto turned = first.rows(level);
      Scalar radius = Scalar(plan_.degree);
      for (Index x = 0; x < contraction_.states() && radius >= 0; ++x) {
        const Scalar room = allowed - rows.factor * rows.norms[x] - rows.error;
        const Scalar loss = mass.factor * mass.sums[x] - turned.factor * turned.sums[x];
        const Scalar shift = sqrt(2 * (std::max(loss, Scalar(0)) + mass.error + turned.error));
        radius = room > 0 && shift > 0 ? std::min(radius, Scalar(room / shift)) : Scalar(-1);
      }
      best = std::max(best, radius);
      if (rows.factor * rows.norms.maxCoeff() < allowed / 2 || !(rows.error < 1)) {
        break;
      }
    }
    return static_cast<std::int64_t>(floor(best * Scalar(0.999)));
  }

  /// Walks up the frequencies, clearing a whole range with each probe that has faded.
  void square() {
    const Index n = contraction_.states();
    RowMatrix<Scalar> identity = RowMatrix<Scalar>::Zero(n, n);
    for (Index x = 0; x < n; ++x) {
      identity(x, x) = 1;
    }
    RowMatrix<Scalar> rates;
    contraction_.chain.rates().apply(identity, rates);
    const Scalar tick = squaring_tick();
    const Following<Scalar> following{plan_.window, plan_.tolerance, infinity<double>()};
    const auto track_of = [&](Powers<Scalar>& powers, std::int64_t k) -> Track<Scalar> {
      return follow<Scalar>(contraction_, powers, {theta(k)}, following).front();
    };
    Powers<Scalar> zeroth(contraction_, rates, theta(0), tick);
    Track<Scalar> track = track_of(zeroth, 0);
    if (!of_use(track)) {
      return;
    }
    keep(0, std::move(track));
    Powers<Scalar> first(contraction_, rates, theta(1), tick);
    keep(1, track_of(first, 1));
    spectrum_.degree = 1;
    std::vector<typename Spectrum<Scalar>::Faded>
        ahead;  // Cleared ranges past a gap, nearest last.
    bool stepped = !steps_may_pay();
    double shared_work = 0;
    for (std::int64_t lead = 0, probes = 2, streak = 0;
         spectrum_.degree < plan_.degree && affordable(spectrum_.work, probes); ++probes) {
      const std::int64_t next = spectrum_.degree + 1;
      const std::int64_t end = ahead.empty() ? plan_.degree : ahead.back().first - 1;
      const std::int64_t k = std::min(next + lead, (next + end) / 2);
      Powers<Scalar> probe(contraction_, rates, theta(k), tick);
      const std::int64_t radius = faded_radius(probe, zeroth, first);
      if (radius >= 0) {
        streak = 0;
        ahead.push_back({std::max(k - radius, next), std::min(k + radius, end), plan_.tolerance});
      } else if (k == next) {
        keep(++spectrum_.degree, track_of(probe, k));
        // A long run of them means a short run of the chain, which steps may follow for less.
        if (streak >= 12 && !std::exchange(stepped, true)) {
          step(probe.work() * block_size, end);
        }
        // After a run of frequencies that did not fade, the next few are followed side by side.
        std::vector<Block> blocks(
            std::min<std::int64_t>({++streak / 8, end - spectrum_.degree, 32}));
        for_each_block(std::ssize(blocks), probe.work() > 1e5, [&](std::ptrdiff_t b) {
          Powers<Scalar> powers(contraction_, rates, theta(spectrum_.degree + 1 + b), tick);
          blocks[b] = {{track_of(powers, spectrum_.degree + 1 + b)}, powers.work()};
        });
        for (Block& block : blocks) {
          keep(++spectrum_.degree, std::move(block.tracks.front()));
          spectrum_.work += block.work;
          ++streak;
          ++probes;
        }
      }
      // The radius grows about as fast as the frequency.
      lead = radius < 0 ? (k - next) / 2 : (k - radius <= next ? 2 * radius : radius / 2);
      for (; !ahead.empty() && ahead.back().first == spectrum_.degree + 1; ahead.pop_back()) {
        spectrum_.degree = ahead.back().last;
        spectrum_.faded.push_back(ahead.back());
        lead = std::max(lead, (ahead.back().last - ahead.back().first) / 2);
      }
      spectrum_.work += probe.work() - std::exchange(shared_work, zeroth.work() + first.work());
      spectrum_.work += shared_work;
      report(std::max(spectrum_.work / budget(),
                      static_cast<double>(spectrum_.degree) / static_cast<double>(plan_.degree)));
    }
  }

  const Contraction<Scalar>& contraction_;
  const SpectrumPlan<Scalar>& plan_;
  Scalar spacing_ = 2 * half_turn<Scalar>() / plan_.period;
  const void* caller_ = this_thread();
  Scalar longest_jump_ = infinity<Scalar>();  ///< What the frequencies so far have shown.
  Spectrum<Scalar> spectrum_;
};

}  // namespace ergodic::detail
