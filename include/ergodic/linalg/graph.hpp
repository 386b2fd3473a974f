#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/linalg/operator.hpp>

// The directed graph of a matrix's non-zero entries.
namespace ergodic::detail {

/// The strongly connected components. An edge never leads to a higher-numbered component.
struct Components {
  std::vector<int> of;
  int count = 0;
};

/// Whether node 0 has an edge to and from every other, as in most dense matrices.
template <Real Scalar>
[[nodiscard]] bool has_hub(const RowMatrix<Scalar>& matrix) {
  for (Index node = 1; node < matrix.rows(); ++node) {
    if (matrix(0, node) == 0 || matrix(node, 0) == 0) {
      return false;
    }
  }
  return true;
}

/// Tarjan's algorithm, with its own stack.
template <Real Scalar>
[[nodiscard]] Components strong_components(const Operator<Scalar>& graph) {
  struct Frame {
    int node;
    int number;  // The node's place in the order of discovery.
    std::size_t next_edge;
  };
  const auto n = static_cast<int>(graph.size());
  if (graph.dense() != nullptr && has_hub(*graph.dense())) {
    return {std::vector<int>(n), 1};
  }
  constexpr int unseen = -1;
  Components components{std::vector<int>(n, unseen)};
  std::vector<int> low(n, unseen);  // Set to n once the node's component is complete.
  std::vector<int> open;
  std::vector<Frame> path;
  RowBuffer<Scalar> buffer;
  int discovered = 0;
  const auto enter = [&](int node) {
    low[node] = discovered++;
    open.push_back(node);
    path.push_back({node, low[node], 0});
  };
  for (int root = 0; root < n; ++root) {
    if (low[root] == unseen) {
      enter(root);
    }
    while (!path.empty()) {
      const auto [node, number, resume] = path.back();
      const Row<Scalar> row = graph.row(node, buffer);
      std::size_t k = resume;
      int reach = low[node];
      for (; k < row.size() && (row.values[k] == 0 || low[row.columns[k]] != unseen); ++k) {
        reach = row.values[k] == 0 ? reach : std::min(reach, low[row.columns[k]]);
      }
      low[node] = reach;
      if (k < row.size()) {
        path.back().next_edge = k;  // Read again on return, to take the child's low.
        enter(row.columns[k]);
        continue;
      }
      path.pop_back();
      if (reach == number) {
        for (int member = unseen; member != node; open.pop_back()) {
          member = open.back();
          components.of[member] = components.count;
          low[member] = n;
        }
        ++components.count;
      }
    }
  }
  return components;
}

/// A tree of edges.
struct SearchTree {
  static constexpr int unseen = -1;
  std::vector<int> order;   ///< The nodes reached, each after its parent.
  std::vector<int> depth;   ///< The steps from the roots, or `unseen`.
  std::vector<int> parent;  ///< `unseen` for the roots too.
};

template <Real Scalar>
[[nodiscard]] SearchTree breadth_first(const Operator<Scalar>& graph, std::vector<int> roots) {
  const auto n = static_cast<std::size_t>(graph.size());
  SearchTree tree{std::move(roots), std::vector<int>(n, SearchTree::unseen),
                  std::vector<int>(n, SearchTree::unseen)};
  tree.order.reserve(n);
  for (const int root : tree.order) {
    tree.depth[root] = 0;
  }
  RowBuffer<Scalar> buffer;
  for (std::size_t head = 0; head < tree.order.size() && tree.order.size() < n; ++head) {
    const int node = tree.order[head];
    for_each_entry(graph.row(node, buffer), [&](Index next, const Scalar& /*value*/) {
      if (tree.depth[next] == SearchTree::unseen) {
        tree.depth[next] = tree.depth[node] + 1;
        tree.parent[next] = node;
        tree.order.push_back(static_cast<int>(next));
      }
    });
  }
  return tree;
}

/// A spanning tree from node 0, if the pattern is symmetric and connected. Where every other node
/// has an earlier neighbour, as in most numberings, one pass in order finds it.
template <Real Scalar>
[[nodiscard]] SearchTree spanning_tree(const Operator<Scalar>& graph) {
  const auto n = static_cast<int>(graph.size());
  SearchTree tree{std::vector<int>(n), std::vector<int>(n),
                  std::vector<int>(n, SearchTree::unseen)};
  RowBuffer<Scalar> buffer;
  for (int node = 1; node < n; ++node) {
    const Row<Scalar> row = graph.row(node, buffer);
    if (row.size() == 0 || row.columns[0] >= node || row.values[0] == 0) {
      return breadth_first(graph, {0});
    }
    tree.order[node] = node;
    tree.parent[node] = row.columns[0];
    tree.depth[node] = tree.depth[row.columns[0]] + 1;
  }
  return tree;
}

/// Matches the entries above the diagonal, in the columns from `first` on, with their mirror
/// images in `rows`, a copy of the rows from `first` on. Both come in increasing order.
template <Real Scalar, class Visit>
[[nodiscard]] bool match_pairs(const Operator<Scalar>& matrix, const SparseRows<Scalar>& rows,
                               Index first, const Visit& visit) {
  const Index end = first + rows.rows();
  const int* starts = rows.outerIndexPtr();
  const int* columns = rows.innerIndexPtr();
  std::vector<int> next(starts, starts + rows.rows());
  RowBuffer<Scalar> buffer;
  for (Index i = 0; i < end; ++i) {
    if (i >= first && next[i - first] < starts[i - first + 1] && columns[next[i - first]] < i) {
      return false;
    }
    const Row<Scalar> row = matrix.row(i, buffer);
    for (std::size_t k = i < first ? 0 : next[i - first] - starts[i - first]; k < row.size(); ++k) {
      const Index j = row.columns[k];
      if (j > i && j >= first && j < end) {
        const int mirror = next[j - first]++;
        if (mirror == starts[j - first + 1] || columns[mirror] != i ||
            !visit(i, j, row.values[k], rows.valuePtr()[mirror])) {
          return false;
        }
      }
    }
  }
  return true;
}

/// Whether every edge has a reverse and `visit(i, j, a(i, j), a(j, i))` holds for each with i < j.
/// The matrix is not dense. Rows that are not stored are copied a bounded number at a time.
template <Real Scalar, class Visit>
[[nodiscard]] bool all_pairs(const Operator<Scalar>& matrix, const Visit& visit) {
  constexpr Index entries_a_pass = Index{1} << 24U;
  const Index n = matrix.size();
  const bool stored = matrix.sparse() != nullptr;
  const Index passes = stored ? 1 : 1 + matrix.entries() / entries_a_pass;
  RowBuffer<Scalar> buffer;
  for (Index pass = 0; pass < passes; ++pass) {
    const Index first = n * pass / passes;
    const Index count = stored ? 0 : n * (pass + 1) / passes - first;
    const SparseRows<Scalar> copy = sparse_from_rows<Scalar>(
        count, n, stored ? 0 : matrix.entries() / passes + matrix.widest_row(),
        [&](Index i, auto add) { for_each_entry(matrix.row(first + i, buffer), add); });
    if (!match_pairs(matrix, stored ? *matrix.sparse() : copy, first, visit)) {
      return false;
    }
  }
  return true;
}

/// The stored principal submatrix on `kept`, an increasing list. `position` maps a node to its
/// place in that list, or to -1.
template <Real Scalar>
[[nodiscard]] SharedOperator<Scalar> submatrix(const Operator<Scalar>& matrix,
                                               const std::vector<Index>& kept,
                                               const std::vector<int>& position) {
  const auto n = static_cast<Index>(kept.size());
  if (matrix.dense() != nullptr) {
    RowMatrix<Scalar> part(n, n);
    for (Index i = 0; i < n; ++i) {
      const Scalar* row = matrix.dense()->data() + kept[i] * matrix.size();
      std::transform(kept.begin(), kept.end(), part.data() + i * n,
                     [=](Index j) { return row[j]; });
    }
    return std::make_shared<DenseOperator<Scalar>>(std::move(part));
  }
  RowBuffer<Scalar> buffer;
  return std::make_shared<SparseOperator<Scalar>>(sparse_from_rows<Scalar>(
      n, n, (matrix.entries() / matrix.size() + 1) * n, [&](Index i, auto add) {
        for_each_entry(matrix.row(kept[i], buffer), [&](Index j, const Scalar& value) {
          if (position[j] >= 0) {
            add(position[j], value);
          }
        });
      }));
}

/// What `submatrix` leaves out of each kept row, summed.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> sums_left_out(const Operator<Scalar>& matrix,
                                           const std::vector<Index>& kept,
                                           const std::vector<int>& position) {
  const bool dense = matrix.dense() != nullptr;
  std::vector<Index> dropped;
  for (Index j = 0; dense && j < matrix.size(); ++j) {
    if (position[j] < 0) {
      dropped.push_back(j);
    }
  }
  Vector<Scalar> sums(static_cast<Index>(kept.size()));
  RowBuffer<Scalar> buffer;
  for (Index i = 0; i < sums.size(); ++i) {
    const Row<Scalar> row = matrix.row(kept[i], buffer);
    CompensatedSum<Scalar> sum;
    for (const Index j : dropped) {
      sum.add(row.values[j]);
    }
    for (std::size_t k = 0; !dense && k < row.size(); ++k) {
      if (position[row.columns[k]] < 0) {
        sum.add(row.values[k]);
      }
    }
    sums[i] = sum.value();
  }
  return sums;
}

}  // namespace ergodic::detail
