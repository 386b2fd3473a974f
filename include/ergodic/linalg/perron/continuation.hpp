#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <ergodic/linalg/kernels.hpp>
#include <ergodic/linalg/perron/reductions.hpp>

namespace ergodic::detail {

/// A weighted sum of vectors that are kept elsewhere.
template <Real Scalar>
struct Combination {
  std::vector<std::shared_ptr<const Vector<Scalar>>> vectors{};
  Vector<Scalar> weights{};
  std::vector<Index> marks{};  ///< Those that came with the vectors.

  void add(std::shared_ptr<const Vector<Scalar>> vector, const Scalar& weight) {
    vectors.push_back(std::move(vector));
    weights.conservativeResize(weights.size() + 1);
    weights[weights.size() - 1] = weight;
  }

  /// Empty if there are no vectors.
  [[nodiscard]] Vector<Scalar> sum() const {
    Vector<Scalar> total(vectors.empty() ? 0 : vectors.front()->size());
    over_packs<Scalar>(total.size(), [&]<class Lanes>(Lanes, Index x, Index end) {
      for (typename Lanes::Pack term; x < end; x += Lanes::count) {
        typename Lanes::Pack sum{};
        for (Index k = 0; k < weights.size(); ++k) {
          if (weights[k] != 0) {
            Lanes::load(term, vectors[k]->data() + x);
            sum += weights[k] * term;
          }
        }
        Lanes::store(total.data() + x, sum);
      }
    });
    return total;
  }
};

/// Predicts a vector that depends smoothly on a parameter, and is 0 at 0, by a polynomial through
/// the nearest vectors known. Its memory is bounded, and it may be used from many threads.
template <Real Scalar>
class Continuation {
 public:
  /// `marks` are entries that were hard to predict.
  void add(const Scalar& parameter, Vector<Scalar> vector, std::vector<Index> marks) {
    const auto capacity =
        static_cast<std::size_t>(std::clamp<Index>(most_numbers / vector.size(), 2, 64));
    const std::lock_guard<std::mutex> lock(mutex_);
    if (parameter == 0 || std::any_of(nodes_.begin(), nodes_.end(), [&](const Node& node) {
          return node.parameter == parameter;
        })) {
      return;
    }
    if (nodes_.size() == capacity) {
      nodes_.erase(
          std::max_element(nodes_.begin(), nodes_.end(), [&](const Node& a, const Node& b) {
            return a.distance(parameter) < b.distance(parameter);
          }));
    }
    nodes_.push_back(
        {parameter, std::make_shared<const Vector<Scalar>>(std::move(vector)), std::move(marks)});
  }

  /// The nearest vectors, of which the farther may have no weight.
  [[nodiscard]] Combination<Scalar> predict(const Scalar& parameter) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (nodes_.empty()) {
      return {};
    }
    const Node origin{Scalar(0), nullptr, {}};
    Nodes nodes{&origin};
    for (const Node& node : nodes_) {
      nodes.push_back(&node);
    }
    const std::size_t taken = std::min(nodes.size(), most_nodes);
    for (auto next = nodes.begin(); next != nodes.begin() + taken; ++next) {
      std::iter_swap(next, std::min_element(next, nodes.end(), [&](const Node* a, const Node* b) {
                       return a->distance(parameter) < b->distance(parameter);
                     }));
    }
    nodes.resize(taken);
    const std::size_t count = best_count(nodes, parameter, nodes_.front().vector->size());
    Combination<Scalar> found;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      if (nodes[k]->vector) {
        found.add(nodes[k]->vector, k < count ? lagrange(nodes, count, k, parameter) : Scalar(0));
        found.marks.insert(found.marks.end(), nodes[k]->marks.begin(), nodes[k]->marks.end());
      }
    }
    return found;
  }

 private:
  static constexpr Index most_numbers = Index{1} << 23U;
  static constexpr std::size_t most_nodes = 12;

  struct Node {
    Scalar parameter;
    std::shared_ptr<const Vector<Scalar>> vector;
    std::vector<Index> marks;

    [[nodiscard]] Scalar distance(const Scalar& other) const {
      using std::abs;
      return abs(parameter - other);
    }
  };
  using Nodes = std::vector<const Node*>;

  /// The weight of node k among the first `count`.
  [[nodiscard]] static Scalar lagrange(const Nodes& nodes, std::size_t count, std::size_t k,
                                       const Scalar& parameter) {
    Scalar weight(1);
    for (std::size_t j = 0; j < count; ++j) {
      if (j != k) {
        weight *= (parameter - nodes[j]->parameter) / (nodes[k]->parameter - nodes[j]->parameter);
      }
    }
    return weight;
  }

  /// The number of nodes at which the last one changes a sample of the prediction least. In
  /// Aitken's scheme, row k becomes the prediction from the first k + 1 nodes.
  [[nodiscard]] static std::size_t best_count(const Nodes& nodes, const Scalar& parameter,
                                              Index size) {
    constexpr Index samples = 15;
    std::array<std::array<Scalar, samples>, most_nodes> rows;
    std::size_t best = 2;
    Scalar least = infinity<Scalar>();
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      for (Index i = 0; i < samples; ++i) {
        rows[k][i] = nodes[k]->vector ? (*nodes[k]->vector)[i * size / samples] : Scalar(0);
      }
      Extremes<Scalar> change;
      for (std::size_t j = 0; j < k; ++j) {
        const Scalar share =
            (parameter - nodes[j]->parameter) / (nodes[k]->parameter - nodes[j]->parameter);
        for (Index i = 0; i < samples; ++i) {
          rows[k][i] = rows[j][i] + share * (rows[k][i] - rows[j][i]);
        }
      }
      for (Index i = 0; i < samples && k > 0; ++i) {
        change.add(rows[k][i] - rows[k - 1][i], rows[k][i] - rows[k - 1][i]);
      }
      if (k > 0 && change.span() < least) {
        least = change.span();
        best = k + 1;
      }
    }
    return best;
  }

  mutable std::mutex mutex_;
  std::vector<Node> nodes_;
};

}  // namespace ergodic::detail
