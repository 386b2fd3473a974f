#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include <ergodic/linalg/kernels.hpp>
#include <ergodic/linalg/packs.hpp>

// What an iteration does to its vectors between two products, on packs and on all cores.
namespace ergodic::detail {

/// A long vector is cut into this many shares, whatever the number of threads.
inline constexpr Index vector_shares = 16;
inline constexpr Index longest_unshared = 32'768;

/// Sets to[i] to `entry(i)`, which may read to[i] and should capture by value. The compiler turns
/// each group of entries into packs, also where their precision changes.
template <class Number, class Entry>
void set_entries(Number* to, Index size, const Entry& entry) {
  const Index shares = size > longest_unshared ? vector_shares : 1;
  for_each_block(shares, true, [&](Index share) {
    const Index begin = shares > 1 ? size * share / vector_shares : 0;
    const Index end = shares > 1 ? size * (share + 1) / vector_shares : size;
    with_packs<Number>([=](auto /*lanes*/) {
      Index i = begin;
      for (; std::is_floating_point_v<Number> && i + most_lanes <= end; i += most_lanes) {
        std::array<Number, most_lanes> group;
#pragma GCC unroll 8
        for (Index k = 0; k < most_lanes; ++k) {
          group[k] = entry(i + k);
        }
#pragma GCC unroll 8
        for (Index k = 0; k < most_lanes; ++k) {
          to[i + k] = group[k];
        }
      }
      for (; i < end; ++i) {
        to[i] = entry(i);
      }
    });
  });
}

template <Real Scalar>
void scale_entries(Vector<Scalar>& x, const Scalar& scale) {
  set_entries(x.data(), x.size(),
              [x = x.data(), scale](Index i) -> Scalar { return scale * x[i]; });
}

/// Sets y to the product of a and b, entry by entry. Either may be y.
template <Real Scalar>
void multiply_entries(const Vector<Scalar>& a, const Vector<Scalar>& b, Vector<Scalar>& y) {
  y.resize(a.size());
  set_entries(y.data(), y.size(),
              [a = a.data(), b = b.data()](Index i) -> Scalar { return a[i] * b[i]; });
}

/// Sums are taken over pieces that stay in the fastest cache.
inline constexpr Index piece_length = 512;

/// The sum of `work(first, length)` over the pieces of a vector, with the same bits on any number
/// of threads and an error that does not grow with the size.
template <Real Scalar, class Work>
Scalar sum_over_pieces(Index size, const Work& work) {
  if (size <= piece_length) {
    return work(0, size);
  }
  constexpr Index shares = vector_shares;
  const Index pieces = (size + piece_length - 1) / piece_length;
  std::array<CompensatedSum<Scalar>, shares> sums;
  for_each_block(shares, size > longest_unshared, [&](Index share) {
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

}  // namespace ergodic::detail
