#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include <ergodic/linalg/huge_pages.hpp>
#include <ergodic/linalg/types.hpp>

// Building sparse matrices with no list of triplets in between.
namespace ergodic::detail {

/// Puts a row's entries in order of column, adds up repeated ones and returns how many are left.
/// Rows are nearly always in order already.
template <Real Scalar>
[[nodiscard]] int sort_row(int* columns, Scalar* values, int size) {
  if (std::adjacent_find(columns, columns + size, std::greater_equal<>()) == columns + size) {
    return size;
  }
  // Shell's sort, which moves both arrays in place and is insertion sort on a short row.
  int step = 1;
  while (step < size / 12) {
    step = 3 * step + 1;
  }
  for (; step > 0; step /= 3) {
    for (int k = step; k < size; ++k) {
      const int column = columns[k];
      const Scalar value = values[k];
      int slot = k;
      for (; slot >= step && columns[slot - step] > column; slot -= step) {
        columns[slot] = columns[slot - step];
        values[slot] = values[slot - step];
      }
      columns[slot] = column;
      values[slot] = value;
    }
  }
  int last = 0;
  for (int k = 1; k < size; ++k) {
    if (columns[k] == columns[last]) {
      values[last] += values[k];
    } else {
      columns[++last] = columns[k];
      values[last] = values[k];
    }
  }
  return last + 1;
}

/// A sparse matrix whose row i is what `fill(i, add)` passes to `add(j, value)` by increasing j.
template <Real Scalar, class Fill>
[[nodiscard]] SparseRows<Scalar> sparse_from_rows(Index rows, Index columns, Index expected_entries,
                                                  const Fill& fill) {
  SparseRows<Scalar> matrix(rows, columns);
  matrix.reserve(expected_entries);
  prefer_huge_pages(matrix.innerIndexPtr(), expected_entries);
  prefer_huge_pages(matrix.valuePtr(), expected_entries);
  for (Index i = 0; i < rows; ++i) {
    matrix.startVec(i);
    fill(i, [&](Index j, const Scalar& value) { matrix.insertBack(i, j) = value; });
  }
  matrix.finalize();
  return matrix;
}

/// A sparse matrix of what `list(add)` passes to `add(i, j, value)`, in any order. Repeated entries
/// are added up. The list is made twice: to count, then to fill.
template <Real Scalar, class List>
[[nodiscard]] SparseRows<Scalar> sparse_from_entries(Index rows, Index columns, const List& list) {
  SparseRows<Scalar> matrix(rows, columns);
  int* starts = matrix.outerIndexPtr();
  list([&](Index i, Index /*j*/, const Scalar& /*value*/) { ++starts[i + 1]; });
  std::partial_sum(starts, starts + rows + 1, starts);
  matrix.resizeNonZeros(starts[rows]);
  int* indices = matrix.innerIndexPtr();
  Scalar* values = matrix.valuePtr();
  prefer_huge_pages(indices, starts[rows]);
  prefer_huge_pages(values, starts[rows]);
  std::vector<int> ends(starts, starts + rows);
  list([&](Index i, Index j, const Scalar& value) {
    const int slot = ends[i]++;
    indices[slot] = static_cast<int>(j);
    values[slot] = value;
  });
  for (Index i = 0, first = 0; i < rows; first = ends[i++]) {
    const int size = sort_row(indices + first, values + first, static_cast<int>(ends[i] - first));
    if (starts[i] < first) {
      std::copy_n(indices + first, size, indices + starts[i]);
      std::copy_n(values + first, size, values + starts[i]);
    }
    starts[i + 1] = starts[i] + size;
  }
  matrix.resizeNonZeros(starts[rows]);
  // Where many entries were repeats, as in a product, their room is worth a copy to get back.
  if (4 * matrix.nonZeros() < 3 * matrix.data().allocatedSize()) {
    matrix.data().squeeze();
  }
  return matrix;
}

}  // namespace ergodic::detail
