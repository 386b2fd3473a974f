#pragma once

#include <algorithm>
#include <vector>

#include <ergodic/chain/poisson.hpp>
#include <ergodic/inference/rate_boxes.hpp>

// The mean is an average of f + L v, whatever v is (docs/proofs/inference.md, 3).
namespace ergodic::detail {

/// The least value of v at which row x, with upper ends above it and lower ends elsewhere, sums to
/// at most 1. `sorted` holds the values of v.
[[nodiscard]] inline double best_centre(const RateBoxes& boxes, Index x, const Vector<double>& v,
                                        const std::vector<double>& sorted) {
  return *std::partition_point(sorted.begin(), sorted.end() - 1, [&](double centre) {
    const auto above = sorted.end() - std::upper_bound(sorted.begin(), sorted.end(), centre);
    double mass = boxes.unseen[x] * static_cast<double>(above);
    boxes.for_each_seen(x, [&](Index y, const Enclosure<double>& box) {
      mass += v[y] > centre ? box.upper - boxes.unseen[x] : box.lower;
    });
    return mass > 1;
  });
}

/// For each x, an upper bound on (L v)(x) over the boxes, where L is P - I or Q. With
/// `search` it is the least such bound, for about log2(states) times the work.
[[nodiscard]] inline Vector<double> greatest_drift(const RateBoxes& boxes, const Vector<double>& v,
                                                   bool search = true) {
  const Index n = boxes.states();
  // The sum of (v[y] - centre)+ over all y comes from the sorted values and their tail sums.
  std::vector<double> sorted(v.data(), v.data() + n);
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> tail_sums(n + 1, 0);
  CompensatedSum<double> tail;
  for (Index k = n - 1; k >= 0; --k) {
    tail.add(sorted[k]);
    tail_sums[k] = tail.value();
  }
  const double size = std::max(-sorted.front(), sorted.back());
  Vector<double> drift(n);
  for (Index x = 0; x < n; ++x) {
    // A row of P sums to 1, so any centre gives a bound; the fitted mean gives a good one.
    double centre = v[x];
    if (boxes.time == Time::discrete && search) {
      centre = best_centre(boxes, x, v, sorted);
    } else if (boxes.time == Time::discrete) {
      boxes.for_each_seen(x, [&](Index y, auto box) { centre += box.value * (v[y] - v[x]); });
    }
    const Index first = std::upper_bound(sorted.begin(), sorted.end(), centre) - sorted.begin();
    CompensatedSum<double> sum;
    sum.add(boxes.unseen[x] * (tail_sums[first] - static_cast<double>(n - first) * centre));
    double mass = boxes.unseen[x] * static_cast<double>(n);
    boxes.for_each_seen(x, [&](Index y, const Enclosure<double>& box) {
      const double rise = v[y] - centre;
      sum.add(greatest_product(box, rise) - boxes.unseen[x] * std::max(rise, 0.0));
      mass += box.upper;
    });
    drift[x] = sum.value() + (centre - v[x]);
    if (boxes.time == Time::discrete) {
      drift[x] = std::min(drift[x], sorted.back() - v[x]);
    }
    drift[x] += 32 * epsilon<double>() * mass * size;
  }
  return drift;
}

/// An upper bound on the mean of f over the boxes. It moves v so as to level the entries of
/// f + greatest_drift(v), after which a seldom visited state counts only by its weight.
template <Real Scalar>
[[nodiscard]] double greatest_mean(const RateBoxes& boxes, const ChainData<Scalar>& fitted,
                                   const Vector<double>& f, Vector<double> v) {
  Vector<double> highest = f + greatest_drift(boxes, v);
  double best = highest.maxCoeff();
  const double unevenness = best - highest.minCoeff();
  double length = 1;
  constexpr int sweeps = 24;
  for (int sweep = 0; sweep < sweeps && best - highest.minCoeff() > unevenness / 500; ++sweep) {
    const Vector<double> moved = v + length * solve_poisson(fitted, highest, sweeps);
    if (!moved.allFinite()) {
      break;
    }
    const Vector<double> trial = f + greatest_drift(boxes, moved);
    if (trial.allFinite() && trial.maxCoeff() < best) {
      v = moved;
      highest = trial;
      best = highest.maxCoeff();
    } else {
      length /= 2;
    }
  }
  return best;
}

}  // namespace ergodic::detail
