#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include <ergodic/bounds/arguments.hpp>
#include <ergodic/chain/poisson.hpp>
#include <ergodic/chain/state_vectors.hpp>
#include <ergodic/inference/box_drift.hpp>
#include <ergodic/inference/martingale_boundary.hpp>
#include <ergodic/inference/poisson_error.hpp>
#include <ergodic/inference/rate_boxes.hpp>
#include <ergodic/inference/transition_counts.hpp>

namespace ergodic {
namespace detail {

/// Intervals for the means of `functions` functions with least value 0 and greatest value 1, which
/// all hold together except with chance `risk`. `Scalar` is `double`: the errors are statistical.
template <Real Scalar>
class MeanIntervals {
 public:
  template <Time time>
  MeanIntervals(const BasicTransitionCounts<time>& counts, Index functions, double risk)
      : MeanIntervals(
            RateBoxes(time, counts, refines(counts.states(), functions) ? risk / 10 : risk),
            functions, risk) {}

  [[nodiscard]] Enclosure<double> operator()(const Vector<double>& f) const {
    const Vector<double> v = solve_poisson(fitted_, f);
    const double estimate = dot(stationary_law(fitted_).probabilities.data(), f.data(), f.size());
    if (!v.allFinite()) {
      return {0, estimate, 1};
    }
    const Vector<double> highest = f + greatest_drift(boxes_, v, searches_);
    const Vector<double> lowest = f - greatest_drift(boxes_, -v, searches_);
    Enclosure<double> mean{std::max(0.0, lowest.minCoeff()), estimate,
                           std::min(1.0, highest.maxCoeff())};
    if (searches_) {
      mean.lower = std::max(mean.lower, -greatest_mean(boxes_, fitted_, -f, -v));
      mean.upper = std::min(mean.upper, greatest_mean(boxes_, fitted_, f, v));
    }
    if (error_) {
      const Vector<double> defect = (highest.array() - estimate).max(estimate - lowest.array());
      if (const std::optional<RowMatrix<double>> error = error_->bound(defect)) {
        const Enclosure<double> narrow = by_martingale(f, v, *error);
        mean.lower = std::clamp(narrow.lower, mean.lower, std::max(mean.lower, mean.upper));
        mean.upper = std::min(mean.upper, narrow.upper);
      }
    }
    mean.upper = std::max(mean.upper, mean.lower);  // They cross only if the risk has come true.
    mean.value = std::clamp(estimate, mean.lower, mean.upper);
    return mean;
  }

 private:
  MeanIntervals(RateBoxes boxes, Index functions, double risk)
      : boxes_(std::move(boxes)),
        fitted_(Time::continuous, connected_rates(boxes_), {}, {}),
        log_odds_(std::log(2 * static_cast<double>(functions) / 0.9) - std::log(risk)),
        searches_(static_cast<double>(functions) * static_cast<double>(boxes_.seen.size()) <= 1e6) {
    if (refines(boxes_.states(), functions)) {
      error_.emplace(boxes_, fitted_);
    }
  }

  /// Whether the martingale is affordable: to 500 states for one function, 105 for all indicators.
  [[nodiscard]] static bool refines(Index states, Index functions) {
    return static_cast<double>(functions) * std::pow(static_cast<double>(states), 3) <= 1.25e8;
  }

  /// The observed rates, with faint moves to and from one state to make them irreducible.
  [[nodiscard]] static SharedOperator<Scalar> connected_rates(const RateBoxes& boxes) {
    const Index n = boxes.states();
    const Vector<double>& exposures = boxes.exposures;
    const Index hub = std::max_element(exposures.data(), exposures.data() + n) - exposures.data();
    return std::make_shared<SparseOperator<Scalar>>(
        sparse_from_entries<Scalar>(n, n, [&](const auto& add) {
          for (Index x = 0; x < n; ++x) {
            boxes.for_each_seen(x, [&](Index y, const Enclosure<double>& box) {
              if (y != x) {
                add(x, y, box.value);
              }
            });
            if (x != hub) {
              add(x, hub, 1e-3 / exposures[x]);
              add(hub, x, 1e-3 / exposures[hub] / static_cast<double>(n));
            }
          }
        }));
  }

  /// Bounds the variance and the increments of the martingale of the true Poisson solution.
  [[nodiscard]] MartingaleSize martingale_size(const Vector<double>& v,
                                               const RowMatrix<double>& error) const {
    const bool discrete = boxes_.time == Time::discrete;
    const double any_law = discrete ? std::pow(error.maxCoeff() / 2, 2) : infinity<double>();
    MartingaleSize size{0, 0, 0};
    double fastest_exit = 0;
    for (Index x = 0; x < v.size(); ++x) {
      const std::vector<Enclosure<double>> row = boxes_.row(x);
      double centre = v[x];
      double fitted_variance = 0;
      for (Index y = 0; discrete && y < v.size(); ++y) {
        centre += row[y].value * (v[y] - v[x]);
      }
      for (Index y = 0; discrete && y < v.size(); ++y) {
        fitted_variance += row[y].value * (v[y] - centre) * (v[y] - centre);
      }
      double of_fit = fitted_variance * (1 + 1e-9);
      double of_error = 0;
      double exit = 0;
      for (Index y = 0; y < v.size(); ++y) {
        of_fit += greatest_product(row[y], (v[y] - centre) * (v[y] - centre) - fitted_variance);
        of_error += row[y].upper * error(x, y) * error(x, y);
        exit += y == x ? 0 : row[y].upper;
        size.least_range = std::max(size.least_range, v[y] - v[x] - error(x, y));
        size.most_range = std::max(size.most_range, v[y] - v[x] + error(x, y));
      }
      const double deviation = std::sqrt(of_fit) + std::sqrt(std::min(of_error, any_law));
      size.variance += boxes_.exposures[x] * deviation * deviation;
      fastest_exit = std::max(fastest_exit, exit);
    }
    size.least_range = std::max(size.least_range, 1 / (2 * fastest_exit));
    return size;
  }

  /// The sum of f - mean over the paths is a martingale, plus u at their starts, less u at their
  /// ends.
  [[nodiscard]] Enclosure<double> by_martingale(const Vector<double>& f, const Vector<double>& v,
                                                const RowMatrix<double>& error) const {
    const Index n = f.size();
    Vector<double> starts = Vector<double>::Zero(n);  // Departures less arrivals.
    for (Index x = 0; x < n; ++x) {
      for_each_entry(row_of(boxes_.counts, x), [&](Index y, double count) {
        starts[x] += count;
        starts[y] -= count;
      });
    }
    const double paths = starts.cwiseAbs().sum() / 2;
    const double rounding = 4 * static_cast<double>(n) * epsilon<double>();
    const double ends = paths * (error.maxCoeff() + rounding * v.cwiseAbs().maxCoeff());
    const double length = boxes_.exposures.sum();
    const double sum = dot(boxes_.exposures.data(), f.data(), n) - dot(starts.data(), v.data(), n);
    const double reach = martingale_boundary(martingale_size(v, error), log_odds_) + ends;
    return is_finite(reach) ? around(sum / length, reach / length + rounding)
                            : Enclosure<double>{0, 0, 1};
  }

  RateBoxes boxes_;
  ChainData<Scalar> fitted_;
  double log_odds_;
  bool searches_;  ///< Whether `greatest_mean` is affordable.
  std::optional<PoissonError<Scalar>> error_;
};

/// The type of f's values, or `double` if they are whole numbers.
template <class Values>
using RealValueOf =
    std::conditional_t<Real<std::remove_cvref_t<decltype(std::declval<const Values&>()[0])>>,
                       std::remove_cvref_t<decltype(std::declval<const Values&>()[0])>, double>;

/// The average of f over the data, or the middle of [0, 1] if there are none.
[[nodiscard]] inline double observed_mean(const Vector<double>& exposures,
                                          const Vector<double>& f) {
  const double length = exposures.sum();
  return length > 0 ? std::min(dot(exposures.data(), f.data(), f.size()) / length, 1.0) : 0.5;
}

}  // namespace detail

/// An interval for the stationary mean of f, from the counts alone: any chain, any start, at all
/// times at once. f is chosen before the data are seen. Up to 500 states it tends to about twice
/// the normal-theory width; beyond, it uses a box for each entry, in sparse memory, and is wider.
/// Until a move from every state has been seen it is the whole range of f.
template <Time time, StateVector Values>
[[nodiscard]] PathInterval<detail::RealValueOf<Values>> mean_interval(
    const BasicTransitionCounts<time>& counts, const Values& f,
    const IntervalOptions& options = {}) {
  using Scalar = detail::RealValueOf<Values>;
  using std::abs;
  static_cast<void>(detail::checked_risk<double>(options.risk));
  const bool covered = detail::covers_every_state(counts, "mean_interval");
  const Vector<Scalar> values =
      detail::finite_vector<Scalar>(f, counts.states(), "mean_interval: f");
  const Scalar least = values.minCoeff();
  const Scalar most = values.maxCoeff();
  if (least == most) {
    return {{least, least, least, options.risk}, counts.states_inferred()};
  }
  const Scalar scale = std::max<Scalar>(abs(least), abs(most));  // most - least may overflow.
  const Scalar low = least / scale;
  const Scalar range = most / scale - low;
  const Vector<double> unit = ((values.array() / scale - low) / range).template cast<double>();
  const Enclosure<double> mean =
      covered ? detail::MeanIntervals<double>(counts, 1, options.risk)(unit)
              : Enclosure<double>{0, detail::observed_mean(counts.exposures(), unit), 1};
  const Scalar rounding = 8 * (detail::epsilon<Scalar>() + range * detail::epsilon<double>());
  const auto restore = [&](double share, const Scalar& shift) -> Scalar {
    return std::clamp<Scalar>(scale * (low + range * Scalar(share) + shift), least, most);
  };
  return {{restore(mean.lower, -rounding), restore(mean.value, 0), restore(mean.upper, rounding),
           options.risk},
          counts.states_inferred()};
}

/// An interval for each stationary probability; all hold together, at all times at once. The time
/// is that of one `mean_interval` a state, so more than 2,000 states are refused.
template <Time time>
[[nodiscard]] std::vector<PathInterval<double>> stationary_intervals(
    const BasicTransitionCounts<time>& counts, const IntervalOptions& options = {}) {
  static_cast<void>(detail::checked_risk<double>(options.risk));
  const Index n = counts.states();
  if (n > 2000) {
    detail::fail("stationary_intervals: there are ", n, " states and at most 2000 are allowed; ",
                 "use mean_interval on the indicator of each set that matters");
  }
  std::optional<detail::MeanIntervals<double>> intervals;
  if (detail::covers_every_state(counts, "stationary_intervals") && n > 1) {
    intervals.emplace(counts, n, options.risk);
  }
  const Vector<double> exposures = counts.exposures();
  std::vector<PathInterval<double>> law;
  for (Index x = 0; x < n; ++x) {
    const Vector<double> indicator = Vector<double>::Unit(n, x);
    Enclosure<double> share =
        n == 1      ? detail::exactly(1.0)
        : intervals ? (*intervals)(indicator)
                    : Enclosure<double>{0, detail::observed_mean(exposures, indicator), 1};
    share.miss_chance = options.risk;
    law.push_back({share, counts.states_inferred()});
  }
  return law;
}

}  // namespace ergodic
