#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <utility>

#include <ergodic/average/tilt_family.hpp>
#include <ergodic/feynman_kac/propagation.hpp>

namespace ergodic::detail {

/// The vector (diag(e^V) P)^m 1, or exp(m (Q + diag V)) 1, as m grows. The average is borrowed.
template <Real Scalar, class Duration>
class GeneratingRun {
 public:
  GeneratingRun(const AverageData<Scalar>& average, const Vector<Scalar>& potential)
      : chain_(average.chain()),
        potential_(Vector<Scalar>::Constant(chain_.states(), -infinity<Scalar>())),
        first_law_(log_first_law(average)),
        vector_(Vector<Scalar>::Zero(chain_.states())) {
    // States that the start cannot reach would only cost digits.
    const Subchain<Scalar>& live = reached_classes(average)->live();
    const Vector<Scalar> reached = live.part_of(potential);
    for (Index i = 0; i < live.size(); ++i) {
      potential_[live.state(i)] = reached[i];
    }
    size_ = largest_entry(reached);
    if constexpr (!std::integral<Duration>) {
      speed_ = WeightedJumps<Scalar>(step()).rate;
    }
    error_ = average.starts_stationary() ? stationary_law(chain_).relative_error : Scalar(0);
    error_ += rounding(Scalar(2), depth(first_law_));
  }

  [[nodiscard]] StepView<Scalar> step() const { return {chain_, potential_}; }
  [[nodiscard]] const Duration& length() const { return length_; }
  [[nodiscard]] const ScaledLogs<Scalar>& vector() const { return vector_; }
  /// The logarithm of E exp(V(X_1) + ... + V(X_m)), or of the same with an integral.
  [[nodiscard]] Scalar log_value() const {
    return vector_.log_scale() +
           log_dot(first_law_.data(), vector_.logs().data(), first_law_.size());
  }
  /// Not under the rounding of that value, nor of any entry of the vector.
  [[nodiscard]] const Scalar& error() const { return error_; }

  /// The products that a length takes when it is followed step by step.
  [[nodiscard]] double products(const Duration& length) const {
    return static_cast<double>(static_cast<Scalar>(length) * speed_);
  }
  /// About the multiplications in one of those, and in all.
  [[nodiscard]] double product_work() const {
    return static_cast<double>(chain_.rates().entries() + 50 * chain_.states());
  }
  [[nodiscard]] double work(const Duration& length) const {
    return products(length) * product_work();
  }
  [[nodiscard]] bool squares(const Duration& length) const {
    return may_be_dense(chain_) && squaring_pays(chain_, products(length));
  }
  /// The length of about `count` products, or `most` if that is less.
  [[nodiscard]] Duration length_of(std::int64_t count, const Duration& most) const {
    return products(most) > static_cast<double>(count)
               ? static_cast<Duration>(Duration(count) / static_cast<Duration>(speed_))
               : most;
  }

  void advance_by(const Duration& piece) {
    if (!(piece > 0)) {
      return;
    }
    const Scalar before = depth(vector_.logs());
    Scalar steps = static_cast<Scalar>(piece) * speed_;
    if (squares(piece)) {
      const SemigroupMatrix<Scalar> matrix = homogeneous_semigroup(step(), piece);
      advance_by_matrix(matrix, vector_, Direction::backward);
      error_ += matrix.error + rounding(Scalar(1), matrix.depth + Scalar(chain_.states()));
      steps = 1;
    } else {
      advance(step(), vector_, piece, Direction::backward);
      // The series of continuous time has more terms, and their logarithms reach its length.
      steps = std::integral<Duration>
                  ? steps
                  : Scalar((2 * steps + Scalar(chain_.states()) + 64) * (2 + steps / 8));
    }
    error_ += rounding(steps, before + depth(vector_.logs()) +
                                  (std::integral<Duration> ? size_ : Scalar(0))) +
              128 * epsilon<Scalar>() * size_ * static_cast<Scalar>(piece);
    length_ += piece;
  }

  /// Takes an estimate of the vector `piece` later, whose error is not known.
  void replace(ScaledLogs<Scalar> vector, const Duration& piece) {
    vector_ = std::move(vector);
    error_ = infinity<Scalar>();
    length_ += piece;
  }

 private:
  /// The logarithm of the law of the first state that counts.
  [[nodiscard]] static Vector<Scalar> log_first_law(const AverageData<Scalar>& average) {
    const ChainData<Scalar>& chain = average.chain();
    if (average.starts_stationary()) {
      Vector<Scalar> logs(chain.states());
      for (Index x = 0; x < logs.size(); ++x) {
        logs[x] = log(stationary_law(chain).weights[x]);
      }
      return logs;
    }
    const Vector<Scalar> logs = logs_of(average.start());
    return chain.time() == Time::discrete
               ? log_apply<Scalar>({chain.rates(), chain.stay()}, logs, Direction::forward)
               : logs;
  }

  [[nodiscard]] static Scalar depth(const Vector<Scalar>& logs) {
    Scalar deepest(0);
    for (const Scalar& entry : logs) {
      deepest = std::max<Scalar>(deepest, -finite_or_zero(entry));
    }
    return deepest;
  }

  [[nodiscard]] Scalar rounding(const Scalar& steps, const Scalar& logs_depth) const {
    return steps * epsilon<Scalar>() * (Scalar(chain_.rates().widest_row() + 16) + 8 * logs_depth);
  }

  const ChainData<Scalar>& chain_;
  Vector<Scalar> potential_;
  Vector<Scalar> first_law_;
  ScaledLogs<Scalar> vector_;
  Scalar size_{0};
  Scalar speed_{1};
  Scalar error_{0};
  Duration length_{0};
};

}  // namespace ergodic::detail
