#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/chain/chain.hpp>
#include <ergodic/chain/stationary.hpp>
#include <ergodic/chain/structure.hpp>
#include <ergodic/linalg/map_entries.hpp>

// Chains made from a chain. Dense stays dense; any other result is stored sparse.
namespace ergodic {

/// Options of `lazy_chain`.
struct LazyOptions {
  double stay = 0.5;  ///< The chance of skipping a step, in [0, 1).
};

/// Options of `uniformize`.
struct UniformizeOptions {
  /// Steps in a unit of time, at least every exit rate. By default 1.02 times the largest, which
  /// keeps the chain aperiodic.
  std::optional<double> rate{};
};

/// A chain in continuous time, as a chain in discrete time that steps at Poisson times.
template <Real Scalar = double>
struct Uniformized {
  Chain<Scalar> chain;  ///< I + Q / rate.
  Scalar rate;          ///< The rate of the steps.
};

namespace detail {

/// The chain in discrete time whose moves out of x are the given chain's over `divisor[x]`.
template <Real Scalar>
[[nodiscard]] Chain<Scalar> with_divided_rows(const ChainData<Scalar>& chain,
                                              const Vector<Scalar>& divisor, Vector<Scalar> stay,
                                              const char* caller) {
  require_rows(chain.rates(), caller);
  const auto divide = [&](Index x, Index /*y*/, const Scalar& rate) -> Scalar {
    return rate / divisor[x];
  };
  return Chain<Scalar>(std::make_shared<const ChainData<Scalar>>(
      Time::discrete, map_entries(chain.rates(), divide), std::move(stay), chain.monitor()));
}

template <Real Scalar>
[[nodiscard]] SharedChain<Scalar> time_reversal(const SharedChain<Scalar>& chain) {
  if (!structure(*chain).irreducible()) {
    fail<NotApplicable>("time_reversal needs an irreducible chain, and this one has ",
                        structure(*chain).classes.size(),
                        " classes; take closed_class(chain, state) first");
  }
  if (balance(*chain).reversible) {
    return chain;
  }
  require_rows(chain->rates(), "time_reversal");
  const WideVector<Scalar>& weights = stationary_law(*chain).weights;
  const auto reverse = [&](Index x, Index y, const Scalar& rate) {
    return (weights[x] / weights[y] * rate).narrow();
  };
  return std::make_shared<const ChainData<Scalar>>(
      chain->time(), map_entries(chain->rates(), reverse, Placement::transposed), chain->stay(),
      chain->monitor());
}

}  // namespace detail

/// The stationary chain run backwards: it moves from y to x at pi(x) P(x, y) / pi(y).
template <Real Scalar, Time time>
[[nodiscard]] ChainIn<Scalar, time> time_reversal(const BasicChain<Scalar, time>& chain) {
  return ChainIn<Scalar, time>(detail::time_reversal(chain.shared()));
}

/// The chain stay I + (1 - stay) P, which has the same stationary law.
template <Real Scalar>
[[nodiscard]] Chain<Scalar> lazy_chain(const BasicChain<Scalar, Time::discrete>& chain,
                                       const LazyOptions& options = {}) {
  if (!(options.stay >= 0 && options.stay < 1)) {
    detail::fail("lazy_chain: .stay is ", options.stay, "; it must be at least 0 and under 1");
  }
  const auto skip = static_cast<Scalar>(options.stay);
  Vector<Scalar> stay = chain.data().stay();
  for (Scalar& chance : stay) {
    chance = skip + (1 - skip) * chance;
  }
  return detail::with_divided_rows<Scalar>(chain.data(),
                                           Vector<Scalar>::Constant(chain.states(), 1 / (1 - skip)),
                                           std::move(stay), "lazy_chain");
}

/// The chain seen only when it changes state. An absorbing state stays absorbing.
template <Real Scalar, Time time>
[[nodiscard]] Chain<Scalar> jump_chain(const BasicChain<Scalar, time>& chain) {
  const Vector<Scalar>& exit = chain.data().exit();
  Vector<Scalar> stay(exit.size());
  std::transform(exit.begin(), exit.end(), stay.begin(),
                 [](const Scalar& rate) { return Scalar(rate > 0 ? 0 : 1); });
  return detail::with_divided_rows(chain.data(), exit, std::move(stay), "jump_chain");
}

/// The chain I + Q / rate, which has the same stationary law.
template <Real Scalar>
[[nodiscard]] Uniformized<Scalar> uniformize(const BasicChain<Scalar, Time::continuous>& process,
                                             const UniformizeOptions& options = {}) {
  const Vector<Scalar>& exit = process.data().exit();
  const Scalar fastest = exit.maxCoeff();
  const Scalar usual = fastest > 0 ? Scalar(fastest * Scalar(1.02)) : Scalar(1);
  const Scalar asked = options.rate ? static_cast<Scalar>(*options.rate) : usual;
  // A rate that the user summed may differ from ours by rounding.
  if (!(asked > 0 && detail::is_finite(asked) && asked >= fastest * Scalar(1 - 1e-12))) {
    detail::fail("uniformize: .rate is ", asked,
                 "; it must be finite, positive and at least the largest exit rate, ", fastest);
  }
  const Scalar rate = std::max(asked, fastest);
  Vector<Scalar> stay(exit.size());
  std::transform(exit.begin(), exit.end(), stay.begin(),
                 [&](const Scalar& leave) { return Scalar((rate - leave) / rate); });
  return {
      detail::with_divided_rows<Scalar>(process.data(), Vector<Scalar>::Constant(exit.size(), rate),
                                        std::move(stay), "uniformize"),
      rate};
}

}  // namespace ergodic
