#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/linalg/eigenvalues/dense_symmetric.hpp>
#include <ergodic/linalg/eigenvalues/eigenvalue_search.hpp>

// The top eigenvalue of a dense matrix by iteration in single precision, which moves half the
// memory. A few exact products then square the error, and every bound comes from them alone.
namespace ergodic::detail {

/// Scales a number to between 0 and 1 and rounds it. An offset keeps subnormal numbers, which are
/// slow, out of later products.
template <Real Scalar>
struct ToFloat {
  Scalar scale;

  float operator()(const Scalar& x) const { return static_cast<float>(x * scale + Scalar(1e-18)); }
};

template <Real Scalar>
void round_to_float(const Vector<Scalar>& x, float* to) {
  set_entries(to, x.size(), [x = x.data()](Index i) { return static_cast<float>(x[i]); });
}

/// The entries off the diagonal of a symmetric matrix, rounded to `float`.
template <Real Scalar>
class RoughSymmetric {
 public:
  /// `fill(i, row)` writes row i from the diagonal on, in multiples of `unit`.
  RoughSymmetric(Index size, const Scalar& unit, const std::function<void(Index, float*)>& fill)
      : size_(size),
        padded_((size + most_lanes - 1) / most_lanes * most_lanes),
        strips_(size >= least_split_triangle ? triangle_strips : 1),
        unit_(unit),
        room_((strips_ + 2) * padded_ + start_of(padded_) + most_lanes) {
    prefer_huge_pages(room_.data(), room_.size());
    // No pack then straddles two cache lines.
    void* first = room_.data();
    std::size_t bytes = most_lanes * sizeof(float);
    rounded_ = static_cast<float*>(std::align(bytes, 1, first, bytes));
    std::fill_n(rounded_, padded_, 0.0F);
    for (Index i = 0; i < padded_; ++i) {
      const Index top = i / most_lanes * most_lanes;
      float* row = band(top) + (i - top) * (padded_ - top);
      std::fill_n(row + padded_ - top - most_lanes, most_lanes, 0.0F);
      std::fill_n(row, most_lanes, 0.0F);
      if (i < size) {
        fill(i, row + (i - top));
        row[i - top] = 0;
      }
    }
  }
  RoughSymmetric(const RoughSymmetric&) = delete;
  RoughSymmetric& operator=(const RoughSymmetric&) = delete;

  void apply(const Vector<Scalar>& x, Vector<Scalar>& y) {
    round_to_float(x, rounded_);
    std::fill_n(sums(0), (strips_ + 1) * padded_, 0.0F);
    for_each_block(strips_, true, [&](Index k) {
      add_bands(triangle_strip(padded_, k, strips_), triangle_strip(padded_, k + 1, strips_),
                sums(k + 1));
    });
    for (Index k = 2; k <= strips_; ++k) {
      add_multiple(sums(1), 1.0F, sums(k), padded_);
    }
    y.resize(size_);
    set_entries(y.data(), size_, [unit = unit_, rows = sums(0), columns = sums(1)](Index i) {
      return unit * Scalar(rows[i] + columns[i]);
    });
  }

 private:
  /// Each band of rows is stored from its first row's column on, with zeros up to the diagonal.
  [[nodiscard]] Index start_of(Index top) const {
    return top * (2 * padded_ - top + most_lanes) / 2;
  }
  [[nodiscard]] float* band(Index top) const { return sums(strips_ + 1) + start_of(top); }

  /// Those along the rows, then those down the columns of each strip.
  [[nodiscard]] float* sums(Index k) const { return rounded_ + (k + 1) * padded_; }

  void add_bands(Index begin, Index end, float* column_sums) {
    with_packs<float>([&]<class Lanes>(Lanes /*lanes*/) {
      for (Index top = begin; top < end; top += most_lanes) {
        const Index width = padded_ - top;
        for (Index i = 0; i < most_lanes; i += 4) {
          add_four_rows<Lanes>(Strided<const float>{band(top) + i * width, width}, top + i, top,
                               padded_, rounded_, column_sums, sums(0));
        }
      }
    });
  }

  Index size_;
  Index padded_;
  Index strips_;
  Scalar unit_;
  Vector<float> room_;  // For the rounded vector, the sums and the bands.
  float* rounded_ = nullptr;
};

/// The top eigenvalue of `exact`, with no upper end, from a product close to it that takes `work`.
/// Nothing if the estimate does not look accurate, or once `give_up(value, steps)` holds.
template <Real Scalar>
[[nodiscard]] std::optional<Enclosure<Scalar>> top_eigenvalue_from_rough(
    const SymmetricMap<Scalar>& exact, const Product<Scalar>& product, double work,
    const EigenvalueGoal<Scalar>& goal, const Monitor& monitor,
    const std::function<bool(const Scalar&, Index)>& give_up) {
  std::vector<Vector<Scalar>> basis;
  const auto remembering = [&](const Vector<Scalar>& x, Vector<Scalar>& y) {
    basis.push_back(x);
    product(x, y);
  };
  const SymmetricMap<Scalar> rough{exact.size, remembering, exact.norm, exact.error, work};
  EigenvalueSearch<Scalar> search(rough, goal, monitor);
  if (!search.converge([&] { return give_up(search.value(), search.steps()); })) {
    return std::nullopt;
  }
  const std::vector<Scalar> weights = search.ritz_weights();
  Vector<Scalar> estimate = Vector<Scalar>::Zero(exact.size);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    add_multiple(estimate.data(), weights[k], basis[k].data(), exact.size);
  }
  EigenvalueSearch<Scalar> check(exact, goal, monitor, std::move(estimate));
  if (!search.confirmed_by(check)) {
    return std::nullopt;
  }
  return Enclosure<Scalar>{check.floor(), check.value(), exact.norm};
}

}  // namespace ergodic::detail
