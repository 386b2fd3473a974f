#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include <ergodic/linalg/elimination/elimination_order.hpp>

namespace ergodic::detail {

/// A dense block of a multifrontal elimination: consecutive pivots and the later positions that
/// they update. A dense matrix is a single front.
struct Front {
  int first = 0;
  int pivots = 0;
  int rest = 0;
  int children = 0;  ///< How many of the latest unused updates go into this front.
  Index rest_offset = 0;

  [[nodiscard]] Index size() const { return Index{pivots} + rest; }

  /// The numbers that its factors take: whole pivot rows with their sums, and the block below.
  [[nodiscard]] Index entries(bool symmetric) const {
    return pivots * (size() + 1 + (symmetric ? 0 : rest));
  }

  [[nodiscard]] double flops() const {
    const auto all = static_cast<double>(size());
    return 2 * (all * all * all - static_cast<double>(rest) * rest * rest) / 3;
  }
};

/// Whether to order a graph whose shape already suggests that its factors will not fit.
enum class Search { quick, thorough };

/// The order and the fronts of an elimination, with its predicted size. Cheap to copy.
class EliminationPlan {
 public:
  /// The most numbers in the factors of a sparse matrix: 1.2 GiB of `double`.
  static constexpr Index most_entries = 160'000'000;

  /// Row `last` is eliminated last, unless it is negative. A plan for `symmetric` factors affords
  /// twice the fill, and unsymmetric ones then fit only if `entries()` is within the limit.
  template <Real Scalar>
  explicit EliminationPlan(const Operator<Scalar>& matrix, Index last = -1,
                           Search search = Search::quick, bool symmetric = false) {
    constexpr Index largest_single_front = 12;
    constexpr Index hopeless_front = 8000;
    auto layout = std::make_shared<Layout>();
    if (matrix.dense() != nullptr || matrix.size() <= largest_single_front) {
      layout->lay_out_single_front(static_cast<int>(matrix.size()), last);
    } else if (matrix.sparse() != nullptr && matrix.entries() < most_entries &&
               (search == Search::thorough || rough_front_size(matrix) < hopeless_front)) {
      layout->lay_out_fronts(symmetric_pattern(matrix), last, symmetric);
    }
    layout_ = std::move(layout);
  }

  /// For the principal submatrix on `kept`, as `submatrix` takes it. Rows keep their numbers, so
  /// the whole matrix is passed to the elimination, and the other rows have the position -1.
  template <Real Scalar>
  EliminationPlan(const Operator<Scalar>& matrix, const std::vector<Index>& kept,
                  std::vector<int> position) {
    auto layout = std::make_shared<Layout>();
    if (matrix.dense() != nullptr) {
      layout->lay_out_single_front(static_cast<int>(kept.size()), -1);
    } else if (matrix.sparse() != nullptr) {
      *layout = *EliminationPlan(*submatrix(matrix, kept, position), -1, Search::thorough).layout_;
    }
    for (int k = 0; k < static_cast<int>(layout->order.size()); ++k) {
      layout->order[k] = static_cast<int>(kept[layout->order[k]]);
      position[layout->order[k]] = k;
    }
    layout->position = std::move(position);
    layout_ = std::move(layout);
  }

  /// Whether the factors fit. Nothing else may be asked of a plan whose factors do not.
  [[nodiscard]] bool affordable() const { return !layout_->fronts.empty(); }
  [[nodiscard]] Index entries() const { return layout_->entries; }
  /// For unsymmetric factors; infinite if they do not fit.
  [[nodiscard]] double flops() const {
    return affordable() ? layout_->flops : std::numeric_limits<double>::infinity();
  }

  /// The row at each position, and the position of each row.
  [[nodiscard]] const std::vector<int>& order() const { return layout_->order; }
  [[nodiscard]] const std::vector<int>& position() const { return layout_->position; }
  [[nodiscard]] const std::vector<Front>& fronts() const { return layout_->fronts; }
  /// The positions that a front updates, in increasing order.
  [[nodiscard]] std::span<const int> rest(const Front& front) const { return layout_->rest(front); }

 private:
  struct Layout {
    std::vector<int> order;
    std::vector<int> position;
    std::vector<Front> fronts;
    std::vector<int> rests;
    Index entries = 0;
    Index symmetric_entries = 0;
    Index largest_front = 0;
    double flops = 0;

    [[nodiscard]] std::span<const int> rest(const Front& front) const {
      return {rests.data() + front.rest_offset, static_cast<std::size_t>(front.rest)};
    }

    /// Ends a front, whose `members` are its pivots and its rest in any order.
    void close(Front front, std::span<const int> members) {
      front.rest_offset = static_cast<Index>(rests.size());
      std::copy_if(members.begin(), members.end(), std::back_inserter(rests),
                   [&](int member) { return member >= front.first + front.pivots; });
      std::sort(rests.begin() + front.rest_offset, rests.end());
      front.rest = static_cast<int>(static_cast<Index>(rests.size()) - front.rest_offset);
      entries += front.entries(false);
      symmetric_entries += front.entries(true);
      largest_front = std::max(largest_front, front.size());
      flops += front.flops();
      fronts.push_back(front);
    }

    void lay_out_single_front(int size, Index last) {
      order.resize(size);
      std::iota(order.begin(), order.end(), 0);
      if (last >= 0) {
        std::swap(order[last], order.back());
      }
      position = order;
      close({0, size}, {});
    }

    /// A position joins the open front of its last child while that stores few extra zeros.
    void lay_out_fronts(const Pattern& pattern, Index last, bool symmetric) {
      EliminationOrder tree = fill_reducing_order(pattern, last);
      order = std::move(tree.order);
      position = inverse_permutation(order);
      const auto n = static_cast<int>(order.size());
      std::vector<int> members;
      std::vector<char> is_member(n, 0);
      std::vector<std::size_t> waiting;  // Closed fronts whose update is still to be used.
      Front open;
      Index zeros = 0;
      const auto add = [&](int member) {
        if (std::exchange(is_member[member], 1) == 0) {
          members.push_back(member);
        }
      };
      for (int k = 0; k < n; ++k) {
        const std::size_t before = members.size();
        for (const int neighbour : row_of(pattern, order[k]).columns) {
          if (position[neighbour] >= k) {
            add(position[neighbour]);
          }
        }
        int children = 0;
        for (; !waiting.empty() && rest(fronts[waiting.back()]).front() == k; ++children) {
          for (const int member : rest(fronts[waiting.back()])) {
            add(member);
          }
          waiting.pop_back();
        }
        zeros += static_cast<Index>(members.size() - before) * open.pivots;
        if (zeros > 10 + open.pivots * static_cast<Index>(members.size()) / 16) {
          close(open, {members.data(), before});
          std::erase_if(members, [&](int member) { return member < k; });
          open = {k, 0, 0, 1};
          zeros = 0;
        }
        ++open.pivots;
        open.children += children;
        if (tree.parent[k] != k + 1) {
          if (tree.parent[k] >= 0) {
            waiting.push_back(fronts.size());
          }
          close(open, members);
          for (; !members.empty(); members.pop_back()) {
            is_member[members.back()] = 0;
          }
          open = {k + 1};
          zeros = 0;
        }
        if ((symmetric ? symmetric_entries : entries) + largest_front * largest_front >
            most_entries) {
          fronts.clear();
          return;
        }
      }
    }
  };

  std::shared_ptr<const Layout> layout_;
};

}  // namespace ergodic::detail
