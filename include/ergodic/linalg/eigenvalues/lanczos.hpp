#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include <ergodic/core/random.hpp>
#include <ergodic/linalg/eigenvalues/tridiagonal.hpp>
#include <ergodic/linalg/kernels.hpp>
#include <ergodic/linalg/packs.hpp>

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

/// The vector passes of an iteration work on pieces that stay in the fastest cache.
inline constexpr Index piece_length = 512;

/// The sum of `work(first, length)` over the pieces of a vector, with the same bits on any number
/// of threads and an error that does not grow with the size.
template <Real Scalar, class Work>
Scalar sum_over_pieces(Index size, const Work& work) {
  if (size <= piece_length) {
    return work(0, size);
  }
  constexpr Index shares = 16;
  const Index pieces = (size + piece_length - 1) / piece_length;
  std::array<CompensatedSum<Scalar>, shares> sums;
  for_each_block(shares, size > 32'768, [&](Index share) {
    CompensatedSum<Scalar> sum;
    for (Index k = pieces * share / shares; k < pieces * (share + 1) / shares; ++k) {
      sum.add(work(k * piece_length, std::min(piece_length, size - k * piece_length)));
    }
    sums[share] = sum;
  });
  for (Index share = 1; share < shares; ++share) {
    sums[0].add(sums[share]);
  }
  return sums[0].value();
}

/// Calls `add(lanes, i, sum)` for the entries from i on that fill those lanes, over a whole vector,
/// and returns the total of the sums. A piece is summed in 16 lanes, so that no term meets more
/// than piece_length / 16 + 16 roundings.
template <Real Scalar, class Add>
Scalar sum_in_lanes(Index size, const Add& add) {
  return sum_over_pieces<Scalar>(size, [&](Index first, Index length) {
    return with_packs<Scalar>([&]<class Lanes>(Lanes lanes) -> Scalar {
      constexpr Index packs = 16 / Lanes::count;
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): stores cannot alias a copy.
      const Add add_to = add;
      const Index end = first + length;
      typename Lanes::Pack sums[packs] = {};  // std::array would drop the vector type.
      Index i = first;
      for (; i + 16 <= end; i += 16) {
#pragma GCC unroll 4
        for (Index k = 0; k < packs; ++k) {
          add_to(lanes, i + k * Lanes::count, sums[k]);
        }
      }
      Scalar rest(0);
      for (; i < end; ++i) {
        add_to(OneLane<Scalar>(), i, rest);
      }
#pragma GCC unroll 4
      for (Index k = packs - 1; k > 0; --k) {
        sums[k / 2] += sums[k];
      }
      return Lanes::sum(sums[0]) + rest;
    });
  });
}

template <Real Scalar>
[[nodiscard]] Scalar accurate_dot(const Vector<Scalar>& x, const Vector<Scalar>& y) {
  return sum_in_lanes<Scalar>(x.size(), [x = x.data(), y = y.data()]<class Lanes>(
                                            Lanes, Index i, typename Lanes::Pack& sum) {
    typename Lanes::Pack a;
    typename Lanes::Pack b;
    Lanes::load(a, x + i);
    Lanes::load(b, y + i);
    sum += a * b;
  });
}

/// Sets y to a y - b x, and returns its accurate product with z, which may be y.
template <Real Scalar>
Scalar update_and_dot(const Scalar& a, Vector<Scalar>& y, const Scalar& b, const Vector<Scalar>& x,
                      const Vector<Scalar>& z) {
  return sum_in_lanes<Scalar>(x.size(),
                              [a, b, x = x.data(), y = y.data(), z = z.data()]<class Lanes>(
                                  Lanes, Index i, typename Lanes::Pack& sum) {
                                typename Lanes::Pack updated;
                                typename Lanes::Pack other;
                                Lanes::load(updated, y + i);
                                Lanes::load(other, x + i);
                                updated = a * updated - b * other;
                                Lanes::store(y + i, updated);
                                Lanes::load(other, z + i);
                                sum += updated * other;
                              });
}

/// The error of `accurate_dot` on unit vectors, with that of normalising one.
template <Real Scalar>
[[nodiscard]] Scalar dot_error(Index size) {
  return Scalar(4 + std::min<Index>(size / 2, 8 + std::min(size, piece_length) / 32)) *
         epsilon<Scalar>();
}

/// Removes from x its component along a unit vector.
template <Real Scalar>
void project_out(const Vector<Scalar>& unit, Vector<Scalar>& x) {
  add_multiple<Scalar>(x.data(), -accurate_dot(unit, x), unit.data(), x.size());
}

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
    current_ *= Scalar(1 / start_norm_);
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
      next_ *= Scalar(1 / coupling);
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
