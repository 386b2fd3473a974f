#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <ergodic/core/parallel.hpp>
#include <ergodic/linalg/kernels.hpp>
#include <ergodic/linalg/sparse_assembly.hpp>
#include <ergodic/linalg/types.hpp>

namespace ergodic::detail {

/// The entries of one row, by increasing column. Some values may be zero.
template <Real Scalar>
struct Row {
  std::span<const int> columns;
  std::span<const Scalar> values;

  [[nodiscard]] std::size_t size() const { return columns.size(); }

  [[nodiscard]] Scalar at(Index column) const {
    const auto found = std::lower_bound(columns.begin(), columns.end(), column);
    return found != columns.end() && *found == column ? values[found - columns.begin()] : Scalar(0);
  }
};

/// Room for a row that is computed on demand. The row lasts until the buffer's next use.
template <Real Scalar>
struct RowBuffer {
  std::vector<int> columns;
  std::vector<Scalar> values;
};

/// A square matrix: dense, sparse or matrix-free. The interface is virtual so that each algorithm
/// is compiled once a scalar. Products resize their output, which is never their input.
template <Real Scalar>
class Operator {
 public:
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  [[nodiscard]] Index size() const { return size_; }
  /// The multiplications in one product.
  [[nodiscard]] Index entries() const { return entries_; }
  /// The most terms in an entry of `apply`, which bounds its rounding.
  [[nodiscard]] Index widest_row() const { return widest_row_; }

  virtual void apply(const Vector<Scalar>& x, Vector<Scalar>& y) const = 0;
  virtual void apply_transposed(const Vector<Scalar>& x, Vector<Scalar>& y) const = 0;
  /// The product with each column of x.
  virtual void apply(const RowMatrix<Scalar>& x, RowMatrix<Scalar>& y) const = 0;

  [[nodiscard]] virtual Row<Scalar> row(Index i, RowBuffer<Scalar>& buffer) const = 0;
  /// False when a row costs as much as a product. Such an operator may hold a diagonal.
  [[nodiscard]] virtual bool lists_rows() const { return true; }

  /// The stored matrix, or null.
  [[nodiscard]] virtual const RowMatrix<Scalar>* dense() const { return nullptr; }
  [[nodiscard]] virtual const SparseRows<Scalar>* sparse() const { return nullptr; }
  [[nodiscard]] bool stored() const { return dense() != nullptr || sparse() != nullptr; }

 protected:
  Operator(Index size, Index entries, Index widest_row)
      : size_(size), entries_(entries), widest_row_(widest_row) {}

  /// Calls `work(begin, end)` on ranges of rows, in parallel where that pays.
  template <class Work>
  void for_row_ranges(const Work& work) const {
    constexpr Index entries_a_range = 32'768;
    const Index rows = (size_ / (1 + entries_ / entries_a_range) / 8 + 1) * 8;
    const Index ranges = (size_ + rows - 1) / rows;
    for_each_block(ranges, ranges > 2,
                   [&](Index k) { work(k * rows, std::min((k + 1) * rows, size_)); });
  }

 private:
  Index size_;
  Index entries_;
  Index widest_row_;
};

template <Real Scalar>
using SharedOperator = std::shared_ptr<const Operator<Scalar>>;

template <Real Scalar>
class DenseOperator final : public Operator<Scalar> {
 public:
  explicit DenseOperator(RowMatrix<Scalar> matrix)
      : Operator<Scalar>(matrix.rows(), matrix.size(), matrix.cols()),
        matrix_(std::move(matrix)),
        columns_(matrix_.cols()) {
    std::iota(columns_.begin(), columns_.end(), 0);
  }

  void apply(const Vector<Scalar>& x, Vector<Scalar>& y) const override {
    const Index n = this->size();
    y.resize(n);
    this->for_row_ranges([&](Index begin, Index end) {
      multiply_vector<Scalar>(y.data() + begin, {matrix_.data() + begin * n, n}, x.data(),
                              end - begin, n);
    });
  }

  void apply_transposed(const Vector<Scalar>& x, Vector<Scalar>& y) const override {
    const Index n = this->size();
    y.setZero(n);
    multiply_add<Scalar>({y.data(), n}, {x.data(), n}, {matrix_.data(), n}, 1, n, n);
  }

  void apply(const RowMatrix<Scalar>& x, RowMatrix<Scalar>& y) const override {
    multiply(matrix_, x, y);
  }

  [[nodiscard]] Row<Scalar> row(Index i, RowBuffer<Scalar>& /*buffer*/) const override {
    return {columns_, {matrix_.data() + i * matrix_.cols(), columns_.size()}};
  }

  [[nodiscard]] const RowMatrix<Scalar>* dense() const override { return &matrix_; }

 private:
  RowMatrix<Scalar> matrix_;
  std::vector<int> columns_;
};

/// Row i of a compressed sparse matrix.
template <Real Scalar>
[[nodiscard]] Row<Scalar> row_of(const SparseRows<Scalar>& matrix, Index i) {
  const int begin = matrix.outerIndexPtr()[i];
  const auto count = static_cast<std::size_t>(matrix.outerIndexPtr()[i + 1] - begin);
  return {{matrix.innerIndexPtr() + begin, count}, {matrix.valuePtr() + begin, count}};
}

/// The product of a row with x. Four partial sums keep the additions from waiting on each other.
template <Real Scalar>
[[nodiscard, gnu::always_inline]] inline Scalar dot(const Row<Scalar>& row, const Scalar* x) {
  Scalar a(0);
  Scalar b(0);
  Scalar c(0);
  Scalar d(0);
  std::size_t k = 0;
  for (; k + 4 <= row.size(); k += 4) {
    a += row.values[k] * x[row.columns[k]];
    b += row.values[k + 1] * x[row.columns[k + 1]];
    c += row.values[k + 2] * x[row.columns[k + 2]];
    d += row.values[k + 3] * x[row.columns[k + 3]];
  }
  for (; k < row.size(); ++k) {
    a += row.values[k] * x[row.columns[k]];
  }
  return (a + b) + (c + d);
}

/// The product of a row with x, eight columns at a time so that the sums stay in registers.
template <Real Scalar>
[[gnu::always_inline]] inline void combine_rows(const Row<Scalar>& row, const RowMatrix<Scalar>& x,
                                                Scalar* y) {
  const Index width = x.cols();
  Index done = 0;
  if constexpr (std::is_floating_point_v<Scalar>) {
    using Pack = Eigen::Array<Scalar, 8, 1>;
    for (; done + 8 <= width; done += 8) {
      Pack sum = Pack::Zero();
      for (std::size_t k = 0; k < row.size(); ++k) {
        sum += row.values[k] * Eigen::Map<const Pack>(x.data() + row.columns[k] * width + done);
      }
      Eigen::Map<Pack>(y + done) = sum;
    }
  }
  for (; done < width; ++done) {
    Scalar sum(0);
    for (std::size_t k = 0; k < row.size(); ++k) {
      sum += row.values[k] * x(row.columns[k], done);
    }
    y[done] = sum;
  }
}

/// y += weight * row
template <Real Scalar>
void scatter(const Row<Scalar>& row, const Scalar weight, Scalar* y) {
  for (std::size_t k = 0; k < row.size(); ++k) {
    y[row.columns[k]] += weight * row.values[k];
  }
}

template <Real Scalar>
class SparseOperator final : public Operator<Scalar> {
 public:
  /// Eigen 3.4's sparse matrices cannot be moved, so an rvalue is swapped in.
  explicit SparseOperator(SparseRows<Scalar>&& matrix)
      : Operator<Scalar>(matrix.rows(), matrix.nonZeros(), compress(matrix)) {
    matrix_.swap(matrix);
  }
  explicit SparseOperator(const SparseRows<Scalar>& matrix)
      : SparseOperator(SparseRows<Scalar>(matrix)) {}

  void apply(const Vector<Scalar>& x, Vector<Scalar>& y) const override {
    y.resize(this->size());
    this->for_row_ranges([&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        y[i] = dot(row_of(matrix_, i), x.data());
      }
    });
  }

  void apply_transposed(const Vector<Scalar>& x, Vector<Scalar>& y) const override {
    y.setZero(this->size());
    for (Index i = 0; i < this->size(); ++i) {
      if (x[i] != 0) {
        scatter(row_of(matrix_, i), x[i], y.data());
      }
    }
  }

  void apply(const RowMatrix<Scalar>& x, RowMatrix<Scalar>& y) const override {
    y.resize(x.rows(), x.cols());
    this->for_row_ranges([&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        combine_rows(row_of(matrix_, i), x, y.data() + i * x.cols());
      }
    });
  }

  [[nodiscard]] Row<Scalar> row(Index i, RowBuffer<Scalar>& /*buffer*/) const override {
    return row_of(matrix_, i);
  }

  [[nodiscard]] const SparseRows<Scalar>* sparse() const override { return &matrix_; }

 private:
  /// Compresses the matrix and returns the length of its longest row.
  static Index compress(SparseRows<Scalar>& matrix) {
    matrix.makeCompressed();
    std::size_t widest = 0;
    for (Index i = 0; i < matrix.rows(); ++i) {
      widest = std::max(widest, row_of(matrix, i).size());
    }
    return static_cast<Index>(widest);
  }

  SparseRows<Scalar> matrix_;
};

/// Calls `visit(j, value)` for each entry of the row that is not zero.
template <Real Scalar, class Visit>
void for_each_entry(const Row<Scalar>& row, const Visit& visit) {
  for (std::size_t k = 0; k < row.size(); ++k) {
    if (row.values[k] != 0) {
      visit(Index{row.columns[k]}, row.values[k]);
    }
  }
}

/// Calls `visit(i, j, value)` for each entry that is not zero, row by row.
template <Real Scalar, class Visit>
void for_each_entry(const Operator<Scalar>& matrix, const Visit& visit) {
  RowBuffer<Scalar> buffer;
  for (Index i = 0; i < matrix.size(); ++i) {
    for_each_entry(matrix.row(i, buffer),
                   [&](Index j, const Scalar& value) { visit(i, j, value); });
  }
}

/// A sparse copy of a matrix with `entries` entries that are not zero.
template <Real Scalar>
[[nodiscard]] SharedOperator<Scalar> stored_sparse(const Operator<Scalar>& matrix, Index entries) {
  RowBuffer<Scalar> buffer;
  return std::make_shared<SparseOperator<Scalar>>(sparse_from_rows<Scalar>(
      matrix.size(), matrix.size(), entries,
      [&](Index i, auto add) { for_each_entry(matrix.row(i, buffer), add); }));
}

}  // namespace ergodic::detail
