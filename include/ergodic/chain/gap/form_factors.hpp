#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <ergodic/chain/gap/dirichlet_form.hpp>
#include <ergodic/linalg/elimination.hpp>

namespace ergodic::detail {

/// The factorisations of a Dirichlet form's Laplacian S: their cost, and what their pivots prove.
template <Real Scalar>
class FormFactors {
 public:
  /// The form is borrowed.
  explicit FormFactors(const DirichletForm<Scalar>& form) : form_(form) {}

  /// The form's dense matrix, which is kept until `drop_dense`.
  [[nodiscard]] DenseSymmetric<Scalar>& dense() {
    return dense_ ? *dense_ : dense_.emplace(form_.dense());
  }
  void drop_dense() { dense_.reset(); }

  /// About the error of `certify`.
  [[nodiscard]] Scalar likely_error() const {
    return form_.forming_error() + Scalar(form_.front_size()) * epsilon<Scalar>() * form_.norm();
  }

  /// Whether ordering and eliminating J should take less than this work.
  [[nodiscard]] bool costs_under(double work) {
    const bool dense = form_.chain().rates().dense() != nullptr;
    const double per_entry = dense ? 12 : 300;
    if (work < per_entry * static_cast<double>(form_.chain().rates().entries()) ||
        !form_.can_be_stored()) {
      return false;
    }
    if (!cost_) {
      const double cube = std::pow(static_cast<double>(form_.front_size()), 3);
      cost_ = per_entry * form_.stored_entries() + (dense ? cube / 64 : cube / 2);
    }
    return *cost_ < work;
  }

  /// Null if the factors of J do not fit.
  [[nodiscard]] const EliminationPlan* plan() {
    if (!plan_ && form_.stored() != nullptr) {
      plan_.emplace(form_.stored()->rates(), form_.root().law().likeliest, Search::quick, true);
    }
    return plan_ && plan_->affordable() ? &*plan_ : nullptr;
  }

  /// A lower bound on the gap, if `trial` is under it; or on the eigenvalue `spared` places after
  /// it. Sparse factors give way to dense ones, where those fit, if their error is over
  /// `tolerable`.
  [[nodiscard]] std::optional<Scalar> certify(const Scalar& trial, const Scalar& tolerable,
                                              Index spared = 0) {
    constexpr Index largest_always_dense = 128;
    const auto n = static_cast<double>(form_.size());
    const bool full = form_.chain().rates().dense() != nullptr;
    const bool may_be_dense = form_.size() <= largest_made_dense || full;
    if (!may_be_dense || (!full && form_.size() > largest_always_dense &&
                          form_.stored()->rates().sparse() != nullptr &&
                          costs_under(n * n * n / 64) && plan() != nullptr)) {
      // A pivot is tiny, and the error large, when a separator is the eigenvector's nodal line.
      const std::optional<Scalar> error = sparse_inertia_error(trial, spared);
      if (!may_be_dense || (error && *error < tolerable)) {
        return error ? std::optional<Scalar>(trial - *error - form_.forming_error()) : std::nullopt;
      }
    }
    const std::optional<Scalar> ceiling = dense().certify(-trial, form_.chain().monitor(), spared);
    return ceiling ? std::optional<Scalar>(-*ceiling - form_.forming_error()) : std::nullopt;
  }

 private:
  /// By Sylvester's law, S - trial has a negative pivot for each eigenvalue under the trial.
  /// Returns the backward error of the factors if those are only 0 and the `spared` ones.
  [[nodiscard]] std::optional<Scalar> sparse_inertia_error(const Scalar& trial, Index spared) {
    const ChainData<Scalar>& jumps = *form_.stored();
    const SharedOperator<Scalar> matrix = map_entries(
        jumps.rates(),
        [&](Index x, Index y, const Scalar& rate) { return form_.root().conjugate(x, y, rate); });
    const Vector<Scalar> diagonal = jumps.exit().array() - trial;
    const Elimination<Scalar> factors(*plan(), *matrix, diagonal, {Pivots::diagonal, true},
                                      form_.chain().monitor());
    const std::vector<Scalar>& pivots = factors.pivots();
    if (std::count_if(pivots.begin(), pivots.end(), [](const Scalar& d) { return !(d > 0); }) >
        1 + spared) {
      return std::nullopt;
    }
    return DenseSymmetric<Scalar>::backward_error(longest_sum(*plan()), factors.growth());
  }

  /// The most roundings that a term meets on its way into the factors: in each front on a path to
  /// the root, one for each pivot and each child.
  [[nodiscard]] static Index longest_sum(const EliminationPlan& plan) {
    std::vector<Index> waiting;
    for (const Front& front : plan.fronts()) {
      Index longest = 0;
      for (int child = 0; child < front.children; ++child) {
        longest = std::max(longest, waiting.back());
        waiting.pop_back();
      }
      waiting.push_back(longest + front.pivots + front.children);
    }
    return *std::max_element(waiting.begin(), waiting.end());
  }

  const DirichletForm<Scalar>& form_;
  std::optional<DenseSymmetric<Scalar>> dense_;
  std::optional<EliminationPlan> plan_;
  std::optional<double> cost_;
};

}  // namespace ergodic::detail
