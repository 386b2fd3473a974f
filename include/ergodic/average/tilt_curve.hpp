#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <ergodic/average/moments.hpp>
#include <ergodic/average/tilt_grid.hpp>
#include <ergodic/core/rounding.hpp>
#include <ergodic/linalg/exponentials.hpp>

namespace ergodic::detail {

/// An upper bound on the logarithm of q . exp(logs), for the law q of X_0.
template <Real Scalar>
[[nodiscard]] Scalar log_start_average(const AverageData<Scalar>& average,
                                       const Vector<Scalar>& logs) {
  using std::abs;
  using std::log;
  using std::sqrt;
  const Vector<Scalar>& start = average.start();
  const StationaryLaw<Scalar>* law =
      average.starts_stationary() ? &stationary_law(average.chain()) : nullptr;
  const auto rounded_up = [&](const Scalar& logarithm, const Scalar& size) -> Scalar {
    return logarithm + epsilon<Scalar>() * (64 + 4 * (size + abs(logarithm))) +
           (law != nullptr ? law->relative_error : Scalar(0));
  };
  // Raising the faintest entries is safe. If the sum is far above them, neither that nor any
  // underflow changes it by a rounding.
  const Extremes<Scalar> ends = extremes(logs);
  const Scalar depth = std::min(ends.span(), plain_log_range<Scalar>());
  Vector<Scalar> plain(logs.size());
  for (Index x = 0; x < logs.size(); ++x) {
    plain[x] = std::max<Scalar>(logs[x] - ends.greatest, -depth);
  }
  exponentials(plain.data(), plain.data(), plain.size(), Origin::zero);
  plain.array() *= start.array();
  const Scalar sum = accurate_sum(plain.data(), plain.size());
  if (sum * epsilon<Scalar>() > sqrt(tiniest<Scalar>())) {
    return rounded_up(log(sum) + ends.greatest, abs(ends.greatest) + depth);
  }
  WideVector<Scalar> terms;
  Scalar size(0);
  for (Index x = 0; x < logs.size(); ++x) {
    const Wide<Scalar> weight = law != nullptr ? law->weights[x] : start[x];
    if (weight > Wide<Scalar>()) {
      terms.push_back(weight * Wide<Scalar>::from_log(logs[x]));
      size = std::max<Scalar>(size, abs(logs[x]));
    }
  }
  return rounded_up(log(accurate_sum(terms.data(), static_cast<Index>(terms.size()))), size);
}

/// The rate rho and the prefactor q . h / min h of the bound E exp(r S) <= e^(n rho) q . h / min h.
template <Real Scalar>
[[nodiscard]] typename TiltGrid<Scalar>::Point eigenvector_point(const AverageData<Scalar>& average,
                                                                 const ClassRoots<Scalar>& roots,
                                                                 const Scalar& slack) {
  const NearSupersolution<Scalar> found = roots.near_supersolution(slack);
  const Scalar least = reached_classes(average)->live().part_of(found.log_vector).minCoeff();
  const Scalar prefactor = log_start_average(average, found.log_vector) - least;
  return {found.log_rate, round_up<Scalar>(prefactor + 2 * found.vector_error, 2),
          Scalar(found.range + 2 * found.vector_error)};
}

/// The grid of an average, on the states that its start reaches.
template <Real Scalar>
[[nodiscard]] const TiltGrid<Scalar>& tilt_grid(const AverageData<Scalar>& average) {
  return average.memo().get([&] {
    const Vector<Scalar>& f = average.values();
    const Scalar centre = structure(average.chain()).closed.size() == 1
                              ? moments(average).mean.value
                              : Scalar(f.minCoeff() / 2 + f.maxCoeff() / 2);
    return TiltGrid<Scalar>(reached_classes(average), f, centre,
                            [&average](const ClassRoots<Scalar>& roots, const Scalar& slack) {
                              return eigenvector_point(average, roots, slack);
                            });
  });
}

/// An average tilted by r * sign * (f - level), for r >= 0. It borrows the average, in which the
/// work of all curves is kept.
template <Real Scalar>
class TiltCurve {
 public:
  TiltCurve(const AverageData<Scalar>& average, const Scalar& sign, Scalar level)
      : grid_(&tilt_grid(average)), sign_(sign > 0 ? 1 : -1), level_(std::move(level)) {}

  /// A supersolution on the states that the start reaches. Elsewhere it is finite and not under its
  /// least value on those.
  [[nodiscard]] Supersolution<Scalar> at(const Scalar& r, const Scalar& slack = Scalar(0)) const {
    PerronGoal<Scalar> goal = grid_->goal();
    goal.offset = Scalar(sign_) * r * (level_ - grid_->centre());
    return grid_->family().solve_and_remember(Scalar(sign_) * r, level_, goal).supersolution(slack);
  }

  /// The eigenvector bound on Prob(sign * (average - level) >= 0), at the best r.
  template <class Duration>
  [[nodiscard]] TiltedBound<Scalar> log_chernoff(const Duration& length) const {
    using Point = typename TiltGrid<Scalar>::Point;
    return grid_->minimize(static_cast<Scalar>(length), level_, sign_,
                           [](const Scalar& /*r*/, const Point& point, const Scalar& exponent) {
                             return sum_up(point.log_prefactor, exponent);
                           });
  }

 private:
  const TiltGrid<Scalar>* grid_;
  int sign_;
  Scalar level_;
};

}  // namespace ergodic::detail
