#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <ergodic/core/wide.hpp>
#include <ergodic/linalg/elimination/elimination_plan.hpp>
#include <ergodic/linalg/elimination/front_elimination.hpp>

namespace ergodic::detail {

/// The plain scalar behind a number type.
template <class Number>
using ScalarBehind = decltype(narrow(std::declval<Number>()));

/// Fills each front's block from the matrix and from the updates that its children left.
template <class Number>
class FrontAssembly {
 public:
  using Scalar = ScalarBehind<Number>;

  FrontAssembly(const EliminationPlan& plan, const Operator<Scalar>& matrix,
                const std::vector<Number>& diagonal, EliminationOptions options)
      : plan_(plan), matrix_(matrix), diagonal_(diagonal), options_(options) {
    slot_.resize(matrix.size());
    if (!options.symmetric && plan.fronts().size() > 1) {
      SparseRows<Scalar> below = entries_below_diagonal();
      below_.swap(below);
    }
  }

  /// The fronts come in order. `block` holds zeros.
  void fill(const Front& front, Strided<Number> block) {
    const std::span<const int> rest = plan_.rest(front);
    std::iota(slot_.begin() + front.first, slot_.begin() + front.first + front.pivots, 0);
    for (int i = 0; i < front.rest; ++i) {
      slot_[rest[i]] = front.pivots + i;
    }
    for (int k = 0; k < front.pivots; ++k) {
      fill_pivot(front, k, block);
    }
    for (int child = 0; child < front.children; ++child) {
      add_latest_update(front, block);
    }
  }

  /// Keeps the Schur complement of an eliminated front for its parent.
  void keep_update(const Front& front, Strided<Number> block) {
    if (front.rest > 0) {
      waiting_.push_back(&front);
    }
    for (Index i = front.pivots; i < front.size(); ++i) {
      updates_.insert(updates_.end(), block.row(i) + (options_.symmetric ? i : front.pivots),
                      block.row(i + 1));
    }
  }

 private:
  /// Row k holds column k under the diagonal, all in positions.
  [[nodiscard]] SparseRows<Scalar> entries_below_diagonal() const {
    const std::vector<int>& position = plan_.position();
    return sparse_from_entries<Scalar>(matrix_.size(), matrix_.size(), [&](auto add) {
      for_each_entry(matrix_, [&](Index i, Index j, const Scalar& value) {
        if (position[i] > position[j] && position[j] >= 0) {
          add(position[j], position[i], value);
        }
      });
    });
  }

  void fill_pivot(const Front& front, int k, Strided<Number> block) {
    const int state = plan_.order()[front.first + k];
    const Row<Scalar> entries = matrix_.row(state, buffer_);
    Number* row = block.row(k);
    if (matrix_.dense() != nullptr) {
      std::transform(plan_.order().begin(), plan_.order().end(), row,
                     [&](int column) { return entries.values[column]; });
    } else {
      for (std::size_t e = 0; e < entries.size(); ++e) {
        const int column = plan_.position()[entries.columns[e]];
        // The plan has no place for a stored zero.
        if (column >= front.first && entries.values[e] != 0) {
          row[slot_[column]] = entries.values[e];
        }
      }
    }
    if (options_.pivots == Pivots::row_sums) {
      row[front.size()] = diagonal_[state];
    } else {
      row[k] -= diagonal_[state];
    }
    if (below_.rows() > 0) {
      for_each_entry(row_of(below_, front.first + k), [&](Index i, const Scalar& value) {
        if (slot_[i] >= front.pivots) {
          block.row(slot_[i])[k] = value;
        }
      });
    }
  }

  void add_latest_update(const Front& front, Strided<Number> block) {
    targets_.clear();
    for (const int member : plan_.rest(*waiting_.back())) {
      targets_.push_back(slot_[member]);
    }
    waiting_.pop_back();
    const std::size_t rows = targets_.size();
    targets_.push_back(static_cast<int>(front.size()));
    const std::size_t count = options_.symmetric ? rows * (rows + 3) / 2 : rows * (rows + 1);
    const Number* update = updates_.data() + (updates_.size() - count);
    for (std::size_t i = 0; i < rows; ++i) {
      Number* row = block.row(targets_[i]);
      for (std::size_t j = options_.symmetric ? i : 0; j <= rows; ++j) {
        row[targets_[j]] += *update++;
      }
    }
    updates_.resize(updates_.size() - count);
  }

  const EliminationPlan& plan_;
  const Operator<Scalar>& matrix_;
  const std::vector<Number>& diagonal_;
  EliminationOptions options_;
  SparseRows<Scalar> below_;
  std::vector<int> slot_;  // Each position's place in the current front.
  std::vector<int> targets_;
  std::vector<const Front*> waiting_;
  std::vector<Number> updates_;
  RowBuffer<Scalar> buffer_;
};

}  // namespace ergodic::detail
