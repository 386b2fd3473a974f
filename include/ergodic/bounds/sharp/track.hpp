#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <ergodic/bounds/sharp/contraction.hpp>

// A closed form, with its error, for one frequency of the generating function at every length in a
// window.
namespace ergodic::detail {

/// The lengths from `first` to `last`, cut into cells. The cell and `first` are both whole
/// multiples of `grain`, by a power of 2 in continuous time.
template <Real Scalar>
struct Window {
  Scalar first;
  Scalar last;
  Scalar cell;
  Scalar grain;
};

/// From length `from` on, start . B^(from + phase + j stride) 1 is values[phase] exp(j exponent).
/// In continuous time there is one value, and j is the time since `from`.
template <Real Scalar>
struct Segment {
  Scalar from;
  std::vector<Complex<Scalar>> values;
  Complex<Scalar> exponent;
  Scalar error;      ///< Of the values.
  Scalar residual;   ///< The most that each stride, or unit of time, adds to the error.
  Scalar size;       ///< No later value has a larger modulus.
  bool at_rounding;  ///< Whether the residual is mostly rounding, so that going on cannot help.

  /// The error after j strides: old residuals fade at the rate of the value itself.
  [[nodiscard]] Scalar drift(const Scalar& j) const {
    const Scalar memory = exponent.re < 0 ? Scalar(lag - 1 / exponent.re) : j;
    return error + residual * std::min(j, memory);
  }

  Scalar lag = 0;  ///< 1 in discrete time, where 1 / (1 - exp(-x)) <= 1 + 1 / x.
};

/// A segment for each cell of the window in turn; the last serves all later cells.
template <Real Scalar>
using Track = std::vector<Segment<Scalar>>;

/// Fits v = B^j 1 as an eigenvector of B^stride, for each frequency of the orbit.
template <Real Scalar>
class SegmentFit {
 public:
  /// The propagator may be null if the stride is 1.
  SegmentFit(const Contraction<Scalar>& contraction, Propagator<Scalar>* propagator,
             const Orbit<Scalar>& orbit)
      : contraction_(contraction), orbit_(orbit), phases_(orbit.frequencies()) {
    const Index stride = contraction.stride;
    record(orbit);
    if (stride > 1) {
      // (B^stride - I) v is the sum of the changes on the way.
      Orbit<Scalar> ahead = orbit;
      total_change_ = orbit.change;
      for (Index phase = 1; phase < stride; ++phase) {
        propagator->advance(ahead, 1);
        add_multiple(total_change_.data(), Scalar(1), ahead.change.data(), total_change_.size());
        record(ahead);
      }
    }
  }

  [[nodiscard]] Segment<Scalar> operator()(Index k, const Scalar& from) const {
    const RowMatrix<Scalar>& change = total_change_.size() > 0 ? total_change_ : orbit_.change;
    const Phases& phases = phases_[k];
    Complex<Scalar> overlap;
    Scalar length = tiniest<Scalar>();
    for (Index x = 0; x < contraction_.states(); ++x) {
      const Complex<Scalar> value = complex_at(orbit_.value, x, k) * contraction_.weight[x];
      overlap = overlap + value.conjugate() * complex_at(change, x, k) * contraction_.weight[x];
      length += value.square();
    }
    const bool discrete = contraction_.discrete();
    Complex<Scalar> exponent = overlap * Scalar(1 / length);
    if (discrete) {
      exponent = exponent.log_one_plus();
      exponent.re = std::max(exponent.re, Scalar(-8));
    }
    exponent.re = std::min(exponent.re, Scalar(0));
    if (!is_finite(exponent.square())) {
      exponent = {};
    }
    const Complex<Scalar> slope = discrete ? exponent.exponential_minus_one() : exponent;
    const Scalar misfit = contraction_.norm(
        [&](Index x) { return complex_at(change, x, k) - slope * complex_at(orbit_.value, x, k); });
    const Scalar size = contraction_.column_norm(orbit_.value, k);
    const Scalar rounding =
        phases.change_error + exponent.modulus() * (phases.error + 16 * epsilon<Scalar>() * size);
    const Scalar summing = epsilon<Scalar>() * Scalar(contraction_.states() + 8) * size;
    return {.from = from,
            .values = phases.values,
            .exponent = exponent,
            .error = phases.error + summing,
            .residual = misfit + rounding,
            .size = size + phases.error,
            .at_rounding = !(8 * misfit > rounding),
            .lag = Scalar(discrete ? 1 : 0)};
  }

 private:
  struct Phases {
    std::vector<Complex<Scalar>> values;
    Scalar error = 0;
    Scalar change_error = 0;
  };

  void record(const Orbit<Scalar>& orbit) {
    const auto stride = Scalar(contraction_.stride);
    for (Index k = 0; k < orbit.frequencies(); ++k) {
      Complex<Scalar> value;
      for (Index x = 0; x < contraction_.states(); ++x) {
        value = value + complex_at(orbit.value, x, k) * contraction_.start[x];
      }
      phases_[k].values.push_back(value);
      phases_[k].error = orbit.errors[k].value;
      phases_[k].change_error += orbit.errors[k].change;
      if (stride > 1) {
        phases_[k].change_error +=
            stride * epsilon<Scalar>() * contraction_.column_norm(orbit.change, k);
      }
    }
  }

  const Contraction<Scalar>& contraction_;
  const Orbit<Scalar>& orbit_;
  RowMatrix<Scalar> total_change_;
  std::vector<Phases> phases_;
};

/// When to stop following an orbit.
template <Real Scalar>
struct Following {
  Window<Scalar> window;
  Scalar tolerance;                ///< The error that is good enough, in units of the norm.
  double most_work;                ///< Give up rather than pass this many operations.
  Scalar head_start = 0;           ///< A length before which no frequency is expected to be done.
  std::function<void()> report{};  ///< Called after each leap, if given.
};

/// Moves the orbit on until each frequency has settled or faded, or the window ends.
/// Returns no tracks if that would take too much work.
template <Real Scalar>
[[nodiscard]] std::vector<Track<Scalar>> follow(const Contraction<Scalar>& contraction,
                                                Propagator<Scalar>& propagator,
                                                const std::vector<Scalar>& thetas,
                                                const Following<Scalar>& plan) {
  using std::floor;
  using std::log;
  const Window<Scalar>& window = plan.window;
  const Scalar tick = propagator.tick();
  const Scalar first = window.first / tick;
  const auto stride = Scalar(contraction.stride);
  Orbit<Scalar> orbit = start_orbit(contraction, thetas);
  std::vector<Track<Scalar>> tracks(thetas.size());
  std::vector<bool> done(thetas.size(), false);
  Scalar position = 0;
  Scalar earlier_distance = infinity<Scalar>();
  for (Scalar needed = 0;;) {
    const Scalar bold = position == 0 && plan.head_start >= tick
                            ? Scalar(floor(plan.head_start / tick))
                            : propagator.leap(position);
    const Scalar leap =
        position < first ? std::min<Scalar>(bold, first - position) : Scalar(window.cell / tick);
    // Early decay is the fastest, so a forecast from it errs towards going on.
    const bool forecast = propagator.work() > plan.most_work / 8;
    const double ahead = std::max(propagator.cost(leap), forecast ? propagator.cost(needed) : 0);
    if (!(propagator.work() + ahead <= plan.most_work)) {
      return {};
    }
    renew(contraction, orbit);
    propagator.advance(orbit, leap);
    position += leap;
    if (plan.report) {
      plan.report();
    }
    const Scalar from = position * tick;
    const SegmentFit<Scalar> fit(contraction, &propagator, orbit);
    Scalar distance = 0;  // The log of the worst error over the tolerance.
    for (std::size_t k = 0; k < thetas.size(); ++k) {
      if (done[k]) {
        continue;
      }
      Segment<Scalar> segment = fit(static_cast<Index>(k), from);
      const Scalar drift = segment.drift((window.last - from) / stride);
      done[k] = drift <= plan.tolerance || segment.size <= plan.tolerance || segment.at_rounding ||
                (position >= first && from + window.cell > window.last);
      distance = done[k] ? distance : std::max(distance, Scalar(log(drift / plan.tolerance)));
      if (done[k] || position >= first) {
        tracks[k].push_back(std::move(segment));
      }
      orbit.errors[k].change = done[k] ? Scalar(0) : orbit.errors[k].change;
      // Left to fade, it would slow its neighbours with subnormal numbers.
      for (Index x = 0; x < contraction.states() && done[k]; ++x) {
        set_complex(orbit.change, x, static_cast<Index>(k), {});
        set_complex(orbit.value, x, static_cast<Index>(k), {});
      }
    }
    if (std::find(done.begin(), done.end(), false) == done.end()) {
      return tracks;
    }
    // The distance may stall for a while before it falls, so a forecast looks only so far ahead.
    needed = std::min<Scalar>(window.last / tick - position, 4 * position);
    if (distance < earlier_distance) {
      needed = std::min(needed, Scalar(leap * distance / (earlier_distance - distance)));
    }
    earlier_distance = distance;
  }
}

}  // namespace ergodic::detail
