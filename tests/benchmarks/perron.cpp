// Perron roots of tilted chains against Spectra, from the user's matrix to the answer.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include <ergodic/average/perron_root.hpp>
#include <ergodic/bounds/perron.hpp>

#include "benchmarks/paired.hpp"
#include "support/chains.hpp"

#ifdef ERGODIC_HAVE_SPECTRA
#include <Spectra/GenEigsSolver.h>
#include <Spectra/SymEigsSolver.h>
#endif
#ifdef ERGODIC_HAVE_LAPACKE
extern "C" void dgemv_(const char* transposed, const int* rows, const int* columns,
                       const double* scale, const double* matrix, const int* stride,
                       const double* x, const int* x_stride, const double* kept, double* y,
                       const int* y_stride);
#endif

namespace {

using namespace ergodic;
using benchmark::compare;
using Eigen::VectorXd;
using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

std::vector<double> tilts_up_to(double last) {
  std::vector<double> rs;
  for (int k = 1; k <= 50; ++k) {
    rs.push_back(last * k / 50);
  }
  return rs;
}

template <class Matrix>
std::vector<double> our_curve(const Matrix& P, const VectorXd& f, const std::vector<double>& rs) {
  std::vector<double> values;
  for (const Enclosure<double>& root : log_perron_roots(TimeAverage(Chain(P), f), rs)) {
    values.push_back(root.value);
  }
  return values;
}

#ifdef ERGODIC_HAVE_SPECTRA

void multiply(const ByRows& matrix, const VectorXd& x, double* y) {
  Eigen::Map<VectorXd>(y, x.size()).noalias() = matrix * x;
}

void multiply(const Eigen::MatrixXd& matrix, const VectorXd& x, double* y) {
#ifdef ERGODIC_HAVE_LAPACKE
  const auto n = static_cast<int>(x.size());
  const int stride = 1;
  const double one = 1;
  const double zero = 0;
  dgemv_("N", &n, &n, &one, matrix.data(), &n, x.data(), &stride, &zero, y, &stride);
#else
  Eigen::Map<VectorXd>(y, x.size()).noalias() = matrix * x;
#endif
}

/// The matrix with its columns scaled, and its rows too if asked, so that no tilt copies the
/// matrix.
template <class Matrix>
struct Scaled {
  using Scalar = double;
  const Matrix& matrix;
  VectorXd right;
  VectorXd left{};
  mutable VectorXd work{};

  [[nodiscard]] Index rows() const { return matrix.rows(); }
  [[nodiscard]] Index cols() const { return matrix.rows(); }
  void perform_op(const double* x, double* y) const {
    Eigen::Map<VectorXd> image(y, rows());
    work = right.cwiseProduct(Eigen::Map<const VectorXd>(x, rows()));
    multiply(matrix, work, y);
    if (left.size() > 0) {
      image.array() *= left.array();
    }
  }
};

/// The fastest settings found at which the peer still has the digits that are compared.
struct Settings {
  Index basis;
  double tolerance;
  std::size_t history = 1;  ///< How many earlier eigenvectors a start is extrapolated from.
};

/// The next of equally spaced vectors, by the polynomial through those given, latest first.
VectorXd extrapolated(const std::deque<VectorXd>& earlier) {
  const auto count = static_cast<double>(earlier.size());
  VectorXd start = VectorXd::Zero(earlier.front().size());
  double weight = -1;
  double k = 0;
  for (const VectorXd& vector : earlier) {
    weight *= (k - count) / (k + 1);
    start += weight * vector;
    ++k;
  }
  return start;
}

/// Follows the top eigenpair from `first`, the eigenvector at 0. `solve(r, start)` gives the
/// eigenvalue and overwrites the start with the eigenvector.
template <class Solve>
std::vector<double> follow(const VectorXd& first, const std::vector<double>& rs,
                           std::size_t history, const Solve& solve) {
  std::deque<VectorXd> earlier{first.normalized()};
  std::vector<double> values;
  for (const double r : rs) {
    VectorXd vector = extrapolated(earlier);
    values.push_back(std::log(solve(r, vector)));
    earlier.emplace_front(vector.sum() > 0 ? vector : VectorXd(-vector));
    earlier.resize(std::min(earlier.size(), history));
  }
  return values;
}

/// The square root of a reversible chain's stationary law, along a breadth-first tree.
VectorXd root_of_law(const ByRows& P) {
  VectorXd law = VectorXd::Unit(P.rows(), 0);
  std::vector<Index> reached{0};
  for (std::size_t k = 0; static_cast<Index>(reached.size()) < P.rows(); ++k) {
    for (ByRows::InnerIterator move(P, reached[k]); move; ++move) {
      if (law[move.col()] == 0) {
        law[move.col()] = law[move.row()] * move.value() / P.coeff(move.col(), move.row());
        reached.push_back(move.col());
      }
    }
  }
  return law.cwiseSqrt();
}

/// The peer is told that the chain is reversible, and makes it symmetric by scaling.
std::vector<double> symmetric_curve(const ByRows& P, const VectorXd& f,
                                    const std::vector<double>& rs, const Settings& settings) {
  const VectorXd root_law = root_of_law(P);
  return follow(root_law, rs, settings.history, [&](double r, VectorXd& vector) {
    const VectorXd half = (r / 2 * f).array().exp();
    Scaled<ByRows> tilted{P, half.cwiseQuotient(root_law), half.cwiseProduct(root_law)};
    Spectra::SymEigsSolver<Scaled<ByRows>> solver(tilted, 1, settings.basis);
    solver.init(vector.data());
    // The error is the square of the residual, and the answer about the square of a small r.
    solver.compute(Spectra::SortRule::LargestAlge, 1000, settings.tolerance * std::min(r, 0.1));
    vector = solver.eigenvectors();
    return solver.eigenvalues()[0];
  });
}

template <class Matrix>
std::vector<double> general_curve(const Matrix& P, const VectorXd& f, const std::vector<double>& rs,
                                  const Settings& settings) {
  return follow(VectorXd::Ones(f.size()), rs, settings.history, [&](double r, VectorXd& vector) {
    Scaled<Matrix> tilted{P, (r * f).array().exp()};
    Spectra::GenEigsSolver<Scaled<Matrix>> solver(tilted, 1, settings.basis);
    solver.init(vector.data());
    solver.compute(Spectra::SortRule::LargestReal, 10'000, settings.tolerance * r);
    vector = solver.eigenvectors().real();
    return solver.eigenvalues()[0].real();
  });
}

void compare_on_ising(const ByRows& P, const VectorXd& f) {
  const auto row = [&](const char* range, double last, const Settings& settings, double target) {
    const std::vector<double> rs = tilts_up_to(last);
    compare(
        {.task = std::string("50 values of log beta_0(r), Ising 65,536, r to ") + range,
         .peer = settings.history > 1 ? "Spectra, extrapolated starts" : "Spectra, warm starts",
         .target = target,
         .pairs = 3},
        [&] { return our_curve(P, f, rs); }, [&] { return symmetric_curve(P, f, rs, settings); });
  };
  row("0.1", 0.1, {8, 4e-4}, 3);
  row("0.1", 0.1, {4, 2.5e-4, 3}, 4);
  row("1", 1, {4, 2e-4, 4}, 2);
}

template <class Matrix>
void compare_one_way(const std::string& name, const Matrix& P, const Settings& single,
                     const Settings& curve) {
  // The library promises 1e-12 of r max |f|, and each root is over half of that product.
  const double twelve_digits = 2e-12;
  const VectorXd f = VectorXd::LinSpaced(P.rows(), 0, 1);
  compare(
      {.task = "log beta_0(0.5), non-reversible, " + name,
       .peer = "Spectra",
       .target = 2,
       .tolerance = twelve_digits},
      [&] { return log_perron_root(TimeAverage(Chain(P), f), 0.5).value; },
      [&] { return general_curve(P, f, {0.5}, single)[0]; });
  const std::vector<double> rs = tilts_up_to(1);
  compare(
      {.task = "50 values of log beta_0(r), non-reversible, " + name,
       .peer = "Spectra, extrapolated starts",
       .target = 2,
       .tolerance = P.rows() > 2000 ? 1e-7 : twelve_digits,
       .pairs = 3},
      [&] { return our_curve(P, f, rs); }, [&] { return general_curve(P, f, rs, curve); });
}

#endif

}  // namespace

int main() {
  const ByRows ising = test::ising_ring(16, 0.5);
  const VectorXd f = test::magnetisation(16);
#ifdef ERGODIC_HAVE_SPECTRA
  compare_on_ising(ising, f);
  // Both sides give the digits that the library promises. ARPACK was no faster on any row.
  compare_one_way("dense 100", test::random_dense(100, false), {4, 1e-10}, {3, 1e-10, 4});
  compare_one_way("dense 2,000", test::random_dense(2000, false), {4, 1e-9}, {3, 1e-10, 5});
  compare_one_way("random graph 1e5", ByRows(test::random_graph(100'000, 4, false)), {3, 1e-9},
                  {3, 1e-5, 3});
  compare_one_way("grid 100 x 100", ByRows(test::grid(100, 0.5)), {20, 1e-9}, {14, 2e-6, 3});
#endif
  compare(
      {.task = "`Perron` sample size, Ising 65,536", .peer = "our 50 values, r to 0.1"},
      [&] {
        return sample_size(Perron(TimeAverage(Chain(ising), f)),
                           {.deviation = 0.05, .risk = 1e-3, .side = Side::upper});
      },
      [&] { return our_curve(ising, f, tilts_up_to(0.1)); },
      // The rate function alone asks for 124,937 steps, and a prefactor adds little.
      [](std::int64_t length, const auto& /*curve*/) {
        return length >= 124'937 && length < 130'000;
      });
  return benchmark::exit_status();
}
