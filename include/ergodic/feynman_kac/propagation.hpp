#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/feynman_kac/scaled_logs.hpp>
#include <ergodic/feynman_kac/semigroup_matrix.hpp>

// Laws and functions under a Feynman-Kac semigroup: by single steps, or by squaring if that is
// less.
namespace ergodic::detail {

/// The potential with every finite value made 0.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> obstacles_only(Vector<Scalar> log_potential) {
  for (Scalar& entry : log_potential) {
    entry = is_finite(entry) ? Scalar(0) : entry;
  }
  return log_potential;
}

/// x Q going forward, Q x going backward, for one step in discrete time.
template <Real Scalar>
void advance_one_step(const StepView<Scalar>& step, ScaledLogs<Scalar>& x, Direction direction) {
  if (direction == Direction::forward) {
    x.multiply(step.log_potential);
  }
  x.assign(log_apply(step.kernel(), x.logs(), direction));
  if (direction == Direction::backward) {
    x.multiply(step.log_potential);
  }
}

template <Real Scalar>
void advance_by_matrix(const SemigroupMatrix<Scalar>& matrix, ScaledLogs<Scalar>& x,
                       Direction direction) {
  RowMatrix<Scalar> logs = matrix.log_weights();
  if (direction == Direction::forward) {
    logs.transposeInPlace();
  }
  const Index n = matrix.states();
  Vector<Scalar> product(n);
  for (Index i = 0; i < n; ++i) {
    product[i] = log_dot(logs.data() + i * n, x.logs().data(), n);
  }
  x.rescale(matrix.log_scale);
  x.assign(std::move(product));
}

/// The potential, with an obstacle at each state that the weight in `x` never gets to.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> potential_within_reach(const StepView<Scalar>& step,
                                                    const ScaledLogs<Scalar>& x) {
  const Index n = step.chain.states();
  const RowMatrix<Scalar> moves = dense_logs(step.kernel(), n);
  Vector<Scalar> potential = Vector<Scalar>::Constant(n, -infinity<Scalar>());
  std::vector<Index> waiting;
  const auto enter = [&](const Scalar* logs) {
    for (Index y = 0; y < n; ++y) {
      if (is_finite(logs[y]) && potential[y] < step.log_potential[y]) {
        potential[y] = step.log_potential[y];
        waiting.push_back(y);
      }
    }
  };
  enter(x.logs().data());
  for (std::size_t k = 0; k < waiting.size(); ++k) {
    enter(moves.data() + waiting[k] * n);
  }
  return potential;
}

/// x Q^length or Q^length x by squaring. A matrix has one scale, that of its fastest growing class,
/// so going forward the classes out of reach are left out: they would take the digits of the rest.
template <Real Scalar, class Duration>
void advance_by_squaring(const StepView<Scalar>& step, ScaledLogs<Scalar>& x,
                         const Duration& length, Direction direction) {
  const Vector<Scalar> potential =
      direction == Direction::forward ? potential_within_reach(step, x) : step.log_potential;
  const StepView<Scalar> reached{step.chain, potential, step.log_kernel, step.error};
  advance_by_matrix(homogeneous_semigroup(reached, length), x, direction);
}

/// The series of exp(time B) x, whose terms are not negative. Term k + 1 is at most
/// time * rate / (k + 1) of term k: in total mass going forward, and in its greatest entry going
/// backward. It stops when the rest is below the rounding of every entry that is a normal number
/// beside the greatest, going forward, or of every entry that is not 0, going backward.
template <Real Scalar>
void advance_by_series(const StepView<Scalar>& step, const WeightedJumps<Scalar>& uniform,
                       ScaledLogs<Scalar>& x, const Scalar& time, Direction direction) {
  using std::log;
  const Index n = x.logs().size();
  const KernelView<Scalar> jumps{step.chain.rates(), uniform.diagonal, nullptr,
                                 std::max(uniform.rate, Scalar(1))};
  const Vector<Scalar> alive = obstacles_only(step.log_potential);
  x.multiply(alive);
  const Scalar mean = uniform.rate * time;
  ScaledLogs<Scalar> term(x.logs());
  term.rescale(-mean);
  std::vector<LogSum<Scalar>> sums(n);
  Vector<Scalar> total = x.logs();
  for (std::int64_t k = 1; !term.vanished(); ++k) {
    const Scalar scale = term.log_scale();
    for (Index i = 0; i < n; ++i) {
      sums[i].add(scale + term.logs()[i]);
    }
    if (k % 8 == 0 && Scalar(k) > mean) {
      const bool forward = direction == Direction::forward;
      Scalar lowest(0);
      for (Index i = 0; i < n; ++i) {
        total[i] = sums[i].value();
        if (is_finite(forward ? alive[i] : total[i])) {
          lowest = std::min(lowest, total[i]);
        }
      }
      if (forward) {
        lowest = std::max<Scalar>(lowest, total.maxCoeff() + log(tiniest<Scalar>()));
      }
      if (scale + log(Scalar(n) * mean / (Scalar(k) - mean)) < lowest + log(epsilon<Scalar>())) {
        break;
      }
    }
    step.chain.monitor().report("following the flow", static_cast<double>(Scalar(k) / (mean + 1)));
    term.assign(log_apply(jumps, term.logs(), direction));
    term.multiply(alive);
    term.rescale(log(time / Scalar(k)));
  }
  for (Index i = 0; i < n; ++i) {
    total[i] = sums[i].value();
  }
  x.rescale(uniform.shift * time);
  x.assign(std::move(total));
}

/// Whether squaring costs less than `products` products with a vector. Refuses if both are too
/// much.
template <Real Scalar>
[[nodiscard]] bool squaring_pays(const ChainData<Scalar>& chain, double products) {
  constexpr double most_work = 1e12;
  constexpr double exp_and_log = 50;
  const auto n = static_cast<double>(chain.states());
  const double stepping =
      products * (static_cast<double>(chain.rates().entries()) + exp_and_log * n);
  const double series = chain.time() == Time::continuous ? 24 + std::log2(n) : 0;
  // A multiplication in a dense product takes about a sixth as long as one in a step.
  const double squaring =
      (1.5 * std::log2(products + 1) + series) * n * n * (n / 6 + 3 * exp_and_log);
  if (!may_be_dense(chain) && stepping > most_work) {
    fail("this length takes ", stepping, " multiplications on a sparse chain of ", chain.states(),
         " states, past the limit of ", most_work,
         "; ask for a shorter one, or for the limit with fixed_point");
  }
  return may_be_dense(chain) && squaring < stepping;
}

/// x Q^length or Q^length x for a model that does not change with time. Returns the step at which x
/// vanished, if it did; in continuous time that can only be 0.
template <Real Scalar, class Duration>
std::optional<std::int64_t> advance(const StepView<Scalar>& step, ScaledLogs<Scalar>& x,
                                    const Duration& length, Direction direction) {
  if (length == 0) {
    return std::nullopt;
  }
  if constexpr (std::integral<Duration>) {
    if (squaring_pays(step.chain, static_cast<double>(length))) {
      ScaledLogs<Scalar> result = x;
      advance_by_squaring(step, result, length, direction);
      // A vector that vanishes does so within as many steps as states, which finds the step.
      if (!result.vanished()) {
        x = std::move(result);
        return std::nullopt;
      }
    }
    for (std::int64_t k = 0; k < length; ++k) {
      step.chain.monitor().report("following the flow",
                                  static_cast<double>(k) / static_cast<double>(length));
      advance_one_step(step, x, direction);
      if (x.vanished()) {
        return k;
      }
    }
    return std::nullopt;
  } else {
    const WeightedJumps<Scalar> uniform(step);
    const auto jumps = static_cast<double>(uniform.rate * length);
    if (squaring_pays(step.chain, jumps + 40 * std::sqrt(jumps) + 100)) {
      advance_by_squaring(step, x, length, direction);
    } else {
      advance_by_series(step, uniform, x, length, direction);
    }
    return x.vanished() ? std::optional<std::int64_t>(0) : std::nullopt;
  }
}

}  // namespace ergodic::detail
