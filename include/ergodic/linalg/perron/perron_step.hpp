#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <ergodic/linalg/bicgstab.hpp>
#include <ergodic/linalg/least_squares.hpp>
#include <ergodic/linalg/perron/perron_matrix.hpp>
#include <ergodic/linalg/perron/reductions.hpp>

namespace ergodic::detail {

/// Solves A x = b to a residual of `tolerance`. Most of Newton's systems need only a few products,
/// and GMRES, in the form of Walker and Zhou, wastes none. BiCGSTAB goes on in bounded memory.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> solve_roughly(const Product<Scalar>& product, const Vector<Scalar>& b,
                                           const Scalar& tolerance, ProductBudget& budget) {
  constexpr Index most_numbers = Index{1} << 23U;
  const Index n = b.size();
  const auto depth = static_cast<std::size_t>(std::min<Index>(most_numbers / n, 16));
  const Scalar size = largest_entry(b);
  if (!(size > tolerance && is_finite(size))) {
    return b;
  }
  const Vector<Scalar> first = b / size;
  Vector<Scalar> x = Vector<Scalar>::Zero(n);
  Vector<Scalar> rest;
  {
    LeastSquares<Scalar> fit(first);
    const auto direction = [&](std::size_t k) -> const Vector<Scalar>& {
      return k == 0 ? first : fit.unit(k - 1);
    };
    bool solved = false;
    for (std::size_t k = 0; k < depth && !solved; ++k) {
      budget.monitor.report(budget.task, static_cast<double>(k) / static_cast<double>(depth));
      --budget.left;
      product(direction(k), rest);
      if (!fit.add(std::move(rest))) {
        break;
      }
      const Extremes<Scalar> ends = extremes(fit.residual());
      solved = std::max<Scalar>(ends.greatest, -ends.least) * size <= tolerance;
    }
    const std::vector<Scalar> weights = fit.coefficients();
    for (std::size_t k = 0; k < weights.size(); ++k) {
      add_multiple<Scalar>(x.data(), size * weights[k], direction(k).data(), n);
    }
    if (solved) {
      return x;
    }
    rest = size * fit.residual();
  }
  return x + Bicgstab<Scalar>(product, budget).solve(rest, tolerance).x;
}

/// The derivative of the local growth F with respect to log g is the generator G of Doob's
/// transform. A damped Newton step d solves
///
///     (damping - G) d + s = F - mean F,    with s a multiple of the mean of d.
///
/// With d times a pivot as the unknown, residuals are in the units of F and the matrix is
/// K - L - U for a diagonal K, apart from s. A tilt makes the chain drift, up or down the numbering
/// of its states, so the system is preconditioned by I - L on the left and I - U on the right. In
/// Eisenstat's form that costs no more multiplications than the product alone. `Number` is the type
/// that holds g.
template <Real Scalar, class Number>
class NewtonSystem {
 public:
  /// The pivots are the diagonal less the share `lumped` of the row sums of L U. At 1 the
  /// preconditioner is exact on constants, as in Gustafsson's modified incomplete factors, which
  /// pays where the error is smooth.
  NewtonSystem(const PerronMatrix<Scalar>& matrix, const Number* vector, const Number* flow,
               const Scalar& damping, const Scalar& lumped)
      : rates_(matrix.rates),
        memo_(matrix.memo),
        lift_(rates_.size()),
        gain_(rates_.size()),
        work_(rates_.size()),
        wait_(rates_.size()) {
    const Index n = rates_.size();
    for (Index x = 0; x < n; ++x) {
      const Number total =
          matrix.discrete() ? Number(flow[x] + vector[x] * matrix.stay[x]) : vector[x];
      const Number lift = total / (flow[x] + total * damping);
      wait_[x] = narrow(lift);
      lift_[x] = vector[x] * lift;
      gain_[x] = Number(Scalar(1)) / total;
    }
    if (lumped > 0 && rates_.lists_rows()) {
      lump(vector, lumped);
    }
    mean_weight_ = 1 / (2 * wait_.sum());
  }

  /// The step, up to a constant, for a residual of about `tolerance`.
  [[nodiscard]] Vector<Scalar> solve(Vector<Scalar> excess, const Scalar& tolerance,
                                     ProductBudget& budget) {
    if (!rates_.lists_rows()) {
      const auto product = [this](const Vector<Scalar>& z, Vector<Scalar>& y) { apply(z, y); };
      return solve_roughly<Scalar>(product, excess, tolerance, budget).cwiseProduct(wait_);
    }
    const Index n = excess.size();
    Vector<Scalar> t(n);
    const auto product = [&](const Vector<Scalar>& z, Vector<Scalar>& y) {
      sweep<false>(z.data(), t.data());
      if (surplus_.size() > 0) {
        y = (z + surplus_.cwiseProduct(t)).array() + constant_term(t);
      } else {
        y = (z - t).array() + constant_term(t);
      }
      sweep<true>(y.data(), y.data());
      add_multiple(y.data(), Scalar(1), t.data(), n);
    };
    --budget.left;
    const Scalar size = largest_entry(excess);
    sweep<true>(excess.data(), excess.data());
    // Lumped pivots magnify a smooth residual, so its reduction is what counts.
    const Scalar scale = surplus_.size() > 0 ? Scalar(largest_entry(excess) / size) : Scalar(1);
    excess = solve_roughly<Scalar>(product, excess, scale * tolerance, budget);
    sweep<false>(excess.data(), excess.data());
    return excess.cwiseProduct(wait_);
  }

 private:
  [[nodiscard]] Scalar constant_term(const Vector<Scalar>& z) const {
    return mean_weight_ * dot(z.data(), wait_.data(), z.size());
  }

  void lump(const Number* vector, const Scalar& share) {
    const Index n = wait_.size();
    surplus_.resize(n);
    RowBuffer<Scalar> buffer;
    // `work_` holds g on the rows to come, and g times the row sum of U on those done.
    work_.assign(vector, vector + n);
    for (Index x = 0; x < n; ++x) {
      const Row<Scalar> row = rates_.row(x, buffer);
      Number before{};
      Number after{};
      std::size_t k = 0;
      for (; k < row.size() && row.columns[k] < x; ++k) {
        before += work_[row.columns[k]] * row.values[k];
      }
      for (; k < row.size(); ++k) {
        after += work_[row.columns[k]] * row.values[k];
      }
      const Scalar stretch = 1 / (1 - share * wait_[x] * narrow(Number(gain_[x] * before)));
      wait_[x] *= stretch;
      lift_[x] *= stretch;
      surplus_[x] = stretch - 2;
      work_[x] = lift_[x] * (gain_[x] * after);
    }
  }

  /// Divides `from` by I - L, going forward, or by I - U. `work_` holds g d on the rows done.
  template <bool forward>
  void sweep(const Scalar* from, Scalar* to) {
    const Index n = wait_.size();
    const auto state = [n](Index i) { return forward ? i : n - 1 - i; };
    const auto finish = [&](Index x, const Number& flow) {
      to[x] = from[x] + narrow(Number(gain_[x] * flow));
      work_[x] = lift_[x] * to[x];
    };
    if constexpr (Real<Number>) {
      if (const RowMatrix<Scalar>* dense = rates_.dense()) {
        for (Index i = 0; i < n; ++i) {
          const Index first = forward ? 0 : n - i;
          finish(state(i), dot(dense->data() + state(i) * n + first, work_.data() + first, i));
        }
        return;
      }
      if (rates_.sparse() != nullptr) {
        return sweep_sparse<forward>(from, to);
      }
    }
    RowBuffer<Scalar> buffer;
    for (Index i = 0; i < n; ++i) {
      const Row<Scalar> row = rates_.row(state(i), buffer);
      Number flow{};
      for (std::size_t k = 0; k < row.size(); ++k) {
        if (forward ? row.columns[k] < i : row.columns[k] > state(i)) {
          flow += work_[row.columns[k]] * row.values[k];
        }
      }
      finish(state(i), flow);
    }
  }

  /// A row often waits on the one just done. So that term stays out of the row's sum, and the wait
  /// is for one product and one addition.
  template <bool forward>
  void sweep_sparse(const Scalar* from, Scalar* to) {
    const Index n = wait_.size();
    const SparseRows<Scalar>& sparse = *rates_.sparse();
    const int* starts = sparse.outerIndexPtr();
    const int* columns = sparse.innerIndexPtr();
    const Scalar* values = sparse.valuePtr();
    const int* middles = diagonal_places().data();
    Scalar last(0);
    for (Index x = forward ? 0 : n - 1; x >= 0 && x < n; x += forward ? 1 : -1) {
      int begin = forward ? starts[x] : middles[x];
      int end = forward ? middles[x] : starts[x + 1];
      Scalar link(0);
      if (begin < end && columns[forward ? end - 1 : begin] == (forward ? x - 1 : x + 1)) {
        link = gain_[x] * values[forward ? --end : begin++];
      }
      Scalar flow(0);
      while (begin < end) {
        const int k = forward ? begin++ : --end;
        flow += work_[columns[k]] * values[k];
      }
      const Scalar entry = from[x] + gain_[x] * flow;
      to[x] = entry + link * last;
      work_[x] = last = lift_[x] * entry + (lift_[x] * link) * last;
    }
  }

  /// Where each row of a sparse matrix crosses the diagonal.
  [[nodiscard]] const std::vector<int>& diagonal_places() const {
    return memo_.get([&sparse = *rates_.sparse()] {
      std::vector<int> places(sparse.outerIndexPtr(), sparse.outerIndexPtr() + sparse.rows());
      for (Index x = 0; x < sparse.rows(); ++x) {
        const std::span<const int> columns = row_of(sparse, x).columns;
        places[x] += static_cast<int>(
            std::count_if(columns.begin(), columns.end(), [x](int y) { return y < x; }));
      }
      return places;
    });
  }

  /// The matrix itself, for an operator that has no rows to sweep.
  void apply(const Vector<Scalar>& z, Vector<Scalar>& y) {
    for (Index x = 0; x < z.size(); ++x) {
      work_[x] = lift_[x] * z[x];
    }
    const auto image = product_with_work();
    y = z.array() + constant_term(z);
    for (Index x = 0; x < z.size(); ++x) {
      y[x] -= narrow(Number(gain_[x] * image[x]));
    }
  }

  [[nodiscard]] auto product_with_work() const {
    if constexpr (Real<Number>) {
      Vector<Scalar> image;
      rates_.apply(Eigen::Map<const Vector<Scalar>>(work_.data(), wait_.size()), image);
      return image;
    } else {
      return wide_product(rates_, work_);
    }
  }

  const Operator<Scalar>& rates_;
  const Memo& memo_;
  std::vector<Number> lift_;  // From the unknown to g d.
  std::vector<Number> gain_;  // From rates * (g d) to the units of F.
  std::vector<Number> work_;
  Vector<Scalar> wait_;     // The inverse of the pivot.
  Vector<Scalar> surplus_;  // K - 2; empty for K = I.
  Scalar mean_weight_;
};

}  // namespace ergodic::detail
