#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include <ergodic/linalg/huge_pages.hpp>
#include <ergodic/linalg/operator.hpp>

namespace ergodic::detail {

/// A copy of a square sparse matrix that is laid out for many products. A loop over rows of uneven
/// length spends most of its time on mispredicted ends. Here nearby rows are sorted by length, and
/// slices of four, padded with zeros, are summed side by side. Each row is summed in its own order.
template <Real Scalar>
class SlicedMatrix {
 public:
  /// Holds `entry(i, j, value)` in place of each value, and is then transposed if that is asked.
  template <class Entry>
  SlicedMatrix(const SparseRows<Scalar>& given, const Entry& entry, bool transposed)
      : size_(given.rows()) {
    SparseRows<Scalar> mirror;
    if (transposed) {
      mirror = given.transpose();
    }
    const SparseRows<Scalar>& matrix = transposed ? mirror : given;
    lay_out(matrix);
    for (Index place = 0; place < static_cast<Index>(rows_.size()); ++place) {
      const int i = rows_[place];
      const Row<Scalar> row = row_of(matrix, i);
      Index slot = starts_[place / height] + place % height;
      for (std::size_t k = 0; k < row.size(); ++k, slot += height) {
        const int j = columns_[slot] = row.columns[k];
        values_[slot] = entry(transposed ? j : i, transposed ? i : j, row.values[k]);
      }
      for (; slot < starts_[place / height + 1]; slot += height) {
        columns_[slot] = i;
        values_[slot] = 0;
      }
    }
  }

  /// y = M x, for a finite x.
  void apply(const Vector<Scalar>& x, Vector<Scalar>& y) const {
    y.resize(size_);
    const auto slices = static_cast<Index>(rows_.size()) / height;
    const Index ranges = 1 + values_.size() / 32'768;
    for_each_block(ranges, ranges > 2, [&](Index k) {
      multiply(slices * k / ranges, slices * (k + 1) / ranges, x.data(), y.data());
    });
  }

 private:
  static constexpr Index height = 4;

  /// A counting sort within each window of rows. The last row is repeated to fill its slice.
  void lay_out(const SparseRows<Scalar>& matrix) {
    constexpr int window = 512;
    constexpr int longest_sorted = 255;
    const int* starts = matrix.outerIndexPtr();
    const auto length = [&](Index i) { return starts[i + 1] - starts[i]; };
    rows_.resize((size_ + height - 1) / height * height);
    for (Index first = 0; first < size_; first += window) {
      const Index end = std::min(first + window, size_);
      std::array<int, longest_sorted + 2> next{};
      for (Index i = first; i < end; ++i) {
        ++next[std::min(length(i), longest_sorted) + 1];
      }
      std::partial_sum(next.begin(), next.end(), next.begin());
      for (Index i = first; i < end; ++i) {
        rows_[first + next[std::min(length(i), longest_sorted)]++] = static_cast<int>(i);
      }
    }
    std::fill(rows_.begin() + size_, rows_.end(), rows_[size_ - 1]);
    starts_.resize(rows_.size() / height + 1);
    for (Index place = 0; place < size_; ++place) {
      Index& end = starts_[place / height + 1];
      end = std::max(end, starts_[place / height] + height * length(rows_[place]));
    }
    columns_.resize(starts_.back());
    values_.resize(starts_.back());
    prefer_huge_pages(columns_.data(), columns_.size());
    prefer_huge_pages(values_.data(), values_.size());
  }

  void multiply(Index begin, Index end, const Scalar* x, Scalar* y) const {
    const int* columns = columns_.data();
    const Scalar* values = values_.data();
    for (Index slice = begin; slice < end; ++slice) {
      std::array<Scalar, height> sums{};
      for (Index slot = starts_[slice]; slot < starts_[slice + 1]; slot += height) {
#pragma GCC unroll 4
        for (Index k = 0; k < height; ++k) {
          sums[k] += values[slot + k] * x[columns[slot + k]];
        }
      }
#pragma GCC unroll 4
      for (Index k = 0; k < height; ++k) {
        y[rows_[slice * height + k]] = sums[k];
      }
    }
  }

  Index size_;
  std::vector<int> rows_;      // In sorted order.
  std::vector<Index> starts_;  // Of each slice's entries.
  Vector<int> columns_;
  Vector<Scalar> values_;
};

/// The product with such a copy, which it owns.
template <Real Scalar, class Entry>
[[nodiscard]] Product<Scalar> sliced_product(const SparseRows<Scalar>& matrix, const Entry& entry,
                                             bool transposed = false) {
  return [copy = std::make_shared<const SlicedMatrix<Scalar>>(matrix, entry, transposed)](
             const Vector<Scalar>& x, Vector<Scalar>& y) { copy->apply(x, y); };
}

}  // namespace ergodic::detail
