#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <ergodic/chain/check_rows.hpp>
#include <ergodic/chain/data.hpp>
#include <ergodic/chain/diagnosis.hpp>
#include <ergodic/linalg/huge_pages.hpp>

// From any Eigen matrix to a checked chain. Only the copy depends on the matrix's type.
namespace ergodic::detail {

/// Any Eigen matrix or expression, dense or sparse.
template <class Derived>
concept EigenMatrix = requires(const Derived& matrix) {
  typename Derived::Scalar;
  matrix.derived().rows();
};

/// A copy stored by rows.
template <Real Scalar, class Derived>
[[nodiscard]] RowMatrix<Scalar> dense_rows(const Eigen::EigenBase<Derived>& source) {
  const Derived& matrix = source.derived();
  if constexpr (!std::is_base_of_v<Eigen::DenseBase<Derived>, Derived>) {
    return dense_rows<Scalar>(Matrix<typename Derived::Scalar>(matrix));
  } else if constexpr ((Derived::Flags & Eigen::DirectAccessBit) == 0) {
    return dense_rows<Scalar>(matrix.eval());
  } else {
    RowMatrix<Scalar> rows(matrix.rows(), matrix.cols());
    prefer_huge_pages(rows.data(), rows.size());
    if constexpr (!Derived::IsRowMajor && std::is_same_v<typename Derived::Scalar, Scalar>) {
      if (matrix.innerStride() == 1) {
        transpose_into<Scalar>({rows.data(), rows.cols()}, {matrix.data(), matrix.outerStride()},
                               rows.rows(), rows.cols());
        return rows;
      }
    }
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < rows.cols(); ++j) {
        rows(i, j) = static_cast<Scalar>(matrix.coeff(i, j));
      }
    }
    return rows;
  }
}

/// A compressed copy with sorted rows.
template <Real Scalar, class Derived>
[[nodiscard]] SparseRows<Scalar> sparse_rows(const Eigen::SparseMatrixBase<Derived>& source) {
  const Derived& matrix = source.derived();
  if constexpr (!std::is_base_of_v<Eigen::SparseCompressedBase<Derived>, Derived>) {
    constexpr int order = Derived::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor;
    return sparse_rows<Scalar>(
        Eigen::SparseMatrix<typename Derived::Scalar, order, typename Derived::StorageIndex>(
            matrix));
  } else {
    if (matrix.nonZeros() > largest_size) {
      fail("the matrix has ", matrix.nonZeros(), " entries, more than the limit of ", largest_size,
           "; list its moves instead, as a matrix-free chain");
    }
    return sparse_from_entries<Scalar>(matrix.rows(), matrix.cols(), [&](auto add) {
      for (Index outer = 0; outer < matrix.outerSize(); ++outer) {
        for (typename Derived::InnerIterator entry(matrix, outer); entry; ++entry) {
          add(entry.row(), entry.col(), static_cast<Scalar>(entry.value()));
        }
      }
    });
  }
}

/// Lists the entries of the user's matrix to a diagnosis, after a refusal. Empty for `Moves`.
using ListEntries = std::function<void(Diagnosis&)>;

template <Real Scalar>
class ChainBuilder {
 public:
  ChainBuilder(Time time, Index states, Monitor monitor, ListEntries list_entries)
      : checker_(time), list_entries_(std::move(list_entries)) {
    parts_.time = time;
    parts_.monitor = std::move(monitor);
    parts_.exit.resize(states);
    parts_.stay.resize(states);
  }

  /// Checks and rescales the off-diagonal part of row x. Null columns count from 0.
  void check_row(Index x, const int* columns, std::span<Scalar> values, const Scalar& diagonal) {
    const CheckedRow<Scalar> row = checker_.check(x, columns, values, diagonal, [this] {
      if (!list_entries_) {
        return std::string(". List every move, and staying put as a move to the same state");
      }
      Diagnosis diagnosis(parts_.time, parts_.exit.size());
      list_entries_(diagnosis);
      return diagnosis.hint();
    });
    parts_.exit[x] = row.exit;
    parts_.stay[x] = row.stay;
  }

  [[nodiscard]] SharedChain<Scalar> build(RowMatrix<Scalar>&& matrix) {
    const Index n = matrix.rows();
    // A large matrix that is mostly zeros is handled faster as a sparse one.
    const Index most_sparse = n < 64 ? -1 : std::min(n * n / 8, largest_size);
    Index entries = 0;
    for (Index x = 0; x < n; ++x) {
      const std::span<Scalar> row(matrix.data() + x * n, n);
      check_row(x, nullptr, row, std::exchange(row[x], Scalar(0)));
      if (entries <= most_sparse) {
        entries += n - std::count(row.begin(), row.end(), Scalar(0));
      }
    }
    auto rates = std::make_shared<DenseOperator<Scalar>>(std::move(matrix));
    return entries > most_sparse ? finish(std::move(rates))
                                 : finish(stored_sparse(*rates, entries));
  }

  /// Takes the diagonal and the stored zeros out in place.
  [[nodiscard]] SharedChain<Scalar> build(SparseRows<Scalar>&& matrix) {
    int* starts = matrix.outerIndexPtr();
    int* columns = matrix.innerIndexPtr();
    Scalar* values = matrix.valuePtr();
    int kept = 0;
    for (Index x = 0; x < matrix.rows(); ++x) {
      const int first = kept;
      Scalar diagonal(0);
      for (int k = std::exchange(starts[x], first); k < starts[x + 1]; ++k) {
        if (columns[k] == x) {
          diagonal += values[k];
        } else if (values[k] != 0) {
          columns[kept] = columns[k];
          values[kept++] = values[k];
        }
      }
      check_row(x, columns + first, {values + first, values + kept}, diagonal);
    }
    starts[matrix.rows()] = kept;
    matrix.resizeNonZeros(kept);
    if (checker_.corrections().zeroed_entries > 0) {
      matrix.prune([](Index, Index, const Scalar& value) { return value != 0; });
    }
    return finish(std::make_shared<SparseOperator<Scalar>>(std::move(matrix)));
  }

  [[nodiscard]] SharedChain<Scalar> finish(SharedOperator<Scalar> rates) {
    parts_.rates = std::move(rates);
    parts_.corrections = checker_.corrections();
    return std::make_shared<const ChainData<Scalar>>(std::move(parts_));
  }

  [[nodiscard]] typename ChainData<Scalar>::Parts& parts() { return parts_; }

 private:
  RowChecker<Scalar> checker_;
  ListEntries list_entries_;
  typename ChainData<Scalar>::Parts parts_;
};

template <Real Scalar>
void list_entries(const Operator<Scalar>& matrix, Diagnosis& diagnosis) {
  for_each_entry(matrix, [&](Index x, Index y, const Scalar& value) {
    diagnosis.add(x, y, static_cast<double>(value));
  });
}

template <Real Scalar, EigenMatrix Derived>
[[nodiscard]] SharedChain<Scalar> chain_from_matrix(Time time, const Derived& matrix,
                                                    Monitor monitor) {
  check_shape(matrix.rows(), matrix.cols(), class_name(time));
  const auto copy = [&] {
    if constexpr (requires { sparse_rows<Scalar>(matrix); }) {
      return sparse_rows<Scalar>(matrix);
    } else {
      return dense_rows<Scalar>(matrix);
    }
  };
  using Stored = std::conditional_t<std::is_same_v<decltype(copy()), RowMatrix<Scalar>>,
                                    DenseOperator<Scalar>, SparseOperator<Scalar>>;
  ChainBuilder<Scalar> builder(time, matrix.rows(), std::move(monitor),
                               [&](Diagnosis& found) { list_entries(Stored(copy()), found); });
  return builder.build(copy());
}

}  // namespace ergodic::detail
