#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include <ergodic/chain/data.hpp>
#include <ergodic/linalg/eigenvalues/tridiagonal.hpp>
#include <ergodic/linalg/elimination/front_elimination.hpp>

// The spectral gap of a chain with a few states, with no allocation.
namespace ergodic::detail {

template <Real Scalar>
class SmallGap {
 public:
  static constexpr Index most_states = 16;

  /// Nothing if the chain is reducible, or so slow that rounding relative to its fastest rate
  /// would spoil the relative `width`.
  [[nodiscard]] static std::optional<Enclosure<Scalar>> find(const ChainData<Scalar>& chain,
                                                             const Scalar& width) {
    const Index n = chain.states();
    if (n < 2 || n > most_states || !chain.rates().lists_rows()) {
      return std::nullopt;
    }
    const Scalar fastest = *std::max_element(chain.exit().data(), chain.exit().data() + n);
    SmallGap work(n);
    if (!(fastest > tiniest<Scalar>() / epsilon<Scalar>() && fastest < 1 / tiniest<Scalar>()) ||
        !work.find_law(chain, 1 / fastest)) {
      return std::nullopt;
    }
    work.symmetrize(chain, 1 / fastest);
    work.tridiagonalize();
    const std::span<const TridiagonalRow<Scalar>> rows(work.rows_.data(), n);
    // The law's error, then that of the reflections (docs/proofs/gaps.md).
    const Scalar error = Scalar(n * n * (8 * n + 128)) * epsilon<Scalar>();
    const auto gap = least_root<Scalar>(n, 0, 1, width / 64, 0, pivot_sums(rows));
    if (!gap || !(gap->width() + 2 * error <= width * gap->value / 2)) {
      return std::nullopt;
    }
    return Enclosure<Scalar>{(gap->lower - error) * fastest, gap->value * fastest,
                             (gap->upper + error) * fastest};
  }

 private:
  using Square = std::array<Scalar, most_states*(most_states + 1)>;
  using Column = std::array<Scalar, most_states>;

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): written before it is read.
  explicit SmallGap(Index states) : n_(states) {}

  [[nodiscard]] Scalar* row(Square& square, Index x) const { return square.data() + x * (n_ + 1); }

  /// By elimination without subtraction. False unless the law is positive and far from underflow.
  [[gnu::flatten]] bool find_law(const ChainData<Scalar>& chain, const Scalar& scale) {
    std::fill_n(rates_.data(), n_ * (n_ + 1), Scalar(0));
    RowBuffer<Scalar> buffer;
    for (Index x = 0; x < n_; ++x) {
      scatter(chain.rates().row(x, buffer), scale, row(rates_, x));
    }
    std::copy_n(rates_.data(), n_ * (n_ + 1), matrix_.data());
    Column pivots;
    FrontElimination<Scalar>(matrix_.data(), n_, pivots.data(), {}, [](double /*flops*/) {
    }).eliminate(n_);
    const Scalar least = epsilon<Scalar>();
    total_ = law_[n_ - 1] = 1;
    for (Index y = n_ - 2; y >= 0; --y) {
      Scalar inflow(0);
      for (Index x = n_ - 1; x > y; --x) {
        inflow += law_[x] * row(matrix_, x)[y];
      }
      law_[y] = inflow * (1 / pivots[y]);
      if (!(pivots[y] > least && law_[y] > least && law_[y] * least < 1)) {
        return false;
      }
      total_ += law_[y];
    }
    return true;
  }

  /// The lower triangle of -S - 2 w w', where S is as in `DirichletForm` and has norm 2 at most.
  void symmetrize(const ChainData<Scalar>& chain, const Scalar& scale) {
    using std::sqrt;
    Column root;
    Column half_inverse;
    for (Index x = 0; x < n_; ++x) {
      root[x] = sqrt(law_[x]);
      half_inverse[x] = Scalar(0.5) / root[x];
      const Scalar lift = 2 / total_ * root[x];
      for (Index y = 0; y <= x; ++y) {
        row(matrix_, x)[y] = root[x] * half_inverse[y] * row(rates_, x)[y] +
                             root[y] * half_inverse[x] * row(rates_, y)[x] - lift * root[y];
      }
      row(matrix_, x)[x] -= chain.exit()[x] * scale;
    }
  }

  /// Householder's reflections, each of which clears the last row that is left.
  void tridiagonalize() {
    using std::sqrt;
    rows_[n_ - 1].coupling = 0;
    for (Index m = n_ - 1; m > 0; --m) {
      Scalar* v = row(matrix_, m);
      rows_[m].diagonal = v[m];
      Scalar squares(0);
      for (Index j = 0; j < m; ++j) {
        squares += v[j] * v[j];
      }
      const Scalar length = rows_[m - 1].coupling = sqrt(squares);
      if (m > 1 && length > epsilon<Scalar>()) {
        const Scalar reach = v[m - 1] < 0 ? -length : length;
        const Scalar weight = 1 / (squares + reach * v[m - 1]);
        v[m - 1] += reach;
        reflect(m, v, weight);
      }
    }
    rows_[0].diagonal = matrix_[0];
  }

  /// Multiplies the leading block of m rows by I - weight v v' on both sides.
  void reflect(Index m, const Scalar* v, const Scalar& weight) {
    Column image;
    for (Index i = 0; i < m; ++i) {
      const Scalar* entries = row(matrix_, i);
      Scalar sum = entries[i] * v[i];
      for (Index j = 0; j < i; ++j) {
        sum += entries[j] * v[j];
        image[j] += entries[j] * v[i];
      }
      image[i] = sum;
    }
    Scalar along(0);
    for (Index i = 0; i < m; ++i) {
      along += image[i] * v[i];
    }
    along *= weight / 2;
    for (Index i = 0; i < m; ++i) {
      image[i] = weight * (image[i] - along * v[i]);
      Scalar* entries = row(matrix_, i);
      for (Index j = 0; j <= i; ++j) {
        entries[j] -= v[i] * image[j] + image[i] * v[j];
      }
    }
  }

  Index n_;
  Square rates_;  // In units of the fastest exit rate.
  Square matrix_;
  Column law_;
  Scalar total_;
  std::array<TridiagonalRow<Scalar>, most_states> rows_;
};

}  // namespace ergodic::detail
