#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <complex>
#include <vector>

#include <ergodic/core/errors.hpp>
#include <ergodic/linalg/types.hpp>

namespace ergodic::detail {

/// Whether a matrix is known to be symmetric.
enum class Symmetry { general, symmetric };

/// All the eigenvalues of a small matrix, by Eigen's QR iterations.
template <Real Scalar>
struct DenseSpectrum {
  /// Of a complex pair, the value above the real axis comes first.
  std::vector<std::complex<Scalar>> values;
  /// By columns, if asked for. Those of a pair are the real and imaginary parts of its first
  /// vector.
  Matrix<Scalar> vectors;

  DenseSpectrum(const Matrix<Scalar>& matrix, Symmetry symmetry,
                Eigen::DecompositionOptions wanted) {
    const bool with_vectors = wanted == Eigen::ComputeEigenvectors;
    if (symmetry == Symmetry::symmetric) {
      const Eigen::SelfAdjointEigenSolver<Matrix<Scalar>> solver(matrix, wanted);
      keep_values(solver);
      vectors = with_vectors ? solver.eigenvectors() : Matrix<Scalar>();
    } else {
      const Eigen::EigenSolver<Matrix<Scalar>> solver(matrix, with_vectors);
      keep_values(solver);
      vectors = with_vectors ? solver.pseudoEigenvectors() : Matrix<Scalar>();
    }
  }

 private:
  template <class Solver>
  void keep_values(const Solver& solver) {
    if (solver.info() != Eigen::Success) {
      fail<NotConverged>("eigenvalues: the QR iteration stalled; try a wider scalar type");
    }
    const auto& found = solver.eigenvalues();
    values.assign(found.data(), found.data() + found.size());
  }
};

/// The matrix of a linear map, one product a column.
template <Real Scalar>
[[nodiscard]] Matrix<Scalar> matrix_of(const Product<Scalar>& product, Index size) {
  Matrix<Scalar> matrix(size, size);
  Vector<Scalar> unit = Vector<Scalar>::Zero(size);
  Vector<Scalar> column;
  for (Index j = 0; j < size; ++j) {
    unit[j] = 1;
    product(unit, column);
    unit[j] = 0;
    std::copy_n(column.data(), size, &matrix(0, j));
  }
  return matrix;
}

}  // namespace ergodic::detail
