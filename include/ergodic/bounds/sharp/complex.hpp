#pragma once

#include <cmath>

#include <ergodic/core/concepts.hpp>

namespace ergodic::detail {

/// A complex number over any `Real`; `std::complex` is specified for the built-in types only.
template <Real Scalar>
struct Complex {
  Scalar re{0};
  Scalar im{0};

  [[nodiscard]] Scalar square() const { return re * re + im * im; }

  /// The modulus, for a number whose square is in range.
  [[nodiscard]] Scalar modulus() const {
    using std::sqrt;
    return sqrt(square());
  }

  /// Not below the modulus, and right at any scale.
  [[nodiscard]] Scalar size() const {
    using std::abs;
    return abs(re) + abs(im);
  }

  [[nodiscard]] Complex conjugate() const { return {re, -im}; }

  [[nodiscard]] Complex inverse() const { return conjugate() * Scalar(1 / square()); }

  [[nodiscard]] Complex exponential() const {
    using std::cos;
    using std::exp;
    using std::sin;
    return Complex{cos(im), sin(im)} * Scalar(exp(re));
  }

  /// exp(z) - 1, accurate near z = 0.
  [[nodiscard]] Complex exponential_minus_one() const {
    using std::cos;
    using std::exp;
    using std::expm1;
    using std::sin;
    const Scalar half_sine = sin(im / 2);
    return {expm1(re) * cos(im) - 2 * half_sine * half_sine, exp(re) * sin(im)};
  }

  /// log(1 + z), accurate near z = 0.
  [[nodiscard]] Complex log_one_plus() const {
    using std::atan2;
    using std::log1p;
    const Scalar change = 2 * re + square();
    return {change > -1 ? Scalar(log1p(change) / 2) : Scalar(-infinity<Scalar>()),
            atan2(im, Scalar(1 + re))};
  }

  friend Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend Complex operator-(const Complex& a, const Complex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend Complex operator*(const Complex& a, const Scalar& b) { return {a.re * b, a.im * b}; }
  friend Complex operator*(const Complex& a, const Complex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

}  // namespace ergodic::detail
