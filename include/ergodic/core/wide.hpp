#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include <ergodic/core/concepts.hpp>

namespace ergodic::detail {

/// A scalar with an exponent that does not run out: mantissa * unit^exponent. Unlike a logarithm
/// it keeps full relative accuracy at any size. The unit is large, so that numbers of ordinary
/// size share the exponent 0 and need no rescaling.
template <Real Scalar>
class Wide {
 public:
  Wide() = default;
  Wide(const Scalar& value) : Wide(value, 0) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] static Wide from_log(const Scalar& logarithm) {
    using std::exp;
    using std::floor;
    const Scalar units = floor(logarithm / log_unit() + Scalar(0.5));
    if (!(units < Scalar(-zero_exponent) && units > Scalar(zero_exponent))) {
      return Wide(exp(logarithm));
    }
    const auto exponent = static_cast<std::int64_t>(units);
    // Past 1 / epsilon the remainder is rounding noise, which must not overflow.
    const Scalar rest = logarithm - units * log_unit();
    return Wide(exp(std::clamp<Scalar>(rest, -log_unit(), log_unit())), exponent);
  }

  /// The nearest scalar, which may be 0 or infinite.
  [[nodiscard]] Scalar narrow() const {
    using std::ldexp;
    if (exponent_ == 0) {
      return mantissa_;
    }
    constexpr std::int64_t limit = std::numeric_limits<int>::max() / (2 * unit_bits);
    return ldexp(mantissa_, static_cast<int>(std::clamp(exponent_, -limit, limit)) * unit_bits);
  }

  friend Wide operator*(const Wide& a, const Wide& b) {
    return Wide(a.mantissa_ * b.mantissa_, a.exponent_ + b.exponent_);
  }
  friend Wide operator/(const Wide& a, const Wide& b) {
    return Wide(a.mantissa_ / b.mantissa_, a.exponent_ - b.exponent_);
  }
  friend Wide operator+(const Wide& a, const Wide& b) {
    if (a.exponent_ == b.exponent_) {
      return Wide(a.mantissa_ + b.mantissa_, a.exponent_);
    }
    return a.exponent_ > b.exponent_ ? a.plus_lower(b) : b.plus_lower(a);
  }
  friend Wide operator-(Wide a) {
    a.mantissa_ = -a.mantissa_;
    return a;
  }
  friend Wide operator-(const Wide& a, const Wide& b) { return a + -b; }
  Wide& operator+=(const Wide& other) { return *this = *this + other; }
  Wide& operator-=(const Wide& other) { return *this = *this - other; }
  Wide& operator*=(const Wide& other) { return *this = *this * other; }
  Wide& operator/=(const Wide& other) { return *this = *this / other; }

  friend bool operator<(const Wide& a, const Wide& b) { return (a - b).mantissa_ < 0; }
  friend bool operator>(const Wide& a, const Wide& b) { return b < a; }
  friend bool operator<=(const Wide& a, const Wide& b) { return (a - b).mantissa_ <= 0; }
  friend bool operator>=(const Wide& a, const Wide& b) { return b <= a; }
  friend bool operator==(const Wide& a, const Wide& b) { return (a - b).mantissa_ == 0; }

  friend Wide abs(const Wide& a) { return a.mantissa_ < 0 ? -a : a; }
  friend Wide sqrt(const Wide& a) {
    using std::sqrt;
    const std::int64_t odd = a.exponent_ & 1;
    return Wide(sqrt(odd != 0 ? Scalar(a.mantissa_ * unit()) : a.mantissa_),
                (a.exponent_ - odd) / 2);
  }
  /// The natural logarithm, as a plain scalar.
  friend Scalar log(const Wide& a) {
    using std::log;
    // Within range the two terms below could cancel.
    const Scalar plain = a.narrow();
    return plain >= tiniest<Scalar>() && is_finite(plain)
               ? Scalar(log(plain))
               : Scalar(log(a.mantissa_) + Scalar(a.exponent_) * log_unit());
  }

 private:
  using Limits = std::numeric_limits<Scalar>;
  // More than the digits, so a term three units down is negligible; a quarter of the range at
  // most, so a product of mantissas fits.
  static constexpr int unit_bits =
      static_cast<int>(std::min<std::int64_t>(Limits::max_exponent / 4, 5 * Limits::digits));
  static constexpr std::int64_t zero_exponent = -(std::int64_t{1} << 60U);

  static Scalar unit(int power = 1) {
    using std::ldexp;
    return ldexp(Scalar(1), power * unit_bits);
  }
  static Scalar log_unit() {
    using std::log;
    return Scalar(unit_bits) * log(Scalar(2));
  }

  Wide(const Scalar& mantissa, std::int64_t exponent) : mantissa_(mantissa), exponent_(exponent) {
    using std::abs;
    const Scalar size = abs(mantissa_);
    if (!(size < unit() && size >= unit(-1))) {
      rescale();
    }
  }

  [[gnu::noinline]] void rescale() {
    using std::abs;
    if (mantissa_ == 0 || !is_finite(mantissa_)) {
      exponent_ = mantissa_ == 0 ? zero_exponent : -zero_exponent;
      return;
    }
    for (; abs(mantissa_) >= unit(); ++exponent_) {
      mantissa_ *= unit(-1);
    }
    for (; abs(mantissa_) < unit(-1); --exponent_) {
      mantissa_ *= unit();
    }
  }

  [[nodiscard]] Wide plus_lower(const Wide& lower) const {
    const std::int64_t units = exponent_ - lower.exponent_;
    if (units > 2) {
      return *this;
    }
    return Wide(mantissa_ + lower.mantissa_ * (units == 1 ? unit(-1) : unit(-2)), exponent_);
  }

  Scalar mantissa_{0};
  std::int64_t exponent_ = zero_exponent;
};

template <Real Scalar>
using WideVector = std::vector<Wide<Scalar>>;

/// The plain scalar behind `Scalar` or `Wide<Scalar>`.
template <Real Scalar>
[[nodiscard]] Scalar narrow(const Scalar& number) {
  return number;
}

template <Real Scalar>
[[nodiscard]] Scalar narrow(const Wide<Scalar>& number) {
  return number.narrow();
}

}  // namespace ergodic::detail
