#pragma once

#include <algorithm>
#include <cstring>

#include <ergodic/linalg/packs.hpp>
#include <ergodic/linalg/types.hpp>

// The dense product c += a b behind elimination and powers. It is written by hand for two things
// that Eigen's cannot give: the processor's widest vectors in a program built without -march, which
// makes elimination several times as fast there, and the same rounding on any number of threads.
namespace ergodic::detail {

/// A block of a matrix stored by rows.
template <class Number>
struct Strided {
  Number* first;
  Index stride;

  [[nodiscard]] Number* row(Index i) const { return first + i * stride; }
};

/// c += a b, where a is `rows` by `depth` and b is `depth` by `columns`.
template <class Number>
struct BlockProduct {
  Strided<Number> c;
  Strided<const Number> a;
  Strided<const Number> b;
  Index rows;
  Index columns;
  Index depth;
};

#if defined(__GNUC__)

/// Works on a strip of c that is `packs` vectors of `bytes` wide, six rows at a time, with all the
/// sums in registers and a copy of b's strip in the first-level cache.
template <class Number, int bytes, int packs>
struct ProductStrip {
  using Pack [[gnu::vector_size(bytes)]] = Number;
  static constexpr Index lanes = bytes / sizeof(Number);
  static constexpr Index width = packs * lanes;
  static constexpr int height = 6;
  static constexpr Index most_depth = bytes > 32 ? 128 : 256;

  // Plain arrays, since a template argument would drop the vector attribute.
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  [[gnu::always_inline]] static void add(const BlockProduct<Number>& job, Index left, Index first) {
    const Index columns = std::min(width, job.columns - left);
    const Index depth = std::min(most_depth, job.depth - first);
    Pack strip[most_depth][packs];
    for (Index k = 0; k < depth; ++k) {
      if (columns == width) {
        std::memcpy(strip[k], job.b.row(first + k) + left, sizeof(strip[k]));
        __builtin_prefetch(job.b.row(first + k) + std::min(left + 2 * width, job.columns) - 1);
      } else {
        std::memset(strip[k], 0, sizeof(strip[k]));
        std::memcpy(strip[k], job.b.row(first + k) + left, columns * sizeof(Number));
      }
    }
    for (Index top = 0; top < job.rows; top += height) {
      const Number* a[height];
      Pack sums[height][packs];
#pragma GCC unroll 6
      for (int i = 0; i < height; ++i) {
        const Index row = std::min(top + i, job.rows - 1);
        a[i] = job.a.row(row) + first;
#pragma GCC unroll 4
        for (int p = 0; p < packs; ++p) {
          sums[i][p] = Pack{};
          __builtin_prefetch(job.c.row(row) + left + std::min(p * lanes, columns - 1));
        }
      }
      for (Index k = 0; k < depth; ++k) {
#pragma GCC unroll 6
        for (int i = 0; i < height; ++i) {
#pragma GCC unroll 4
          for (int p = 0; p < packs; ++p) {
            sums[i][p] += a[i][k] * strip[k][p];
          }
        }
      }
#pragma GCC unroll 6
      for (int i = 0; i < height; ++i) {
#pragma GCC unroll 4
        for (int p = 0; p < packs; ++p) {
          if (top + i < job.rows) {
            add_to(job.c.row(top + i) + left + p * lanes, sums[i][p], columns - p * lanes);
          }
        }
      }
    }
  }
  // NOLINTEND(modernize-avoid-c-arrays)

  /// Only a strip of a single vector may be cut short.
  [[gnu::always_inline]] static void add_to(Number* c, const Pack& sum, Index room) {
    if (packs > 1 || room >= lanes) {
      Pack total;
      std::memcpy(&total, c, bytes);
      total += sum;
      std::memcpy(c, &total, bytes);
    } else {
      const Pack copy = sum;
      for (Index j = 0; j < room; ++j) {
        c[j] += copy[j];
      }
    }
  }
};

/// The job is a copy, so that no store can alias it.
template <class Number, int bytes, int packs>
[[gnu::always_inline]] inline void add_by_strips(const BlockProduct<Number> job) {
  using Full = ProductStrip<Number, bytes, packs>;
  for (Index first = 0; first < job.depth; first += Full::most_depth) {
    Index left = 0;
    for (; left + Full::width <= job.columns; left += Full::width) {
      Full::add(job, left, first);
    }
    for (; left < job.columns; left += Full::lanes) {
      ProductStrip<Number, bytes, 1>::add(job, left, first);
    }
  }
}

#if defined(__x86_64__)
template <class Number>
[[gnu::target("avx512f,fma")]] void add_with_avx512(const BlockProduct<Number>& job) {
  add_by_strips<Number, 64, 4>(job);
}
#endif

template <Vectorisable Number>
void add_vectorised(const BlockProduct<Number>& job) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) {
    return add_with_avx512(job);
  }
#endif
  with_packs<Number>(
      [job]<class Lanes>(Lanes) { add_by_strips<Number, sizeof(typename Lanes::Pack), 2>(job); });
}

#endif

}  // namespace ergodic::detail
