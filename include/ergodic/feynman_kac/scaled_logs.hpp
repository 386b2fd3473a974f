#pragma once

#include <cmath>
#include <utility>

#include <ergodic/feynman_kac/log_products.hpp>

// Non-negative vectors of any range, held as logarithms.
namespace ergodic::detail {

/// A non-negative vector as exp(scale + logs), with the greatest of the logs at 0. The scale is a
/// compensated sum, so a long run does not wear away its digits.
template <Real Scalar>
class ScaledLogs {
 public:
  explicit ScaledLogs(Vector<Scalar> logs) { assign(std::move(logs)); }

  /// Replaces `logs()` and keeps the scale.
  void assign(Vector<Scalar> logs) {
    logs_ = std::move(logs);
    const Scalar high = logs_.maxCoeff();
    vanished_ = !is_finite(high);
    if (!vanished_) {
      scale_.add(high);
      for (Scalar& entry : logs_) {
        entry -= high;
      }
    }
  }

  void multiply(const Vector<Scalar>& log_factors) {
    // Centred on the factor of the entry that ends up greatest, so that neither the constant in a
    // log-likelihood nor a huge factor at a state with no weight costs the law any digits.
    Scalar greatest = -infinity<Scalar>();
    Scalar centre(0);
    for (Index x = 0; x < logs_.size(); ++x) {
      if (const Scalar product = logs_[x] + log_factors[x]; product > greatest) {
        greatest = product;
        centre = log_factors[x];
      }
    }
    scale_.add(centre);
    for (Index x = 0; x < logs_.size(); ++x) {
      if (is_finite(logs_[x])) {
        logs_[x] += log_factors[x] - centre;
      }
    }
    assign(std::move(logs_));
  }

  void rescale(const Scalar& log_factor) { scale_.add(log_factor); }

  [[nodiscard]] const Vector<Scalar>& logs() const { return logs_; }
  [[nodiscard]] Scalar log_scale() const { return scale_.value(); }
  [[nodiscard]] bool vanished() const { return vanished_; }
  [[nodiscard]] Scalar log_total() const { return log_scale() + log_sum(span_of(logs_)); }

  /// The logarithms of the vector over its sum; all minus infinity if it has vanished.
  [[nodiscard]] Vector<Scalar> log_law() const {
    return shifted(-finite_or_zero(log_sum(span_of(logs_))));
  }

  [[nodiscard]] Vector<Scalar> shifted(const Scalar& shift) const {
    Vector<Scalar> result = logs_;
    for (Scalar& entry : result) {
      entry += shift;
    }
    return result;
  }

 private:
  Vector<Scalar> logs_;
  CompensatedSum<Scalar> scale_;
  bool vanished_ = false;
};

template <Real Scalar>
[[nodiscard]] Vector<Scalar> logs_of(Vector<Scalar> values) {
  using std::log;
  for (Scalar& value : values) {
    value = log(value);
  }
  return values;
}

template <Real Scalar>
[[nodiscard]] Vector<Scalar> exps_of(Vector<Scalar> logs) {
  using std::exp;
  for (Scalar& entry : logs) {
    entry = exp(entry);
  }
  return logs;
}

}  // namespace ergodic::detail
