#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/chain/stationary.hpp>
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
  std::vector<Wide<Scalar>> wide_;
  bool in_range_ = false;
};

/// Products with A = diag(w) rates diag(1 / w) and with A', which is the time reversal. No matrix
/// is formed unless w is out of range. For one thread at a time.
template <Real Scalar>
class ConjugateRates {
 public:
  explicit ConjugateRates(const ChainData<Scalar>& chain)
      : chain_(chain), root_(chain), reversible_(balance(chain).reversible) {
    if (root_.in_range()) {
      return;
    }
    if (!has_readable_rows(chain.rates())) {
      fail<NotApplicable>(
          "the gaps of a chain given by products alone need the square root of every stationary "
          "probability to fit in the scalar; list each state's moves, or use a wider scalar");
    }
    stored_ = map_entries(chain.rates(), [&](Index x, Index y, const Scalar& rate) {
      return root_.conjugate(x, y, rate);
    });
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

  void apply(const Vector<Scalar>& v, Vector<Scalar>& y) const {
    if (stored_) {
      stored_->apply(v, y);
      return;
    }
    scaled_ = v.cwiseProduct(root_.inverses());
    chain_.rates().apply(scaled_, y);
    y = y.cwiseProduct(root_.values());
  }

  void apply_transposed(const Vector<Scalar>& v, Vector<Scalar>& y) const {
    if (reversible_) {
      apply(v, y);
    } else if (stored_) {
      stored_->apply_transposed(v, y);
    } else {
      scaled_ = v.cwiseProduct(root_.values());
      chain_.rates().apply_transposed(scaled_, y);
      y = y.cwiseProduct(root_.inverses());
    }
  }

  /// y = (A + A') v / 2.
  void apply_symmetrized(const Vector<Scalar>& v, Vector<Scalar>& y) const {
    if (reversible_) {
      apply(v, y);
    } else {
      there_and_back(v, y, nullptr);
      y = (y + back_) / 2;
    }
  }

  /// P* P v without the product of two stays, which moves nothing.
  void apply_reversed_pair(const Vector<Scalar>& v, Vector<Scalar>& y) const {
    const Vector<Scalar>& stay = chain_.stay();
    there_and_back(v, y, stay.data());
    y = back_ + stay.cwiseProduct(y);
  }

  /// The row sums of the time reversal. They would be the exit rates if the law had no error.
  [[nodiscard]] Vector<Scalar> inflow() const {
    if (reversible_) {
      return chain_.exit();
    }
    Vector<Scalar> sums = Vector<Scalar>::Zero(chain_.states());
    if (!stored_) {
      // The product passes through w^2, which would underflow unless w is lifted.
      const Scalar least = root_.values().minCoeff();
      const Vector<Scalar> lifted = root_.values() / least;
      apply_transposed(lifted, sums);
      return sums.cwiseQuotient(lifted);
    }
    for_each_entry(chain_.rates(), [&](Index x, Index y, const Scalar& rate) {
      sums[y] += root_.reversed(x, y, rate);
    });
    return sums;
  }

 private:
  /// Sets y to A v, and `back_` to A' v; or, given the stays, to A' (y + stay v). Stored rates are
  /// read once.
  void there_and_back(const Vector<Scalar>& v, Vector<Scalar>& y, const Scalar* stay) const {
    const auto sent = [&](Index x) -> Scalar {
      return stay != nullptr ? Scalar(y[x] + stay[x] * v[x]) : v[x];
    };
    const Operator<Scalar>& rates = chain_.rates();
    const Index n = v.size();
    if (stored_ || (rates.dense() == nullptr && rates.sparse() == nullptr)) {
      apply(v, y);
      between_.resize(n);
      for (Index x = 0; x < n; ++x) {
        between_[x] = sent(x);
      }
      apply_transposed(between_, back_);
      return;
    }
    const Scalar* w = root_.values().data();
    y.resize(n);
    const auto turn = [&](Index x, const Scalar& sum) -> Scalar {
      y[x] = sum * w[x];
      return sent(x) * w[x];
    };
    if (rates.dense() != nullptr) {
      scaled_ = v.cwiseProduct(root_.inverses());
      back_.setZero(n);
      for (Index x = 0; x < n; ++x) {
        const Scalar* row = rates.dense()->data() + x * n;
        add_multiple<Scalar>(back_.data(), turn(x, dot(row, scaled_.data(), n)), row, n);
      }
      back_ = back_.cwiseProduct(root_.inverses());
    } else {
      sweep_pairs(*rates.sparse(), v, stay == nullptr, turn);
    }
  }

  /// What the two products need of a state lies side by side, so that an entry costs one trip to
  /// memory, and the trips of later rows are started early. When `turn` ignores the row's sum, one
  /// loop serves both.
  template <class Turn>
  void sweep_pairs(const SparseRows<Scalar>& rates, const Vector<Scalar>& v, bool ignores_sum,
                   const Turn& turn) const {
    constexpr int lead = 32;
    const Index n = v.size();
    const Scalar* inverse = root_.inverses().data();
    const Scalar* values = rates.valuePtr();
    const int* columns = rates.innerIndexPtr();
    const int* starts = rates.outerIndexPtr();
    const int last_led = starts[n] - 1 - lead;
    between_.resize(2 * n);
    Scalar* pairs = between_.data();
    for (Index x = 0; x < n; ++x) {
      pairs[2 * x] = v[x] * inverse[x];
      pairs[2 * x + 1] = 0;
    }
    for (Index x = 0; x < n; ++x) {
      Scalar sum(0);
      const Scalar early = ignores_sum ? turn(x, sum) : Scalar(0);
      for (int k = starts[x]; k < starts[x + 1]; ++k) {
        prefetch(pairs + 2 * Index{columns[std::min(k, last_led) + lead]});
        Scalar* pair = pairs + 2 * Index{columns[k]};
        const Scalar rate = values[k];
        sum += rate * pair[0];
        pair[1] += rate * early;
      }
      const Scalar late = turn(x, sum);
      for (int k = starts[x]; !ignores_sum && k < starts[x + 1]; ++k) {
        pairs[2 * Index{columns[k]} + 1] += values[k] * late;
      }
    }
    back_.resize(n);
    for (Index x = 0; x < n; ++x) {
      back_[x] = pairs[2 * x + 1] * inverse[x];
    }
  }

  const ChainData<Scalar>& chain_;
  RootLaw<Scalar> root_;
  bool reversible_;
  SharedOperator<Scalar> stored_;
  mutable Vector<Scalar> scaled_;
  mutable Vector<Scalar> between_;
  mutable Vector<Scalar> back_;
};

}  // namespace ergodic::detail
