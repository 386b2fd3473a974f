#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <ergodic/chain/poisson.hpp>

namespace ergodic::detail {

/// The Taylor series in r of the top eigenpair for the centred f, by the recursion of Rayleigh and
/// Schroedinger, with one Poisson solve an order. In discrete time P e^(r f) h = beta h with
/// pi h = 1 gives, for w_n the coefficients of e^(r f) h,
///
///     beta_n = pi (w_n - h_n),    (I - P) w_n = w_n - h_n - sum over 0 < k <= n of beta_k h_(n-k),
///
/// in which w_n - h_n needs only earlier orders. Continuous time has w = (1 + r f) h on the right
/// and h on the left. The chain is borrowed.
template <Real Scalar>
class Perturbation {
 public:
  /// `solves` is the number of vectors planned.
  Perturbation(const ChainData<Scalar>& chain, const Vector<Scalar>& values, int solves)
      : chain_(chain), solves_(solves), f_(centred(stationary_law(chain), values)) {
    coefficients_.emplace_back(chain.time() == Time::discrete ? 1 : 0);
    vectors_.emplace_back(Vector<Scalar>::Ones(f_.size()));
  }

  [[nodiscard]] const std::vector<Scalar>& coefficients() const { return coefficients_; }
  [[nodiscard]] const std::vector<Vector<Scalar>>& vectors() const { return vectors_; }
  [[nodiscard]] std::vector<Vector<Scalar>> take_vectors() && { return std::move(vectors_); }

  /// Adds an order. The last one needs no vector, and one whose coefficient overflows gets none.
  void extend(bool with_vector) {
    const bool discrete = chain_.time() == Time::discrete;
    const StationaryLaw<Scalar>& law = stationary_law(chain_);
    const std::size_t n = vectors_.size();
    const Index size = f_.size();
    // The sum over k of f^k h_(n-k) / k!, by Horner's rule.
    Vector<Scalar> added = Vector<Scalar>::Zero(size);
    for (std::size_t k = discrete ? n : 1; k > 0; --k) {
      for (Index x = 0; x < size; ++x) {
        added[x] = f_[x] * (added[x] + vectors_[n - k][x]) / Scalar(k);
      }
    }
    coefficients_.push_back(n == 1 ? Scalar(0) : expectation(law.probabilities, added));
    if (with_vector && is_finite(coefficients_.back())) {
      Vector<Scalar> source = added;
      for (std::size_t k = 2; k < n; ++k) {
        add_multiple<Scalar>(source.data(), -coefficients_[k], vectors_[n - k].data(), size);
      }
      vectors_.push_back(solve_poisson(chain_, source, solves_));
      if (discrete) {
        add_multiple<Scalar>(vectors_.back().data(), -1, centred(law, added).data(), size);
      }
    }
  }

 private:
  const ChainData<Scalar>& chain_;
  int solves_;
  Vector<Scalar> f_;
  std::vector<Scalar> coefficients_;
  std::vector<Vector<Scalar>> vectors_;
};

}  // namespace ergodic::detail
