#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/chain/stationary.hpp>
#include <ergodic/linalg/eigenvalues/sliced_matrix.hpp>
#include <ergodic/linalg/eigenvalues/symmetric_eigenvalue.hpp>
#include <ergodic/linalg/map_entries.hpp>

// A chain in the coordinates v = sqrt(pi) f, where L2(pi) is ordinary Euclidean space.
namespace ergodic::detail {

/// Whether the entries can be had: a row of a small operator may cost a product.
template <Real Scalar>
[[nodiscard]] bool has_readable_rows(const Operator<Scalar>& matrix) {
  return matrix.lists_rows() || matrix.size() <= largest_made_dense;
}

/// The unit vector w = sqrt(pi), for an irreducible chain.
template <Real Scalar>
class RootLaw {
 public:
  explicit RootLaw(const ChainData<Scalar>& chain)
      : law_(stationary_law(chain)), values_(law_.probabilities.cwiseSqrt()) {
    for (Index x = 0; x < values_.size(); ++x) {
      if (law_.probabilities[x] < tiniest<Scalar>()) {
        values_[x] = sqrt(law_.weights[x]).narrow();
      }
    }
    const Scalar fastest = chain.exit().maxCoeff();
    const Scalar room = values_.minCoeff() * epsilon<Scalar>() * epsilon<Scalar>();
    in_range_ = room * std::min<Scalar>(fastest, 1 / fastest) > tiniest<Scalar>();
    if (in_range_) {
      inverses_ = values_.cwiseInverse();
    } else {
      for (const Wide<Scalar>& weight : law_.weights) {
        wide_.push_back(sqrt(weight));
      }
    }
  }

  [[nodiscard]] const StationaryLaw<Scalar>& law() const { return law_; }
  /// Entries below the scalar's range are zero.
  [[nodiscard]] const Vector<Scalar>& values() const { return values_; }
  /// Whether vectors may be multiplied and divided by w with no harm from underflow or overflow.
  [[nodiscard]] bool in_range() const { return in_range_; }
  /// Empty unless in range.
  [[nodiscard]] const Vector<Scalar>& inverses() const { return inverses_; }
  [[nodiscard]] Wide<Scalar> wide(Index x) const { return in_range_ ? values_[x] : wide_[x]; }

  /// rate w(x) / w(y), the entry (x, y) in these coordinates.
  [[nodiscard]] Scalar conjugate(Index x, Index y, const Scalar& rate) const {
    return in_range_ ? Scalar(values_[x] * inverses_[y] * rate)
                     : (wide_[x] / wide_[y] * rate).narrow();
  }

  /// rate pi(x) / pi(y), the entry (y, x) of the time reversal.
  [[nodiscard]] Scalar reversed(Index x, Index y, const Scalar& rate) const {
    return in_range_ ? conjugate(x, y, conjugate(x, y, rate))
                     : (law_.weights[x] / law_.weights[y] * rate).narrow();
  }

 private:
  const StationaryLaw<Scalar>& law_;
  Vector<Scalar> values_;
  Vector<Scalar> inverses_;
  WideVector<Scalar> wide_;
  bool in_range_ = false;
};

/// Products with A = diag(w) rates diag(1 / w) and with A', which is the time reversal. Each
/// borrows this object, may hold a copy of the matrix, and is for one thread at a time.
template <Real Scalar>
class ConjugateRates {
 public:
  explicit ConjugateRates(const ChainData<Scalar>& chain)
      : chain_(chain), root_(chain), reversible_(balance(chain).reversible) {
    if (!root_.in_range() && !has_readable_rows(chain.rates())) {
      fail<NotApplicable>(
          "the gaps of a chain given by products alone need the square root of every stationary "
          "probability to fit in the scalar; list each state's moves, or use a wider scalar");
    }
  }

  [[nodiscard]] const ChainData<Scalar>& chain() const { return chain_; }
  [[nodiscard]] const RootLaw<Scalar>& root() const { return root_; }
  /// Whether A is symmetric, entry by entry, up to the defect.
  [[nodiscard]] bool reversible() const { return reversible_; }
  [[nodiscard]] Scalar defect() const { return reversible_ ? balance(chain_).defect : Scalar(0); }

  [[nodiscard]] double work() const {
    const Operator<Scalar>& rates = chain_.rates();
    return static_cast<double>(rates.entries()) / (rates.dense() != nullptr ? 2 : 1) +
           4 * static_cast<double>(rates.size());
  }

  /// The error of either product, relative to the same product of absolute values.
  [[nodiscard]] Scalar relative_error() const {
    const Operator<Scalar>& rates = chain_.rates();
    Index terms = rates.widest_row();
    if (!reversible_ && rates.lists_rows() && rates.dense() == nullptr) {
      std::vector<int> counts(rates.size());
      for_each_entry(rates, [&](Index /*x*/, Index y, const Scalar& /*rate*/) {
        terms = std::max<Index>(terms, ++counts[y]);
      });
    }
    return (Scalar(terms) / 2 + 6) * epsilon<Scalar>() + defect();
  }

  [[nodiscard]] Product<Scalar> forward() const { return product(false); }
  [[nodiscard]] Product<Scalar> backward() const { return product(!reversible_); }

  /// (A + A') / 2.
  [[nodiscard]] Product<Scalar> symmetrized() const {
    if (reversible_) {
      return forward();
    }
    return [there = forward(), back = backward(), other = Vector<Scalar>()](
               const Vector<Scalar>& v, Vector<Scalar>& y) mutable {
      there(v, y);
      back(v, other);
      set_entries(y.data(), y.size(), [a = y.data(), b = other.data()](Index x) -> Scalar {
        return (a[x] + b[x]) / 2;
      });
    };
  }

  /// P* P without the product of two stays, which moves nothing: A' (A + stay) + stay A.
  [[nodiscard]] Product<Scalar> reversed_pair() const {
    const Product<Scalar> there = forward();
    return [there, back = reversible_ ? there : backward(), stay = chain_.stay().data(),
            moved = Vector<Scalar>(), sent = Vector<Scalar>(chain_.states())](
               const Vector<Scalar>& v, Vector<Scalar>& y) mutable {
      const auto add_stays = [stay](Vector<Scalar>& to, const Scalar* a, const Scalar* b) {
        set_entries(to.data(), to.size(), [=](Index x) -> Scalar { return a[x] + stay[x] * b[x]; });
      };
      there(v, moved);
      add_stays(sent, moved.data(), v.data());
      back(sent, y);
      add_stays(y, y.data(), moved.data());
    };
  }

  /// The row sums of the time reversal. They would be the exit rates if the law had no error.
  [[nodiscard]] Vector<Scalar> inflow() const {
    if (reversible_) {
      return chain_.exit();
    }
    Vector<Scalar> sums = Vector<Scalar>::Zero(chain_.states());
    if (root_.in_range()) {
      // The product passes through w^2, which would underflow unless w is lifted.
      const Scalar least = root_.values().minCoeff();
      const Vector<Scalar> lifted = root_.values() / least;
      through_rates(true)(lifted, sums);
      return sums.cwiseQuotient(lifted);
    }
    for_each_entry(chain_.rates(), [&](Index x, Index y, const Scalar& rate) {
      sums[y] += root_.reversed(x, y, rate);
    });
    return sums;
  }

 private:
  [[nodiscard]] Product<Scalar> product(bool transposed) const {
    const auto conjugate = [this](Index x, Index y, const Scalar& rate) {
      return root_.conjugate(x, y, rate);
    };
    if (const SparseRows<Scalar>* rates = chain_.rates().sparse()) {
      return sliced_product(*rates, conjugate, transposed);
    }
    if (root_.in_range()) {
      return through_rates(transposed);
    }
    return [matrix = map_entries(chain_.rates(), conjugate), transposed](const Vector<Scalar>& v,
                                                                         Vector<Scalar>& y) {
      transposed ? matrix->apply_transposed(v, y) : matrix->apply(v, y);
    };
  }

  /// With no copy, for a w that is in range.
  [[nodiscard]] Product<Scalar> through_rates(bool transposed) const {
    return [this, transposed, scaled = Vector<Scalar>()](const Vector<Scalar>& v,
                                                         Vector<Scalar>& y) mutable {
      multiply_entries(v, transposed ? root_.values() : root_.inverses(), scaled);
      transposed ? chain_.rates().apply_transposed(scaled, y) : chain_.rates().apply(scaled, y);
      multiply_entries(y, transposed ? root_.inverses() : root_.values(), y);
    };
  }

  const ChainData<Scalar>& chain_;
  RootLaw<Scalar> root_;
  bool reversible_;
};

}  // namespace ergodic::detail
