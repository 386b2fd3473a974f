#include <ergodic/chain/eigenvalues.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include <ergodic/chain/hitting.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"
#include "support/matrix_free.hpp"

namespace ergodic::test::eigenvalues_test {

using Complex = std::complex<double>;
using std::numbers::pi;

/// The gaps behind the relaxation times are these, each to a relative 1e-9.
template <class AnyChain>
void check_gaps(const AnyChain& chain, const Eigen::VectorXd& gaps) {
  const Eigen::VectorXd times = relaxation_times(chain, gaps.size());
  for (Index k = 0; k < gaps.size(); ++k) {
    CHECK_THAT(1 / times[k], WithinRel(gaps[k], 1e-9));
  }
}

void check_gaps_in_both_storages(const Eigen::MatrixXd& P, const Eigen::VectorXd& gaps) {
  check_gaps(Chain(P), gaps);
  check_gaps(Chain(sparse(P)), gaps);
}

/// Two chains that move independently, each at its own rates. Their eigenvalues of I - P add.
Sparse side_by_side(const Sparse& first, const Sparse& second) {
  const auto m = static_cast<int>(first.rows());
  const auto n = static_cast<int>(second.rows());
  Triplets moves;
  const auto add = [&](const Sparse& P, int stride, int others, int other_stride) {
    for (int y = 0; y < P.cols(); ++y) {
      for (Sparse::InnerIterator move(P, y); move; ++move) {
        const auto x = static_cast<int>(move.row());
        for (int k = 0; k < others && x != y; ++k) {
          moves.emplace_back(x * stride + k * other_stride, y * stride + k * other_stride,
                             move.value());
        }
      }
    }
  };
  add(first, n, n, 1);
  add(second, 1, m, n);
  return with_stays(m * n, moves);
}

double line_gap(int states, double up, double down, int mode) {
  return up + down - 2 * std::sqrt(up * down) * std::cos(pi * mode / states);
}

TEST_CASE("eigenvalues come in order, from exactly 1") {
  const Eigen::VectorXcd found =
      leading_eigenvalues(Chain(rows({{.2, .7, .1}, {.1, .2, .7}, {.3, .1, .6}})), 3);
  CHECK(found[0] == Complex(1));
  CHECK(std::abs(found[1] - Complex(0, std::sqrt(11) / 10)) < 1e-14);
  CHECK(found[2] == std::conj(found[1]));

  const Chain negative(rows({{.05, .95}, {.85, .15}}));
  CHECK_THAT(leading_eigenvalues(negative, 2)[1].real(), WithinRel(-0.8, 1e-14));
  check_gaps(negative, values({0.2}));
  CHECK_THAT(refusal<InvalidInput>([&] { return relaxation_times(negative, 2); }),
             Mentions("from 0 to 1"));
}

TEST_CASE("eigenvalues of tiny and rank-one chains") {
  CHECK(leading_eigenvalues(Chain(sparse(rows({{1}}))), 1)[0] == Complex(1));
  check_gaps_in_both_storages(rows({{.9, .1}, {.2, .8}}), values({0.3}));
  check_gaps_in_both_storages(rows({{.1, .2, .3, .25, .15}}).replicate(5, 1), values({1, 1, 1, 1}));
  check_gaps(Chain(Eigen::MatrixXd::Constant(200, 200, 0.005)), values({1, 1}));
}

TEST_CASE("the modes of a periodic or reducible chain last") {
  const Chain bipartite(rows({{0, 1, 0}, {.3, 0, .7}, {0, 1, 0}}));
  CHECK(leading_eigenvalues(bipartite, 2) == Eigen::Vector2cd(1, -1));
  check_gaps(bipartite, values({0, 1}));
  check_gaps(Chain(cycle(30, 0.5, 0.5)), values({0, 1 - std::cos(pi / 15), 1 - std::cos(pi / 15)}));
  CHECK(std::abs(leading_eigenvalues(Chain(cycle(5000, 1)), 2)[1] - std::polar(1.0, pi / 2500)) <
        1e-15);

  Eigen::MatrixXd copies = Eigen::MatrixXd::Zero(48, 48);
  copies.topLeftCorner(24, 24) = copies.bottomRightCorner(24, 24) = cycle(24, .25, .25).toDense();
  const double gap = 0.01703708685546586;
  check_gaps_in_both_storages(copies, values({0, gap, gap, gap, gap, 0.06698729810778068}));
}

TEST_CASE("eigenvalues of a generator") {
  check_gaps(ContinuousChain(rows({{-3, 1, 2}, {1, -1, 0}, {0, 0, 0}})),
             values({2 - std::sqrt(2), 2 + std::sqrt(2)}));
  const ContinuousChain turning(rows({{-1, 1, 0}, {0, -2, 2}, {4, 0, -4}}));
  CHECK(std::abs(leading_eigenvalues(turning, 2)[1] - Complex(-3.5, std::sqrt(7) / 2)) < 1e-14);
  check_gaps(ContinuousChain(as_generator(rows({{0, 1e9, 1e-9}, {1e9, 0, 0}, {2e-9, 0, 0}}))),
             values({2.5e-9, 2e9}));
}

TEST_CASE("eigenvalues of reversible chains that are far from normal") {
  check_gaps(Chain(birth_death(200, 0.1, 0.6)), values({0.2101624889375174}));
  check_gaps(Chain(birth_death(20'000, 0.1, 0.6)),
             values({line_gap(20'000, .1, .6, 1), line_gap(20'000, .1, .6, 2)}));
  check_gaps(Chain(side_by_side(birth_death(100, 0.05, 0.3), birth_death(2, 0.2, 0.2))),
             values({line_gap(100, .05, .3, 1), line_gap(100, .05, .3, 2)}));
}

TEST_CASE("repeated eigenvalues of large chains are all found") {
  const double first = line_gap(30, .2, .2, 1);
  check_gaps(Chain(grid(30)), values({first, first, 2 * first, line_gap(30, .2, .2, 2)}));

  // The walk on a cube of 8 dimensions has its second eigenvalue 8 times.
  const double gap = 1.0 / 8;
  const Eigen::VectorXd gaps = values({gap, gap, gap, gap, gap, gap, gap, gap, 2 * gap});
  check_gaps(Chain(ising_ring(8, 0)), gaps);
  check_gaps(Chain(moves_of(ising_ring(9, 0))), Eigen::VectorXd::Constant(5, 1.0 / 9));
  check_gaps(Chain(products_of(ising_ring(9, 0))), Eigen::VectorXd::Constant(5, 1.0 / 9));
}

TEST_CASE("eigenvalues that crowd the unit circle") {
  const double gap = 1.973868207169135e-5;
  check_gaps(Chain(cycle(300, 0.9)), values({gap, gap}));
  const double slow = 1 - std::cos(pi / 1001);
  check_gaps(Chain(cycle(1001, 0.5, 0.5)), values({slow, slow, 1 - std::cos(2 * pi / 1001)}));
}

TEST_CASE("relaxation times keep their digits over many scales") {
  const auto flip = [](double rate) { return birth_death(2, rate, 3 * rate); };
  const Sparse wells = side_by_side(side_by_side(flip(1e-100), flip(1e-31)), cycle(3, 0.1));
  const double turn = 1 - std::abs(0.9 + std::polar(0.1, 2 * pi / 3));
  check_gaps_in_both_storages(wells.toDense(), values({4e-100, 4e-31, 4e-31, turn}));
  check_gaps(ContinuousChain(as_generator(wells)), values({4e-100, 4e-31, 4e-31, 0.15}));
  check_gaps(Chain(side_by_side(grid(20), flip(1e-50))), values({4e-50, line_gap(20, .2, .2, 1)}));

  // Nearly periodic: the eigenvalue is -1 + 2e-20.
  const Eigen::MatrixXd square =
      cycle(4, 0.5, 0.5).toDense() + 1e-20 * Eigen::MatrixXd::Identity(4, 4);
  check_gaps_in_both_storages(square, values({2e-20, 1, 1}));
  const Eigen::MatrixXd triangle = cycle(3, 1).toDense() + 1e-20 * Eigen::MatrixXd::Identity(3, 3);
  CHECK_THROWS_AS(relaxation_times(Chain(triangle), 1), NotConverged);
}

TEST_CASE("the inverse eigenvalues add up to Kemeny's constant") {
  const Chain well(double_well(61, 64));
  CHECK_THAT(relaxation_times(well, 1)[0], WithinRel(kemeny_constant(well), 1e-12));
  RandomStream random(11);
  for (int trial = 0; trial < cases(300); ++trial) {
    const ContinuousChain process(as_generator(nasty_chain(random)));
    const Eigen::VectorXcd found = leading_eigenvalues(process, process.states());
    CAPTURE(trial, found);
    CHECK_THAT(-found.tail(found.size() - 1).cwiseInverse().sum().real(),
               WithinRel(kemeny_constant(process), 1e-9));
  }
}

TEST_CASE("the slowest modes of a large sparse chain come through a filter") {
  // The walk on a cube of 12 dimensions has its second eigenvalue 12 times.
  const Sparse cube = ising_ring(12, 0);
  Sparse identity(4096, 4096);
  identity.setIdentity();
  check_gaps(Chain(cube), Eigen::VectorXd::Constant(4, 1.0 / 12));
  check_gaps(ContinuousChain(Sparse(1e-30 * (cube - identity))), values({1e-30 / 12, 1e-30 / 12}));

  // Random jumps around a circle have the Fourier transform of their law as eigenvalues.
  const int n = 2503;
  const std::vector<int> jumps{1, 77, 410, 1234, 1999};
  Triplets moves;
  std::vector<double> gaps;
  for (int x = 0; x < n; ++x) {
    Complex value;
    for (const int jump : jumps) {
      moves.emplace_back(x, (x + jump) % n, 0.2);
      value += std::polar(0.2, 2 * pi * (x * jump % n) / n);
    }
    gaps.push_back(1 - std::abs(value));
  }
  std::sort(gaps.begin(), gaps.end());
  check_gaps(Chain(with_stays(n, moves)), values({gaps[1], gaps[2], gaps[3]}));
}

TEST_CASE("eigenvalues that crowd the edge of a disc agree with those of the whole matrix") {
  for (const Eigen::MatrixXd& P :
       {random_dense(260, false), Eigen::MatrixXd(random_graph(260, 4, false))}) {
    const detail::DenseSpectrum<double> all(P, detail::Symmetry::general, Eigen::EigenvaluesOnly);
    Eigen::VectorXd gaps(P.rows());
    std::transform(all.values.begin(), all.values.end(), gaps.begin(),
                   [](const Complex& value) { return 1 - std::abs(value); });
    std::sort(gaps.begin(), gaps.end());
    check_gaps(Chain(P), gaps.segment(1, 3));
  }
}

TEST_CASE("no eigenvalue on the crowded rim of a large dense chain is skipped") {
  // The moduli are from LAPACK's dgeev. The next pair, at 0.0186236, is easily taken for the third.
  const Eigen::VectorXd moduli =
      values({0.0188565636476009, 0.0188565636476009, 0.0186916245601871});
  check_gaps(Chain(random_dense(1000, false)), Eigen::VectorXd(1 - moduli.array()));
}

TEST_CASE("a queue with batches has its eigenvalues, and a defective chain is refused") {
  // Up by two or down by one. The gap is by bisection on the determinant, in 80 digits.
  Triplets moves;
  for (int x = 1; x < 300; ++x) {
    moves.emplace_back(x - 1, std::min(x + 1, 299), 0.01);
    moves.emplace_back(x, x - 1, 0.6);
  }
  check_gaps(Chain(with_stays(300, moves)), values({0.3203848770906204}));

  // The length of a winning streak, whose eigenvalues after the first are all 0.
  moves.clear();
  for (int x = 0; x < 30; ++x) {
    moves.emplace_back(x, 0, 0.5);
    moves.emplace_back(x, std::min(x + 1, 29), 0.5);
  }
  CHECK_THAT(
      refusal<NotConverged>([&] { return relaxation_times(Chain(with_stays(30, moves)), 1); }),
      Mentions("defective"));
}

}  // namespace ergodic::test::eigenvalues_test
