#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include <ergodic/core/progress.hpp>
#include <ergodic/linalg/eigenvalues/lanczos.hpp>
#include <ergodic/linalg/elimination/front_elimination.hpp>
#include <ergodic/linalg/huge_pages.hpp>

namespace ergodic::detail {

/// From this size on a triangle is cut into strips of rows, each with sums of its own.
inline constexpr Index least_split_triangle = 512;
inline constexpr Index triangle_strips = 4;

/// The first row of strip k, when the upper triangle is cut into `strips` of about equal area.
[[nodiscard]] inline Index triangle_strip(Index size, Index k, Index strips) {
  if (k == 0 || k == strips) {
    return k == 0 ? 0 : size;
  }
  const double share = 1 - std::sqrt(1 - static_cast<double>(k) / static_cast<double>(strips));
  return static_cast<Index>(share * static_cast<double>(size)) / most_lanes * most_lanes;
}

/// Adds to `row_sums` the products with x of four rows of a symmetric matrix, from `top` on and in
/// the columns from `left` to `right`, and to y those of their mirror images. The block starts at
/// column `left`, and its width is a multiple of the lanes.
template <class Lanes, class Number>
[[gnu::always_inline]] inline void add_four_rows(Strided<const Number> block, Index top, Index left,
                                                 Index right, const Number* x, Number* y,
                                                 Number* row_sums) {
  using Pack = typename Lanes::Pack;
  // NOLINTBEGIN(modernize-avoid-c-arrays): a template argument would drop the vector attribute.
  const Number weights[4] = {x[top], x[top + 1], x[top + 2], x[top + 3]};
  Pack sums[4] = {};
  // NOLINTEND(modernize-avoid-c-arrays)
  for (Index j = left; j < right; j += Lanes::count) {
    Pack along;
    Pack mirror{};
    Lanes::load(along, x + j);
#pragma GCC unroll 4
    for (Index k = 0; k < 4; ++k) {
      Pack entries;
      Lanes::load(entries, block.row(k) + (j - left));
      sums[k] += entries * along;
      mirror += entries * weights[k];
    }
    Lanes::load(along, y + j);
    Lanes::store(y + j, along + mirror);
  }
#pragma GCC unroll 4
  for (Index k = 0; k < 4; ++k) {
    row_sums[top + k] += Lanes::sum(sums[k]);
  }
}

/// A dense symmetric matrix, of which only the upper triangle is ever read. Products then move half
/// the memory, and the certificate factors it where it lies.
template <Real Scalar>
class DenseSymmetric {
 public:
  /// Writes each row from the diagonal on. It is called again after a failed certificate.
  using Fill = std::function<void(Strided<Scalar>)>;

  /// `norm` bounds the norm of the matrix of absolute values.
  DenseSymmetric(Index size, Scalar norm, Fill fill)
      : size_(size), norm_(std::move(norm)), fill_(std::move(fill)), entries_(size * (size + 1)) {
    prefer_huge_pages(entries_.data(), entries_.size());
  }

  /// It borrows this matrix.
  [[nodiscard]] SymmetricMap<Scalar> map() {
    // An entry of the product sums a row in lanes, and a strip's column four rows at a time.
    const Index lanes =
        with_packs<Scalar>([]<class Lanes>(Lanes) { return std::min<Index>(Lanes::count, 4); });
    const Index roundings = size_ / lanes + std::min<Index>(size_, 32);
    return {size_,
            [this](const Vector<Scalar>& x, Vector<Scalar>& y) { multiply_upper(filled(), x, y); },
            norm_, Scalar(roundings) * epsilon<Scalar>() / 2 * norm_,
            static_cast<double>(size_ * size_) / 4};
  }

  /// An upper bound on all eigenvalues but the `spared` top ones, if no more pivots of trial -
  /// matrix are negative.
  [[nodiscard]] std::optional<Scalar> certify(const Scalar& trial, const Monitor& monitor,
                                              Index spared = 0) {
    const Strided<Scalar> block = filled();
    is_filled_ = false;
    for (Index i = 0; i < size_; ++i) {
      std::fill_n(block.row(i), i, Scalar(0));
      block.row(i)[i] -= trial;
      block.row(i)[size_] = 0;
    }
    Vector<Scalar> pivots(size_);
    double done = 0;
    const std::function<void(double)> advance = [&](double flops) {
      done += flops;
      if (flops > 1e8) {
        monitor.report("certificate", 1.5 * done / std::pow(static_cast<double>(size_), 3));
      }
    };
    FrontElimination<Scalar>(block.first, size_, pivots.data(), {Pivots::diagonal, true}, advance)
        .eliminate(size_);
    const Scalar* first = pivots.data();
    if (std::count_if(first, first + size_, [](const Scalar& d) { return !(d > 0); }) > spared ||
        std::count(first, first + size_, Scalar(0)) > 0) {
      return std::nullopt;
    }
    return trial + backward_error(size_, growth(block, pivots.cwiseAbs()));
  }

  /// How far from a matrix its computed factors may be, when each entry is a sum of `terms`
  /// products and `growth` bounds the norm of |L| |D| |L'|.
  [[nodiscard]] static Scalar backward_error(Index terms, const Scalar& growth) {
    return Scalar(terms + 8) * Scalar(0.625) * epsilon<Scalar>() * growth;
  }

  /// y = M x, for the symmetric M whose upper triangle is in the block.
  static void multiply_upper(Strided<Scalar> block, const Vector<Scalar>& x, Vector<Scalar>& y) {
    const Index n = x.size();
    y.setZero(n);
    if (n < least_split_triangle) {
      add_rows(block, 0, n, x, y.data());
      return;
    }
    constexpr Index strips = triangle_strips;
    RowMatrix<Scalar> sums = RowMatrix<Scalar>::Zero(strips, n);
    for_each_block(strips, true, [&](Index k) {
      add_rows(block, triangle_strip(n, k, strips), triangle_strip(n, k + 1, strips), x,
               sums.data() + k * n);
    });
    for (Index k = 0; k < strips; ++k) {
      add_multiple(y.data(), Scalar(1), sums.data() + k * n, n);
    }
  }

 private:
  Strided<Scalar> filled() {
    const Strided<Scalar> block{entries_.data(), size_ + 1};
    if (!is_filled_) {
      fill_(block);
      is_filled_ = true;
    }
    return block;
  }

  /// Four rows at a time, each entry serving both its row and its column.
  static void add_rows(Strided<Scalar> block, Index begin, Index end, const Vector<Scalar>& x,
                       Scalar* y) {
    const Index n = x.size();
    with_packs<Scalar>([&]<class Lanes>(Lanes /*lanes*/) {
      for (Index i = begin; i < end; i += 4) {
        const Index height = std::min<Index>(4, end - i);
        // The columns before `wide` are the corner and what does not fill the lanes.
        const Index wide = n - (n - i - height) / Lanes::count * Lanes::count;
        for (Index j = i; j < wide; ++j) {
          Scalar sum(0);
          for (Index row = i; row < std::min(i + height, j); ++row) {
            sum += block.row(row)[j] * x[row];
            y[row] += block.row(row)[j] * x[j];
          }
          y[j] += j < i + height ? Scalar(sum + block.row(j)[j] * x[j]) : sum;
        }
        if (wide < n) {
          add_four_rows<Lanes>(Strided<const Scalar>{block.row(i) + wide, block.stride}, i, wide, n,
                               x.data(), y, y);
        }
      }
    });
  }

  /// The largest row sum of |I - U|' |D| |I - U|. It spoils the factors.
  [[nodiscard]] Scalar growth(Strided<Scalar> block, const Vector<Scalar>& pivots) const {
    Vector<Scalar> sums = Vector<Scalar>::Zero(size_);
    for (Index i = 0; i < size_; ++i) {
      Eigen::Map<Vector<Scalar>> row(block.row(i) + i, size_ - i);
      row = row.cwiseAbs();
      row[0] = 1;
      add_multiple<Scalar>(sums.data() + i, pivots[i] * row.sum(), row.data(), row.size());
    }
    return is_finite<Scalar>(sums.sum()) ? sums.maxCoeff() : infinity<Scalar>();
  }

  Index size_;
  Scalar norm_;
  Fill fill_;
  Vector<Scalar> entries_;
  bool is_filled_ = false;
};

}  // namespace ergodic::detail
