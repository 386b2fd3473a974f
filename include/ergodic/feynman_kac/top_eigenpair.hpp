#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/feynman_kac/live_classes.hpp>
#include <ergodic/feynman_kac/weighted.hpp>
#include <ergodic/linalg/perron.hpp>

// The top of the spectrum of a weighted chain A, reducible or not. In discrete time the solvers
// work on g = e^V h, where h is a vector for A.
namespace ergodic::detail {

template <Real Scalar>
struct TopEigenpair {
  /// The logarithm of the top eigenvalue, or the eigenvalue itself in continuous time. Minus
  /// infinity if every path ends at an obstacle.
  Enclosure<Scalar> log_value;
  /// Its largest entry is 0, and it is minus infinity where the eigenvector is 0.
  Vector<Scalar> log_vector;
};

/// A h <= e^log_rate h, or A h <= log_rate h in continuous time, for h = exp(log_vector) exactly.
template <Real Scalar>
struct Supersolution {
  Scalar log_rate;
  Vector<Scalar> log_vector;  ///< Finite, with largest entry 0.
};

/// The same on the live states, for some h whose logarithm is within `vector_error` of
/// `log_vector`. On a metastable chain this allows a rate that no stored h could prove.
template <Real Scalar>
struct NearSupersolution {
  Scalar log_rate;
  Vector<Scalar> log_vector;
  Scalar vector_error{0};
  Scalar range = infinity<Scalar>();  ///< The span of log g, if the live states are one block.
};

/// The roots of the live classes under one potential, and the vectors that they add up to. The
/// classes are borrowed.
template <Real Scalar>
class ClassRoots {
 public:
  /// `guess` is near the logarithm of g, and is used only if the live states are one block.
  ClassRoots(const LiveClasses<Scalar>& classes, Vector<Scalar> potential,
             const PerronGoal<Scalar>& goal = {}, Vector<Scalar> guess = {})
      : classes_(classes), chain_(classes.chain()), potential_(std::move(potential)) {
    if (!classes.one_block()) {
      guess.resize(0);
    }
    for (const Class& part : classes.classes()) {
      pairs_.push_back(part.block
                           ? perron_pair(part.block->matrix(), part.block->part_of(potential_),
                                         goal, std::exchange(guess, {}))
                           : single_state(part.first));
      const Enclosure<Scalar>& found = pairs_.back().root;
      root_ = {std::max(root_.lower, found.lower), std::max(root_.value, found.value),
               std::max(root_.upper, found.upper)};
    }
  }

  [[nodiscard]] const Enclosure<Scalar>& root() const { return root_; }
  /// The pair of the first class, which is the only one in a single block.
  [[nodiscard]] const PerronPair<Scalar>& first_pair() const { return pairs_.front(); }

  /// The logarithm of a right eigenvector of A. It grows out of the last class that attains the
  /// root, since no other such class can reach that one.
  [[nodiscard]] Vector<Scalar> log_eigenvector() const {
    std::size_t source = pairs_.size() - 1;
    const Scalar attained = root_.lower - margin();
    while (pairs_[source].root.upper < attained) {
      --source;
    }
    Vector<Scalar> logs = log_h(assemble(root_.value, [&](std::size_t k) { return k == source; }));
    if (chain_.time() == Time::discrete && classes_.live().size() < chain_.states()) {
      fill_obstacles(logs, root_.value, -infinity<Scalar>());
    }
    return logs.array() - logs.maxCoeff();
  }

  /// Grows out of the closed classes. A class that leads to others needs a rate above its own root,
  /// by at least `slack`.
  [[nodiscard]] Supersolution<Scalar> supersolution(const Scalar& slack) const {
    using std::log;
    const Subchain<Scalar>& live = classes_.live();
    const Scalar room = std::max(slack, margin());
    Scalar rate = -infinity<Scalar>();
    for (std::size_t k = 0; k < pairs_.size(); ++k) {
      const bool closed = classes_.classes()[k].closed;
      rate = std::max<Scalar>(rate, pairs_[k].root.upper + (closed ? Scalar(0) : room));
    }
    if (!is_finite(rate)) {
      rate = live.part_of(potential_).minCoeff() + log(epsilon<Scalar>());
    }
    Vector<Scalar> log_g =
        assemble(rate, [&](std::size_t k) { return classes_.classes()[k].closed; });
    const LocalGrowth<Scalar> growth(live.matrix(), live.part_of(potential_), live.part_of(log_g));
    Supersolution<Scalar> found{
        is_finite(root_.upper) ? growth.upper() : std::max(rate, growth.upper()),
        log_h(std::move(log_g))};
    const Scalar size = live_size();
    found.log_rate += 2 * epsilon<Scalar>() * size;
    if (live.size() < chain_.states()) {
      fill_obstacles(found.log_vector, found.log_rate, live.part_of(found.log_vector).minCoeff());
    }
    if (chain_.time() == Time::discrete) {
      // Going from g to h rounds each logarithm twice, and the obstacles' once more.
      const Scalar obstacles =
          live.size() < chain_.states() ? Scalar(4 * live.matrix().product_error()) : Scalar(0);
      found.log_rate +=
          8 * epsilon<Scalar>() * (size + largest_entry(found.log_vector)) + obstacles;
      found.log_vector.array() -= found.log_vector.maxCoeff();
    }
    return found;
  }

  [[nodiscard]] NearSupersolution<Scalar> near_supersolution(const Scalar& slack) const {
    if (!classes_.one_block()) {
      Supersolution<Scalar> found = supersolution(slack);
      return {found.log_rate, std::move(found.log_vector)};
    }
    const PerronPair<Scalar>& pair = first_pair();
    const Scalar range = -pair.log_vector.minCoeff();
    const Scalar rounding = chain_.time() == Time::discrete
                                ? Scalar(4 * epsilon<Scalar>() * (range + live_size()))
                                : Scalar(0);
    return {pair.rate, log_h(spread_out(pair.log_vector)), Scalar(pair.vector_error + rounding),
            range};
  }

  [[nodiscard]] const Vector<Scalar>& potential() const { return potential_; }

 private:
  using Class = typename LiveClasses<Scalar>::Class;

  [[nodiscard]] PerronPair<Scalar> single_state(Index x) const {
    using std::abs;
    using std::log;
    using std::log1p;
    const Scalar exit = chain_.exit()[x];
    Scalar change = -exit;
    Scalar terms = exit;
    if (chain_.time() == Time::discrete) {
      change = 2 * exit < 1 ? Scalar(log1p(-exit)) : Scalar(log(chain_.stay()[x]));
      terms = is_finite(change) ? Scalar(-2 * change) : Scalar(0);
    }
    const Scalar error = classes_.live().matrix().product_error() * terms +
                         4 * epsilon<Scalar>() * abs(potential_[x]);
    return {.root = around<Scalar>(potential_[x] + change, error)};
  }

  [[nodiscard]] Scalar live_size() const {
    return largest_entry(classes_.live().part_of(potential_));
  }

  /// Logarithms on the live states, as a vector over all states.
  [[nodiscard]] Vector<Scalar> spread_out(const Vector<Scalar>& live_logs) const {
    Vector<Scalar> logs = Vector<Scalar>::Constant(chain_.states(), -infinity<Scalar>());
    for (Index i = 0; i < live_logs.size(); ++i) {
      logs[classes_.live().state(i)] = live_logs[i];
    }
    return logs;
  }

  /// A difference of rates that rounding cannot hide.
  [[nodiscard]] Scalar margin() const {
    const PerronMatrix<Scalar> live = classes_.live().matrix();
    return 4 * live.product_error() * (live.diagonal_size() + live_size()) + tiniest<Scalar>();
  }

  /// The logarithm of the g that is the eigenvector on each source class, and elsewhere grows at
  /// `rate` with what flows in from earlier classes.
  template <class IsSource>
  [[nodiscard]] Vector<Scalar> assemble(const Scalar& rate, const IsSource& is_source) const {
    if (classes_.one_block()) {
      return spread_out(first_pair().log_vector);
    }
    WideVector<Scalar> g(chain_.states());
    for (std::size_t k = 0; k < pairs_.size(); ++k) {
      const Class& part = classes_.classes()[k];
      WideVector<Scalar> local(1, Scalar(1));
      if (!is_source(k)) {
        local = fed_by(g, k, rate);
      } else if (part.block) {
        local = wide_from_logs(pairs_[k].log_vector);
      }
      // A source starts with h, not g, at the same height as any other.
      const bool lifted = is_source(k) && chain_.time() == Time::discrete;
      const Scalar lift =
          part.block ? part.block->part_of(potential_).maxCoeff() : potential_[part.first];
      for (Index i = 0; i < static_cast<Index>(local.size()); ++i) {
        g[part.block ? part.block->state(i) : part.first] =
            local[i] * Wide<Scalar>::from_log(lifted ? lift : Scalar(0));
      }
    }
    return logs_below_top(g);
  }

  /// The part of g on class k, given g on the earlier classes and zeros on the rest.
  [[nodiscard]] WideVector<Scalar> fed_by(const WideVector<Scalar>& g, std::size_t k,
                                          const Scalar& rate) const {
    using std::expm1;
    const Class& part = classes_.classes()[k];
    WideVector<Scalar> inflow(part.block ? part.block->size() : 1);
    RowBuffer<Scalar> buffer;
    for (Index i = 0; i < static_cast<Index>(inflow.size()); ++i) {
      inflow[i] =
          dot(chain_.rates().row(part.block ? part.block->state(i) : part.first, buffer), g.data());
    }
    if (*std::max_element(inflow.begin(), inflow.end()) == Wide<Scalar>()) {
      return inflow;
    }
    if (part.block) {
      return solve_above_root(part.block->matrix(), part.block->part_of(potential_), pairs_[k],
                              rate, std::move(inflow));
    }
    const Scalar above = rate - pairs_[k].root.value;
    return {inflow[0] /
            (chain_.time() == Time::discrete
                 ? Wide<Scalar>::from_log(rate - potential_[part.first]) * Scalar(-expm1(-above))
                 : Wide<Scalar>(above))};
  }

  [[nodiscard]] Vector<Scalar> log_h(Vector<Scalar> log_g) const {
    for (Index x = 0; x < log_g.size() && chain_.time() == Time::discrete; ++x) {
      log_g[x] -= is_finite(log_g[x]) ? potential_[x] : Scalar(0);
    }
    return log_g;
  }

  /// Sets h to A h / e^rate, or e^least if that is more, on the states that are not live.
  void fill_obstacles(Vector<Scalar>& logs, const Scalar& rate, const Scalar& least) const {
    const Subchain<Scalar>& live = classes_.live();
    WideVector<Scalar> g(chain_.states());
    for (Index i = 0; i < live.size() && chain_.time() == Time::discrete; ++i) {
      const Index x = live.state(i);
      g[x] = Wide<Scalar>::from_log(logs[x] + potential_[x] - rate);
    }
    g = wide_product(chain_.rates(), g);
    for (Index x = 0, i = 0; x < logs.size(); ++x) {
      if (i < live.size() && live.state(i) == x) {
        ++i;
      } else {
        logs[x] = std::max(log(g[x]), least);
      }
    }
  }

  const LiveClasses<Scalar>& classes_;
  const ChainData<Scalar>& chain_;
  Vector<Scalar> potential_;
  std::vector<PerronPair<Scalar>> pairs_;
  Enclosure<Scalar> root_ = exactly<Scalar>(-infinity<Scalar>());
};

template <Real Scalar>
[[nodiscard]] std::shared_ptr<const LiveClasses<Scalar>> live_classes(
    const Weighted<Scalar>& weighted) {
  return live_classes(weighted.chain(), [&](Index x) { return !weighted.is_obstacle(x); });
}

/// The logarithm of the top eigenvalue, or that eigenvalue in continuous time.
template <Real Scalar>
[[nodiscard]] Enclosure<Scalar> top_log_value(const Weighted<Scalar>& weighted) {
  const std::shared_ptr<const LiveClasses<Scalar>> classes = live_classes(weighted);
  return classes ? ClassRoots<Scalar>(*classes, weighted.log_potential()).root()
                 : exactly<Scalar>(-infinity<Scalar>());
}

template <Real Scalar>
[[nodiscard]] TopEigenpair<Scalar> top_eigenpair(const Weighted<Scalar>& weighted) {
  if (const std::shared_ptr<const LiveClasses<Scalar>> classes = live_classes(weighted)) {
    const ClassRoots<Scalar> roots(*classes, weighted.log_potential());
    if (is_finite(roots.root().value)) {
      return {roots.root(), roots.log_eigenvector()};
    }
  }
  // The indicator of the obstacles is sent to 0.
  Vector<Scalar> logs(weighted.states());
  for (Index x = 0; x < logs.size(); ++x) {
    logs[x] = weighted.is_obstacle(x) ? Scalar(0) : Scalar(-infinity<Scalar>());
  }
  return {exactly<Scalar>(-infinity<Scalar>()), std::move(logs)};
}

}  // namespace ergodic::detail
