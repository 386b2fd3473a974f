#pragma once

#include <algorithm>
#include <array>
#include <functional>

#include <ergodic/linalg/kernels.hpp>

namespace ergodic::detail {

/// How the diagonal of the matrix is given.
enum class Pivots {
  /// By the row sums, as Grassmann, Taksar and Heyman do: a pivot is the sum of what is left of
  /// its row. With no negative input nothing is ever subtracted, so every entry is accurate.
  row_sums,
  /// Directly, as in Gaussian elimination.
  diagonal,
};

struct EliminationOptions {
  Pivots pivots = Pivots::row_sums;
  /// Promises a symmetric matrix, which halves the work and the sparse factors.
  bool symmetric = false;
};

/// Eliminates the leading rows of a dense block that holds minus the matrix, and the row sums in
/// one more column. Afterwards the matrix is (D - L)(I - U): U is right of the diagonal, L under
/// it, and the rest of the block is minus the Schur complement. A symmetric block is read and
/// updated on and above its diagonal only.
///
/// Halving the pivots recursively puts nearly all the work into matrix products.
template <class Number>
class FrontElimination {
 public:
  /// `advance` hears of the flops done in a large block.
  FrontElimination(Number* block, Index size, Number* pivots, EliminationOptions options,
                   const std::function<void(double)>& advance)
      : block_{block, size + 1},
        size_(size),
        pivots_(pivots),
        options_(options),
        advance_(advance) {}

  void eliminate(Index count) const {
    eliminate_between(0, count);
    update_rows(count, size_, 0, count);
  }

 private:
  static constexpr Index leaf = 8;

  /// Needs the rows and columns in [begin, end) up to date, and touches no others.
  void eliminate_between(Index begin, Index end) const {
    if (end - begin <= leaf) {
      eliminate_leaf(begin, end);
      return;
    }
    const Index middle = begin + (end - begin + leaf) / (2 * leaf) * leaf;
    eliminate_between(begin, middle);
    update_rows(middle, end, begin, middle);
    if (!options_.symmetric) {
      update(end, size_, middle, end, begin, middle);
    }
    eliminate_between(middle, end);
  }

  void eliminate_leaf(Index begin, Index end) const {
    for (Index k = begin; k < end; ++k) {
      Number* right = block_.row(k) + k + 1;
      const Index width = size_ - k;
      const Number pivot =
          options_.pivots == Pivots::row_sums ? accurate_sum(right, width) : Number(-right[-1]);
      pivots_[k] = pivot;
      for (Index i = k + 1; i < end && options_.symmetric; ++i) {
        block_.row(i)[k] = block_.row(k)[i];
      }
      divide(right, pivot, width);
      for (Index i = k + 1; i < end; ++i) {
        add_multiple(block_.row(i) + k + 1, block_.row(i)[k], right, width);
      }
    }
    if constexpr (std::is_floating_point_v<Number>) {
      if (end - begin == leaf && !options_.symmetric) {
        return finish_columns_of_leaf(begin);
      }
    }
    for (Index i = end; i < size_; ++i) {
      Number* row = block_.row(i);
      for (Index j = begin; j < end; ++j) {
        if (options_.symmetric) {
          row[j] = block_.row(j)[i] * pivots_[j];
        } else {
          Number sum = row[j];
          for (Index k = begin; k < j; ++k) {
            sum += row[k] * block_.row(k)[j];
          }
          row[j] = sum;
        }
      }
    }
  }

  /// The same sums under a whole leaf, unrolled so that a row stays in registers.
  void finish_columns_of_leaf(Index begin) const {
    const Strided<Number> corner{block_.row(begin) + begin, block_.stride};
    std::array<Number, leaf * leaf> upper;
    for (Index k = 0; k < leaf; ++k) {
      std::copy_n(corner.row(k), leaf, upper.data() + k * leaf);
    }
    for (Index i = leaf; i < size_ - begin; ++i) {
      Number* row = corner.row(i);
#pragma GCC unroll 8
      for (Index j = 1; j < leaf; ++j) {
        Number sum = row[j];
#pragma GCC unroll 8
        for (Index k = 0; k < j; ++k) {
          sum += row[k] * upper[k * leaf + j];
        }
        row[j] = sum;
      }
    }
  }

  /// A zero pivot clears its row, which then updates nothing.
  static void divide(Number* row, const Number& pivot, Index width) {
    if (pivot == Number{}) {
      std::fill_n(row, width, Number{});
      return;
    }
    with_packs<Number>([=]<class Lanes>(Lanes) {
      for_each_pack<Lanes>(width, [&]<class Part>(Part, Index j) {
        typename Part::Pack entries;
        Part::load(entries, row + j);
        Part::store(row + j, entries / pivot);
      });
    });
  }

  /// Applies the pivots in [begin, end) to the rows in [top, bottom), from column `top` on.
  void update_rows(Index top, Index bottom, Index begin, Index end) const {
    const Index band = options_.symmetric ? std::max<Index>(48, (size_ - top) / 8) : size_;
    for (Index row = top; row < bottom; row += band) {
      update(row, std::min(row + band, bottom), row, size_ + 1, begin, end);
    }
  }

  void update(Index top, Index bottom, Index left, Index right, Index begin, Index end) const {
    if (top == bottom) {
      return;
    }
    const Index stride = block_.stride;
    multiply_add<Number>({block_.row(top) + left, stride}, {block_.row(top) + begin, stride},
                         {block_.row(begin) + left, stride}, bottom - top, right - left,
                         end - begin);
    advance_(static_cast<double>((options_.symmetric ? 4 : 2) * (bottom - top) * (right - left) *
                                 (end - begin)));
  }

  Strided<Number> block_;
  Index size_;
  Number* pivots_;
  EliminationOptions options_;
  const std::function<void(double)>& advance_;
};

}  // namespace ergodic::detail
