#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>

#include <ergodic/core/progress.hpp>
#include <ergodic/core/random.hpp>
#include <ergodic/linalg/kernels.hpp>

namespace ergodic::detail {

/// The products that an iteration may still spend, over all its solves.
struct ProductBudget {
  Index left;
  const Monitor& monitor;
  std::string_view task;
};

/// Van der Vorst's BiCGSTAB for A x = b, restarted from the true residual after a breakdown.
template <Real Scalar>
class Bicgstab {
 public:
  struct Solution {
    Vector<Scalar> x;
    Scalar residual;  ///< The largest entry of |b - A x|, as computed.
  };

  Bicgstab(Product<Scalar> product, ProductBudget& budget)
      : product_(std::move(product)), budget_(budget) {}

  /// The best x found on the way to a residual of `tolerance`.
  [[nodiscard]] Solution solve(const Vector<Scalar>& b, const Scalar& tolerance) {
    using std::frexp;
    using std::ldexp;
    // A power of two changes no digit, and keeps the squares in the dot products within range.
    int exponent = 0;
    static_cast<void>(frexp(largest_entry(b), &exponent));
    const Scalar unit = ldexp(Scalar(1), exponent - 1);
    Solution found = solve_scaled(b / unit, tolerance / unit);
    found.x *= unit;
    found.residual *= unit;
    return found;
  }

 private:
  [[nodiscard]] Solution solve_scaled(const Vector<Scalar>& b, const Scalar& tolerance) {
    Solution best{Vector<Scalar>::Zero(b.size()), largest_entry(b)};
    first_residual_ = best.residual;
    allowed_ = budget_.left;
    best_progress_ = 0;
    Vector<Scalar> residual = b;
    while (best.residual > tolerance && budget_.left > 0) {
      Vector<Scalar> x = best.x;
      run(x, residual, tolerance);
      apply(x, residual);
      residual = b - residual;
      const Scalar size = largest_entry(residual);
      const bool stalled = !(size < best.residual / 2);
      if (size < best.residual) {
        best = {std::move(x), size};
      }
      if (stalled) {
        break;
      }
    }
    return best;
  }

  void apply(const Vector<Scalar>& x, Vector<Scalar>& y) {
    --budget_.left;
    product_(x, y);
  }

  /// Gives the budget up once the pace so far, in digits gained, shows that it will not do.
  void keep_pace(double progress) {
    best_progress_ = std::max(best_progress_, progress);
    budget_.monitor.report(budget_.task, best_progress_);
    const double spent = 1 - static_cast<double>(budget_.left) / static_cast<double>(allowed_);
    if (spent > 0.25 && best_progress_ < 1.25 * spent) {
      budget_.left = 0;
    }
  }

  /// Iterates until the updated residual is small, or has drifted from the true one.
  void run(Vector<Scalar>& x, Vector<Scalar>& r, const Scalar& tolerance) {
    using std::log;
    const Index n = r.size();
    // A random shadow residual avoids the exact breakdowns that structure causes, as on a cycle.
    Vector<Scalar> shadow(n);
    for (Index i = 0; i < n; ++i) {
      shadow[i] = Scalar(random_.uniform() - 0.5);
    }
    Vector<Scalar> p = r;
    Vector<Scalar> v;
    Vector<Scalar> t;
    Scalar rho = dot(shadow.data(), r.data(), n);
    Scalar peak(0);
    while (budget_.left > 0) {
      apply(p, v);
      const Scalar alpha = rho / dot(shadow.data(), v.data(), n);
      if (!is_finite(alpha)) {
        return;
      }
      add_multiple<Scalar>(x.data(), alpha, p.data(), n);
      add_multiple<Scalar>(r.data(), -alpha, v.data(), n);
      apply(r, t);
      const Scalar omega = dot(t.data(), r.data(), n) / dot(t.data(), t.data(), n);
      if (!is_finite(omega) || omega == 0) {
        return;
      }
      add_multiple<Scalar>(x.data(), omega, r.data(), n);
      add_multiple<Scalar>(r.data(), -omega, t.data(), n);
      const Scalar size = largest_entry(r);
      peak = std::max(peak, size);
      if (size <= std::max<Scalar>(tolerance, 16 * epsilon<Scalar>() * peak)) {
        return;
      }
      keep_pace(
          static_cast<double>(log(size / first_residual_) / log(tolerance / first_residual_)));
      const Scalar previous = std::exchange(rho, dot(shadow.data(), r.data(), n));
      const Scalar beta = rho / previous * alpha / omega;
      for (Index i = 0; i < n; ++i) {
        p[i] = r[i] + beta * (p[i] - omega * v[i]);
      }
    }
  }

  Product<Scalar> product_;
  ProductBudget& budget_;
  RandomStream random_{0};
  Scalar first_residual_{1};
  Index allowed_ = 0;
  double best_progress_ = 0;
};

}  // namespace ergodic::detail
