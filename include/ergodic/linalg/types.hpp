#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstddef>
#include <functional>
#include <span>

#include <ergodic/core/concepts.hpp>

namespace ergodic {

/// The type of a state's number, and of a count of states.
using Index = Eigen::Index;

/// A column vector with one entry for each state.
template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// A dense matrix in Eigen's default order.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

/// A dense matrix stored by rows.
template <class Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A sparse matrix stored by rows.
template <class Scalar>
using SparseRows = Eigen::SparseMatrix<Scalar, Eigen::RowMajor, int>;

namespace detail {

/// Sets its second argument to a matrix times its first.
template <Real Scalar>
using Product = std::function<void(const Vector<Scalar>&, Vector<Scalar>&)>;

template <class Scalar>
[[nodiscard]] std::span<const Scalar> span_of(const Vector<Scalar>& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

}  // namespace detail
}  // namespace ergodic
