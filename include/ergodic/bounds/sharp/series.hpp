#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/bounds/sharp/flank.hpp>
#include <ergodic/bounds/sharp/kernel.hpp>
#include <ergodic/bounds/sharp/spectrum.hpp>

namespace ergodic::detail {

/// The value that U is compared with: a line in the length, known to within `doubt`.
template <Real Scalar>
struct Threshold {
  Scalar offset;
  Scalar slope;
  Scalar doubt;

  [[nodiscard]] Scalar at(const Scalar& length) const { return offset + slope * length; }
};

/// A kernel's coefficients at the frequencies of a spectrum.
template <Real Scalar>
struct KernelTerms {
  struct Term {
    Complex<Scalar> z;
    Complex<Scalar> coefficient;
    Scalar envelope;
    Scalar modulus;  ///< Not below that of the exact coefficient.
  };

  Kernel<Scalar> kernel{};
  std::vector<Term> terms{};  ///< For the frequencies that were followed.
  Scalar faded = 0;           ///< The most that all others add.
};

/// The expectation of a kernel at U less a threshold, as a sum of exponentials in the length. Where
/// the spectrum adds something to U, the threshold moves by that, to the safe side of each end.
template <Real Scalar>
class Series {
 public:
  Series(Spectrum<Scalar> spectrum, const TiltPoint<Scalar>& tilt, const Window<Scalar>& window,
         bool discrete)
      : spectrum_(std::move(spectrum)), tilt_(tilt), window_(window), discrete_(discrete) {
    for (const auto& followed : spectrum_.followed) {
      cells_ = std::max(cells_, followed.track.size());
    }
  }

  [[nodiscard]] bool unsettled() const { return cells_ > 1; }

  [[nodiscard]] KernelTerms<Scalar> weigh(const Kernel<Scalar>& kernel) const {
    const auto term = [&](std::int64_t k) -> typename KernelTerms<Scalar>::Term {
      const Complex<Scalar> coefficient = kernel.coefficient(k);
      const Scalar envelope = kernel.envelope(k);
      return {kernel.z(k), coefficient, envelope,
              coefficient.modulus() + 256 * epsilon<Scalar>() * envelope};
    };
    KernelTerms<Scalar> weights{kernel};
    for (const auto& followed : spectrum_.followed) {
      weights.terms.push_back(term(followed.frequency));
    }
    for (const auto& range : spectrum_.faded) {
      const auto count = Scalar(range.last - range.first + 1);
      weights.faded += range.size * (count == 1 ? term(range.first).modulus
                                                : Scalar(count * kernel.envelope(range.first)));
    }
    return weights;
  }

  /// Not below the logarithm of the expectation at any length from `first` to `last`. If U gains at
  /// most `gain` a unit of length, the expectation may instead be that at the start of the cell,
  /// with the threshold lowered by all that U can gain on it: there no frequency need have settled.
  [[nodiscard]] Scalar log_most(const KernelTerms<Scalar>& weights, const Scalar& first,
                                const Scalar& last, Threshold<Scalar> threshold,
                                const std::optional<Scalar>& gain) const {
    using std::abs;
    using std::floor;
    threshold.offset = sum_down(threshold.offset, spectrum_.addition.lower);
    Scalar most = -infinity<Scalar>();
    const std::size_t last_cell = cell_of(last);
    Scalar begin = first;
    for (std::size_t cell = cell_of(first); cell <= last_cell; ++cell) {
      const Scalar boundary = window_.first + Scalar(cell + 1) * window_.cell;
      const Scalar end = cell == last_cell ? last : Scalar(boundary - (discrete_ ? 1 : 0));
      Scalar in_cell = -infinity<Scalar>();
      for (Index phase = 0; phase < stride_ && (phase == 0 || begin + Scalar(phase) <= end);
           ++phase) {
        const Scalar from = begin + Scalar(phase);
        const Scalar span = end - from;
        const Scalar reach =
            discrete_ ? Scalar(floor(span / Scalar(stride_)) * Scalar(stride_)) : span;
        const Sum sum = add_up(weights, cell, from, std::max(reach, Scalar(0)), threshold);
        in_cell = std::max(in_cell, scaled_log(sum.value + sum.error, 1, from, threshold));
      }
      if (gain && unsettled()) {
        const Scalar start = std::min<Scalar>(window_.first + Scalar(cell) * window_.cell, begin);
        const Scalar rise = std::max<Scalar>(*gain - threshold.slope, 0) +
                            8 * epsilon<Scalar>() * (abs(*gain) + abs(threshold.slope));
        Threshold<Scalar> lowered = threshold;
        lowered.offset = sum_down<Scalar>(threshold.offset, (start - end) * rise);
        lowered.doubt += 4 * epsilon<Scalar>() * (abs(lowered.offset) + abs(lowered.slope * start));
        const Sum sum = add_up(weights, cell, start, 0, lowered);
        in_cell = std::min(in_cell, scaled_log(sum.value + sum.error, 1, start, lowered));
      }
      most = std::max(most, in_cell);
      begin = boundary;
    }
    return most;
  }

  /// Not above the logarithm of the expectation at this length.
  [[nodiscard]] Scalar log_least(const KernelTerms<Scalar>& weights, const Scalar& length,
                                 Threshold<Scalar> threshold) const {
    threshold.offset = sum_up(threshold.offset, spectrum_.addition.upper);
    const Sum sum = add_up(weights, cell_of(length), length, 0, threshold);
    return scaled_log(sum.value - sum.error, -1, length, threshold);
  }

 private:
  struct Sum {
    Scalar value;
    Scalar error;
  };

  [[nodiscard]] std::size_t cell_of(const Scalar& length) const {
    using std::floor;
    const Scalar cell = floor((length - window_.first) / window_.cell);
    return static_cast<std::size_t>(std::clamp(cell, Scalar(0), Scalar(cells_ - 1)));
  }

  /// Back from the units of the norm, rounded in `direction`. NaN gives the end that says nothing.
  [[nodiscard]] Scalar scaled_log(const Scalar& sum, int direction, const Scalar& length,
                                  const Threshold<Scalar>& threshold) const {
    using std::abs;
    using std::log;
    if (!(sum > 0) || !is_finite(sum)) {
      return Scalar(direction) * infinity<Scalar>();
    }
    const Scalar shift = threshold.at(length);
    const Scalar rounding = tilt_.rounding(length, shift) + 4 * epsilon<Scalar>() * abs(log(sum)) +
                            tilt_.r * threshold.doubt;
    return log(sum) + tilt_.log_scale + length * tilt_.log_rate - tilt_.r * shift +
           Scalar(direction) * rounding;
  }

  /// What the atom of U adds to the sum through the kernel's error there; 0 if that is in doubt.
  [[nodiscard]] Sum error_at_atom(const KernelTerms<Scalar>& weights, const Scalar& length,
                                  const Threshold<Scalar>& threshold) const {
    using std::abs;
    using std::exp;
    using std::expm1;
    const Scalar unit = epsilon<Scalar>();
    const Kernel<Scalar>& kernel = weights.kernel;
    const Scalar least = length * spectrum_.least_excess;
    const Scalar place = least - threshold.at(length);
    const Scalar doubt = threshold.doubt + 8 * unit * (abs(least) + abs(place) + kernel.period);
    if (!(place + doubt < 0 && place - doubt > -kernel.period)) {
      return {0, 0};
    }
    Scalar excess = exp(-kernel.r * (place + kernel.period)) / expm1(-kernel.r * kernel.period);
    const Scalar summing = unit * Scalar(weights.terms.size() + 64);
    Scalar rounding = -excess * (summing + 2 * kernel.r * doubt);
    for (const auto& term : weights.terms) {
      excess += (term.coefficient * Complex<Scalar>{0, term.z.im * place}.exponential()).re;
      rounding += term.envelope * (summing + 2 * term.z.size() * doubt);
    }
    const Segment<Scalar>& atom = *spectrum_.atom;
    const Scalar elapsed = std::max<Scalar>(length - atom.from, 0);
    const Scalar mass = atom.values[0].re * exp(atom.exponent.re * elapsed);
    const Scalar mass_error =
        atom.drift(elapsed) +
        8 * unit * (length * atom.residual + atom.size * (1 + length * abs(atom.exponent.re)));
    const Sum known{mass * excess, mass_error * (abs(excess) + rounding) + abs(mass) * rounding};
    return known.error < abs(known.value) ? known : Sum{0, 0};
  }

  /// The larger of the sum's values at `from` and `from + reach`, a whole number of strides apart,
  /// and an error that covers the lengths between: a term a exp(b x) strays from its chord by at
  /// most |a| |b reach|^2 / 8. A term that turns too fast for that is bounded by its modulus.
  [[nodiscard]] Sum add_up(const KernelTerms<Scalar>& weights, std::size_t cell, const Scalar& from,
                           const Scalar& reach, const Threshold<Scalar>& threshold) const {
    using std::abs;
    using std::exp;
    using std::floor;
    const Scalar unit = epsilon<Scalar>();
    const auto stride = Scalar(stride_);
    const Scalar shift = threshold.at(from);
    const Scalar doubt = threshold.doubt + 8 * unit * (abs(shift) + abs(threshold.slope) * reach);
    const Scalar climb = (tilt_.log_rate - tilt_.r * threshold.slope) * reach;
    const Scalar common_rounding =
        unit * (Scalar(weights.terms.size() + 64) + 8 * abs(tilt_.log_rate) * reach);
    Scalar at_first = 0;
    Scalar at_last = 0;
    Scalar error = weights.faded;
    for (std::size_t i = 0; i < weights.terms.size(); ++i) {
      const auto& term = weights.terms[i];
      const Track<Scalar>& track = spectrum_.followed[i].track;
      const Segment<Scalar>& segment = track[std::min(cell, track.size() - 1)];
      const Scalar elapsed = std::max<Scalar>(from - segment.from, 0);
      const Scalar strides = discrete_ ? Scalar(floor(elapsed / stride)) : elapsed;
      const auto phase = static_cast<std::size_t>(elapsed - strides * stride);
      const Complex<Scalar> value =
          segment.values[phase] *
          (segment.exponent * strides - Complex<Scalar>{0, term.z.im * shift}).exponential();
      const Complex<Scalar> turn = segment.exponent * Scalar(reach / stride) +
                                   Complex<Scalar>{climb, -term.z.im * threshold.slope * reach};
      // Lengths in continuous time are themselves rounded.
      const Scalar slip = 8 * unit * (from + reach) / stride;
      const Scalar rounding =
          common_rounding + slip * segment.exponent.modulus() + 2 * term.z.size() * doubt;
      const Scalar drift = segment.drift(strides + reach / stride) + slip * segment.residual;
      const Scalar size = value.modulus();
      const Scalar bend = turn.square() / 8;
      const Scalar blur = rounding * std::max(size, Scalar(discrete_ ? 0 : segment.size));
      const Scalar modelled = drift + blur;
      const Scalar unknown = std::min<Scalar>(segment.size, modelled + size);
      if (modelled + bend * size < unknown) {
        const Complex<Scalar> weighted = term.coefficient * value;
        at_first += weighted.re;
        at_last += reach > 0 ? (weighted * turn.exponential()).re : weighted.re;
        error += term.modulus * (drift + bend * size) + term.envelope * blur;
      } else {
        error += term.modulus * unknown;
      }
    }
    if (spectrum_.atom) {
      const Sum known = error_at_atom(weights, from, threshold);
      at_first = at_last = at_first - known.value;
      error += known.error;
    }
    // The last factor pays for the rounding of the errors and of the norms themselves.
    return {std::max(at_first, at_last), error * exp(std::max(climb, Scalar(0))) * Scalar(1.05)};
  }

  Spectrum<Scalar> spectrum_;
  TiltPoint<Scalar> tilt_;
  Window<Scalar> window_;
  Index stride_ = spectrum_.stride;
  bool discrete_;
  std::size_t cells_ = 1;
};

}  // namespace ergodic::detail
