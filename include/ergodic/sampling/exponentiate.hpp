#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <span>

#include <ergodic/linalg/packs.hpp>

namespace ergodic {
namespace detail {

/// Replaces each lane of x by its exponential. Eigen 3.4's own does not reach 0, which would revive
/// dead particles, and uses wide vectors only under -march.
template <class Lanes>
[[gnu::always_inline]] inline void exp_of_pack(typename Lanes::Pack& x) {
  using Pack = typename Lanes::Pack;
  // These give exactly 0 and infinity. A NaN passes both comparisons.
  const Pack least = Pack{} - 1022 * std::numbers::ln2;
  const Pack most = Pack{} + 710;
  x = least > x ? least : x;
  x = most < x ? most : x;
  // x = k log 2 + r, and exp(x) = 2^(k - 1) * 2 exp(r), since 2^k alone can overflow. Adding
  // 1.5 * 2^52 leaves the biased exponent of 2^(k - 1) in the low bits.
  constexpr double rounder = 0x1.8p52 + 1022;
  Pack power = x * std::numbers::log2e + rounder;
  const Pack k = power - rounder;
  std::array<std::uint64_t, Lanes::count> bits;  // NOLINT(*-member-init)
  std::memcpy(bits.data(), &power, sizeof(Pack));
#pragma GCC unroll 8
  for (std::uint64_t& lane : bits) {
    lane <<= 52U;
  }
  std::memcpy(&power, bits.data(), sizeof(Pack));
  const Pack r = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
  const Pack r2 = r * r;
  const Pack r4 = r2 * r2;
  const Pack low = (2 + 2 * r) + r2 * (1 + r * (2.0 / 6));
  const Pack middle = (2.0 / 24 + r * (2.0 / 120)) + r2 * (2.0 / 720 + r * (2.0 / 5040));
  const Pack high =
      (2.0 / 40320 + r * (2.0 / 362880)) + r2 * (2.0 / 3628800 + r * (2.0 / 39916800));
  x = (low + r4 * (middle + r4 * (high + r4 * (2.0 / 479001600)))) * power;
}

}  // namespace detail

/// Replaces each value by its exponential, to a relative error of 1e-15, with the processor's
/// vector instructions whatever the compiler's flags. A result under 3.2e-308 may become 0.
/// It suits a particle model's `log_potentials`.
inline void exponentiate(std::span<double> values) {
  detail::with_packs<double>([values]<class Lanes>(Lanes) {
    const auto replace = [](double* first) {
      typename Lanes::Pack x;
      Lanes::load(x, first);
      detail::exp_of_pack<Lanes>(x);
      Lanes::store(first, x);
    };
    const std::span<double> rest = values.last(values.size() % Lanes::count);
    for (double* first = values.data(); first != rest.data(); first += Lanes::count) {
      replace(first);
    }
    std::array<double, Lanes::count> padded{};
    std::copy(rest.begin(), rest.end(), padded.begin());
    replace(padded.data());
    std::copy_n(padded.begin(), rest.size(), rest.begin());
  });
}

}  // namespace ergodic
