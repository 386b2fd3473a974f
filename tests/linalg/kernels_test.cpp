#include <ergodic/linalg/kernels.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"

namespace ergodic::test::kernels_test {

/// Small whole numbers make every order of summation exact.
RowMatrix<double> whole_numbers(Index rows, Index columns, RandomStream& random) {
  RowMatrix<double> matrix(rows, columns);
  std::generate_n(matrix.data(), matrix.size(), [&] { return below(random, 99) - 49; });
  return matrix;
}

TEST_CASE("the vector kernels are exact at every ragged edge") {
  RandomStream random(3);
  for (Index size = 1; size < 80; ++size) {
    const Index height = 1 + below(random, 20);
    const RowMatrix<double> a = whole_numbers(height, size, random);
    const RowMatrix<double> x = whole_numbers(size, 1, random);
    const RowMatrix<double> scales = whole_numbers(1, height, random);
    RowMatrix<double> found(height, 1);
    detail::multiply_vector<double>(found.data(), {a.data(), size}, x.data(), height, size);
    REQUIRE(found == a.lazyProduct(x));
    detail::multiply(scales, a, found);
    REQUIRE(found == scales.lazyProduct(a));
    found.resize(size, height);
    detail::transpose_into<double>({found.data(), height}, {a.data(), size}, size, height);
    REQUIRE(found == a.transpose());
    REQUIRE(detail::accurate_sum(a.data(), a.size()) == a.sum());
    REQUIRE(detail::most_negative(x.data(), size) == std::min(x.minCoeff(), 0.0));
  }
}

TEST_CASE("the error of a long sum does not grow with its length") {
  const Eigen::VectorXd tenths = Eigen::VectorXd::Constant(100'003, 0.1);
  CHECK_THAT(detail::accurate_sum(tenths.data(), tenths.size()), WithinRel(100'003 * 0.1, 4e-16));
}

}  // namespace ergodic::test::kernels_test
