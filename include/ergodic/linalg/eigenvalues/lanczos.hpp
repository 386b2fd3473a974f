#pragma once

#include <cmath>
#include <utility>

#include <ergodic/core/random.hpp>
#include <ergodic/linalg/eigenvalues/tridiagonal.hpp>
#include <ergodic/linalg/eigenvalues/vector_passes.hpp>

namespace ergodic::detail {

/// A symmetric matrix M, known by its products.
template <Real Scalar>
struct SymmetricMap {
  Index size = 0;
  Product<Scalar> apply{};
  Scalar norm{};    ///< Positive, and at least the norm of M.
  Scalar error{};   ///< The computed product is within error |x| of M x.
  double work = 0;  ///< The time of a product, counted in entries of a sparse one.
};

/// Uniform in the cube of side 1 around the origin.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> random_start(Index size, RandomStream random) {
  Vector<Scalar> start(size);
  for (Index i = 0; i < size; ++i) {
    start[i] = Scalar(random.uniform() - 0.5);
  }
  return start;
}

/// The Lanczos recurrence for map / map.norm. It holds three vectors and never reorthogonalises.
template <Real Scalar>
class Lanczos {
 public:
  /// The map is borrowed.
  Lanczos(const SymmetricMap<Scalar>& map, Vector<Scalar> start)
      : map_(map),
        previous_(Vector<Scalar>::Zero(map.size)),
        current_(std::move(start)),
        next_(map.size) {
    using std::sqrt;
    start_norm_ = sqrt(accurate_dot(current_, current_));
    scale_entries<Scalar>(current_, 1 / start_norm_);
  }

  [[nodiscard]] const Tridiagonal<Scalar>& matrix() const { return matrix_; }
  /// The vector that the next step multiplies.
  [[nodiscard]] const Vector<Scalar>& current() const { return current_; }
  [[nodiscard]] const Scalar& start_norm() const { return start_norm_; }

  /// The most by which one step misses the exact recurrence, with the rounding of T's pivots.
  [[nodiscard]] Scalar step_error() const {
    return map_.error / map_.norm + 12 * epsilon<Scalar>();
  }

  /// Whether the vectors span an invariant subspace, so that no step is left to take.
  [[nodiscard]] bool exhausted() const {
    return matrix_.size() > 0 && !(matrix_.last_coupling() > epsilon<Scalar>() * epsilon<Scalar>());
  }

  void step() {
    using std::sqrt;
    map_.apply(current_, next_);
    const Scalar diagonal =
        update_and_dot<Scalar>(1 / map_.norm, next_, matrix_.last_coupling(), previous_, current_);
    const Scalar coupling = sqrt(update_and_dot<Scalar>(1, next_, diagonal, current_, next_));
    matrix_.append(diagonal, coupling);
    if (!exhausted()) {
      scale_entries<Scalar>(next_, 1 / coupling);
    }
    previous_.swap(current_);
    current_.swap(next_);
  }

 private:
  const SymmetricMap<Scalar>& map_;
  Vector<Scalar> previous_;
  Vector<Scalar> current_;
  Vector<Scalar> next_;
  Scalar start_norm_{};
  Tridiagonal<Scalar> matrix_;
};

}  // namespace ergodic::detail
