#include <algorithm>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include <ergodic/chain/pseudo_spectral_gap.hpp>

#include "support/catch.hpp"
#include "support/chains.hpp"

namespace ergodic::test::gap_boost_test {

/// Five times the 50 digits of cpp_bin_float_50: gaps reach 1e-100, and the singular gap is
/// squared.
using Precise = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<250>,
                                              boost::multiprecision::et_off>;
using Table = std::vector<std::vector<Precise>>;

Table table(std::size_t size) {
  return {size, std::vector<Precise>(size)};
}

/// a' b, or a b.
Table product(const Table& a, const Table& b, bool transposed) {
  Table c = table(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < a.size(); ++j) {
      for (std::size_t k = 0; k < a.size(); ++k) {
        c[i][j] += (transposed ? a[k][i] : a[i][k]) * b[k][j];
      }
    }
  }
  return c;
}

/// The eigenvalues of a symmetric matrix under x, by Sylvester's law.
int count_under(Table a, const Precise& x) {
  int count = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const Precise pivot = a[k][k] - x;
    count += pivot < 0 ? 1 : 0;
    for (std::size_t i = k + 1; i < a.size(); ++i) {
      const Precise factor = a[k][i] / pivot;
      for (std::size_t j = i; j < a.size(); ++j) {
        a[i][j] -= factor * a[k][j];
      }
    }
  }
  return count;
}

/// Decides on which side of each gap a number lies. It shares no code with the library, and takes
/// the chain to be its off-diagonal entries.
class Judge {
 public:
  explicit Judge(const Eigen::MatrixXd& matrix)
      : n_(matrix.rows()), laplacian_(table(n_)), kernel_(table(n_)) {
    Table rates = table(n_);
    for (std::size_t x = 0; x < n_; ++x) {
      for (std::size_t y = 0; y < n_; ++y) {
        rates[x][y] = matrix(static_cast<Index>(x), static_cast<Index>(y));
      }
    }
    // A row of doubles does not sum to 1 exactly.
    for (std::size_t x = 0; x < n_ && matrix.minCoeff() >= 0; ++x) {
      const Precise sum = std::accumulate(rates[x].begin(), rates[x].end(), Precise(0));
      for (Precise& rate : rates[x]) {
        rate /= sum;
      }
    }
    const std::vector<Precise> root = root_of_law(rates);
    for (std::size_t x = 0; x < n_; ++x) {
      for (std::size_t y = 0; y < n_; ++y) {
        kernel_[x][y] = rates[x][y] * root[x] / root[y];
        if (y != x) {
          laplacian_[x][y] = -kernel_[x][y];
          laplacian_[x][x] += rates[x][y];
        }
      }
    }
  }

  template <Real Scalar>
  [[nodiscard]] bool holds_spectral(const Enclosure<Scalar>& gap) const {
    Table mean = laplacian_;
    for (std::size_t x = 0; x < n_; ++x) {
      for (std::size_t y = 0; y < n_; ++y) {
        mean[x][y] = (laplacian_[x][y] + laplacian_[y][x]) / 2;
      }
    }
    return holds(mean, gap.lower, gap.upper);
  }

  [[nodiscard]] bool holds_singular(const Enclosure<>& gap) const {
    return holds(product(laplacian_, laplacian_, true), pow(Precise(gap.lower), 2),
                 pow(Precise(gap.upper), 2));
  }

  [[nodiscard]] bool holds_multiplicative(const Precise& lower, const Precise& upper) const {
    return holds(loss(kernel_), lower, upper);
  }

  [[nodiscard]] bool holds_absolute(const Enclosure<>& gap) const {
    return holds_multiplicative(gap.lower * (2 - Precise(gap.lower)),
                                gap.upper * (2 - Precise(gap.upper)));
  }

  /// The upper end is tested on the first powers, and the lower end when they are all that count.
  [[nodiscard]] bool holds_pseudo(const Enclosure<>& gap) const {
    constexpr int most_powers = 12;
    bool reached = gap.lower * most_powers < 1;
    Table power = kernel_;
    for (int k = 1; k <= most_powers && k * gap.lower <= 1; ++k) {
      const Table lost = loss(power);
      if (!holds(lost, 0, k * Precise(gap.upper))) {
        return false;
      }
      reached = reached || holds(lost, k * Precise(gap.lower), 2);
      power = product(power, kernel_, false);
    }
    return reached;
  }

 private:
  /// By Grassmann, Taksar and Heyman's elimination; not normalised.
  static std::vector<Precise> root_of_law(Table rates) {
    const std::size_t n = rates.size();
    for (std::size_t k = n - 1; k > 0; --k) {
      const Precise out = std::accumulate(rates[k].data(), rates[k].data() + k, Precise(0));
      for (std::size_t i = 0; i < k; ++i) {
        rates[i][k] /= out;
        for (std::size_t j = 0; j < k; ++j) {
          rates[i][j] += rates[i][k] * rates[k][j];
        }
      }
    }
    std::vector<Precise> law(n);
    law[0] = 1;
    for (std::size_t k = 1; k < n; ++k) {
      for (std::size_t i = 0; i < k; ++i) {
        law[k] += law[i] * rates[i][k];
      }
    }
    for (Precise& weight : law) {
      weight = sqrt(weight);
    }
    return law;
  }

  /// I - a' a
  static Table loss(const Table& a) {
    Table lost = product(a, a, true);
    for (std::size_t x = 0; x < a.size(); ++x) {
      for (std::size_t y = 0; y < a.size(); ++y) {
        lost[x][y] = (x == y ? 1 : 0) - lost[x][y];
      }
    }
    return lost;
  }

  /// Whether the second least eigenvalue is between the ends, to the judge's own precision.
  static bool holds(const Table& a, const Precise& lower, const Precise& upper) {
    const Precise slack = 1e-120 * upper + 1e-220;
    return count_under(a, lower - slack) <= 1 && count_under(a, upper + slack) >= 2;
  }

  std::size_t n_;
  Table laplacian_;
  Table kernel_;
};

void check_narrow(const Enclosure<>& gap) {
  CAPTURE(gap.lower, gap.value, gap.upper);
  CHECK(gap.contains(gap.value));
  CHECK(gap.width() <= 1e-8 * gap.value);
  CHECK(gap.miss_chance == 0);
}

TEST_CASE("every gap's enclosure holds on nasty chains, judged in higher precision") {
  for (int seed = 0; seed < cases(200); ++seed) {
    RandomStream random(seed);
    const Eigen::MatrixXd matrix = nasty_chain(random);
    CAPTURE(seed, matrix);
    const Chain chain = seed % 2 == 0 ? Chain(matrix) : Chain(sparse(matrix));
    const Judge judge(matrix);
    CHECK(judge.holds_spectral(spectral_gap(chain)));
    CHECK(judge.holds_spectral(spectral_gap(chain, {.certify = false})));
    CHECK(judge.holds_absolute(absolute_gap(chain)));
    const Enclosure multiplicative = multiplicative_gap(chain);
    CHECK(judge.holds_multiplicative(multiplicative.lower, multiplicative.upper));
    CHECK(judge.holds_singular(singular_gap(chain)));
    if (seed % 10 == 0) {
      CHECK(judge.holds_pseudo(pseudo_spectral_gap(chain)));
    }
    check_narrow(spectral_gap(chain));
    check_narrow(absolute_gap(chain));
    check_narrow(singular_gap(chain));

    // Rows on time scales of their own make a stiff generator.
    Eigen::MatrixXd rates = matrix;
    for (Index x = 0; x < rates.rows(); ++x) {
      rates.row(x) *= std::pow(10.0, 20 * random.uniform() - 10);
    }
    const ContinuousChain process(as_generator(rates));
    const Judge continuous(as_generator(rates));
    CHECK(continuous.holds_spectral(spectral_gap(process)));
    CHECK(continuous.holds_singular(singular_gap(process)));
    check_narrow(spectral_gap(process));
  }
}

TEST_CASE("enclosures of gaps hold on nasty chains of up to 64 states") {
  for (int seed = 0; seed < cases(200) / 50; ++seed) {
    CAPTURE(seed);
    RandomStream random(seed, 1);
    const Eigen::MatrixXd matrix = nasty_chain(random, 64);
    const Chain chain = seed % 3 == 0 ? Chain(sparse(matrix)) : Chain(matrix);
    const Judge judge(matrix);
    const Enclosure gap = spectral_gap(chain);
    const Enclosure estimate = spectral_gap(chain, {.certify = false});
    CHECK(
        judge.holds_spectral(Enclosure{gap.lower, gap.value, std::min(gap.upper, estimate.upper)}));
    check_narrow(gap);
    CHECK(judge.holds_absolute(absolute_gap(chain)));
    CHECK(judge.holds_singular(singular_gap(chain)));
    CHECK(judge.holds_absolute(absolute_gap(chain, {.certify = false})));
  }
}

template <Real Scalar>
void check_in(const Eigen::MatrixXd& matrix, const Scalar& relative_width) {
  const Matrix<Scalar> rounded = matrix.cast<Scalar>();
  const Chain chain(rounded);
  if (is_irreducible(chain)) {
    const Enclosure gap = spectral_gap(chain);
    CAPTURE(gap.lower, gap.value, gap.upper);
    const Judge judge(rounded.template cast<double>());
    CHECK(judge.holds_spectral(gap));
    // Under this, the rates of a time reversal may be lost to underflow.
    const Scalar least = 10'000 * std::sqrt(std::numeric_limits<Scalar>::min());
    CHECK((gap.width() <= relative_width * gap.value ||
           judge.holds_spectral(Enclosure<Scalar>{0, 0, least})));
  }
}

TEST_CASE("the spectral gap follows the precision of float and long double") {
  for (int seed = 0; seed < cases(100); ++seed) {
    RandomStream random(seed, 2);
    const Eigen::MatrixXd matrix = nasty_chain(random);
    CAPTURE(seed, matrix);
    check_in(matrix, 1e-2F);
    check_in(matrix, 3e-10L);
  }
}

TEST_CASE("a gap is still found where rounding leaves nothing of Green's operator") {
  const int side = 200;
  const double truth = (2 - 2 * std::cos(std::numbers::pi / side)) / 5;
  const Enclosure gap = spectral_gap(Chain(Eigen::SparseMatrix<float>(grid(side).cast<float>())));
  CHECK(gap.contains(static_cast<float>(truth)));
  CHECK_THAT(gap.value, WithinRel(truth, 0.01));
}

TEST_CASE("the judge of gaps rejects enclosures that just miss") {
  const Eigen::MatrixXd matrix = rows({{.2, .7, .1}, {.1, .2, .7}, {.3, .1, .6}});
  const Judge judge(matrix);
  const Chain chain(matrix);
  for (const double factor : {1 - 1e-7, 1 + 1e-7}) {
    const auto moved = [&](const Enclosure<>& gap) {
      return Enclosure{gap.lower * factor, gap.value * factor, gap.upper * factor};
    };
    CHECK_FALSE(judge.holds_spectral(moved(spectral_gap(chain))));
    CHECK_FALSE(judge.holds_absolute(moved(absolute_gap(chain))));
    CHECK_FALSE(judge.holds_singular(moved(singular_gap(chain))));
    CHECK_FALSE(judge.holds_pseudo(moved(pseudo_spectral_gap(chain))));
  }
}

}  // namespace ergodic::test::gap_boost_test
