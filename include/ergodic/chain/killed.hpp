#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/chain/data.hpp>
#include <ergodic/linalg/elimination.hpp>
#include <ergodic/linalg/method_choice.hpp>

// Linear systems in I - P, or -Q, on the states outside an absorbing set.
namespace ergodic::detail {

/// A chain that lives longer is eliminated with unlimited exponents.
template <Real Scalar>
[[nodiscard]] Scalar longest_plain_lifetime() {
  return epsilon<Scalar>() * epsilon<Scalar>() / tiniest<Scalar>();
}

/// The factors of the killed chain, without subtraction. Every state must reach the absorbing set.
template <Real Scalar>
class KilledFactors {
 public:
  KilledFactors(const ChainData<Scalar>& chain, std::vector<Index> absorbing)
      : absorbing_(std::move(absorbing)) {
    std::vector<int> place(chain.states());
    for (const Index x : absorbing_) {
      place[x] = -1;
    }
    std::vector<Index> kept;
    kept.reserve(place.size());
    for (Index x = 0; x < chain.states(); ++x) {
      if (place[x] == 0) {
        place[x] = static_cast<int>(kept.size());
        kept.push_back(x);
      }
    }
    const EliminationPlan plan(chain.rates(), kept, place);
    if (plan.affordable()) {
      const Vector<Scalar> leak = sums_left_out(chain.rates(), kept, place);
      Vector<Scalar> killing = Vector<Scalar>::Zero(chain.states());
      for (Index i = 0; i < leak.size(); ++i) {
        killing[kept[i]] = leak[i];
      }
      factor(plan, chain, killing);
    }
  }

  [[nodiscard]] bool affordable() const { return plain_ || wide_; }

  /// Vectors have an entry for every state; those of absorbing states are ignored, and come back 0.
  [[nodiscard]] Vector<Scalar> solve(Vector<Scalar> b, bool transposed = false) const {
    if (plain_) {
      transposed ? plain_->solve_transposed(b) : plain_->solve(b);
    } else {
      transposed ? wide_->solve_transposed(b) : wide_->solve(b);
    }
    for (const Index x : absorbing_) {
      b[x] = 0;
    }
    return b;
  }

 private:
  void factor(const EliminationPlan& plan, const ChainData<Scalar>& chain,
              const Vector<Scalar>& killing) {
    plain_.emplace(plan, chain.rates(), killing, EliminationOptions{}, chain.monitor());
    // An underflow misplaces a rate of at most the tiniest scalar, for as long as the chain lives.
    const Vector<Scalar> lifetime = solve(Vector<Scalar>::Ones(chain.states()));
    const std::vector<Scalar>& pivots = plain_->pivots();
    const Scalar fastest = std::max<Scalar>(*std::max_element(pivots.begin(), pivots.end()), 1);
    for (std::size_t k = 0; k < pivots.size(); ++k) {
      if (!(pivots[k] > 0 &&
            lifetime[plan.order()[k]] * fastest < longest_plain_lifetime<Scalar>())) {
        plain_.reset();
        wide_.emplace(plan, chain.rates(), killing, EliminationOptions{}, chain.monitor());
        if (std::count(wide_->pivots().begin(), wide_->pivots().end(), Wide<Scalar>()) > 0) {
          fail<NotApplicable>("some states never reach the absorbing set");
        }
        return;
      }
    }
  }

  std::vector<Index> absorbing_;
  std::optional<Elimination<Scalar>> plain_;
  std::optional<Elimination<Wide<Scalar>>> wide_;
};

/// Solves hitting problems by iteration where that is cheaper and proves its digits in every entry,
/// and by elimination otherwise. It borrows the chain.
template <Real Scalar>
class KilledSolver {
 public:
  KilledSolver(const ChainData<Scalar>& chain, std::vector<Index> absorbing)
      : chain_(chain), absorbing_(std::move(absorbing)) {
    std::sort(absorbing_.begin(), absorbing_.end());
    absorbing_.erase(std::unique(absorbing_.begin(), absorbing_.end()), absorbing_.end());
  }

  /// The x that is 0 on the absorbing set and has (I - P) x = b, or -Q x = b, elsewhere.
  [[nodiscard]] Vector<Scalar> solve(const Vector<Scalar>& b) const { return solve(b, false); }

  /// The same for x (I - P) = b: the expected time in each state, from the law b.
  [[nodiscard]] Vector<Scalar> solve_transposed(const Vector<Scalar>& b) const {
    return solve(b, true);
  }

 private:
  [[nodiscard]] const KilledFactors<Scalar>& factors() const {
    return memo_.get([this] { return KilledFactors<Scalar>(chain_, absorbing_); });
  }

  [[nodiscard]] Vector<Scalar> solve(const Vector<Scalar>& b, bool transposed) const {
    if (static_cast<Index>(absorbing_.size()) == chain_.states()) {
      return Vector<Scalar>::Zero(b.size());
    }
    // The proved error grows with the jumps to the set, which for one state are as many as states.
    const Index n = chain_.states();
    const Scalar wanted =
        Scalar(std::max<Index>(n > 1000 ? 4'000'000 : 0, 256 * n)) * epsilon<Scalar>();
    std::optional<Iterate<Scalar>> found = iterate_or_eliminate<Scalar>(
        chain_.rates(), chain_.monitor(), "hitting problem", wanted,
        [&](ProductBudget& budget) { return iterate(b, transposed, wanted, budget); },
        [&] { return factors().affordable(); });
    return found ? std::move(found->x) : factors().solve(b, transposed);
  }

  /// Divides by the exit rates, and clears the absorbing states.
  void per_jump(Vector<Scalar>& x) const {
    x = x.cwiseQuotient(chain_.exit());
    for (const Index state : absorbing_) {
      x[state] = 0;
    }
  }

  void jump(const Vector<Scalar>& x, Vector<Scalar>& y, bool transposed) const {
    transposed ? chain_.rates().apply_transposed(x, y) : chain_.rates().apply(x, y);
    per_jump(y);
  }

  /// Whether the zeros of x are exact: b is zero there, and no other entry feeds them.
  [[nodiscard]] bool zeros_are_exact(const Vector<Scalar>& x, const Vector<Scalar>& b,
                                     bool transposed) const {
    Vector<Scalar> support(x.size());
    for (Index i = 0; i < x.size(); ++i) {
      support[i] = x[i] != 0 ? 1 : 0;
    }
    Vector<Scalar> fed;
    jump(support, fed, transposed);
    for (Index i = 0; i < x.size(); ++i) {
      if (x[i] == 0 && (b[i] != 0 || fed[i] != 0)) {
        return false;
      }
    }
    return true;
  }

  /// The inverse is non-negative, so the residual times the solution for 1 bounds the error. Where
  /// b is at least c > 0 everywhere, the solution for b over c bounds that for 1.
  [[nodiscard]] Iterate<Scalar> iterate(Vector<Scalar> b, bool transposed, const Scalar& wanted,
                                        ProductBudget& budget) const {
    using std::abs;
    Bicgstab<Scalar> solver(
        [&](const Vector<Scalar>& x, Vector<Scalar>& y) {
          jump(x, y, transposed);
          y = x - y;
        },
        budget);
    Vector<Scalar> ones = chain_.exit();
    per_jump(ones);
    per_jump(b);
    typename Bicgstab<Scalar>::Solution found =
        solver.solve(b, 16 * epsilon<Scalar>() * largest_entry(b));
    const Scalar residual = found.residual + 16 * epsilon<Scalar>() * largest_entry(found.x);
    Scalar least = infinity<Scalar>();
    for (Index x = 0; x < b.size(); ++x) {
      least = ones[x] != 0 ? std::min(least, b[x]) : least;
    }
    Iterate<Scalar> result{std::move(found.x), least > 2 * residual ? Scalar(2 * residual / least)
                                                                    : infinity<Scalar>()};
    if (result.proves(wanted)) {
      return result;
    }
    const typename Bicgstab<Scalar>::Solution jumps = solver.solve(ones, Scalar(0.25));
    if (jumps.residual < Scalar(0.5) && zeros_are_exact(result.x, b, transposed)) {
      Scalar error(0);
      for (Index x = 0; x < b.size(); ++x) {
        if (result.x[x] != 0) {
          error = std::max<Scalar>(error, 2 * jumps.x[x] * residual / abs(result.x[x]));
        }
      }
      result.relative_error = std::min(result.relative_error, error);
    }
    return result;
  }

  const ChainData<Scalar>& chain_;
  std::vector<Index> absorbing_;
  Memo memo_;
};

}  // namespace ergodic::detail
