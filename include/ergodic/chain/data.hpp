#pragma once

#include <memory>
#include <utility>

#include <ergodic/core/concepts.hpp>
#include <ergodic/core/memo.hpp>
#include <ergodic/core/progress.hpp>
#include <ergodic/linalg/operator.hpp>

namespace ergodic {

/// What was changed in a matrix to make it a chain. All results are for the corrected chain.
struct Corrections {
  /// The largest |row sum - 1|, or the largest row sum of a generator over its exit rate.
  double largest_row_error = 0;
  /// How many entries were negative by rounding, and were set to zero.
  Index zeroed_entries = 0;
};

namespace detail {

/// A checked chain, held as its off-diagonal rates: I - P and -Q are both diag(exit) - rates.
template <Real Scalar>
class ChainData {
 public:
  /// Everything a chain is made of. Only `time` and `rates` are required.
  struct Parts {
    Time time = Time::discrete;
    SharedOperator<Scalar> rates{};
    Vector<Scalar> stay{};
    Monitor monitor{};
    Vector<Scalar> exit{};
    Vector<Scalar> declared_log_weights{};
    Corrections corrections{};
  };

  explicit ChainData(Parts parts) : parts_(std::move(parts)) {
    if (parts_.stay.size() == 0) {
      parts_.stay.setZero(states());
    }
    if (parts_.exit.size() == 0) {
      parts_.exit.resize(states());
      RowBuffer<Scalar> buffer;
      for (Index x = 0; x < states(); ++x) {
        const Row<Scalar> row = rates().row(x, buffer);
        parts_.exit[x] = accurate_sum(row.values.data(), static_cast<Index>(row.size()));
      }
    }
  }

  ChainData(Time time, SharedOperator<Scalar> rates, Vector<Scalar> stay, Monitor monitor)
      : ChainData(Parts{time, std::move(rates), std::move(stay), std::move(monitor)}) {}

  [[nodiscard]] Time time() const { return parts_.time; }
  [[nodiscard]] Index states() const { return parts_.rates->size(); }
  [[nodiscard]] const Operator<Scalar>& rates() const { return *parts_.rates; }
  /// The row sums of the rates.
  [[nodiscard]] const Vector<Scalar>& exit() const { return parts_.exit; }
  /// P(x, x) as given, never 1 - exit; zeros in continuous time.
  [[nodiscard]] const Vector<Scalar>& stay() const { return parts_.stay; }
  /// Unnormalised log stationary weights from the user, or empty.
  [[nodiscard]] const Vector<Scalar>& declared_log_weights() const {
    return parts_.declared_log_weights;
  }
  [[nodiscard]] const Corrections& corrections() const { return parts_.corrections; }
  [[nodiscard]] const Monitor& monitor() const { return parts_.monitor; }
  [[nodiscard]] const Memo& memo() const { return memo_; }

 private:
  Parts parts_;
  Memo memo_;
};

template <Real Scalar>
using SharedChain = std::shared_ptr<const ChainData<Scalar>>;

}  // namespace detail
}  // namespace ergodic
