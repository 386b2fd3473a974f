#include <ergodic/chain/chain.hpp>
#include <ergodic/chain/normalize_rows.hpp>
#include <limits>

#include "support/catch.hpp"
#include "support/chains.hpp"

namespace ergodic::test::chain_test {

std::string refusal_of(const Eigen::MatrixXd& matrix) {
  std::string text = refusal<InvalidInput>([&] { return Chain(matrix); });
  CHECK(text == refusal<InvalidInput>([&] { return Chain(sparse(matrix)); }));
  return text;
}

std::string generator_refusal(const Eigen::MatrixXd& matrix) {
  return refusal<InvalidInput>([&] { return ContinuousChain(matrix); });
}

TEST_CASE("a chain is the same from every kind of Eigen matrix") {
  const Eigen::Matrix3d fixed{{.25, .75, 0}, {.125, .25, .625}, {.5, 0, .5}};
  const Eigen::MatrixXd p = fixed;
  const auto is_p = [&](const Chain<>& chain) { return Eigen::MatrixXd(chain.matrix()) == p; };
  const Eigen::MatrixXd transposed = p.transpose();
  Eigen::SparseMatrix<double, Eigen::RowMajor, long> uncompressed = p.sparseView();
  uncompressed.coeffRef(0, 2) = 0;
  CHECK(is_p(Chain(fixed)));
  CHECK(is_p(Chain(RowMatrix<double>(p))));
  CHECK(is_p(Chain(Eigen::Map<const Eigen::MatrixXd>(p.data(), 3, 3))));
  CHECK(is_p(Chain(transposed.transpose())));
  CHECK(is_p(Chain(0.5 * (p + p))));
  CHECK(is_p(Chain(p * Eigen::MatrixXd::Identity(3, 3))));
  CHECK(is_p(Chain(sparse(p))));
  CHECK(is_p(Chain(sparse(transposed).transpose())));
  CHECK(is_p(Chain(0.5 * sparse(p) + 0.5 * sparse(p))));
  CHECK(is_p(Chain(uncompressed)));
  CHECK(is_p(Chain<double>(p.cast<float>())));
}

TEST_CASE("a block of a larger matrix, or a strided map, is read entry for entry") {
  constexpr Index n = 301;
  const Eigen::MatrixXd p = random_dense(n, false);
  Eigen::MatrixXd larger = Eigen::MatrixXd::Zero(2 * n, n + 2);
  larger.block(3, 1, n, n) = p;
  CHECK(Eigen::MatrixXd(Chain(larger.block(3, 1, n, n)).matrix()).isApprox(p, 1e-15));
  using Strides = Eigen::Stride<Eigen::Dynamic, 2>;
  Eigen::Map<Eigen::MatrixXd, 0, Strides> every_other(larger.data(), n, n, Strides(2 * n, 2));
  every_other = p;
  CHECK(Eigen::MatrixXd(Chain(every_other).matrix()).isApprox(p, 1e-15));
}

TEST_CASE("mapped sparse rows may be unsorted and may repeat a column") {
  const std::vector<int> starts{0, 3, 4, 5};
  const std::vector<int> columns{2, 1, 2, 0, 0};
  const std::vector<double> entries{.25, .5, .25, 1, 1};
  const Chain chain(
      Eigen::Map<const SparseRows<double>>(3, 3, 5, starts.data(), columns.data(), entries.data()));
  CHECK(Eigen::MatrixXd(chain.matrix()) == rows({{0, .5, .5}, {1, 0, 0}, {1, 0, 0}}));
}

TEST_CASE("rounding is accepted, corrected and reported") {
  const Eigen::RowVector4d row(.33, .56, .11, 1 - (.33 + .56 + .11));
  REQUIRE(row[3] < 0);
  const Eigen::MatrixXd repeated = row.replicate(4, 1);
  CHECK(Chain(repeated).corrections().zeroed_entries == 4);
  CHECK(Chain(sparse(repeated)).matrix().nonZeros() == 12);
  const Eigen::MatrixXd uniform = Eigen::MatrixXd::Constant(2000, 2000, 1.0 / 2000);
  CHECK(Chain(uniform).corrections().largest_row_error < 1e-15);

  const Chain printed(rows({{.333333, .666666}, {0, 1}}));
  CHECK_THAT(printed.corrections().largest_row_error, WithinRel(1e-6, 1e-9));
  CHECK_THAT(printed.matrix().coeff(0, 0), WithinRel(1.0 / 3, 1e-15));
}

TEST_CASE("a refused matrix is told what it seems to be") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_THAT(refusal_of(rows({{.333, .333, .333}, {.167, .667, .167}, {.143, .286, .571}})),
             Mentions("row 0 sums to 0.999") && Mentions("printed digits"));
  CHECK_THAT(refusal_of(rows({{.9, .2, .4}, {.1, .5, 0}, {0, .3, .6}})),
             Mentions("columns sum to 1"));
  CHECK_THAT(refusal_of(rows({{0, 1, 0}, {.5, 0, .5}, {0, 0, 0}})), Mentions("Row 2 is all zeros"));
  CHECK_THAT(refusal_of(rows({{90, 10}, {30.5, 69.5}})), Mentions("percentages"));
  CHECK_THAT(refusal_of(rows({{9, 2}, {3, 4}})), Mentions("counts"));
  CHECK_THAT(refusal_of(rows({{0, 0.002}, {4, 0}})), Mentions("generator_from_rates"));
  CHECK_THAT(refusal_of(rows({{-1, 1}, {2, -2}})), Mentions("ContinuousChain"));
  CHECK_THAT(refusal_of(rows({{1.1, -.1}, {0, 1}})), Mentions("entry (0, 1) is -0.1"));
  CHECK_THAT(refusal_of(rows({{1, 0}, {nan, 1}})), Mentions("entry (1, 0) is nan"));
  CHECK_THAT(refusal_of(rows({{1, 0}, {0, HUGE_VAL}})), Mentions("entry (1, 1) is inf"));
  CHECK_THAT(refusal_of(rows({{.5, .5}})), Mentions("1 x 2"));
  CHECK_THAT(refusal_of(Eigen::MatrixXd()), Mentions("0 x 0"));
}

TEST_CASE("a generator is checked relative to its exit rates") {
  const Eigen::MatrixXd rates = rows({{0, .3, 1}, {.2, 0, 1.5}, {.4, .9, 0}});
  CHECK_THAT(generator_refusal(rates), Mentions("generator_from_rates"));
  CHECK_THAT(generator_refusal(rows({{.9, .1}, {.3, .7}})), Mentions("use Chain"));
  CHECK_THAT(generator_refusal(rows({{-1, 2}, {1, -2}})), Mentions("transpose"));
  CHECK_THAT(generator_refusal(rows({{1e-13, -1e-13}, {1, -1}})), Mentions("negative"));
  CHECK(generator_from_rates(rates).diagonal().isApprox(values({-1.3, -1.7, -1.3})));
  CHECK(Eigen::MatrixXd(generator_from_rates(sparse(rates))) == generator_from_rates(rates));

  const ContinuousChain stiff(
      rows({{-(1e9 + .1 + .2), 1e9, .1, .2}, {1, -1, 0, 0}, {1, 0, -1, 0}, {0, 0, 0, 0}}));
  CHECK(stiff.corrections().largest_row_error < 1e-15);
}

TEST_CASE("normalize_rows rescales weights and leaves zero rows to the user") {
  const Eigen::Matrix3i counts{{0, 2, 0}, {1, 0, 3}, {0, 0, 0}};
  CHECK_THAT(refusal<InvalidInput>([&] { return normalize_rows(counts); }), Mentions("row 2"));
  CHECK(normalize_rows(counts, {.zero_rows = ZeroRows::absorbing}) ==
        rows({{0, 1, 0}, {.25, 0, .75}, {0, 0, 1}}));
  CHECK(Eigen::MatrixXd(
            normalize_rows(sparse(counts.cast<double>()), {.zero_rows = ZeroRows::uniform})) ==
        rows({{0, 1, 0}, {.25, 0, .75}, {1. / 3, 1. / 3, 1. / 3}}));
  CHECK_THAT(refusal<InvalidInput>([] {
               return normalize_rows(rows({{1, -1}, {1, 1}}));
             }),
             Mentions("entry (0, 1) is -1"));
}

}  // namespace ergodic::test::chain_test
