#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <utility>

#include <ergodic/chain/leap.hpp>
#include <ergodic/feynman_kac/scaled_logs.hpp>
#include <ergodic/feynman_kac/semigroup_matrix.hpp>

// A leap of a positive function v under a weighted chain A, accurate in every entry.
//
// Let `top` be the fastest rate at which an entry of v grows. Then diag(v)^-1 A diag(v), less that
// rate, is a chain with killing, and A^m v is v e^(m top) times its chance of survival. A leap errs
// by some roundings of 1, so it goes only as far as keeps that chance well above them.
namespace ergodic::detail {

template <Real Scalar>
struct KilledChain {
  SharedOperator<Scalar> rates;
  Vector<Scalar> killing;
  Scalar top;
};

/// That chain, over a pair of steps in discrete time. No move may lead from a state where v is
/// positive to one where it is 0.
template <Real Scalar>
[[nodiscard]] KilledChain<Scalar> seen_from(const StepView<Scalar>& step,
                                            const Vector<Scalar>& logs) {
  using std::exp;
  using std::expm1;
  using std::log;
  using std::log1p;
  const ChainData<Scalar>& chain = step.chain;
  const bool discrete = chain.time() == Time::discrete;
  const Index n = chain.states();
  const auto for_each_move = [&](Index x, const auto& visit) {
    for_each_entry(row_of(*chain.rates().sparse(), x), [&](Index y, const Scalar& rate) {
      if (is_finite(logs[x])) {
        visit(y, rate, Scalar(logs[y] - logs[x]));
      }
    });
  };
  Vector<Scalar> growth = step.log_potential;
  for (Index x = 0; x < n; ++x) {
    Scalar gain(0);
    for_each_move(x, [&](Index /*y*/, const Scalar& rate, const Scalar& rise) {
      gain += rate * expm1(rise);
    });
    if (discrete && 2 * gain < -1) {
      Scalar total = chain.stay()[x];
      for_each_move(x, [&](Index /*y*/, const Scalar& rate, const Scalar& rise) {
        total += rate * exp(rise);
      });
      growth[x] += log(total);
    } else {
      growth[x] += discrete ? Scalar(log1p(gain)) : gain;
    }
  }
  KilledChain<Scalar> killed{nullptr, Vector<Scalar>(n), growth.maxCoeff()};
  Vector<Scalar> stay(n);
  killed.rates = std::make_shared<SparseOperator<Scalar>>(
      sparse_from_rows<Scalar>(n, n, chain.rates().entries(), [&](Index x, auto add) {
        const Scalar lag = finite_or_zero<Scalar>(growth[x] - killed.top);
        const Scalar weight = discrete ? Scalar(step.log_potential[x] - killed.top) : Scalar(0);
        killed.killing[x] = discrete ? Scalar(-expm1(lag)) : Scalar(-lag);
        stay[x] = chain.stay()[x] > 0 ? Scalar(chain.stay()[x] * exp(weight)) : Scalar(0);
        for_each_move(x, [&](Index y, const Scalar& rate, const Scalar& rise) {
          add(y, Scalar(rate * exp(rise + weight)));
        });
      }));
  if (discrete) {
    Vector<Scalar> later;
    killed.rates->apply(killed.killing, later);
    killed.killing += later + stay.cwiseProduct(killed.killing);
    killed.rates = two_steps(*killed.rates, stay);
  }
  return killed;
}

/// Moves `v` on by `most`, or by as much of it as is accurate, and returns that length. It returns
/// 0 if that would be under `least`, or if the series does not converge. An oscillation that is
/// fast beside the length is lost without notice.
template <Real Scalar, class Duration>
[[nodiscard]] Duration weighted_leap(const StepView<Scalar>& step, ScaledLogs<Scalar>& v,
                                     const Duration& least, const Duration& most) {
  using std::log;
  constexpr int steps = std::integral<Duration> ? 2 : 1;
  KilledChain<Scalar> killed = seen_from(step, v.logs());
  const Scalar safe = -log(epsilon<Scalar>()) / 4 / largest_entry(killed.killing);
  const Duration count = safe * steps < static_cast<Scalar>(most) ? static_cast<Duration>(safe)
                                                                  : Duration(most / steps);
  Vector<Scalar> survival = Vector<Scalar>::Ones(v.logs().size());
  if (!is_finite(killed.top) || count * steps < least ||
      !leaps_of(step.chain)
           .move(*killed.rates, std::move(killed.killing), survival, static_cast<Scalar>(count),
                 Direction::backward) ||
      !(survival.minCoeff() > 0)) {
    return 0;
  }
  v.multiply(logs_of(std::move(survival)));
  v.rescale(killed.top * static_cast<Scalar>(count * steps));
  return count * steps;
}

}  // namespace ergodic::detail
