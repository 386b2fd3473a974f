#pragma once

#include <memory>
#include <utility>

#include <ergodic/core/errors.hpp>
#include <ergodic/linalg/operator.hpp>

namespace ergodic::detail {

/// Refuses a matrix that is known only by its products.
template <Real Scalar>
void require_rows(const Operator<Scalar>& matrix, const char* caller) {
  if (!matrix.lists_rows()) {
    fail<NotApplicable>(caller, " needs the moves out of each state, and only products are known; ",
                        "build the chain from a matrix or from Moves");
  }
}

/// Whether `map_entries` puts a result where its entry was, or at the mirror image of that place.
enum class Placement { same, transposed };

/// The stored matrix with `change(i, j, value)` for each entry that is not zero; dense if the given
/// one is. `change` is called once an entry, row by row.
template <Real Scalar, class Change>
[[nodiscard]] SharedOperator<Scalar> map_entries(const Operator<Scalar>& matrix,
                                                 const Change& change,
                                                 Placement placement = Placement::same) {
  const Index n = matrix.size();
  const bool same = placement == Placement::same;
  if (matrix.dense() != nullptr) {
    RowMatrix<Scalar> result = RowMatrix<Scalar>::Zero(n, n);
    for_each_entry(matrix, [&](Index i, Index j, const Scalar& value) {
      (same ? result(i, j) : result(j, i)) = change(i, j, value);
    });
    return std::make_shared<DenseOperator<Scalar>>(std::move(result));
  }
  RowBuffer<Scalar> buffer;
  SparseRows<Scalar> rows =
      sparse_from_rows<Scalar>(n, n, matrix.entries(), [&](Index i, auto add) {
        for_each_entry(matrix.row(i, buffer), [&](Index j, const Scalar& value) {
          if (const Scalar changed = change(i, j, value); changed != 0) {
            add(j, changed);
          }
        });
      });
  if (same) {
    return std::make_shared<SparseOperator<Scalar>>(std::move(rows));
  }
  return std::make_shared<SparseOperator<Scalar>>(SparseRows<Scalar>(rows.transpose()));
}

}  // namespace ergodic::detail
