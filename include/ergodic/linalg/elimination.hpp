#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include <ergodic/core/progress.hpp>
#include <ergodic/linalg/elimination/front_assembly.hpp>
#include <ergodic/linalg/huge_pages.hpp>

namespace ergodic::detail {

/// The factors (D - L)(I - U) of diag - `off_diagonal`, with no pivoting. `Number` is a scalar, or
/// a `Wide` one where entries would leave its range.
///
/// A zero pivot grounds its row: solutions are zero there. With zero row sums the last pivot is
/// zero, and the factors then solve Poisson's equation.
template <class Number>
class Elimination {
 public:
  using Scalar = ScalarBehind<Number>;

  /// `diagonal` holds the row sums or the diagonal, as `options` says. The plan must be affordable.
  template <class Values>
  Elimination(EliminationPlan plan, const Operator<Scalar>& off_diagonal, const Values& diagonal,
              EliminationOptions options = {}, const Monitor& monitor = {})
      : plan_(std::move(plan)), options_(options), pivots_(plan_.order().size()) {
    factor(off_diagonal, std::vector<Number>(diagonal.data(), diagonal.data() + diagonal.size()),
           monitor);
  }

  [[nodiscard]] const EliminationPlan& plan() const { return plan_; }

  /// D, in the order of elimination.
  [[nodiscard]] const std::vector<Number>& pivots() const { return pivots_; }

  /// Replaces b by the solution of A x = b. Its entries are scalars or `Number`s.
  template <class Values>
  void solve(Values& b) const {
    std::vector<Number> x = gather(b);
    solve_in_order(x, false);
    scatter(x, b);
  }

  /// Replaces b by the solution of x A = b.
  template <class Values>
  void solve_transposed(Values& b) const {
    std::vector<Number> x = gather(b);
    solve_in_order(x, true);
    scatter(x, b);
  }

  /// For an irreducible matrix whose rows sum to zero, the x with x A = 0 that is 1 in the row
  /// eliminated last. The factors must be unsymmetric, and their last pivot becomes 1.
  [[nodiscard]] std::vector<Number> left_null_vector() {
    std::vector<Number> x(pivots_.size());
    x.back() = pivots_.back() = Scalar(1);
    sweep(x, Pass::backward, &Elimination::lower_transposed_step);
    std::vector<Number> by_row(x.size());
    scatter(x, by_row);
    return by_row;
  }

  /// The largest row sum of |D - L| |I - U|, which bounds the backward error in units of rounding.
  [[nodiscard]] Scalar growth() const {
    using std::abs;
    std::vector<Number> upper(pivots_.size(), Scalar(1));
    for_each_factor_entry([&](int i, int j, const Number& entry) {
      upper[i] += j > i ? Number(abs(entry)) : Number{};
    });
    std::vector<Number> total(pivots_.size());
    for_each_factor_entry([&](int i, int j, const Number& entry) {
      if (j < i) {
        total[i] += abs(entry) * upper[j];
      } else if (options_.symmetric) {
        total[j] += abs(entry * pivots_[i]) * upper[i];
      }
    });
    Scalar largest(0);
    for (std::size_t k = 0; k < pivots_.size(); ++k) {
      const Scalar sum = narrow(Number(total[k] + abs(pivots_[k]) * upper[k]));
      largest = is_finite(sum) ? std::max(largest, sum) : infinity<Scalar>();
    }
    return broke_down() ? infinity<Scalar>() : largest;
  }

 private:
  enum class Pass { forward, backward };

  /// One front's part of the factors.
  struct Block {
    const Front& front;
    const Number* first;
    const Number* pivots;

    [[nodiscard]] const Number* row(Index i) const {
      const Index whole = std::min<Index>(i, front.pivots);
      return first + whole * (front.size() + 1) + (i - whole) * front.pivots;
    }
    [[nodiscard]] Number over_pivot(const Number& value, Index k) const {
      return pivots[k] == Number{} ? Number{} : Number(value / pivots[k]);
    }
  };

  void factor(const Operator<Scalar>& matrix, const std::vector<Number>& diagonal,
              const Monitor& monitor) {
    Index entries = 0;
    for (const Front& front : plan_.fronts()) {
      entries += front.entries(options_.symmetric);
    }
    factors_.reserve(entries);
    prefer_huge_pages(factors_.data(), entries);
    double done = 0;
    double reported = 0;
    const std::function<void(double)> advance = [&](double flops) {
      constexpr double flops_a_report = 2e8;
      done += flops;
      if (done > reported + flops_a_report) {
        reported = done;
        monitor.report("elimination", done / plan_.flops());
      }
    };
    FrontAssembly<Number> assembly(plan_, matrix, diagonal, options_);
    std::vector<Number> below;
    for (const Front& front : plan_.fronts()) {
      // A front with nothing under its pivot rows is worked on where it will stay.
      const Index stride = front.size() + 1;
      std::vector<Number>& home = front.rest == 0 ? factors_ : below;
      below.clear();
      home.resize(home.size() + front.size() * stride);
      const Strided<Number> block{home.data() + home.size() - front.size() * stride, stride};
      assembly.fill(front, block);
      FrontElimination<Number>(block.first, front.size(), pivots_.data() + front.first, options_,
                               advance)
          .eliminate(front.pivots);
      if (front.rest > 0) {
        assembly.keep_update(front, block);
        factors_.insert(factors_.end(), block.first, block.row(front.pivots));
        for (Index i = front.pivots; i < front.size() && !options_.symmetric; ++i) {
          factors_.insert(factors_.end(), block.row(i), block.row(i) + front.pivots);
        }
      }
    }
  }

  [[nodiscard]] bool broke_down() const {
    return std::find(pivots_.begin(), pivots_.end() - 1, Number{}) != pivots_.end() - 1;
  }

  /// Calls `visit(i, j, entry)`, in positions, on U and, unless the matrix is symmetric, on L.
  template <class Visit>
  void for_each_factor_entry(const Visit& visit) const {
    const Number* first = factors_.data();
    for (const Front& front : plan_.fronts()) {
      const Block block{front, first, nullptr};
      const auto position = [&, rest = plan_.rest(front)](int i) {
        return i < front.pivots ? front.first + i : rest[i - front.pivots];
      };
      for (int i = 0; i < (options_.symmetric ? front.pivots : front.size()); ++i) {
        const Number* row = block.row(i);
        for (int j = options_.symmetric ? i : 0;
             j < (i < front.pivots ? front.size() : front.pivots); ++j) {
          if (j != i) {
            visit(position(i), position(j), row[j]);
          }
        }
      }
      first += front.entries(options_.symmetric);
    }
  }

  void solve_in_order(std::vector<Number>& x, bool transposed) const {
    if (options_.symmetric) {
      sweep(x, Pass::forward, &Elimination::symmetric_lower_step);
      sweep(x, Pass::backward, &Elimination::upper_step);
    } else if (transposed) {
      sweep(x, Pass::forward, &Elimination::upper_transposed_step);
      sweep(x, Pass::backward, &Elimination::lower_transposed_step);
    } else {
      sweep(x, Pass::forward, &Elimination::lower_step);
      sweep(x, Pass::backward, &Elimination::upper_step);
    }
  }

  /// Runs a triangular solve front by front, on a contiguous copy of the front's entries of x.
  void sweep(std::vector<Number>& x, Pass pass, void (*step)(const Block&, Number*)) const {
    const std::vector<Front>& fronts = plan_.fronts();
    const bool forward = pass == Pass::forward;
    const Number* first = factors_.data() + (forward ? 0 : factors_.size());
    std::vector<Number> local;
    for (std::size_t k = 0; k < fronts.size(); ++k) {
      const Front& front = fronts[forward ? k : fronts.size() - 1 - k];
      const std::span<const int> rest = plan_.rest(front);
      local.resize(std::max<std::size_t>(local.size(), front.size()));
      for (int i = 0; i < front.size(); ++i) {
        local[i] = x[i < front.pivots ? front.first + i : rest[i - front.pivots]];
      }
      first -= forward ? 0 : front.entries(options_.symmetric);
      step({front, first, pivots_.data() + front.first}, local.data());
      first += forward ? front.entries(options_.symmetric) : 0;
      for (int i = 0; i < (forward ? front.size() : front.pivots); ++i) {
        x[i < front.pivots ? front.first + i : rest[i - front.pivots]] = local[i];
      }
    }
  }

  static void lower_step(const Block& block, Number* x) {
    for (Index i = 0; i < block.front.size(); ++i) {
      x[i] += dot(block.row(i), x, std::min<Index>(i, block.front.pivots));
      if (i < block.front.pivots) {
        x[i] = block.over_pivot(x[i], i);
      }
    }
  }

  static void upper_step(const Block& block, Number* x) {
    for (Index k = block.front.pivots - 1; k >= 0; --k) {
      x[k] += dot(block.row(k) + k + 1, x + k + 1, block.front.size() - k - 1);
    }
  }

  static void upper_transposed_step(const Block& block, Number* x) {
    for (Index k = 0; k < block.front.pivots; ++k) {
      add_multiple(x + k + 1, x[k], block.row(k) + k + 1, block.front.size() - k - 1);
    }
  }

  static void lower_transposed_step(const Block& block, Number* x) {
    for (Index i = block.front.size() - 1; i >= 0; --i) {
      if (i < block.front.pivots) {
        x[i] = block.over_pivot(x[i], i);
      }
      add_multiple(x, x[i], block.row(i), std::min<Index>(i, block.front.pivots));
    }
  }

  /// For a symmetric matrix D - L is (I - U)' D.
  static void symmetric_lower_step(const Block& block, Number* x) {
    upper_transposed_step(block, x);
    for (Index k = 0; k < block.front.pivots; ++k) {
      x[k] = block.over_pivot(x[k], k);
    }
  }

  template <class Values>
  [[nodiscard]] std::vector<Number> gather(const Values& by_row) const {
    std::vector<Number> x(pivots_.size());
    for (std::size_t k = 0; k < x.size(); ++k) {
      x[k] = by_row[plan_.order()[k]];
    }
    return x;
  }

  template <class Values>
  void scatter(const std::vector<Number>& x, Values& by_row) const {
    for (std::size_t k = 0; k < x.size(); ++k) {
      if constexpr (std::is_same_v<typename Values::value_type, Number>) {
        by_row[plan_.order()[k]] = x[k];
      } else {
        by_row[plan_.order()[k]] = narrow(x[k]);
      }
    }
  }

  EliminationPlan plan_;
  EliminationOptions options_;
  std::vector<Number> pivots_;
  std::vector<Number> factors_;
};

}  // namespace ergodic::detail
