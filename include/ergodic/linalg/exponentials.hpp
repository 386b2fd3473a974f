#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <ergodic/linalg/packs.hpp>

// Exponentials and logarithms of whole vectors. For `double` they run on the processor's vectors,
// and docs/proofs/perron.md bounds their rounding; other scalars use their own functions.
// Eigen 3.4's own exponential does not reach 0, and uses wide vectors only under -march.
namespace ergodic::detail {

/// Whether the exponential has 1 taken off it, and the logarithm's argument 1 added.
enum class Origin { zero, one };

template <class Lanes>
struct PackedExponentials {
  static void exponential(double& x, double one) { x = one == 0 ? std::exp(x) : std::expm1(x); }
};

#if defined(__GNUC__)

template <int bytes>
struct PackedExponentials<VectorLanes<double, bytes>> {
  using Lanes = VectorLanes<double, bytes>;
  using Pack = typename Lanes::Pack;
  using Bits [[gnu::vector_size(sizeof(Pack))]] = std::uint64_t;

  /// log 2 in two parts. The first has 32 bits, so its multiples are exact.
  static constexpr double log_two = 0x1.62e42feep-1;
  static constexpr double rest_of_log_two = 0x1.a39ef35793c76p-33;

  /// e^x - one, from x = k log 2 + r and Taylor's series in r.
  [[gnu::always_inline]] static void exponential(Pack& x, double one) {
    // These give exactly 0 and infinity. A NaN passes both comparisons.
    const Pack least = Pack{} - 1022 * log_two;
    const Pack most = Pack{} + 710;
    x = least > x ? least : x;
    x = most < x ? most : x;
    // The sum is rounded to a whole number, and its last bits are the exponent of 2^(k - 1). The
    // result is doubled last, since 2^k alone can overflow.
    constexpr double rounder = 0x1.8p52 + 1022;
    const Pack rounded = x * 0x1.71547652b82fep0 + rounder;
    const Pack k = rounded - rounder;
    const Pack r = (x - k * log_two) - k * rest_of_log_two;
    const Pack s = r * r;
    const Pack t = s * s;
    const Pack tail = (1. / 6 + r * (1. / 24)) + s * (1. / 120 + r * (1. / 720)) +
                      t * ((1. / 5040 + r * (1. / 40320)) + s * (1. / 362880 + r * (1. / 3628800)) +
                           t * (1. / 39916800 + r * (1. / 479001600) + s * (1. / 6227020800)));
    const Pack half = __builtin_bit_cast(Pack, __builtin_bit_cast(Bits, rounded) << 52U);
    x = 2 * (half * (r + s * (0.5 + r * tail)) + (half - one / 2));
  }

  /// log(x + one), from x + one = 2^k (1 + f) and the series of 2 artanh(f / (2 + f)).
  static void logarithm(Pack& x, double one) {
    constexpr std::uint64_t bits_of_one = 0x3ff0'0000'0000'0000;
    constexpr std::uint64_t bits_of_root_half = 0x3fe6'a09e'667f'3bcd;
    constexpr std::uint64_t bits_of_whole = 0x4330'0000'0000'0000;
    const Bits biased =
        (__builtin_bit_cast(Bits, x + one) + (bits_of_one - bits_of_root_half)) >> 52U;
    const Pack k = __builtin_bit_cast(Pack, biased | bits_of_whole) - (0x1p52 + 1023);
    const Pack f = (x + (one - __builtin_bit_cast(Pack, biased << 52U))) *
                   __builtin_bit_cast(Pack, 2 * bits_of_one - (biased << 52U));
    const Pack q = f / (2 + f);
    const Pack r = q * q;
    const Pack s = r * r;
    const Pack t = s * s;
    const Pack tail =
        (2. / 5 + r * (2. / 7)) + s * (2. / 9 + r * (2. / 11)) +
        t * ((2. / 13 + r * (2. / 15)) + s * (2. / 17 + r * (2. / 19)) + t * (2. / 21));
    x = k * log_two + ((f - q * (f - r * (2. / 3 + r * tail))) + k * rest_of_log_two);
  }

  /// The last entries go in a pack of their own, so that every entry is rounded alike.
  template <auto function>
  static void map(double* y, const double* x, Index size, double one) {
    Pack pack;
    Index i = 0;
    for (; i + Lanes::count <= size; i += Lanes::count) {
      Lanes::load(pack, x + i);
      function(pack, one);
      Lanes::store(y + i, pack);
    }
    if (i < size) {
      pack = Pack{} + 1;
      std::memcpy(&pack, x + i, (size - i) * sizeof(double));
      function(pack, one);
      std::memcpy(y + i, &pack, (size - i) * sizeof(double));
    }
  }
};

#endif

/// y = e^x or e^x - 1, to 2 epsilon, for x from -700 to 0 and to 3 epsilon up to 700. A result
/// under 3.2e-308 may become 0, and NaN stays NaN. y may be x.
template <Real Scalar>
void exponentials(Scalar* y, const Scalar* x, Index size, Origin origin) {
  using std::exp;
  using std::expm1;
#if defined(__GNUC__)
  if constexpr (std::is_same_v<Scalar, double>) {
    return with_packs<double>([=]<class Lanes>(Lanes) {
      using Packed = PackedExponentials<Lanes>;
      Packed::template map<Packed::exponential>(y, x, size, origin == Origin::one ? 1 : 0);
    });
  }
#endif
  for (Index i = 0; i < size; ++i) {
    y[i] = origin == Origin::one ? Scalar(expm1(x[i])) : Scalar(exp(x[i]));
  }
}

/// y = log(x) or log(1 + x), to 3 epsilon, where the logarithm is from -700 to 700. Outside that
/// range a result can be any number, but NaN stays NaN. y may be x.
template <Real Scalar>
void logarithms(Scalar* y, const Scalar* x, Index size, Origin origin) {
  using std::log;
  using std::log1p;
#if defined(__GNUC__)
  if constexpr (std::is_same_v<Scalar, double>) {
    return with_packs<double>([=]<class Lanes>(Lanes) {
      using Packed = PackedExponentials<Lanes>;
      Packed::template map<Packed::logarithm>(y, x, size, origin == Origin::one ? 1 : 0);
    });
  }
#endif
  for (Index i = 0; i < size; ++i) {
    y[i] = origin == Origin::one ? Scalar(log1p(x[i])) : Scalar(log(x[i]));
  }
}

}  // namespace ergodic::detail
