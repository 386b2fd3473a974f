#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include <ergodic/chain/gap/dense_conjugate.hpp>
#include <ergodic/linalg/eigenvalues/symmetric_eigenvalue.hpp>

namespace ergodic::detail {

/// The most entries of a sparse matrix that is built only to be eliminated.
inline constexpr int most_stored_entries = 24'000'000;

/// The two ways to make a reversible chain from P and its time reversal P*.
enum class Reversibilization {
  additive,       ///< (P + P*) / 2, which is P for a reversible chain.
  multiplicative  ///< P* P.
};

/// The form sum of pi(x) J(x, y) (f(x) - f(y))^2 / 2, where J holds the rates of a
/// reversibilization. Its matrix in the coordinates sqrt(pi) f is a symmetric Laplacian S with null
/// vector w, and the gap is the next eigenvalue. No entry of J or of the diagonal is a difference.
template <Real Scalar>
class DirichletForm {
 public:
  /// The chain is irreducible, has two states or more, and is borrowed.
  DirichletForm(const ChainData<Scalar>& chain, Reversibilization kind)
      : rates_(chain),
        additive_(kind == Reversibilization::additive),
        product_error_(rates_.relative_error()),
        exit_(rates_.inflow()) {
    if (additive_) {
      exit_ = exit_ / 2 + chain.exit() / 2;
    } else {
      exit_ += chain.stay().cwiseProduct(chain.exit());
    }
    fastest_ = exit_.maxCoeff();
    if (!is_finite<Scalar>(4 * Scalar(size()) * fastest_)) {
      fail("the exit rate ", fastest_,
           " is too near overflow for a gap; use a shorter unit of time");
    }
    // The gap is at most the mean of the other eigenvalues, and for P* P at most its largest row
    // sum. A shift far over the spectrum would cost steps, since rounding keeps bringing w back.
    shift_ = accurate_sum(exit_.data(), size()) / Scalar(size() - 1);
    Scalar highest(0);
    for (Index x = 0; x < size() && !additive_; ++x) {
      highest = std::max<Scalar>(highest, exit_[x] + chain.stay()[x] * chain.stay()[x]);
    }
    shift_ = additive_ ? shift_ : std::min(shift_, highest);
    const Scalar margin =
        std::min<Scalar>(8 * product_error_ + 64 * epsilon<Scalar>(), Scalar(0.0625));
    shift_ += margin * shift_ + underflow();
  }

  [[nodiscard]] Index size() const { return chain().states(); }
  [[nodiscard]] const ChainData<Scalar>& chain() const { return rates_.chain(); }
  [[nodiscard]] const ConjugateRates<Scalar>& rates() const { return rates_; }
  [[nodiscard]] bool additive() const { return additive_; }
  [[nodiscard]] const RootLaw<Scalar>& root() const { return rates_.root(); }

  /// At least the norm of S, with w moved up to the mean of the other eigenvalues.
  [[nodiscard]] Scalar norm() const { return Scalar(2.25) * fastest_ + underflow(); }

  /// How far each stored rate may be from one in exact balance, relatively.
  [[nodiscard]] Scalar defect() const {
    if (additive_) {
      return rates_.reversible() ? rates_.defect() : 12 * epsilon<Scalar>();
    }
    return 2 * product_error_;
  }

  /// The most that underflow in J or in S can move an eigenvalue.
  [[nodiscard]] Scalar underflow() const {
    using std::sqrt;
    Scalar lost = Scalar(size()) * tiniest<Scalar>();
    if (is_own_chain()) {
      return lost;
    }
    // A lost rate is magnified by w(x) / w(y), but only up to the mean of it and its reverse.
    return Scalar(size()) *
           std::min<Scalar>(lost / root().values().minCoeff(), sqrt(lost) * sqrt(fastest_) + lost);
  }

  /// -S - shift w w', whose top eigenvalue is minus the gap. It borrows this form.
  [[nodiscard]] SymmetricMap<Scalar> map() const {
    const Scalar relative = (additive_ ? 2 : 4) * product_error_ + 20 * epsilon<Scalar>();
    const auto apply = [this, jumps = additive_ ? rates_.symmetrized() : rates_.reversed_pair()](
                           const Vector<Scalar>& v, Vector<Scalar>& y) {
      jumps(v, y);
      subtract_rest(v, y);
    };
    return {size(), apply, norm(),
            relative * fastest_ + dot_error<Scalar>(size()) * shift_ + underflow(),
            rates_.work() * (is_own_chain() ? 1 : 2)};
  }

  /// Whether `dense` gives quicker products than `map`.
  [[nodiscard]] bool prefers_dense() const {
    return additive_ && chain().rates().dense() != nullptr;
  }

  /// Whether `dense` is made straight from a dense chain, with no need of J.
  [[nodiscard]] bool is_direct() const {
    return chain().rates().dense() != nullptr && root().in_range();
  }

  /// How far `dense` and the matrix from `stored` may be from the exact one.
  [[nodiscard]] Scalar forming_error() const {
    const Scalar inflow_error = is_direct() && !is_own_chain() ? product_error_ : Scalar(0);
    return (2 * defect() + inflow_error + 32 * epsilon<Scalar>()) * fastest_ + underflow();
  }

  /// The matrix of `map`, which needs `stored` unless the form is direct. It borrows this form.
  [[nodiscard]] DenseSymmetric<Scalar> dense() const {
    return {size(), 2 * fastest_ + shift_ + underflow(),
            [this](Strided<Scalar> block) { fill(block); }};
  }

  /// Completes a product of `map` with the diagonal and the shift.
  void subtract_rest(const Vector<Scalar>& v, Vector<Scalar>& y) const {
    const Scalar along = shift_ * accurate_dot(root().values(), v);
    set_entries(
        y.data(), size(),
        [along, y = y.data(), v = v.data(), exit = exit_.data(), w = root().values().data()](
            Index x) -> Scalar { return y[x] - (exit[x] * v[x] + along * w[x]); });
  }

  /// J as a stored chain, or null if it would take too much memory.
  [[nodiscard]] const ChainData<Scalar>* stored() const {
    const Operator<Scalar>& rates = chain().rates();
    if (is_own_chain() && rates.stored()) {
      return &chain();
    }
    if (!stored_ && can_be_stored()) {
      const bool full = rates.dense() != nullptr ||
                        (size() <= largest_made_dense && stored_entries() > std::pow(size(), 2));
      stored_ = std::make_unique<ChainData<Scalar>>(Time::continuous,
                                                    full ? dense_jumps() : sparse_jumps(),
                                                    Vector<Scalar>(), chain().monitor());
    }
    return stored_.get();
  }

  /// About the entries of J, before repeated ones are merged.
  [[nodiscard]] double stored_entries() const {
    const Operator<Scalar>& rates = chain().rates();
    if (additive_ || rates.dense() != nullptr) {
      return static_cast<double>(rates.entries());
    }
    if (!pairs_) {
      double pairs = 0;
      RowBuffer<Scalar> buffer;
      for (Index x = 0; x < size(); ++x) {
        const auto moves = static_cast<double>(rates.row(x, buffer).size());
        pairs += moves * (moves + 1);
      }
      pairs_ = pairs;
    }
    return *pairs_;
  }

  [[nodiscard]] bool can_be_stored() const {
    const Operator<Scalar>& rates = chain().rates();
    return rates.dense() != nullptr || (additive_ && rates.sparse() != nullptr) ||
           size() <= largest_made_dense ||
           (rates.lists_rows() && stored_entries() < most_stored_entries);
  }

  /// A guess at the largest dense block in the elimination of J. A step of P* P is two of P.
  [[nodiscard]] Index front_size() const {
    if (chain().rates().sparse() != nullptr) {
      return std::min(size(), rough_front_size(chain().rates()) * (additive_ ? 1 : 2));
    }
    return chain().rates().dense() != nullptr ? size() : rough_front_size(stored()->rates());
  }

 private:
  [[nodiscard]] bool is_own_chain() const { return additive_ && rates_.reversible(); }

  void fill(Strided<Scalar> block) const {
    if (is_direct()) {
      additive_ ? fill_symmetrized(rates_, block) : fill_reversed_pair(rates_, block);
    }
    RowBuffer<Scalar> buffer;
    const Vector<Scalar>& w = root().values();
    for (Index x = 0; x < size(); ++x) {
      Scalar* row = block.row(x);
      if (!is_direct()) {
        std::fill_n(row + x, size() - x, Scalar(0));
        for_each_entry(stored()->rates().row(x, buffer), [&](Index y, const Scalar& rate) {
          if (y > x) {
            row[y] = root().conjugate(x, y, rate);
          }
        });
      }
      add_multiple<Scalar>(row + x, -shift_ * w[x], w.data() + x, size() - x);
      row[x] -= (is_direct() ? exit_ : stored()->exit())[x];
    }
  }

  /// Calls `visit(y, rate)` on row x of P, with its stay.
  template <class Visit>
  void for_each_move(Index x, const Row<Scalar>& row, const Visit& visit) const {
    for_each_entry(row, visit);
    if (chain().stay()[x] != 0) {
      visit(x, chain().stay()[x]);
    }
  }

  [[nodiscard]] SharedOperator<Scalar> sparse_jumps() const {
    RowBuffer<Scalar> buffer;
    const auto list = [&](auto add) {
      for (Index x = 0; x < size(); ++x) {
        const Row<Scalar> row = chain().rates().row(x, buffer);
        if (is_own_chain()) {
          for_each_entry(row, [&](Index y, const Scalar& rate) { add(x, y, rate); });
        } else if (additive_) {
          for_each_entry(row, [&](Index y, const Scalar& rate) {
            add(x, y, rate / 2);
            add(y, x, root().reversed(x, y, rate) / 2);
          });
        } else {
          for_each_move(x, row, [&](Index y, const Scalar& first) {
            const Scalar back = root().reversed(x, y, first);
            for_each_move(x, row, [&](Index z, const Scalar& second) {
              if (z != y) {
                add(y, z, back * second);
              }
            });
          });
        }
      }
    };
    return std::make_shared<SparseOperator<Scalar>>(
        sparse_from_entries<Scalar>(size(), size(), list));
  }

  [[nodiscard]] SharedOperator<Scalar> dense_jumps() const {
    RowMatrix<Scalar> copy;
    if (chain().rates().dense() == nullptr || !additive_) {
      copy.setZero(size(), size());
      RowBuffer<Scalar> buffer;
      for (Index x = 0; x < size(); ++x) {
        for_each_move(x, chain().rates().row(x, buffer),
                      [&](Index y, const Scalar& rate) { copy(x, y) = rate; });
      }
    }
    const RowMatrix<Scalar>& forward = copy.size() > 0 ? copy : *chain().rates().dense();
    RowMatrix<Scalar> jumps(size(), size());
    constexpr Index band = 16;
    for (Index top = 0; top < size(); top += band) {
      for (Index x = 0; x < size(); ++x) {
        for (Index y = top; y < std::min(top + band, size()); ++y) {
          jumps(y, x) = root().reversed(x, y, forward(x, y));
        }
      }
    }
    if (additive_) {
      jumps = (jumps + forward) / 2;
    } else {
      const RowMatrix<Scalar> backward = std::move(jumps);
      multiply(backward, forward, jumps);
    }
    jumps.diagonal().setZero();
    return std::make_shared<DenseOperator<Scalar>>(std::move(jumps));
  }

  ConjugateRates<Scalar> rates_;
  bool additive_;
  Scalar product_error_;
  Vector<Scalar> exit_;  // The row sums of J, with any moves from a state to itself.
  Scalar fastest_{};
  Scalar shift_{};
  mutable std::unique_ptr<ChainData<Scalar>> stored_;
  mutable std::optional<double> pairs_;
};

}  // namespace ergodic::detail
