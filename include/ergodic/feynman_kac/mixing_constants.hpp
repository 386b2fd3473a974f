#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <ergodic/core/rounding.hpp>
#include <ergodic/feynman_kac/model.hpp>

namespace ergodic {

/// The constants of Del Moral and Miclo's hypothesis (H)_m: for all states x and y, and all times,
///
///     M^m(x, .) >= epsilon M^m(y, .)   and   G(x) <= ratio G(y).
///
/// The paper prints the second the other way round, but its conclusions need a ratio of at least 1.
template <Real Scalar = double>
struct MixingConstants {
  std::int64_t block = 1;  ///< m.
  Scalar epsilon{0};       ///< From 0, which says nothing, to 1.
  Scalar ratio{1};         ///< r = max G / min G; infinite with a hard obstacle.
};

/// Options of `best_mixing_constants`.
struct MixingSearch {
  std::int64_t longest_block = 64;  ///< The greatest m to try. Each costs a dense product.
};

namespace detail {

template <Real Scalar>
void check_constants(const MixingConstants<Scalar>& constants) {
  if (constants.block < 1) {
    fail("block is ", constants.block, "; it must be at least 1");
  }
  if (!(constants.epsilon >= 0 && constants.epsilon <= 1)) {
    fail("epsilon is ", constants.epsilon, "; it must be from 0 to 1");
  }
  if (!(constants.ratio >= 1)) {
    fail("ratio is ", constants.ratio, "; it is max G / min G, so it must be at least 1");
  }
}

/// Not below log(1 - epsilon^2 / r^(m - 1)), the contraction over one block.
template <Real Scalar>
[[nodiscard]] Scalar log_block_contraction(const MixingConstants<Scalar>& constants) {
  using std::log;
  using std::log1p;
  const Scalar spread =
      constants.block == 1 ? Scalar(0) : Scalar(Scalar(constants.block - 1) * log(constants.ratio));
  return log1p(-1 / exp_rounded_up<Scalar>(spread - 2 * log(constants.epsilon)));
}

/// Not below the greatest max G / min G of any step.
template <Real Scalar>
[[nodiscard]] Scalar potential_ratio(const ModelData<Scalar>& model) {
  Scalar spread(0);
  for (const StepData<Scalar>& step : model.steps) {
    const Scalar low = step.log_potential.minCoeff();
    const Scalar high = step.log_potential.maxCoeff();
    if (!is_finite(low)) {
      return infinity<Scalar>();
    }
    spread = std::max<Scalar>(spread, high - low + 2 * step.error);
  }
  return spread == 0 ? Scalar(1) : exp_rounded_up(spread);
}

/// Not above the least P(x, z) / P(y, z), over the states z that can be reached.
template <Real Scalar>
[[nodiscard]] Scalar least_row_ratio(const SemigroupMatrix<Scalar>& matrix) {
  const Index n = matrix.states();
  Vector<Scalar> low = Vector<Scalar>::Zero(n);
  Vector<Scalar> high = Vector<Scalar>::Constant(n, -infinity<Scalar>());
  for (Index x = 0; x < n; ++x) {
    for (Index z = 0; z < n; ++z) {
      low[z] = std::min(low[z], matrix.log_kernel(x, z));
      high[z] = std::max(high[z], matrix.log_kernel(x, z));
    }
  }
  Scalar spread(0);
  for (Index z = 0; z < n; ++z) {
    spread = is_finite(high[z]) ? std::max<Scalar>(spread, high[z] - low[z]) : spread;
  }
  return 1 / exp_rounded_up<Scalar>(spread + 4 * matrix.error);
}

/// The products M_(p+1) ... M_(p+m) for every p that fits the model, as m grows. If all steps have
/// one chain there is one product.
template <Real Scalar>
class KernelWindows {
 public:
  KernelWindows(const ModelData<Scalar>& model, std::int64_t block)
      : model_(model), ratio_(potential_ratio(model)) {
    if (block < 1) {
      fail("block is ", block, "; it must be at least 1");
    }
    model.check_span(std::int64_t{0}, block);
    one_chain_ = std::all_of(model.steps.begin(), model.steps.end(), [&](const auto& step) {
      return step.chain == model.steps.front().chain;
    });
    for (std::int64_t p = 0; p < (one_chain_ ? 1 : model.horizon()); ++p) {
      windows_.push_back(kernel(p));
    }
    if (one_chain_) {
      windows_.front() = power(windows_.front(), block, model.monitor());
      block_ = block;
    }
    while (block_ < block) {
      lengthen();
    }
  }

  void lengthen() {
    if (!one_chain_) {
      windows_.pop_back();
    }
    for (std::size_t p = 0; p < windows_.size(); ++p) {
      model_.monitor().report("multiplying kernels",
                              static_cast<double>(p) / static_cast<double>(windows_.size()));
      windows_[p] = one_chain_
                        ? compose(kernel(0), windows_[p])
                        : compose(windows_[p], kernel(static_cast<std::int64_t>(p) + block_));
    }
    ++block_;
  }

  [[nodiscard]] MixingConstants<Scalar> constants() const {
    Scalar least(1);
    for (const SemigroupMatrix<Scalar>& window : windows_) {
      least = std::min(least, least_row_ratio(window));
    }
    return {block_, least, ratio_};
  }

 private:
  [[nodiscard]] SemigroupMatrix<Scalar> kernel(std::int64_t step) const {
    StepData<Scalar> plain = model_.at(step);
    plain.log_potential.setZero();
    return step_semigroup(plain.view());
  }

  const ModelData<Scalar>& model_;
  Scalar ratio_;
  std::vector<SemigroupMatrix<Scalar>> windows_;
  std::int64_t block_ = 1;
  bool one_chain_ = false;
};

}  // namespace detail

/// The best epsilon and r for a given m, each rounded to its safe side. A sparse chain may have at
/// most 2,048 states.
template <Real Scalar>
[[nodiscard]] MixingConstants<Scalar> mixing_constants(const FeynmanKac<Scalar>& model,
                                                       std::int64_t block) {
  return detail::KernelWindows<Scalar>(model.data(), block).constants();
}

/// The constants whose bound falls fastest with the steps. Throws `NotApplicable` if no m up to
/// `search.longest_block` gives any contraction.
template <Real Scalar>
[[nodiscard]] MixingConstants<Scalar> best_mixing_constants(const FeynmanKac<Scalar>& model,
                                                            const MixingSearch& search = {}) {
  if (search.longest_block < 1) {
    detail::fail("longest_block is ", search.longest_block, "; it must be at least 1");
  }
  const auto rate = [](const MixingConstants<Scalar>& constants) -> Scalar {
    return -detail::log_block_contraction(constants) / Scalar(constants.block);
  };
  const std::int64_t longest =
      std::min(search.longest_block, model.horizon().value_or(search.longest_block));
  detail::KernelWindows<Scalar> windows(model.data(), 1);
  MixingConstants<Scalar> best = windows.constants();
  // Once even epsilon = 1 would not beat the best rate, no longer block can.
  for (std::int64_t m = 2; m <= longest && rate({m, Scalar(1), best.ratio}) > rate(best); ++m) {
    windows.lengthen();
    if (const MixingConstants<Scalar> next = windows.constants(); rate(next) > rate(best)) {
      best = next;
    }
  }
  if (!(rate(best) > 0)) {
    detail::fail<NotApplicable>(
        "(H)_m gives no contraction for any m up to ", longest,
        ", with max G / min G = ", best.ratio,
        ": it needs every state to reach the same states in m steps, and m = 1 if there are hard "
        "obstacles; raise longest_block, or ask forgetting_time, which needs neither");
  }
  return best;
}

}  // namespace ergodic
