#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/linalg/elimination.hpp>
#include <ergodic/linalg/perron/perron_matrix.hpp>

namespace ergodic::detail {

/// Solves (diag - rates) y = b for positive vectors of any range. It works in plain scalars until
/// one of them would leave its range. The rates are borrowed.
template <Real Scalar>
class Resolvent {
 public:
  /// `log_range` is the span that the solutions' logarithms are expected to have, or less.
  Resolvent(EliminationPlan plan, const Operator<Scalar>& rates, WideVector<Scalar> diagonal,
            Pivots pivots, const Monitor& monitor, const Scalar& log_range = Scalar(0))
      : plan_(std::move(plan)),
        rates_(rates),
        diagonal_(std::move(diagonal)),
        pivots_(pivots),
        monitor_(monitor) {
    std::vector<Scalar> plain(diagonal_.size());
    bool fits = log_range < plain_log_range<Scalar>();
    for (std::size_t x = 0; x < plain.size(); ++x) {
      plain[x] = diagonal_[x].narrow();
      fits = fits && (plain[x] == 0 ? diagonal_[x] == Wide<Scalar>() : within_range(plain[x]));
    }
    if (fits) {
      plain_.emplace(plan_, rates_, plain, EliminationOptions{pivots_}, monitor_);
      // An underflow of a product in the factors shows in the solutions, but an overflow may pass
      // for a pivot that is not positive.
      const std::vector<Scalar>& found = plain_->pivots();
      const auto first_bad = std::find_if_not(found.begin(), found.end(),
                                              [](const Scalar& pivot) { return pivot > 0; });
      positive_ = first_bad == found.end();
      fits = positive_ || (is_finite(*first_bad) && pivots_ == Pivots::diagonal);
    }
    if (!fits) {
      widen();
    }
  }

  /// Whether every pivot is positive, which says that the inverse has no negative entry.
  [[nodiscard]] bool positive() const { return positive_; }

  void solve(WideVector<Scalar>& b, bool transposed = false) {
    if (plain_ && solve_plain(b, transposed)) {
      return;
    }
    if (plain_) {
      widen();
    }
    transposed ? wide_->solve_transposed(b) : wide_->solve(b);
  }

 private:
  /// Within the cube root of the scalar's range, so that no underflow on the way can matter.
  [[nodiscard]] bool within_range(const Scalar& value) const {
    using std::abs;
    return abs(value) > least_ && abs(value) * least_ < 1;
  }

  void widen() {
    plain_.reset();
    wide_.emplace(plan_, rates_, diagonal_, EliminationOptions{pivots_}, monitor_);
    positive_ = std::all_of(wide_->pivots().begin(), wide_->pivots().end(),
                            [](const Wide<Scalar>& pivot) { return pivot > Wide<Scalar>(); });
  }

  [[nodiscard]] bool solve_plain(WideVector<Scalar>& b, bool transposed) const {
    const Wide<Scalar> top = *std::max_element(b.begin(), b.end());
    std::vector<Scalar> y(b.size());
    for (std::size_t x = 0; x < y.size(); ++x) {
      y[x] = (b[x] / top).narrow();
    }
    transposed ? plain_->solve_transposed(y) : plain_->solve(y);
    if (!std::all_of(y.begin(), y.end(),
                     [&](const Scalar& entry) { return within_range(entry); })) {
      return false;
    }
    for (std::size_t x = 0; x < y.size(); ++x) {
      b[x] = top * y[x];
    }
    return true;
  }

  [[nodiscard]] static Scalar least_plain() {
    using std::exp;
    return exp(-plain_log_range<Scalar>() * 3 / 5);
  }

  EliminationPlan plan_;
  const Operator<Scalar>& rates_;
  WideVector<Scalar> diagonal_;
  Pivots pivots_;
  const Monitor& monitor_;
  Scalar least_ = least_plain();
  std::optional<Elimination<Scalar>> plain_;
  std::optional<Elimination<Wide<Scalar>>> wide_;
  bool positive_ = false;
};

template <Real Scalar>
[[nodiscard]] const EliminationPlan& elimination_plan(const PerronMatrix<Scalar>& matrix) {
  return matrix.memo.get([&] { return EliminationPlan(matrix.rates); });
}

/// The diagonal D for which B g = e^rate g, or B g = rate g, reads (D - rates) g = 0.
template <Real Scalar>
[[nodiscard]] WideVector<Scalar> shifted_diagonal(const PerronMatrix<Scalar>& matrix,
                                                  const Vector<Scalar>& potential,
                                                  const Scalar& rate) {
  using std::expm1;
  WideVector<Scalar> diagonal(matrix.size());
  for (Index x = 0; x < matrix.size(); ++x) {
    const Scalar excess = rate - potential[x];
    const Scalar out = matrix.exit[x] + matrix.leak_at(x);
    if (!matrix.discrete()) {
      diagonal[x] = Scalar(excess + out);
    } else if (2 * out < 1 && excess < 1) {
      diagonal[x] = Scalar(expm1(excess) + out);
    } else {
      diagonal[x] = Wide<Scalar>::from_log(excess) - matrix.stay[x];
    }
  }
  return diagonal;
}

}  // namespace ergodic::detail
