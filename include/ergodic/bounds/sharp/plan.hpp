#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <ergodic/bounds/sharp/expansion.hpp>
#include <ergodic/bounds/sharp/flank.hpp>
#include <ergodic/bounds/sharp/stepper.hpp>
#include <ergodic/bounds/sharp/track.hpp>

// What is asked of the frequencies, what they are expected to cost, and what comes back.
namespace ergodic::detail {

/// Up to this many states, squaring is always the cheaper way.
inline constexpr Index most_always_squared = 40;

/// No chain with more states is ever made dense.
inline constexpr Index most_squared_states = 512;

/// The operations that one spectrum may take at an effort of 1.
inline constexpr double most_spectrum_work = 1e11;

/// The most that the work times the number of frequencies may be, in such limits. A length depends
/// less on the last few than a tail does.
[[nodiscard]] inline double length_worth(Index states) {
  return states > most_cached_states ? 25 : 50;
}
inline constexpr double tail_worth = 400;

inline constexpr const char* frequencies_task = "frequencies of the sharp bound";

template <Real Scalar>
struct SpectrumPlan {
  Scalar period;
  Window<Scalar> window;
  std::int64_t degree;          ///< The last frequency wanted, where few need computing.
  std::int64_t stepped_degree;  ///< The same where each needs computing.
  Scalar tolerance;             ///< The error that is good enough, in units of the norm.
  Scalar tail;                  ///< The expected tail in those units: a larger error is useless.
  double effort;
  bool all_or_nothing;  ///< Whether fewer frequencies are of no use.
  const Flank<Scalar>& flank;
  double break_even;  ///< As in `Forecast`.
};

template <Real Scalar>
struct Spectrum {
  struct Followed {
    std::int64_t frequency;
    Track<Scalar> track;
  };
  /// Frequencies whose values are all at most `size` throughout the window.
  struct Faded {
    std::int64_t first;
    std::int64_t last;
    Scalar size;
  };

  std::int64_t degree = -1;  ///< Each frequency up to this one is in one of the lists.
  std::vector<Followed> followed{};
  std::vector<Faded> faded{};
  /// In continuous time, the paths that stay at the least excess all along: an atom of U.
  std::optional<Segment<Scalar>> atom{};
  Scalar least_excess{};
  /// The values are those of U plus something between these ends.
  Bracket<Scalar> addition{0, 0};
  Index stride = 1;
  double work = 0;
};

struct Forecast {
  /// The aliasing worth aiming at is 1 over this. Under 4, no frequency is worth computing.
  double frequencies;
  /// The price of a block of frequencies above which the eigenvector's series is the better way.
  double break_even = infinity<double>();
};

/// The forecast for tilts near r, from the relaxation time that Poisson's equation shows.
template <Real Scalar>
[[nodiscard]] Forecast forecast_for(const Flank<Scalar>& flank, const Scalar& r,
                                    const Scalar& longest, double effort) {
  const ChainData<Scalar>& chain = *flank.part().chain;
  const double budget = most_spectrum_work * effort;
  const double product = block_product_cost(chain) / block_frequencies<Scalar>;
  // What the budget buys if the chain settles in a few hundred steps.
  const double usual = budget / (500 * product);
  const Scalar memory = chain.states() > most_squared_states && 10 * usual >= 1
                            ? memory_of(flank.average())
                            : infinity<Scalar>();
  if (!is_finite(memory)) {
    return {usual};
  }
  const Scalar settling = 16 * memory / (flank.highest() - flank.lowest());
  const auto jumps = static_cast<double>(std::min(settling, longest) *
                                         (flank.discrete() ? Scalar(1) : flank.pace()));
  const double price = leap_cost(chain) / block_frequencies<Scalar> +
                       product * (10 + std::min(jumps, 12 * std::sqrt(jumps)));
  const double worth = length_worth(chain.states());
  const double stepped = std::min(budget / price, std::sqrt(worth * budget / price));
  const double frequencies = stepped < 4 ? 0 : std::max(usual, 2 * std::min(stepped, 100.0));
  // The period is about 8 / r, and the series serves until theta times the memory is about 1/2.
  // With factors it costs next to nothing, so steps must afford four times as many frequencies.
  const auto expanded = static_cast<double>(Scalar(0.65) / (r * memory));
  const double rival = (solved_poisson(flank.average()).eliminated ? 4 : 1.5) * expanded;
  if (!(expanded > 3)) {
    return {frequencies};
  }
  if (rival > stepped) {
    return {8 * expanded, 0};
  }
  return {frequencies, block_frequencies<Scalar> * worth * budget / (rival * rival)};
}

/// Takes frequencies from the eigenvector's series while the majorant gains more by them than their
/// errors cost. It adds about r period / (2 degree) of the tail.
template <Real Scalar>
[[nodiscard]] Spectrum<Scalar> expanded_spectrum(Contraction<Scalar> contraction,
                                                 const SpectrumPlan<Scalar>& plan) {
  contraction.stride = 1;
  const Expansion<Scalar> expansion(plan.flank.average(), plan.flank.sign());
  Spectrum<Scalar> spectrum{.addition = expansion.range()};
  Scalar least_loss = infinity<Scalar>();
  for (std::int64_t k = 0; k <= plan.degree && k <= spectrum.degree + 3; ++k) {
    contraction.chain.monitor().report(frequencies_task,
                                       static_cast<double>(k) / static_cast<double>(plan.degree));
    const Scalar theta = 2 * half_turn<Scalar>() / plan.period * Scalar(k);
    spectrum.followed.push_back({k, {expansion.segment(contraction, theta)}});
    spectrum.work += block_product_cost(contraction.chain);
    const auto count = Scalar(k + 1);
    Scalar loss = contraction.r * plan.period * plan.tail / (8 * count);
    for (std::int64_t j = 0; j <= k; ++j) {
      const Scalar coefficient = (count - Scalar(j)) / count * (1 / count + 1 / Scalar(3 * j + 8));
      loss += coefficient * spectrum.followed[j].track.front().drift(plan.window.last);
    }
    if (loss < least_loss) {
      least_loss = loss;
      spectrum.degree = k;
    }
  }
  while (std::ssize(spectrum.followed) > spectrum.degree + 1) {
    spectrum.followed.pop_back();
  }
  return spectrum;
}

}  // namespace ergodic::detail
