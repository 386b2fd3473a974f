#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <ergodic/chain/poisson.hpp>
#include <ergodic/inference/rate_boxes.hpp>

namespace ergodic::detail {

/// Bounds how far the true chain's Poisson solution u can be from the fitted chain's v, for every
/// true chain in the boxes (docs/proofs/inference.md, 4). Each pair of states has its own bound,
/// so that a slow passage between two regions does not spoil the bounds within them.
/// Memory is quadratic in the states, and time cubic.
template <Real Scalar>
class PoissonError {
 public:
  PoissonError(const RateBoxes& boxes, const ChainData<Scalar>& fitted)
      : n_(boxes.states()), fundamental_(n_, n_), radius_(n_, n_), variation_(n_) {
    RowMatrix<Scalar> laplacian = RowMatrix<Scalar>::Zero(n_, n_);
    for_each_entry(fitted.rates(), [&](Index x, Index y, Scalar rate) { laplacian(x, y) = -rate; });
    for (Index x = 0; x < n_; ++x) {
      laplacian(x, x) = fitted.exit()[x];
      fundamental_.col(x) = solve_poisson(fitted, Vector<Scalar>(Vector<Scalar>::Unit(n_, x)), n_);
      Index y = 0;
      for (const Enclosure<double>& box : boxes.row(x)) {
        const Scalar entry = (x == y ? 1 : 0) - laplacian(x, y);
        radius_(x, y++) = std::max(box.upper - entry, entry - box.lower) + rounding() * box.upper;
      }
      variation_[x] =
          boxes.time == Time::discrete ? radius_.row(x).sum() / 2 + rounding() : infinity<Scalar>();
    }
    measure_residual(laplacian);
  }

  /// A matrix E with |(u - v)(x) - (u - v)(y)| <= E(x, y), given that f + L v is within
  /// `defect[x]` of a constant at each x and that f lies in [0, 1]. None if the data are too few.
  [[nodiscard]] std::optional<RowMatrix<Scalar>> bound(const Vector<Scalar>& defect) const {
    const RowMatrix<Scalar> source = spread(defect, 2 * row_sum_ + tiniest<Scalar>());
    RowMatrix<Scalar> trial = source;
    std::optional<RowMatrix<Scalar>> best;
    for (int iteration = 0; iteration < 40; ++iteration) {
      // The least multiple of the trial that exceeds source + feedback(that multiple).
      const RowMatrix<Scalar> echo = feedback(trial);
      Scalar multiple = 0;
      bool grows_everywhere = true;
      for (Index k = 0; k < trial.size(); ++k) {
        if (k % (n_ + 1) != 0) {
          const Scalar room = trial(k) - echo(k) * (1 + rounding());
          multiple = room > 0 ? std::max(multiple, source(k) / room) : infinity<Scalar>();
          grows_everywhere = grows_everywhere && !(room > 0);
        }
      }
      if (is_finite(multiple)) {
        best = trial * (multiple * (1 + rounding()));
      }
      if (multiple < 1.01 || grows_everywhere) {
        break;
      }
      trial = source + echo;
    }
    return best;
  }

 private:
  [[nodiscard]] Scalar rounding() const { return 4 * Scalar(n_ + 4) * epsilon<Scalar>(); }

  /// Z need not be exact: Z 1 and the differences between rows of Z (-L) - I are paid for.
  void measure_residual(const RowMatrix<Scalar>& laplacian) {
    RowMatrix<Scalar> product;
    multiply(fundamental_, laplacian, product);
    product.diagonal().array() -= 1;
    for (Index x = 0; x < n_; ++x) {
      Scalar residual = 0;
      Scalar size = 0;
      for (Index k = 0; k < n_; ++k) {
        const Scalar entry = std::abs(fundamental_(x, k));
        residual += std::abs(product(x, k) - product(0, k)) +
                    rounding() * (2 * entry * laplacian(k, k) + std::abs(product(x, k)));
        size += entry;
      }
      const Scalar row_sum = std::abs(fundamental_.row(x).sum()) + rounding() * size;
      // Written so that a NaN survives, and then fails every comparison in `bound`.
      residual_ = residual <= residual_ || std::isnan(residual_) ? residual_ : residual;
      row_sum_ = std::max(row_sum_, row_sum);
    }
  }

  /// The matrix of extra + sum over k of |Z(x, k) - Z(y, k)| weights[k], with a zero diagonal.
  [[nodiscard]] RowMatrix<Scalar> spread(const Vector<Scalar>& weights, Scalar extra) const {
    RowMatrix<Scalar> sums = RowMatrix<Scalar>::Zero(n_, n_);
    for (Index x = 0; x < n_; ++x) {
      for (Index y = 0; y < x; ++y) {
        sums(x, y) = sums(y, x) =
            extra + (fundamental_.row(x) - fundamental_.row(y)).cwiseAbs().dot(weights);
      }
    }
    return sums;
  }

  /// What the error in the rates adds to the differences of u - v, if they are at most `error`.
  [[nodiscard]] RowMatrix<Scalar> feedback(const RowMatrix<Scalar>& error) const {
    const Scalar largest = error.maxCoeff();
    Vector<Scalar> weights(n_);
    for (Index k = 0; k < n_; ++k) {
      weights[k] = std::min(dot(&radius_(k, 0), &error(k, 0), n_), variation_[k] * largest);
    }
    return spread(weights, 2 * residual_ * largest);
  }

  Index n_;
  RowMatrix<Scalar> fundamental_;
  /// How far each true entry can be from the fitted one.
  RowMatrix<Scalar> radius_;
  /// The same for each whole row, in total variation; infinite in continuous time.
  Vector<Scalar> variation_;
  Scalar residual_ = 0;
  Scalar row_sum_ = 0;
};

}  // namespace ergodic::detail
