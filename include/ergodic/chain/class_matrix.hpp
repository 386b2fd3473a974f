#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/chain/mode.hpp>
#include <ergodic/chain/stationary.hpp>
#include <ergodic/chain/structure.hpp>
#include <ergodic/linalg/eigenvalues/sliced_matrix.hpp>
#include <ergodic/linalg/eigenvalues/vector_passes.hpp>
#include <ergodic/linalg/elimination.hpp>
#include <ergodic/linalg/equilibration.hpp>

namespace ergodic::detail {

/// The diagonal block of L on one class of two states or more, in the basis where the class's own
/// stationary law is the inner product. There a reversible block is symmetric and any other is a
/// contraction, however far from normal the user's matrix is.
template <Real Scalar>
class ClassMatrix {
 public:
  /// Borrows the chain.
  ClassMatrix(const ChainData<Scalar>& chain, int index) : inner_(&chain) {
    const Structure& parts = structure(chain);
    const std::vector<Index>& states = parts.classes[index].states;
    leak_.setZero(static_cast<Index>(states.size()));
    if (parts.irreducible()) {
      return;
    }
    Vector<Scalar> stay(size());
    RowBuffer<Scalar> buffer;
    SparseRows<Scalar> rates =
        sparse_from_rows<Scalar>(size(), size(), size(), [&](Index i, auto add) {
          stay[i] = chain.stay()[states[i]];
          for_each_entry(chain.rates().row(states[i], buffer), [&](Index y, const Scalar& rate) {
            if (parts.class_of[y] == index) {
              add(parts.place[y], rate);
            } else {
              leak_[i] += rate;
            }
          });
        });
    owned_ = std::make_shared<const ChainData<Scalar>>(
        chain.time(), std::make_shared<SparseOperator<Scalar>>(std::move(rates)), std::move(stay),
        chain.monitor());
    inner_ = owned_.get();
  }

  /// The moves within the class.
  [[nodiscard]] const ChainData<Scalar>& inner() const { return *inner_; }
  /// The rate of leaving the class from each state.
  [[nodiscard]] const Vector<Scalar>& leak() const { return leak_; }
  [[nodiscard]] Index size() const { return leak_.size(); }
  /// The largest diagonal entry of L.
  [[nodiscard]] Scalar scale() const { return (inner_->exit() + leak_).maxCoeff(); }
  [[nodiscard]] bool symmetric() const {
    return inner_->rates().lists_rows() && balance(*inner_).reversible;
  }

  /// The usual basis: the root of the class's stationary law. Empty if its rows are not known.
  [[nodiscard]] WideVector<Scalar> root_weights() const {
    if (!inner_->rates().lists_rows()) {
      return {};
    }
    WideVector<Scalar> roots = stationary_law(*inner_).weights;
    for (Wide<Scalar>& weight : roots) {
      weight = sqrt(weight);
    }
    return roots;
  }

  /// The product with I - L / `divisor`, in a diagonal basis unless that is empty.
  [[nodiscard]] Product<Scalar> step(const Scalar& divisor, const WideVector<Scalar>& basis) const {
    const SharedOperator<Scalar> similar =
        basis.empty() ? nullptr : in_basis(inner_->rates(), basis);
    const Operator<Scalar>& rates = similar ? *similar : inner_->rates();
    Product<Scalar> moves = [&rates, similar](const Vector<Scalar>& x, Vector<Scalar>& y) {
      rates.apply(x, y);
    };
    if (rates.sparse() != nullptr) {
      moves = sliced_product(*rates.sparse(),
                             [](Index, Index, const Scalar& rate) -> Scalar { return rate; });
    }
    return [moves, divisor, exit = Vector<Scalar>(inner_->exit() + leak_)](const Vector<Scalar>& x,
                                                                           Vector<Scalar>& y) {
      moves(x, y);
      set_entries(y.data(), y.size(),
                  [divisor, x = x.data(), y = y.data(), exit = exit.data()](Index i) -> Scalar {
                    return x[i] + (y[i] - exit[i] * x[i]) / divisor;
                  });
    };
  }

  /// The same with the eigenvalue 1 moved to 0, for a closed class in a basis near the usual one.
  [[nodiscard]] Product<Scalar> deflated_step(const Scalar& divisor,
                                              const WideVector<Scalar>& basis) const {
    const WideVector<Scalar>& law = stationary_law(*inner_).weights;
    Vector<Scalar> left(size());
    Vector<Scalar> right(size());
    for (Index i = 0; i < size(); ++i) {
      left[i] = (law[i] / basis[i]).narrow();
      right[i] = basis[i].narrow();
    }
    return [whole = step(divisor, basis), left, right](const Vector<Scalar>& x, Vector<Scalar>& y) {
      whole(x, y);
      add_multiple<Scalar>(y.data(), -dot(left.data(), x.data(), x.size()), right.data(), x.size());
    };
  }

  /// The product with shift (L + shift)^-1, or with I + P for L at the bottom end; empty if the
  /// factors do not fit. No entry of the inverse comes from a subtraction, so its error is a few
  /// roundings however small the shift is.
  [[nodiscard]] Product<Scalar> resolvent(End end, const Scalar& shift) const {
    using std::sqrt;
    if (!inner_->rates().stored()) {
      return {};
    }
    const SharedOperator<Scalar> cover = end == End::bottom ? two_sheets() : nullptr;
    const Operator<Scalar>& rates = cover ? *cover : inner_->rates();
    const EliminationPlan plan(rates, -1, Search::thorough);
    if (!plan.affordable()) {
      return {};
    }
    const WideVector<Scalar> roots = root_weights();
    const Scalar small = sqrt(sqrt(tiniest<Scalar>()));
    const bool in_range = *std::min_element(roots.begin(), roots.end()) > small && shift > small;
    return in_range ? resolvent_in<Scalar>(plan, rates, roots, shift)
                    : resolvent_in<Wide<Scalar>>(plan, rates, roots, shift);
  }

 private:
  /// Two copies of the class, between which every step crosses. On functions of opposite sign on
  /// the two copies, the L of this chain is I + P.
  [[nodiscard]] SharedOperator<Scalar> two_sheets() const {
    const Index n = size();
    const SparseRows<Scalar> steps = with_diagonal(inner_->rates(), inner_->stay());
    return std::make_shared<SparseOperator<Scalar>>(
        sparse_from_rows<Scalar>(2 * n, 2 * n, 2 * steps.nonZeros(), [&](Index x, auto add) {
          for_each_entry(row_of(steps, x % n),
                         [&](Index y, const Scalar& chance) { add(x < n ? y + n : y, chance); });
        }));
  }

  template <class Number>
  [[nodiscard]] Product<Scalar> resolvent_in(const EliminationPlan& plan,
                                             const Operator<Scalar>& rates,
                                             const WideVector<Scalar>& wide_roots,
                                             const Scalar& shift) const {
    const Index n = size();
    const Index sheets = rates.size() / n;
    std::vector<Scalar> row_sums(rates.size());
    std::vector<Number> roots(rates.size());
    for (Index x = 0; x < rates.size(); ++x) {
      row_sums[x] = leak_[x % n] + shift;
      const Wide<Scalar> root = x < n ? wide_roots[x] : -wide_roots[x - n];
      if constexpr (Real<Number>) {
        roots[x] = root.narrow();
      } else {
        roots[x] = root;
      }
    }
    const auto factors = std::make_shared<const Elimination<Number>>(
        plan, rates, row_sums, EliminationOptions{}, inner_->monitor());
    return [factors, roots, n, weight = Scalar(shift / Scalar(sheets))](const Vector<Scalar>& x,
                                                                        Vector<Scalar>& y) {
      const auto states = static_cast<Index>(roots.size());
      std::vector<Number> work(states);
      for (Index i = 0; i < states; ++i) {
        work[i] = Number(x[i % n]) * weight / roots[i];
      }
      factors->solve(work);
      y.setZero(n);
      for (Index i = 0; i < states; ++i) {
        y[i % n] += narrow(Number(work[i] * roots[i]));
      }
    };
  }

  SharedChain<Scalar> owned_;
  const ChainData<Scalar>* inner_;
  Vector<Scalar> leak_;
};

}  // namespace ergodic::detail
