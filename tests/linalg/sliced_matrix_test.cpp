#include <ergodic/linalg/eigenvalues/sliced_matrix.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"

namespace ergodic::test::sliced_matrix_test {

TEST_CASE("a sliced copy multiplies as Eigen does, with empty rows and full ones") {
  for (const int size : {1, 2, 7, 512, 1030}) {
    RandomStream random(size);
    // Whole numbers, so that every sum is exact.
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(size, size);
    Eigen::VectorXd x(size);
    for (int i = 0; i < size; ++i) {
      x[i] = below(random, 19) - 9;
      for (int k = i % 100 == 5 ? 4 * size : below(random, 9); k > 0; --k) {
        matrix(i, below(random, size)) = 1 + below(random, 9);
      }
    }
    const SparseRows<double> given = sparse(matrix);
    const auto by_row = [](Index i, Index /*j*/, double value) {
      return value * static_cast<double>(i);
    };
    const Eigen::VectorXd scales = Eigen::VectorXd::LinSpaced(size, 0, size - 1);
    Eigen::VectorXd y;
    detail::sliced_product(given, by_row)(x, y);
    CHECK(y == scales.cwiseProduct(matrix * x));
    detail::sliced_product(given, by_row, true)(x, y);
    CHECK(y == matrix.transpose() * scales.cwiseProduct(x));
  }
}

}  // namespace ergodic::test::sliced_matrix_test
