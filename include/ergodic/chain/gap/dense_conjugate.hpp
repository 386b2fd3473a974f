#pragma once

#include <algorithm>
#include <array>

#include <ergodic/chain/gap/conjugate.hpp>
#include <ergodic/linalg/eigenvalues/column_reader.hpp>
#include <ergodic/linalg/eigenvalues/rough_symmetric.hpp>

// The entries of the matrices that `ConjugateRates` multiplies by, for a dense chain whose law is
// in range.
namespace ergodic::detail {

template <Real Scalar>
struct Unchanged {
  Scalar operator()(const Scalar& x) const { return x; }
};

/// Writes row x of A from column `first` on, each entry as `convert` gives it.
template <Real Scalar, class Number, class Convert>
void fill_conjugate_row(const ConjugateRates<Scalar>& rates, Index x, Index first,
                        const Convert& convert, Number* row) {
  const Scalar* there = &(*rates.chain().rates().dense())(x, first);
  const Scalar* inverses = rates.root().inverses().data() + first;
  set_entries(row, rates.chain().states() - first, [=, weight = rates.root().values()[x]](Index k) {
    return convert(Scalar(weight * inverses[k] * there[k]));
  });
}

/// Likewise for (A + A') / 2, from the diagonal on. Rows are asked for in turn from 0.
template <Real Scalar, class Number, class Convert>
void fill_symmetrized_row(const ConjugateRates<Scalar>& rates, ColumnReader<Scalar>& columns,
                          Index x, const Convert& convert, Number* row) {
  if (rates.reversible()) {
    fill_conjugate_row(rates, x, x, convert, row);
    return;
  }
  const Scalar* there = &(*rates.chain().rates().dense())(x, x);
  const Scalar* back = columns.column(x) + x;
  const Scalar* roots = rates.root().values().data() + x;
  const Scalar* inverses = rates.root().inverses().data() + x;
  set_entries(row, rates.chain().states() - x,
              [=, out = Scalar(roots[0] / 2), in = Scalar(inverses[0] / 2)](Index k) {
                return convert(Scalar(out * inverses[k] * there[k] + roots[k] * in * back[k]));
              });
}

/// Writes the upper triangle of (A + A') / 2.
template <Real Scalar>
void fill_symmetrized(const ConjugateRates<Scalar>& rates, Strided<Scalar> block) {
  ColumnReader<Scalar> columns(*rates.chain().rates().dense());
  for (Index x = 0; x < rates.chain().states(); ++x) {
    fill_symmetrized_row(rates, columns, x, Unchanged<Scalar>(), block.row(x) + x);
  }
}

/// (A + A') / 2 in single precision, where no entry is above `unit`.
template <Real Scalar>
[[nodiscard]] RoughSymmetric<Scalar> rough_symmetrized(const ConjugateRates<Scalar>& rates,
                                                       const Scalar& unit) {
  ColumnReader<Scalar> columns(*rates.chain().rates().dense());
  return {rates.chain().states(), unit, [&](Index x, float* row) {
            fill_symmetrized_row(rates, columns, x, ToFloat<Scalar>{1 / unit}, row);
          }};
}

/// Writes the upper triangle of the matrix of `reversed_pair`.
template <Real Scalar>
void fill_reversed_pair(const ConjugateRates<Scalar>& rates, Strided<Scalar> block) {
  const Index n = rates.chain().states();
  RowMatrix<Scalar> forward(n, n);
  for (Index x = 0; x < n; ++x) {
    fill_conjugate_row(rates, x, 0, Unchanged<Scalar>(), &forward(x, 0));
    forward(x, x) = rates.chain().stay()[x];
  }
  RowMatrix<Scalar> backward = forward.transpose();
  fill_gram(block, backward, forward);
  for (Index x = 0; x < n; ++x) {
    backward(x, x) = 0;
    block.row(x)[x] = dot(&backward(x, 0), &backward(x, 0), n);
  }
}

/// `reversed_pair` with A in single precision.
template <Real Scalar>
class RoughReversedPair {
 public:
  explicit RoughReversedPair(const ConjugateRates<Scalar>& rates)
      : stay_(rates.chain().stay()),
        unit_(rates.chain().exit().maxCoeff()),
        matrix_(stay_.size(), stay_.size()),
        rounded_(stay_.size()) {
    const Index n = stay_.size();
    prefer_huge_pages(matrix_.data(), matrix_.size());
    for (Index x = 0; x < n; ++x) {
      fill_conjugate_row(rates, x, 0, ToFloat<Scalar>{1 / unit_}, &matrix_(x, 0));
    }
  }

  /// Each band of rows serves both products while it is in the cache.
  void apply(const Vector<Scalar>& v, Vector<Scalar>& y) {
    constexpr Index band = 8;
    const Index n = v.size();
    round_to_float(v, rounded_.data());
    back_.setZero(n);
    y.resize(n);
    std::array<float, band> sums{};
    for (Index top = 0; top < n; top += band) {
      const Index height = std::min(band, n - top);
      const Strided<const float> rows{&matrix_(top, 0), n};
      multiply_vector(sums.data(), rows, rounded_.data(), height, n);
      for (Index x = top; x < top + height; ++x) {
        y[x] = unit_ * Scalar(sums[x - top]);
        sums[x - top] = static_cast<float>(y[x] + stay_[x] * v[x]);
      }
      multiply_add<float>({back_.data(), n}, {sums.data(), band}, rows, 1, n, height);
    }
    for (Index x = 0; x < n; ++x) {
      y[x] = unit_ * Scalar(back_[x]) + stay_[x] * y[x];
    }
  }

 private:
  const Vector<Scalar>& stay_;
  Scalar unit_;
  RowMatrix<float> matrix_;
  Vector<float> rounded_;
  Vector<float> back_;
};

}  // namespace ergodic::detail
