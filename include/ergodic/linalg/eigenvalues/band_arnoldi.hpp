#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/core/random.hpp>
#include <ergodic/linalg/bicgstab.hpp>
#include <ergodic/linalg/eigenvalues/dense_spectrum.hpp>
#include <ergodic/linalg/kernels.hpp>

// A few eigenvalues of a large matrix, with their multiplicities.
namespace ergodic::detail {

/// The residual, for a matrix of norm about 1, at which an eigenvalue has converged.
template <Real Scalar>
[[nodiscard]] Scalar eigenvalue_tolerance() {
  using std::pow;
  return pow(epsilon<Scalar>(), Scalar(0.8));
}

/// Asks for the `count` eigenvalues of least `rank` of a matrix whose norm is about 1.
template <Real Scalar>
struct EigenvalueProblem {
  Product<Scalar> product;
  Index size;
  Symmetry symmetry;
  Index count;
  /// Must be the same for a value and its conjugate.
  std::function<Scalar(const std::complex<Scalar>&)> rank;
  /// An eigenvalue that is this near 1 need only be shown to be so.
  Scalar blur;
  /// If set, the matrix is a polynomial in this one, whose eigenvalues on the same span are wanted.
  Product<Scalar> unfiltered{};

  /// The places of `values`, best first. A complex pair stays together, in its order.
  [[nodiscard]] std::vector<Index> ranking(const std::vector<std::complex<Scalar>>& values) const {
    std::vector<std::pair<Scalar, Index>> ranked;
    for (const std::complex<Scalar>& value : values) {
      ranked.emplace_back(rank(value), static_cast<Index>(ranked.size()));
    }
    std::sort(ranked.begin(), ranked.end());
    std::vector<Index> order;
    for (const std::pair<Scalar, Index>& entry : ranked) {
      order.push_back(entry.second);
    }
    return order;
  }

  /// From the whole matrix; none if it is filtered.
  [[nodiscard]] std::vector<std::complex<Scalar>> solve_dense() const {
    if (unfiltered) {
      return {};
    }
    const DenseSpectrum<Scalar> all(matrix_of(product, size), symmetry, Eigen::EigenvaluesOnly);
    return best_of(all.values);
  }

  [[nodiscard]] std::vector<std::complex<Scalar>> best_of(
      const std::vector<std::complex<Scalar>>& values) const {
    const std::vector<Index> order = ranking(values);
    std::vector<std::complex<Scalar>> best(std::min(count, size));
    std::transform(order.begin(), order.begin() + static_cast<Index>(best.size()), best.begin(),
                   [&](Index k) { return values[k]; });
    return best;
  }
};

inline constexpr Index most_basis_entries = Index{1} << 28U;

/// The band Arnoldi iteration with thick restarts. From `band` random vectors it sees up to `band`
/// copies of an eigenvalue, where the plain iteration sees one.
///
/// The basis vectors are the rows of `basis_`. Row j of `images_` holds the coordinates of the
/// product with vector j, for the first `done_` of them; `band_` more vectors wait their turn.
template <Real Scalar>
class BandArnoldi {
 public:
  using Complex = std::complex<Scalar>;

  /// How many vectors are multiplied before the first restart. The matrix must be larger than this
  /// + band.
  [[nodiscard]] static Index capacity(Index count, Index band) { return 24 + 3 * count + 4 * band; }

  BandArnoldi(const EigenvalueProblem<Scalar>& problem, Index band)
      : problem_(problem),
        band_(band),
        capacity_(capacity(problem.count, band)),
        basis_(capacity_ + band, problem.size),
        images_(RowMatrix<Scalar>::Zero(capacity_, capacity_ + band)) {
    for (Index k = 0; k < band; ++k) {
      randomize(basis_, k);
    }
  }

  /// Nothing if the budget runs out, or the eigenvectors are too near dependent to restart from.
  [[nodiscard]] std::optional<std::vector<Complex>> run(ProductBudget& budget) {
    const auto allowed = static_cast<double>(budget.left);
    const Index most_capacity =
        std::min({2 * capacity_, problem_.size / 4, most_basis_entries / problem_.size - band_});
    for (int round = 1; budget.left > 0 && drift_ < 1000 * eigenvalue_tolerance<Scalar>();
         ++round) {
      for (; done_ < capacity_; --budget.left) {
        budget.monitor.report(budget.task, 1 - static_cast<double>(budget.left) / allowed);
        extend();
      }
      const DenseSpectrum<Scalar> ritz = ritz_pairs();
      const std::vector<Index> order = problem_.ranking(ritz.values);
      if (std::all_of(order.begin(), order.begin() + problem_.count,
                      [&](Index k) { return has_converged(ritz, k); })) {
        restart(ritz, order, problem_.count);
        return problem_.best_of(ritz.values);
      }
      restart(ritz, order, (capacity_ + problem_.count) / 2 - band_);
      // A slow run has many eigenvalues close to the wanted ones, and gains by keeping more. On a
      // real spectrum that does not pay for the longer basis.
      if (round % 8 == 0 && capacity_ < most_capacity && problem_.symmetry == Symmetry::general) {
        grow(std::min(capacity_ * 3 / 2, most_capacity));
      }
    }
    return std::nullopt;
  }

  /// Instead of `run`: rough values, from one filling of the basis.
  [[nodiscard]] std::vector<Complex> first_look() {
    while (done_ < capacity_) {
      extend();
    }
    return problem_.best_of(ritz_pairs().values);
  }

  /// After `run`: the eigenvalues of the unfiltered matrix on the span found. None if that span is
  /// not invariant, as when the polynomial has sent two eigenvalues to one.
  [[nodiscard]] std::vector<Complex> unfiltered_values() {
    const Index n = problem_.size;
    Matrix<Scalar> projected(done_, done_);
    for (Index k = 0; k < done_; ++k) {
      input_ = basis_.row(k).transpose();
      problem_.unfiltered(input_, output_);
      for (Index j = 0; j < done_; ++j) {
        projected(j, k) = dot(&basis_(j, 0), output_.data(), n);
        add_multiple(output_.data(), Scalar(-projected(j, k)), &basis_(j, 0), n);
      }
      if (!(norm(output_.data(), n) <= 100 * eigenvalue_tolerance<Scalar>())) {
        return {};
      }
    }
    return DenseSpectrum<Scalar>(projected, problem_.symmetry, Eigen::EigenvaluesOnly).values;
  }

 private:
  [[nodiscard]] DenseSpectrum<Scalar> ritz_pairs() const {
    return {images_.leftCols(capacity_).transpose(), problem_.symmetry, Eigen::ComputeEigenvectors};
  }

  void grow(Index capacity) {
    RowMatrix<Scalar> images = RowMatrix<Scalar>::Zero(capacity, capacity + band_);
    for (Index j = 0; j < done_; ++j) {
      std::copy_n(&images_(j, 0), done_ + band_, &images(j, 0));
    }
    images_.swap(images);
    basis_.conservativeResize(capacity + band_, Eigen::NoChange);
    capacity_ = capacity;
  }

  static Scalar norm(const Scalar* x, Index size) {
    using std::sqrt;
    return sqrt(dot(x, x, size));
  }

  /// Makes row k a unit vector orthogonal to those before it, and adds its old coordinates to
  /// `coordinates`. False if nothing but rounding was left of it.
  static bool orthonormalize(RowMatrix<Scalar>& rows, Index k, Scalar* coordinates) {
    const Index n = rows.cols();
    Scalar* row = &rows(k, 0);
    Scalar length = norm(row, n);
    for (int pass = 0; pass < 2; ++pass) {
      for (Index j = 0; j < k; ++j) {
        const Scalar along = dot(&rows(j, 0), row, n);
        add_multiple(row, Scalar(-along), &rows(j, 0), n);
        coordinates[j] += along;
      }
      const Scalar before = std::exchange(length, norm(row, n));
      if (length > Scalar(0.8) * before && length > epsilon<Scalar>() * epsilon<Scalar>()) {
        std::for_each(row, row + n, [&](Scalar& entry) { entry /= length; });
        coordinates[k] = length;
        return true;
      }
    }
    return false;
  }

  void randomize(RowMatrix<Scalar>& rows, Index k) {
    std::vector<Scalar> ignored(k + 1);
    do {
      std::generate_n(&rows(k, 0), rows.cols(), [&] { return Scalar(random_.uniform() - 0.5); });
    } while (!orthonormalize(rows, k, ignored.data()));
  }

  void extend() {
    input_ = basis_.row(done_).transpose();
    problem_.product(input_, output_);
    std::copy_n(output_.data(), problem_.size, &basis_(done_ + band_, 0));
    if (!orthonormalize(basis_, done_ + band_, &images_(done_, 0))) {
      randomize(basis_, done_ + band_);
    }
    ++done_;
  }

  /// The residual of a Ritz vector is the part of its product that lies along the waiting vectors.
  [[nodiscard]] bool has_converged(const DenseSpectrum<Scalar>& ritz, Index k) const {
    using std::abs;
    using std::sqrt;
    const Complex value = ritz.values[k];
    const Index first = value.imag() < 0 ? k - 1 : k;
    Scalar outside(0);
    Scalar inside(0);
    for (Index part = first; part <= (value.imag() > 0 ? k + 1 : k); ++part) {
      const Scalar* y = &ritz.vectors(0, part);
      std::vector<Scalar> tail(band_);
      for (Index j = 0; j < capacity_; ++j) {
        add_multiple(tail.data(), y[j], &images_(j, capacity_), band_);
      }
      outside += dot(tail.data(), tail.data(), band_);
      inside += dot(y, y, capacity_);
    }
    const Scalar residual = sqrt(outside / inside);
    return residual <= eigenvalue_tolerance<Scalar>() ||
           abs(value - Scalar(1)) + residual < problem_.blur;
  }

  /// Keeps the span of the `best` Ritz vectors, with no pair split, and the vectors that wait.
  void restart(const DenseSpectrum<Scalar>& ritz, const std::vector<Index>& order, Index best) {
    done_ = best + (ritz.values[order[best - 1]].imag() > 0 ? 1 : 0);
    RowMatrix<Scalar> kept(done_, capacity_);
    std::vector<Scalar> ignored(done_);
    for (Index k = 0; k < done_; ++k) {
      std::copy_n(&ritz.vectors(0, order[k]), capacity_, &kept(k, 0));
      if (!orthonormalize(kept, k, ignored.data())) {
        randomize(kept, k);
      }
    }
    RowMatrix<Scalar> products;
    multiply(kept, images_, products);
    images_.setZero();
    for (Index k = 0; k < done_; ++k) {
      Scalar* product = &products(k, 0);
      for (Index j = 0; j < done_; ++j) {
        images_(k, j) = dot(&kept(j, 0), product, capacity_);
        add_multiple(product, Scalar(-images_(k, j)), &kept(j, 0), capacity_);
      }
      std::copy_n(product + capacity_, band_, &images_(k, done_));
      drift_ = std::max(drift_, norm(product, capacity_));
    }
    const Index n = problem_.size;
    RowMatrix<Scalar> rotated = RowMatrix<Scalar>::Zero(done_, n);
    multiply_add<Scalar>({rotated.data(), n}, {kept.data(), capacity_}, {basis_.data(), n}, done_,
                         n, capacity_);
    std::copy_n(rotated.data(), done_ * n, basis_.data());
    std::copy_n(&basis_(capacity_, 0), band_ * n, &basis_(done_, 0));
  }

  const EigenvalueProblem<Scalar>& problem_;
  Index band_;
  Index capacity_;
  Index done_ = 0;
  RowMatrix<Scalar> basis_;
  RowMatrix<Scalar> images_;
  Vector<Scalar> input_;
  Vector<Scalar> output_;
  RandomStream random_{0};
  /// The most by which a kept span has failed to be invariant.
  Scalar drift_{0};
};

/// The largest matrix whose eigenvalues are found all at once when iteration fails.
inline constexpr Index most_dense_spectrum = 2048;

/// The eigenvalues asked for, best first. The band widens until it exceeds every multiplicity seen.
/// A small problem is solved whole, and so is a middling one on which the iteration is slow.
template <Real Scalar>
[[nodiscard]] std::vector<std::complex<Scalar>> best_eigenvalues(
    const EigenvalueProblem<Scalar>& problem, const Monitor& monitor) {
  using std::abs;
  const Index n = problem.size;
  const Index count = problem.count;
  const Index widest = BandArnoldi<Scalar>::capacity(count, count) + count;
  const bool fits_dense = n <= most_dense_spectrum || n <= 2 * widest;
  if (n > most_dense_spectrum && (count > 200 || widest * n > most_basis_entries)) {
    fail("eigenvalues: ", count, " of them for ", n, " states is past the limit of 200, or of ",
         most_basis_entries, " numbers of working space; ask for fewer");
  }
  if (n <= 2 * widest) {
    return problem.solve_dense();
  }
  // As much work as the dense solution, or else a few minutes' worth.
  const Index dense_cost =
      (problem.symmetry == Symmetry::symmetric ? 1 : 10) * n * n / (8 * widest);
  ProductBudget budget{fits_dense
                           ? std::min(dense_cost, 4 * n)
                           : std::clamp<Index>(100'000'000'000 / (n * widest), 1000, 100'000),
                       monitor, "eigenvalues"};
  const Scalar apart = 1000 * eigenvalue_tolerance<Scalar>();
  // The products grow with the band. Double eigenvalues are common in a symmetric matrix.
  const Index narrowest = problem.symmetry == Symmetry::symmetric ? 3 : 2;
  for (Index band = std::min(count, narrowest);; band = std::min(count, 2 * band)) {
    BandArnoldi<Scalar> arnoldi(problem, band);
    const auto found = arnoldi.run(budget);
    if (!found) {
      break;
    }
    const auto fills_band = [&](const std::complex<Scalar>& value) {
      const bool blurred = abs(value - Scalar(1)) < problem.blur;
      return band <= std::count_if(found->begin(), found->end(), [&](const auto& other) {
               return blurred ? abs(other - Scalar(1)) < problem.blur : abs(other - value) < apart;
             });
    };
    if (band == count || std::none_of(found->begin(), found->end(), fills_band)) {
      return problem.unfiltered ? arnoldi.unfiltered_values() : *found;
    }
  }
  if (!fits_dense) {
    fail<NotConverged>("eigenvalues: the leading ", count, " of a chain of ", n,
                       " states lie too close to the rest for the iteration; ask for fewer, or use "
                       "spectral_gap, which needs only an enclosure");
  }
  return problem.solve_dense();
}

}  // namespace ergodic::detail
