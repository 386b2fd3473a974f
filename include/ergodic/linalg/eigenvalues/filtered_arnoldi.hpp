#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>
#include <vector>

#include <ergodic/linalg/eigenvalues/band_arnoldi.hpp>
#include <ergodic/linalg/eigenvalues/vector_passes.hpp>

// Keeping a basis orthogonal costs ten times a sparse product, so the eigenvalues of largest
// modulus are found faster from a polynomial in the matrix that keeps their order.
namespace ergodic::detail {

/// A polynomial of odd degree that is 1 at `top`, and whose modulus grows with that of its argument
/// past `bottom` and is smaller before. It is Chebyshev's on a real spectrum, and otherwise a
/// power.
template <Real Scalar>
class ModulusFilter {
 public:
  /// The degree is as high as leaves the value at `bottom` over a hundredth.
  ModulusFilter(Symmetry symmetry, const Scalar& bottom, const Scalar& top)
      : real_(symmetry == Symmetry::symmetric), bottom_(bottom) {
    constexpr int highest = 15;
    Scalar before(1);
    Scalar value = top / bottom;
    for (int degree = 1; degree <= highest && value < 100; ++degree) {
      if (degree % 2 == 1) {
        degree_ = degree;
        peak_ = value;
      }
      const Scalar raised = value * top / bottom;
      before = std::exchange(value, real_ ? Scalar(2 * raised - before) : raised);
    }
  }

  [[nodiscard]] int degree() const { return degree_; }

  void apply(const Product<Scalar>& product, const Vector<Scalar>& x, Vector<Scalar>& y) const {
    Vector<Scalar> before = Vector<Scalar>::Zero(x.size());
    Vector<Scalar> raised;
    y = x / peak_;
    for (int k = 0; k < degree_; ++k) {
      product(y, raised);
      const Scalar factor = (real_ && k > 0 ? 2 : 1) / bottom_;
      set_entries(
          before.data(), x.size(),
          [factor, kept = Scalar(real_ ? 1 : 0), raised = raised.data(), before = before.data()](
              Index i) -> Scalar { return factor * raised[i] - kept * before[i]; });
      y.swap(before);
    }
  }

 private:
  bool real_;
  Scalar bottom_;
  Scalar peak_{1};
  int degree_ = 0;
};

/// The `count` eigenvalues of largest modulus, and the partner of the last if it has one, in any
/// order. None where a filter would not help, or has not given them.
template <Real Scalar>
[[nodiscard]] std::vector<std::complex<Scalar>> largest_by_filter(const Product<Scalar>& product,
                                                                  Index size, Symmetry symmetry,
                                                                  Index count,
                                                                  const Monitor& monitor) {
  using std::abs;
  constexpr Index most_values = 50;
  if (count > most_values || size < 200 + 16 * count) {
    return {};
  }
  const auto smallness = [](const std::complex<Scalar>& value) { return Scalar(-abs(value)); };
  EigenvalueProblem<Scalar> problem{product, size, symmetry, count + 1, smallness, Scalar(0)};
  // Ritz values interlace a real spectrum, so every wanted eigenvalue lies past the last of these.
  const std::vector<std::complex<Scalar>> rough = BandArnoldi<Scalar>(problem, 1).first_look();
  const Scalar bottom = abs(rough.back()) * Scalar(0.998);
  const ModulusFilter<Scalar> filter(symmetry, bottom, abs(rough.front()));
  if (filter.degree() < 3 || bottom < Scalar(0.01)) {
    return {};
  }
  problem.count = count;
  problem.unfiltered = product;
  problem.product = [&](const Vector<Scalar>& x, Vector<Scalar>& y) {
    filter.apply(product, x, y);
  };
  return best_eigenvalues(problem, monitor);
}

}  // namespace ergodic::detail
