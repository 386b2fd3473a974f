#pragma once

#include <algorithm>
#include <cmath>

#include <ergodic/linalg/eigenvalues/dense_symmetric.hpp>
#include <ergodic/linalg/eigenvalues/eigenvalue_search.hpp>

// Enclosures of the top eigenvalue of a symmetric matrix, and of the norm of any matrix.
namespace ergodic::detail {

/// The most rows of a matrix that is made dense for the sake of a certificate.
inline constexpr Index largest_made_dense = 2000;

/// The top eigenvalue of any symmetric map. Its upper end rests on a random start.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> top_eigenvalue(const SymmetricMap<Scalar>& map,
                                               const EigenvalueGoal<Scalar>& goal,
                                               const Monitor& monitor) {
  EigenvalueSearch<Scalar> search(map, goal, monitor);
  search.converge();
  const Scalar lower = search.refined_floor();
  const Scalar upper = goal.certify ? search.ceiling_by_chance() : map.norm;
  return {std::max(lower, search.floor()), search.value(), upper,
          upper < map.norm ? goal.miss_chance : 0};
}

/// The top eigenvalue of a dense matrix, with no chance of missing.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> top_eigenvalue(DenseSymmetric<Scalar>& matrix,
                                               const EigenvalueGoal<Scalar>& goal,
                                               const Monitor& monitor) {
  const SymmetricMap<Scalar> map = matrix.map();
  EigenvalueSearch<Scalar> search(map, goal, monitor);
  search.converge();
  const auto certificate = [&](const Scalar& trial) { return matrix.certify(trial, monitor); };
  const Scalar upper = goal.certify ? search.ceiling(certificate) : map.norm;
  return {search.floor(), search.value(), upper};
}

template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> square_root(const Enclosure<Scalar>& x) {
  using std::sqrt;
  const auto root = [](const Scalar& end) -> Scalar { return sqrt(std::max<Scalar>(end, 0)); };
  return widened<Scalar>({root(x.lower), root(x.value), root(x.upper), x.miss_chance}, 0);
}

/// X' X, for a matrix X whose two products each have the size, norm, error and work in `half`.
template <Real Scalar>
[[nodiscard]] SymmetricMap<Scalar> gram_map(const SymmetricMap<Scalar>& half,
                                            const Product<Scalar>& transposed) {
  return {half.size,
          [apply = half.apply, transposed, between = Vector<Scalar>()](const Vector<Scalar>& x,
                                                                       Vector<Scalar>& y) mutable {
            apply(x, between);
            transposed(between, y);
          },
          half.norm * half.norm, half.error * (2 * half.norm + half.error), 2 * half.work};
}

/// The matrix with X and X' off its diagonal, whose top eigenvalue is the norm of X. It takes twice
/// the steps of `gram_map`, but a norm far under `half.norm` is not squared into the rounding.
template <Real Scalar>
[[nodiscard]] SymmetricMap<Scalar> dilated_map(const SymmetricMap<Scalar>& half,
                                               const Product<Scalar>& transposed) {
  const auto both = [apply = half.apply, transposed, n = half.size](const Vector<Scalar>& x,
                                                                    Vector<Scalar>& y) {
    Vector<Scalar> image;
    y.resize(2 * n);
    apply(x.tail(n), image);
    y.head(n) = image;
    transposed(x.head(n), image);
    y.tail(n) = image;
  };
  return {2 * half.size, both, half.norm, half.error, 2 * half.work};
}

/// Writes the upper triangle of X X'.
template <Real Scalar>
void fill_gram(Strided<Scalar> block, const RowMatrix<Scalar>& matrix,
               const RowMatrix<Scalar>& transposed) {
  constexpr Index band = 192;
  const Index n = matrix.rows();
  for (Index top = 0; top < n; top += band) {
    const Index height = std::min(band, n - top);
    std::fill_n(block.row(top), height * block.stride, Scalar(0));
    multiply_add<Scalar>({block.row(top) + top, block.stride}, {matrix.data() + top * n, n},
                         {transposed.data() + top, n}, height, n - top, n);
  }
}

/// The top eigenvalue of X X', for a square X whose squared entries do not overflow. Given a unit
/// vector `null` with X' null = 0, it is minus the least other eigenvalue.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> gram_eigenvalue(const RowMatrix<Scalar>& matrix,
                                                const Vector<Scalar>* null,
                                                const EigenvalueGoal<Scalar>& goal,
                                                const Monitor& monitor) {
  const Index n = matrix.rows();
  const RowMatrix<Scalar> transposed = matrix.transpose();
  // Both the squared Frobenius norm and the largest row sum bound the norm of |X| |X|'.
  Vector<Scalar> sums = Vector<Scalar>::Zero(n);
  Scalar squares(0);
  for (Index j = 0; j < n; ++j) {
    const Vector<Scalar> column = transposed.row(j).transpose().cwiseAbs();
    add_multiple<Scalar>(sums.data(), column.sum(), column.data(), n);
    squares += dot(column.data(), column.data(), n);
  }
  const Scalar underflow = Scalar(n * n) * tiniest<Scalar>();
  const Scalar norm = std::min<Scalar>(squares, sums.maxCoeff()) * Scalar(1.125) + underflow;
  DenseSymmetric<Scalar> gram(n, null != nullptr ? 2 * norm : norm, [&](Strided<Scalar> block) {
    fill_gram(block, matrix, transposed);
    for (Index i = 0; i < n && null != nullptr; ++i) {
      for (Index j = i; j < n; ++j) {
        block.row(i)[j] = -block.row(i)[j] - norm * (*null)[i] * (*null)[j];
      }
    }
  });
  return widened<Scalar>(top_eigenvalue(gram, goal, monitor), 0,
                         Scalar(n + 8) * epsilon<Scalar>() * norm + underflow);
}

template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> largest_singular_value(const RowMatrix<Scalar>& matrix,
                                                       const EigenvalueGoal<Scalar>& goal,
                                                       const Monitor& monitor) {
  return square_root(gram_eigenvalue<Scalar>(matrix, nullptr, goal, monitor));
}

}  // namespace ergodic::detail
