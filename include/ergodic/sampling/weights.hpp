#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>

#include <ergodic/core/errors.hpp>
#include <ergodic/core/random.hpp>
#include <ergodic/sampling/particle_weights.hpp>
#include <ergodic/sampling/resampling.hpp>

namespace ergodic {

/// Weights given by their logarithms, for those who write their own particle loop.
class Weights {
 public:
  /// Minus infinity is a weight of 0. NaN and plus infinity throw `InvalidInput`.
  explicit Weights(const Eigen::Ref<const Eigen::VectorXd>& log_weights)
      : weights_(detail::checked_particle_count("the size of log_weights", log_weights.size())),
        log_mean_(weights_.multiply(
            [&](std::size_t first, std::span<double> logs) {
              std::copy_n(log_weights.data() + first, logs.size(), logs.begin());
            },
            [](std::size_t index, double value) {
              detail::fail("log_weights[", index, "] is ", value,
                           "; it must be finite, or minus infinity for a weight of 0");
            })) {}

  /// The weights scaled to sum to 1, or all 0 if every one is 0.
  [[nodiscard]] Eigen::VectorXd normalized() const {
    Eigen::VectorXd result(static_cast<Eigen::Index>(weights_.size()));
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      result[static_cast<Eigen::Index>(i)] = weights_[i];
    }
    return result;
  }

  /// The logarithm of the mean weight.
  [[nodiscard]] double log_mean() const { return log_mean_; }

  /// The effective sample size, (sum of weights)^2 / (sum of their squares); 0 if all are 0.
  [[nodiscard]] double effective_size() const { return weights_.effective_size(); }

  /// The parents of `count` offspring, in increasing order. A weight of 0 is never chosen.
  /// Throws `NotApplicable` if every weight is 0.
  [[nodiscard]] std::vector<Eigen::Index> resample(
      std::int64_t count, RandomStream& random, Resampling scheme = Resampling::systematic) const {
    std::vector<detail::ParticleIndex> ancestors(detail::checked_particle_count("count", count));
    if (weights_.extinct()) {
      detail::fail<NotApplicable>(
          "every weight is 0, so there is no parent to draw; check log_mean() first");
    }
    detail::Resampler().draw(weights_, scheme, random(), ancestors);
    return {ancestors.begin(), ancestors.end()};
  }

 private:
  detail::ParticleWeights weights_;
  double log_mean_;
};

}  // namespace ergodic
