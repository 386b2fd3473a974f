#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <ergodic/chain/gap/conjugate.hpp>
#include <ergodic/linalg/eigenvalues/symmetric_eigenvalue.hpp>
#include <ergodic/linalg/elimination.hpp>

namespace ergodic::detail {

/// Green's operator G: the inverse of diag(exit) - rates on centred functions, in the coordinates
/// sqrt(pi) f. It is the inverse X for the chain killed at its likeliest state, projected away from
/// w on both sides. X comes from elimination without subtraction, so it is accurate in every entry,
/// and the norm of G keeps its digits however small the gap. Both are divided by a bound on the
/// norm of X, so that nothing overflows.
template <Real Scalar>
class Green {
 public:
  /// What is known of the rates.
  struct Rates {
    const Operator<Scalar>& matrix;
    bool reversible = false;
    Scalar defect{0};     ///< The relative error of each.
    Scalar underflow{0};  ///< The norm of what they lost to underflow.
  };

  /// The plan ends at the likeliest state. The law is borrowed.
  Green(const EliminationPlan& plan, const Rates& rates, const RootLaw<Scalar>& root,
        const Monitor& monitor)
      : root_(root), monitor_(monitor), size_(rates.matrix.size()) {
    const auto n = static_cast<Scalar>(size_);
    error_ = (24 * n + Scalar(plan.entries()) / 2) * epsilon<Scalar>();
    work_ = static_cast<double>(plan.entries() + 40 * size_);
    const std::vector<Scalar> sums(size_);
    const Vector<Scalar>& law = root.law().probabilities;
    // An underflow misplaces a flow of at most the tiniest scalar.
    const Scalar underflow = n * n * n * tiniest<Scalar>() / law.minCoeff();
    if (underflow < epsilon<Scalar>()) {
      const SharedOperator<Scalar> flows = map_entries(
          rates.matrix, [&](Index x, Index /*y*/, const Scalar& rate) { return law[x] * rate; });
      flows_.emplace(plan, *flows, sums, EliminationOptions{.symmetric = rates.reversible},
                     monitor);
      const std::vector<Scalar>& pivots = flows_->pivots();
      if (std::count(pivots.begin(), pivots.end(), Scalar(0)) == 1 && measure(rates.reversible)) {
        const Scalar fastest = *std::max_element(pivots.begin(), pivots.end());
        if (norm_.narrow() * underflow * std::max<Scalar>(fastest, 1) < epsilon<Scalar>()) {
          error_ += rates.reversible ? Scalar(2 * rates.defect) : Scalar(0);
          return;
        }
      }
      flows_.reset();
    }
    if (rates.matrix.dense() == nullptr && plan.entries() > EliminationPlan::most_entries) {
      error_ = infinity<Scalar>();  // Only symmetric factors fit.
      return;
    }
    wide_.emplace(plan, rates.matrix, sums, EliminationOptions{}, monitor);
    const WideVector<Scalar>& pivots = wide_->pivots();
    work_ *= 10;
    const bool connected = std::count(pivots.begin(), pivots.end(), Wide<Scalar>()) == 1;
    error_ += connected && measure(rates.reversible)
                  ? Scalar(2 * n * rates.defect + 2 * (norm_ * rates.underflow).narrow())
                  : infinity<Scalar>();
  }

  /// False if underflow or rounding has left nothing of G.
  [[nodiscard]] bool usable() const { return error_ < Scalar(0.125); }

  /// The products with G or its transpose. The map borrows this object.
  [[nodiscard]] SymmetricMap<Scalar> map(bool transposed = false) const {
    const auto apply = [this, transposed](const Vector<Scalar>& v, Vector<Scalar>& y) {
      y = v;
      project_out(root_.values(), y);
      solve(y, transposed);
      project_out(root_.values(), y);
    };
    return {size_, apply, Scalar(1.25), error_ * Scalar(1.125) + 4 * dot_error<Scalar>(size_),
            work_};
  }

  /// G in full, within `dense_error` in norm.
  [[nodiscard]] RowMatrix<Scalar> dense() const {
    const Vector<Scalar>& w = root_.values();
    RowMatrix<Scalar> matrix(size_, size_);
    Vector<Scalar> row(size_);
    Vector<Scalar> along = Vector<Scalar>::Zero(size_);
    for (Index x = 0; x < size_; ++x) {
      if (x % 64 == 63) {
        monitor_.report("Green's matrix", static_cast<double>(x) / static_cast<double>(size_));
      }
      row.setZero();
      row[x] = 1;
      solve(row, true);
      project_out(w, row);
      add_multiple(along.data(), w[x], row.data(), size_);
      std::copy_n(row.data(), size_, matrix.data() + x * size_);
    }
    for (Index x = 0; x < size_; ++x) {
      add_multiple<Scalar>(matrix.data() + x * size_, -w[x], along.data(), size_);
    }
    return matrix;
  }

  [[nodiscard]] Scalar dense_error() const {
    return 2 * error_ + 4 * Scalar(size_ + 16) * epsilon<Scalar>();
  }

  /// The least non-zero singular value of diag(exit) - rates, from an enclosure of G's norm.
  [[nodiscard]] Enclosure<Scalar> inverse(const Enclosure<Scalar>& norm) const {
    const auto invert = [&](const Scalar& end) {
      return end > 0 ? (Wide<Scalar>(1) / (norm_ * end)).narrow() : infinity<Scalar>();
    };
    return widened<Scalar>(
        {invert(norm.upper), invert(norm.value), invert(norm.lower), norm.miss_chance},
        2 * epsilon<Scalar>(), tiniest<Scalar>());
  }

 private:
  /// Schur's test: the norm of X is at most the geometric mean of the longest expected times to
  /// the likeliest state, forwards and backwards.
  bool measure(bool reversible) {
    const Wide<Scalar> forward = longest_time(false);
    norm_ = reversible ? forward : sqrt(forward * longest_time(true));
    return is_finite(log(norm_));
  }

  [[nodiscard]] Wide<Scalar> longest_time(bool backwards) const {
    const StationaryLaw<Scalar>& law = root_.law();
    if (flows_) {
      Vector<Scalar> times = law.probabilities;
      backwards ? flows_->solve_transposed(times) : flows_->solve(times);
      return is_finite<Scalar>(times.sum()) ? times.maxCoeff() : infinity<Scalar>();
    }
    WideVector<Scalar> times = backwards ? law.weights : WideVector<Scalar>(size_, Scalar(1));
    backwards ? wide_->solve_transposed(times) : wide_->solve(times);
    for (Index x = 0; x < size_ && backwards; ++x) {
      times[x] /= law.weights[x];
    }
    return *std::max_element(times.begin(), times.end());
  }

  /// Replaces v by X v or X' v, over the norm.
  void solve(Vector<Scalar>& v, bool transposed) const {
    if (flows_) {
      v = v.cwiseProduct(root_.values());
      transposed ? flows_->solve_transposed(v) : flows_->solve(v);
      v = v.cwiseProduct(root_.values()) * Scalar(1 / norm_.narrow());
      return;
    }
    WideVector<Scalar> f(size_);
    for (Index x = 0; x < size_; ++x) {
      f[x] = transposed ? root_.wide(x) * v[x] : Wide<Scalar>(v[x]) / root_.wide(x);
    }
    transposed ? wide_->solve_transposed(f) : wide_->solve(f);
    for (Index x = 0; x < size_; ++x) {
      v[x] = ((transposed ? f[x] / root_.wide(x) : f[x] * root_.wide(x)) / norm_).narrow();
    }
  }

  const RootLaw<Scalar>& root_;
  const Monitor& monitor_;
  Index size_;
  // One of the two: the factors of pi(x) rates(x, y) where they stay in range, else of the rates.
  std::optional<Elimination<Scalar>> flows_;
  std::optional<Elimination<Wide<Scalar>>> wide_;
  Wide<Scalar> norm_;
  Scalar error_{};  // The relative error of each entry of X.
  double work_ = 0;
};

}  // namespace ergodic::detail
