#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include <ergodic/core/parallel.hpp>
#include <ergodic/core/sums.hpp>
#include <ergodic/linalg/block_product.hpp>
#include <ergodic/linalg/packs.hpp>
#include <ergodic/linalg/types.hpp>

// Vector and matrix products on contiguous rows: vectorised for hardware scalars, plain loops for
// `Wide` and multiprecision numbers. Every caller shares these few instantiations.
namespace ergodic::detail {

/// Below this length a plain loop beats the set-up of a vectorised one.
inline constexpr Index shortest_vectorised = 8;

/// The products of `height` rows of a with x.
template <int height, class Number>
void dot_rows(Number* products, Strided<const Number> a, const Number* x, Index size) {
  with_packs<Number>([=]<class Lanes>(Lanes) {
    constexpr int packs = height == 1 ? 4 : 2;
    typename Lanes::Pack sums[height][packs];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 16
    for (int k = 0; k < height * packs; ++k) {
      sums[k / packs][k % packs] = typename Lanes::Pack{};
    }
    const auto add = [&](int p, Index at) {
      typename Lanes::Pack entries;
      typename Lanes::Pack factors;
      Lanes::load(factors, x + at);
#pragma GCC unroll 4
      for (int i = 0; i < height; ++i) {
        Lanes::load(entries, a.row(i) + at);
        sums[i][p] += entries * factors;
      }
    };
    Index j = 0;
    for (; j + packs * Lanes::count <= size; j += packs * Lanes::count) {
#pragma GCC unroll 4
      for (int p = 0; p < packs; ++p) {
        add(p, j + p * Lanes::count);
      }
    }
    for (; j + Lanes::count <= size; j += Lanes::count) {
      add(0, j);
    }
#pragma GCC unroll 4
    for (int i = 0; i < height; ++i) {
      if constexpr (packs == 4) {
        sums[i][0] += sums[i][2];
        sums[i][1] += sums[i][3];
      }
      products[i] = Lanes::sum(sums[i][0] + sums[i][1]);
    }
    for (; j < size; ++j) {
      for (int i = 0; i < height; ++i) {
        products[i] += a.row(i)[j] * x[j];
      }
    }
  });
}

template <class Number>
[[nodiscard]] Number dot(const Number* x, const Number* y, Index size) {
  Number sum{};
  if constexpr (std::is_floating_point_v<Number>) {
    if (size >= shortest_vectorised) {
      dot_rows<1>(&sum, {x, 0}, y, size);
      return sum;
    }
  }
  for (Index i = 0; i < size; ++i) {
    sum += x[i] * y[i];
  }
  return sum;
}

/// y = a x, where a is `rows` by `columns`.
template <class Number>
void multiply_vector(Number* y, Strided<const Number> a, const Number* x, Index rows,
                     Index columns) {
  Index i = 0;
  if constexpr (std::is_floating_point_v<Number>) {
    for (; i + 4 <= rows; i += 4) {
      dot_rows<4, Number>(y + i, {a.row(i), a.stride}, x, columns);
    }
  }
  for (; i < rows; ++i) {
    y[i] = dot(a.row(i), x, columns);
  }
}

/// Adds to y the first `height` rows of a, each times its scale. Their sum is formed first.
template <int height, class Number>
void add_rows(Number* y, const Number* scales, Strided<const Number> a, Index size) {
  with_packs<Number>([=]<class Lanes>(Lanes) {
    std::array<Number, height> scale;
    std::copy_n(scales, height, scale.begin());
    for_each_pack<Lanes>(size, [&]<class Part>(Part, Index j) {
      typename Part::Pack entries;
      Part::load(entries, a.row(0) + j);
      typename Part::Pack sum = scale[0] * entries;
#pragma GCC unroll 8
      for (int i = 1; i < height; ++i) {
        Part::load(entries, a.row(i) + j);
        sum += scale[i] * entries;
      }
      Part::load(entries, y + j);
      Part::store(y + j, entries + sum);
    });
  });
}

/// y += scale * x, where x may be y. The scale is a copy, so that it cannot alias y.
template <class Number>
void add_multiple(Number* y, const Number scale, const Number* x, Index size) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (size >= shortest_vectorised) {
      add_rows<1>(y, &scale, {x, 0}, size);
      return;
    }
  }
  for (Index i = 0; i < size; ++i) {
    y[i] += scale * x[i];
  }
}

/// Sums trees of eight packs, and carries the rounding of their total along (Knuth's two-sum).
template <class Number>
[[nodiscard]] Number compensated_sum(const Number* x, Index size) {
  return with_packs<Number>([=]<class Lanes>(Lanes) {
    using Pack = typename Lanes::Pack;
    Pack sum{};
    Pack error{};
    const auto add = [&](const Pack& term) {
      const Pack total = sum + term;
      const Pack absorbed = total - sum;
      error += (sum - (total - absorbed)) + (term - absorbed);
      sum = total;
    };
    Pack a[8];  // NOLINT(modernize-avoid-c-arrays)
    Index i = 0;
    while (i + 8 * Lanes::count <= size) {
#pragma GCC unroll 8
      for (int p = 0; p < 8; ++p, i += Lanes::count) {
        Lanes::load(a[p], x + i);
      }
      add(((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7])));
    }
    for (; i + Lanes::count <= size; i += Lanes::count) {
      Lanes::load(a[0], x + i);
      add(a[0]);
    }
    Number rest{};
    for (; i < size; ++i) {
      rest += x[i];
    }
    return Lanes::sum(sum + error) + rest;
  });
}

/// A sum whose error is a few roundings of the sum of absolute values, whatever the length.
template <class Number>
[[nodiscard]] Number accurate_sum(const Number* x, Index size) {
  if (size >= 32) {
    if constexpr (std::is_floating_point_v<Number>) {
      return compensated_sum(x, size);
    } else {
      return accurate_sum(x, size / 2) + accurate_sum(x + size / 2, size - size / 2);
    }
  }
  Number sum{};
  for (Index i = 0; i < size; ++i) {
    sum += x[i];
  }
  return sum;
}

/// The least of the entries and 0. It may skip a NaN.
template <class Number>
[[nodiscard]] Number most_negative(const Number* x, Index size) {
  Number least(0);
  Index i = 0;
  if (size >= 2 * most_lanes) {
    with_packs<Number>([&]<class Lanes>(Lanes) {
      typename Lanes::Pack low{};
      typename Lanes::Pack a;
      typename Lanes::Pack b;
      for (; i + 2 * Lanes::count <= size; i += 2 * Lanes::count) {
        Lanes::load(a, x + i);
        Lanes::load(b, x + i + Lanes::count);
        a = b < a ? b : a;
        low = a < low ? a : low;
      }
      std::array<Number, Lanes::count> lanes;
      Lanes::store(lanes.data(), low);
      least = *std::min_element(lanes.begin(), lanes.end());
    });
  }
  for (; i < size; ++i) {
    least = std::min(least, x[i]);
  }
  return least;
}

/// The largest absolute entry; infinite if one is NaN.
template <Real Scalar>
[[nodiscard]] Scalar largest_entry(const Vector<Scalar>& x) {
  using std::abs;
  Scalar largest(0);
  for (Index i = 0; i < x.size(); ++i) {
    if (!(abs(x[i]) <= largest)) {
      largest = is_finite(x[i]) ? Scalar(abs(x[i])) : infinity<Scalar>();
    }
  }
  return largest;
}

/// Sets the `rows` by `columns` block `to` to the transpose of `from`. It reads eight rows of
/// `from` at once, so that it writes whole cache lines.
template <class Number>
void transpose_into(Strided<Number> to, Strided<const Number> from, Index rows, Index columns) {
  with_packs<Number>([=]<class Lanes>(Lanes) {
    constexpr Index band = 512;
    const Index in_strips = columns / most_lanes * most_lanes;
    for (Index top = 0; top < rows; top += band) {
      const Index bottom = std::min(top + band, rows);
      for (Index left = 0; left < in_strips; left += most_lanes) {
        const Index ahead = std::min(left + 3 * most_lanes, columns) - 1;
        for (Index i = top; i < bottom; ++i) {
          prefetch(to.row(i) + ahead);
#pragma GCC unroll 8
          for (Index k = 0; k < most_lanes; k += Lanes::count) {
            typename Lanes::Pack pack;
            Lanes::gather(pack, from.row(left + k) + i, from.stride);
            Lanes::store(to.row(i) + left + k, pack);
          }
        }
      }
      for (Index j = in_strips; j < columns; ++j) {
        for (Index i = top; i < bottom; ++i) {
          to.row(i)[j] = from.row(j)[i];
        }
      }
    }
  });
}

/// c += a b, where a is `rows` by `depth` and b is `depth` by `columns`.
template <class Number>
void multiply_add(Strided<Number> c, Strided<const Number> a, Strided<const Number> b, Index rows,
                  Index columns, Index depth) {
  if constexpr (requires(BlockProduct<Number> job) { add_vectorised(job); }) {
    if (rows > 2 && rows * columns * depth > 128) {
      constexpr Index tile = 264;
      for_each_block((rows + tile - 1) / tile, rows * columns * depth > 1'000'000, [&](Index k) {
        add_vectorised(BlockProduct<Number>{{c.row(k * tile), c.stride},
                                            {a.row(k * tile), a.stride},
                                            b,
                                            std::min(tile, rows - k * tile),
                                            columns,
                                            depth});
      });
      return;
    }
  }
  for (Index i = 0; i < rows; ++i) {
    Index k = 0;
    if constexpr (std::is_floating_point_v<Number>) {
      // Eight rows of b at a time, for an eighth of the traffic on c.
      for (; k + 8 <= depth; k += 8) {
        const Number* scales = a.row(i) + k;
        if (std::count(scales, scales + 8, Number(0)) < 8) {
          add_rows<8, Number>(c.row(i), scales, {b.row(k), b.stride}, columns);
        }
      }
    }
    for (; k < depth; ++k) {
      if (!(a.row(i)[k] == Number{})) {
        add_multiple(c.row(i), a.row(i)[k], b.row(k), columns);
      }
    }
  }
}

/// product = a b; the product is neither factor.
template <Real Scalar>
void multiply(const RowMatrix<Scalar>& a, const RowMatrix<Scalar>& b, RowMatrix<Scalar>& product) {
  product.setZero(a.rows(), b.cols());
  multiply_add<Scalar>({product.data(), b.cols()}, {a.data(), a.cols()}, {b.data(), b.cols()},
                       a.rows(), b.cols(), a.cols());
}

}  // namespace ergodic::detail
