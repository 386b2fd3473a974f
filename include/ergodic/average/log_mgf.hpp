#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <ergodic/average/generating_run.hpp>
#include <ergodic/feynman_kac/weighted_leap.hpp>

namespace ergodic {
namespace detail {

/// Moves a run on by leaps where they cost less than steps. They are trusted only after one has
/// agreed with the steps over the same piece, which shows that no fast oscillation is left. From
/// there a piece at most doubles, so a slower oscillation makes the series diverge before it can be
/// missed.
template <Real Scalar, class Duration>
class LeapingRun {
 public:
  explicit LeapingRun(GeneratingRun<Scalar, Duration>& run) : run_(run) {}

  /// The multiplications so far.
  [[nodiscard]] double work() const { return work_; }

  void advance_by(Duration left) {
    constexpr double patience = 1e8;
    const bool worth_a_plan = work_ + run_.work(left) > patience;
    const double price = worth_a_plan ? 3 * leaps_of(run_.step().chain).cost() : infinity<double>();
    if (!(price < run_.work(left))) {
      return step(left);
    }
    const Duration least = run_.length_of(2 + std::llround(price / run_.product_work()), left);
    while (left > least) {
      stride_ = std::max<Duration>(stride_, 2 * least);
      ScaledLogs<Scalar> moved = run_.vector();
      Duration piece = weighted_leap(run_.step(), moved, least, std::min(stride_, left));
      work_ += price;
      if (piece > 0 && trusted_) {
        run_.replace(std::move(moved), piece);
        stride_ = std::max<Duration>(stride_, piece + (diverged_ ? piece / 8 : piece));
      } else if (trusted_ && stride_ > 2 * least) {
        diverged_ = true;
        stride_ = std::min(stride_, left) / 2;
      } else if (piece > 0) {
        step(piece);
        trusted_ = agrees(moved, piece);
      }
      if (!trusted_ || (piece == 0 && stride_ == 2 * least)) {
        // Failures take a falling share of the work.
        const Duration wait = std::min<Duration>(left - piece, least + stepped_ / 2);
        step(wait);
        piece += wait;
      }
      left -= piece;
    }
    step(left);
  }

 private:
  void step(const Duration& piece) {
    run_.advance_by(piece);
    stepped_ += piece;
    work_ += run_.work(piece);
  }

  [[nodiscard]] bool agrees(const ScaledLogs<Scalar>& leapt, const Duration& piece) const {
    using std::abs;
    const ScaledLogs<Scalar>& stepped = run_.vector();
    const Scalar offset = leapt.log_scale() - stepped.log_scale();
    const Scalar noise = epsilon<Scalar>() * Scalar(1e5 + 16 * run_.products(piece));
    for (Index x = 0; x < leapt.logs().size(); ++x) {
      const Scalar& entry = stepped.logs()[x];
      if (is_finite(entry) && !(abs(offset + (leapt.logs()[x] - entry)) <= noise * (1 - entry))) {
        return false;
      }
    }
    return true;
  }

  GeneratingRun<Scalar, Duration>& run_;
  Duration stride_{0};
  Duration stepped_{0};
  double work_ = 0;
  bool trusted_ = false;
  bool diverged_ = false;
};

/// Stores in `rates` how fast each entry grew over `length`, and says whether each did so at the
/// `root`, or as it had before, to within `noise` and the rounding of that many `products`.
template <Real Scalar>
[[nodiscard]] bool grew_steadily(const ScaledLogs<Scalar>& before, const ScaledLogs<Scalar>& after,
                                 const Scalar& length, const Scalar& products, const Scalar& root,
                                 const Scalar& noise, Vector<Scalar>& rates) {
  using std::abs;
  bool steady = true;
  for (Index x = 0; x < rates.size(); ++x) {
    if (const Scalar& entry = after.logs()[x]; is_finite(entry)) {
      const Scalar rate =
          ((after.log_scale() - before.log_scale()) + (entry - before.logs()[x])) / length;
      steady = steady && std::min<Scalar>(abs(rate - root), abs(rate - rates[x])) * length <=
                             noise + 8 * epsilon<Scalar>() * products * abs(entry);
      rates[x] = rate;
    }
  }
  return steady;
}

/// Small chains are squared. Others are followed in pieces that double, until over two pieces in a
/// row the value has grown at the rate of the Perron root, which then gives the rest. The value
/// from every other state must be steady too, since the start may not yet have met what f holds
/// there.
template <Real Scalar, class Duration>
[[nodiscard]] Scalar log_mgf(const AverageData<Scalar>& average, const Duration& length,
                             const Scalar& r) {
  using std::abs;
  constexpr Index always_squared = 32;
  constexpr double most_work = 1e12;
  constexpr double trial_work = 2e10;
  const ChainData<Scalar>& chain = average.chain();
  const Vector<Scalar> potential = r * average.values();
  if (length == 0 || largest_entry(potential) == 0) {
    return Scalar(0);
  }
  GeneratingRun<Scalar, Duration> run(average, potential);
  // Pieces are whole periods; 12 covers the usual ones of several classes.
  const Index cycle = structure(chain).irreducible() ? period(chain) : 12;
  Duration piece = run.length_of(cycle * (1 + 32 / cycle), length);
  if (chain.states() <= always_squared || piece > length / 8) {
    run.advance_by(length);
    return run.log_value();
  }
  const Scalar root = ClassRoots<Scalar>(*reached_classes(average), potential).root().value;
  if constexpr (std::integral<Duration>) {
    run.advance_by(length % piece);
  }
  Vector<Scalar> rates = Vector<Scalar>::Constant(chain.states(), root);
  LeapingRun<Scalar, Duration> leaping(run);
  double price = 0;
  for (int settled = 0; settled < 2 && run.length() < length;
       piece = std::min<Duration>(piece, length / 2) * 2) {
    const Duration left = length - run.length();
    // The last piece's price a unit of length is the forecast for the rest.
    if (price * run.products(left) > most_work && leaping.work() > trial_work &&
        !run.squares(left)) {
      fail<NotConverged>("log_mgf: a chain of ", chain.states(),
                         " states has not mixed after a length of ", run.length(),
                         ", and the rest is too long to follow; ask for a shorter length, ",
                         "or use log_perron_root for the growth rate");
    }
    const Scalar before = run.log_value();
    const ScaledLogs<Scalar> earlier = run.vector();
    const double spent = leaping.work();
    const Duration taken = std::min(piece, left);
    // Squares take over once they cost less than the way here did.
    if (may_be_dense(chain) && squaring_pays(chain, spent / run.product_work())) {
      run.advance_by(left);
      return run.log_value();
    }
    leaping.advance_by(taken);
    if (taken == left) {
      return run.log_value();
    }
    price = (leaping.work() - spent) / run.products(taken);
    const Scalar surprise = run.log_value() - before - static_cast<Scalar>(taken) * root;
    const Scalar noise =
        epsilon<Scalar>() * (Scalar(16 * run.products(taken)) +
                             1024 * static_cast<Scalar>(taken) * largest_entry(potential));
    const bool steady = grew_steadily(earlier, run.vector(), static_cast<Scalar>(taken),
                                      Scalar(run.products(taken)), root, noise, rates);
    settled = steady && abs(surprise) <= noise ? settled + 1 : 0;
  }
  return run.log_value() + static_cast<Scalar>(length - run.length()) * root;
}

}  // namespace detail

/// The logarithm of E exp(r (f(X_1) + ... + f(X_n))), or of E exp(r times the integral of f over
/// [0, t]): Lemma 3.1 of Lezaud (1998). The cost grows with the logarithm of the length, and on a
/// large chain stops growing once the chain has mixed.
template <Real Scalar, Time time, class Given>
requires std::integral<Given> || Real<Given>
[[nodiscard]] Scalar log_mgf(const TimeAverage<Scalar, time>& average, const Given& length,
                             const std::type_identity_t<Scalar>& r) {
  detail::check_tilt(average.data(), r, "log_mgf");
  return detail::log_mgf(average.data(),
                         detail::checked_duration<Scalar, time>(length, "log_mgf: the length"), r);
}

}  // namespace ergodic
