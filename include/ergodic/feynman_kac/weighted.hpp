#pragma once

#include <utility>

#include <ergodic/chain/data.hpp>

namespace ergodic::detail {

/// A chain weighted by a log potential V: the operator A = P diag(e^V), or Q + diag(V) in
/// continuous time. A state where V is minus infinity is an obstacle. The chain is borrowed.
template <Real Scalar>
class Weighted {
 public:
  Weighted(const ChainData<Scalar>& chain, Vector<Scalar> log_potential)
      : chain_(&chain), log_potential_(std::move(log_potential)) {}

  [[nodiscard]] const ChainData<Scalar>& chain() const { return *chain_; }
  [[nodiscard]] const Vector<Scalar>& log_potential() const { return log_potential_; }
  [[nodiscard]] Index states() const { return log_potential_.size(); }
  [[nodiscard]] bool is_obstacle(Index x) const { return !is_finite(log_potential_[x]); }

 private:
  const ChainData<Scalar>* chain_;
  Vector<Scalar> log_potential_;
};

}  // namespace ergodic::detail
