#pragma once

#include <algorithm>

#include <ergodic/linalg/kernels.hpp>

namespace ergodic::detail {

/// The columns of a square matrix that is stored by rows, from the diagonal on. They are transposed
/// a band at a time, so that whole cache lines are read.
template <Real Scalar>
class ColumnReader {
 public:
  /// The matrix is borrowed.
  explicit ColumnReader(const RowMatrix<Scalar>& matrix)
      : matrix_(matrix), band_(std::min(height, matrix.rows()) * matrix.rows()) {}

  /// Entry y of the result is that of the matrix at (y, x), for y >= x. Columns are asked for in
  /// turn from 0.
  [[nodiscard]] const Scalar* column(Index x) {
    const Index n = matrix_.rows();
    if (x % height == 0) {
      transpose_into<Scalar>({band_.data() + x, n}, {&matrix_(x, x), n}, std::min(height, n - x),
                             n - x);
    }
    return band_.data() + x % height * n;
  }

 private:
  static constexpr Index height = 32;

  const RowMatrix<Scalar>& matrix_;
  Vector<Scalar> band_;
};

}  // namespace ergodic::detail
