#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <ergodic/linalg/map_entries.hpp>
#include <ergodic/linalg/perron/collatz_wielandt.hpp>
#include <ergodic/linalg/resolvent.hpp>

namespace ergodic::detail {

/// The last two vectors of an inverse iteration y <- M^-1 W y, for a diagonal W. The least
/// eigenvalue d of M y = d W y lies between the extremes of their ratio.
template <Real Scalar>
struct InverseIterate {
  WideVector<Scalar> vector;
  Vector<Scalar> ratio{};
  Scalar estimate{0};  ///< Of d.
  Scalar doubt{0};     ///< How much the last step changed the estimate.

  void advance(Resolvent<Scalar>& resolvent, const WideVector<Scalar>& weights) {
    WideVector<Scalar> next(vector.size());
    for (std::size_t x = 0; x < next.size(); ++x) {
      next[x] = weights[x] * vector[x];
    }
    resolvent.solve(next);
    ratio.resize(static_cast<Index>(next.size()));
    for (Index x = 0; x < ratio.size(); ++x) {
      ratio[x] = (vector[x] / next[x]).narrow();
    }
    vector = std::move(next);
  }
};

/// Iterates from the indicator of the state where the resolvent's diagonal is about largest. That
/// puts the whole range of the eigenvector in place at once; from a flat start each step would gain
/// only the digits of one scalar. Stops when the ratios agree to `tolerance`.
template <Real Scalar>
[[nodiscard]] InverseIterate<Scalar> iterate_from_top(Resolvent<Scalar>& resolvent,
                                                      const WideVector<Scalar>& weights,
                                                      const Scalar& tolerance) {
  using std::abs;
  constexpr int most_steps = 8;
  const std::size_t n = weights.size();
  InverseIterate<Scalar> found{WideVector<Scalar>(n, Scalar(1))};
  found.advance(resolvent, weights);
  WideVector<Scalar> left(n);
  for (std::size_t x = 0; x < n; ++x) {
    left[x] = Wide<Scalar>(Scalar(1)) / found.vector[x];
  }
  resolvent.solve(left, true);
  for (std::size_t x = 0; x < n; ++x) {
    left[x] *= weights[x];
    found.vector[x] *= left[x];
  }
  const auto top =
      std::max_element(found.vector.begin(), found.vector.end()) - found.vector.begin();
  found.vector.assign(n, Wide<Scalar>());
  found.vector[top] = Scalar(1);
  resolvent.solve(found.vector);
  Wide<Scalar> mass = dot(left.data(), found.vector.data(), static_cast<Index>(n));
  for (int step = 0; step < most_steps; ++step) {
    found.advance(resolvent, weights);
    const Wide<Scalar> before =
        std::exchange(mass, dot(left.data(), found.vector.data(), static_cast<Index>(n)));
    const Scalar spread = found.ratio.maxCoeff() - found.ratio.minCoeff();
    const Scalar estimate = (before / mass).narrow();
    found.doubt = std::min<Scalar>(abs(estimate - found.estimate), spread);
    found.estimate = estimate;
    if (spread <= tolerance) {
      break;
    }
  }
  return found;
}

/// The root of an irreducible matrix whose factors are affordable, however stiff or metastable.
/// The largest entry of the potential is 0.
template <Real Scalar>
class PerronElimination {
 public:
  /// `known` is any earlier result, which this one improves on.
  PerronElimination(const PerronMatrix<Scalar>& matrix, const Vector<Scalar>& potential,
                    const PerronGoal<Scalar>& goal, PerronPair<Scalar> known)
      : matrix_(matrix), potential_(potential), goal_(goal), best_(std::move(known)) {}

  [[nodiscard]] PerronPair<Scalar> run() {
    const Scalar reach = scale();
    const Scalar noise = 4 * epsilon<Scalar>() * (matrix_.diagonal_size() + reach);
    if (64 * noise < reach && !(best_.spread <= 4 * noise)) {
      close_bracket(noise);
    }
    if (best_.spread > 2 * goal() && (!matrix_.discrete() || scale() < 8)) {
      refine_without_subtraction();
    }
    best_.iterated = true;
    best_.root.value = std::clamp(best_.root.value, best_.root.lower, best_.root.upper);
    return std::move(best_);
  }

 private:
  static constexpr int most_rounds = 400;

  [[nodiscard]] Scalar scale() const {
    const Scalar deepest = is_finite(best_.root.lower) ? best_.root.lower : best_.root.value;
    return std::max<Scalar>(-potential_.minCoeff(), -deepest);
  }
  [[nodiscard]] Scalar goal() const {
    const Scalar least_size =
        std::max<Scalar>(best_.root.lower + goal_.offset, -best_.root.upper - goal_.offset);
    return std::max<Scalar>(full_accuracy<Scalar>(-extremes(potential_).least, best_.root.upper),
                            goal_.relative_error * least_size / 4);
  }

  [[nodiscard]] Scalar range() const { return -extremes(best_.log_vector).least; }

  /// Takes in the proof that `vector` gives, with `error` its relative error.
  void learn(const WideVector<Scalar>& vector, const Enclosure<Scalar>& root, const Scalar& spread,
             const Scalar& error) {
    best_.root.lower = std::max(best_.root.lower, root.lower);
    best_.root.upper = std::min(best_.root.upper, root.upper);
    if (spread < best_.spread) {
      best_.root.value = root.value;
      best_.log_vector = logs_below_top(vector);
      best_.rate = root.upper;
      best_.vector_error = error + 4 * epsilon<Scalar>() * (1 - best_.log_vector.minCoeff());
      best_.spread = spread;
    }
  }

  /// The W for which lowering the rate from `rate` takes a multiple of W off the diagonal.
  [[nodiscard]] WideVector<Scalar> weights_at(const Scalar& rate) const {
    return matrix_.discrete() ? wide_from_logs<Scalar>(rate - potential_.array())
                              : WideVector<Scalar>(matrix_.size(), Scalar(1));
  }

  /// The change of rate that takes `multiple` times W off the diagonal.
  [[nodiscard]] Scalar drop(const Scalar& multiple) const {
    using std::log1p;
    return matrix_.discrete() ? Scalar(log1p(-std::min<Scalar>(multiple, 1))) : Scalar(-multiple);
  }

  /// A rate is above the root when all pivots are positive. Inverse iteration proposes the rates,
  /// with bisection as the safeguard, until they are within `noise` of the root.
  void close_bracket(const Scalar& noise) {
    Scalar low = best_.root.lower;
    Scalar high = best_.root.upper;
    Scalar trial = high + noise;
    Scalar doubt = noise;
    Scalar earlier_width = high - low;
    for (int round = 0; round < most_rounds; ++round) {
      matrix_.monitor.report("Perron root", 1 - 1 / (1 + round / 4.0));
      Resolvent<Scalar> resolvent(elimination_plan(matrix_), matrix_.rates,
                                  shifted_diagonal(matrix_, potential_, trial), Pivots::diagonal,
                                  matrix_.monitor, range());
      Scalar guess = trial;
      if (resolvent.positive()) {
        InverseIterate<Scalar> found =
            iterate_from_top<Scalar>(resolvent, weights_at(trial), noise / 4);
        guess += drop(found.estimate);
        const LocalGrowth<Scalar> growth(matrix_, potential_, std::move(found.vector));
        const Scalar value = std::min(std::max(guess, growth.least()), growth.greatest());
        learn(growth.wide_vector(), {growth.lower(), value, growth.upper()},
              std::max(growth.spread(), growth.noise()), Scalar(0));
        low = std::max(low, growth.least());
        high = std::min(trial, growth.greatest());
        if (growth.spread() <= 2 * noise || trial - low <= 4 * noise) {
          return;
        }
        doubt = std::max<Scalar>(2 * (trial + drop(found.estimate - found.doubt) - guess), noise);
      } else {
        low = trial;
        doubt *= 16;
      }
      const Scalar middle = is_finite(low) ? Scalar((low + high) / 2) : Scalar(2 * high - 1);
      const bool slow =
          round % 4 == 3 && 2 * (high - low) > std::exchange(earlier_width, high - low);
      trial = guess + doubt;
      if (high - low <= 2 * noise) {
        trial = std::max(low, high) +
                (resolvent.positive() ? noise : std::min<Scalar>(doubt, 2 * noise));
      } else if (slow || !(trial > low && trial < (resolvent.positive() ? high : middle))) {
        trial = middle;
      }
    }
  }

  /// At rate 0 the matrix N = D - rates has known row sums, none negative. Its inverse is then
  /// accurate in every entry, and the ratios of one inverse iteration bound the root to a relative
  /// error. Where they disagree, Noda's iteration improves the vector, also with no subtraction
  /// inside the factors.
  void refine_without_subtraction() {
    using std::expm1;
    const Index n = matrix_.size();
    const WideVector<Scalar> weights = weights_at(Scalar(0));
    WideVector<Scalar> row_sums(n);
    for (Index x = 0; x < n; ++x) {
      row_sums[x] = Scalar(matrix_.leak_at(x) + (matrix_.discrete() ? Scalar(expm1(-potential_[x]))
                                                                    : Scalar(-potential_[x])));
    }
    Resolvent<Scalar> base(elimination_plan(matrix_), matrix_.rates, std::move(row_sums),
                           Pivots::row_sums, matrix_.monitor, range());
    InverseIterate<Scalar> current = certify(base, weights, wide_from_logs(best_.log_vector));
    for (int round = 0; round < most_rounds && best_.spread > goal(); ++round) {
      matrix_.monitor.report("Perron root", 1 - 1 / (2 + round / 4.0));
      if (!noda_step(current, weights)) {
        return;
      }
      certify(base, weights, current.vector);
      if (16 * current.ratio.maxCoeff() < goal()) {
        return;
      }
    }
  }

  InverseIterate<Scalar> certify(Resolvent<Scalar>& base, const WideVector<Scalar>& weights,
                                 WideVector<Scalar> vector) {
    InverseIterate<Scalar> found{std::move(vector)};
    found.advance(base, weights);
    const Scalar error =
        Scalar(2 * matrix_.size() + 8) * (4 * epsilon<Scalar>() + matrix_.entry_error);
    const Scalar near = found.ratio.minCoeff();
    const Scalar far = found.ratio.maxCoeff();
    learn(found.vector,
          {drop(far * (1 + error)), drop((near + far) / 2),
           drop(std::max<Scalar>(near * (1 - error), 0))},
          drop(near) - drop(far), error);
    return found;
  }

  /// `current` has M y = W y ratio for some M = N - d W. Scaled by y and shifted by the least
  /// ratio, M again has known row sums, none negative.
  [[nodiscard]] bool noda_step(InverseIterate<Scalar>& current, const WideVector<Scalar>& weights) {
    const Index n = matrix_.size();
    WideVector<Scalar>& y = current.vector;
    const Scalar shift = current.ratio.minCoeff() * (1 - 8 * epsilon<Scalar>());
    WideVector<Scalar> row_sums(n);
    for (Index x = 0; x < n; ++x) {
      row_sums[x] = weights[x] * Scalar(current.ratio[x] - shift);
    }
    const auto scaled = map_entries(matrix_.rates, [&](Index x, Index to, const Scalar& rate) {
      return std::max((y[to] / y[x] * rate).narrow(), tiniest<Scalar>());
    });
    Resolvent<Scalar> resolvent(elimination_plan(matrix_), *scaled, std::move(row_sums),
                                Pivots::row_sums, matrix_.monitor);
    if (!resolvent.positive()) {
      return false;
    }
    const InverseIterate<Scalar> found = iterate_from_top<Scalar>(resolvent, weights, goal() / 16);
    for (Index x = 0; x < n; ++x) {
      y[x] *= found.vector[x];
    }
    current.ratio = found.ratio;
    return true;
  }

  const PerronMatrix<Scalar>& matrix_;
  const Vector<Scalar>& potential_;
  const PerronGoal<Scalar>& goal_;
  PerronPair<Scalar> best_;
};

}  // namespace ergodic::detail
