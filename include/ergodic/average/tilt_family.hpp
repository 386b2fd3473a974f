#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/average/moments.hpp>
#include <ergodic/feynman_kac/top_eigenpair.hpp>
#include <ergodic/linalg/perron/continuation.hpp>
#include <ergodic/linalg/perron/perron_fit.hpp>

namespace ergodic::detail {

/// A chain under the potentials r (f - centre), where each solution helps with the next. It borrows
/// the chain and f, and may be used from many threads.
template <Real Scalar>
class TiltFamily {
 public:
  TiltFamily(std::shared_ptr<const LiveClasses<Scalar>> classes, const Vector<Scalar>& values)
      : classes_(std::move(classes)), values_(values) {
    const Vector<Scalar> live = classes_->live().part_of(values);
    lowest_ = live.minCoeff(&extremes_.front());
    highest_ = live.maxCoeff(&extremes_.back());
    if (classes_->one_block() && GrowthFit<Scalar>::pays(classes_->live().matrix().rates)) {
      live_values_ = std::make_shared<const Vector<Scalar>>(live.array() - live[0]);
    }
  }

  [[nodiscard]] const LiveClasses<Scalar>& classes() const { return *classes_; }
  [[nodiscard]] const Vector<Scalar>& values() const { return values_; }
  /// The range of f on the live states.
  [[nodiscard]] const Scalar& lowest() const { return lowest_; }
  [[nodiscard]] const Scalar& highest() const { return highest_; }
  [[nodiscard]] bool is_large() const {
    return classes_->live().size() > largest_exhaustive_perron;
  }

  /// The r at which the potential's span is the size of the chain's own diagonal.
  [[nodiscard]] Scalar unit() const {
    const Scalar size = classes_->live().matrix().diagonal_size();
    return (size > 0 ? size : Scalar(1)) /
           (highest_ > lowest_ ? Scalar(highest_ - lowest_) : Scalar(1));
  }

  /// Past this tilt the rounding of the potential outweighs anything left to gain.
  [[nodiscard]] Scalar largest_tilt() const {
    return unit() * std::min<Scalar>(1 / (1024 * epsilon<Scalar>()), Scalar(1e15));
  }

  /// Starts from what `remember` has been told.
  [[nodiscard]] ClassRoots<Scalar> solve(const Scalar& r, const Scalar& centre,
                                         PerronGoal<Scalar> goal = {}) const {
    goal.is_guide = is_guided();
    Combination<Scalar> guess = vectors_.predict(r);
    if (live_values_) {
      // f itself is the first term of the eigenvector, and on some chains most of it.
      const bool own_weight = guess.vectors.empty() && classes_->chain().time() == Time::discrete;
      guess.add(live_values_, own_weight ? r : Scalar(0));
      guess.marks.insert(guess.marks.end(), extremes_.begin(), extremes_.end());
      guess.weights = GrowthFit<Scalar>(classes_->live().matrix(), guess).improve(r, *live_values_);
    }
    return {*classes_, r * (values_.array() - centre), goal, guess.sum()};
  }

  /// Whether these roots would help with others.
  [[nodiscard]] bool is_instructive(const ClassRoots<Scalar>& roots) const {
    return is_guided() && roots.first_pair().iterated;
  }

  void remember(const Scalar& r, const ClassRoots<Scalar>& roots) const {
    if (is_instructive(roots)) {
      // The largest entry moves from state to state, so a fixed state is the smooth reference.
      const PerronPair<Scalar>& pair = roots.first_pair();
      vectors_.add(r, pair.log_vector.array() - pair.log_vector[0], pair.hard_states);
    }
  }

  /// Takes a logarithm of g that was found in another way, as the guess at r and a help near it.
  void suggest(const Scalar& r, Vector<Scalar> log_vector) const {
    log_vector.array() -= Scalar(log_vector[0]);
    vectors_.add(r, std::move(log_vector), {});
  }

  [[nodiscard]] ClassRoots<Scalar> solve_and_remember(const Scalar& r, const Scalar& centre,
                                                      const PerronGoal<Scalar>& goal = {}) const {
    ClassRoots<Scalar> roots = solve(r, centre, goal);
    remember(r, roots);
    return roots;
  }

 private:
  /// Small chains always start afresh, so that no bit of a result depends on earlier ones.
  [[nodiscard]] bool is_guided() const {
    constexpr Index largest_started_afresh = 16;
    return classes_->one_block() && classes_->live().size() > largest_started_afresh;
  }

  std::shared_ptr<const LiveClasses<Scalar>> classes_;
  const Vector<Scalar>& values_;
  Scalar lowest_;
  Scalar highest_;
  std::array<Index, 2> extremes_{};
  std::shared_ptr<const Vector<Scalar>> live_values_;  // Null unless guesses are fitted.
  mutable Continuation<Scalar> vectors_;
};

template <Real Scalar>
[[nodiscard]] std::shared_ptr<const LiveClasses<Scalar>> all_classes(
    const ChainData<Scalar>& chain, const Scalar& entry_error = Scalar(0)) {
  return live_classes(
      chain, [](Index /*x*/) { return true; }, entry_error);
}

/// The classes of the states that the start can reach.
template <Real Scalar>
[[nodiscard]] std::shared_ptr<const LiveClasses<Scalar>> reached_classes(
    const AverageData<Scalar>& average) {
  return average.memo().get([&] {
    const ChainData<Scalar>& chain = average.chain();
    if (structure(chain).irreducible()) {
      return all_classes(chain);
    }
    std::vector<int> roots;
    for (Index x = 0; x < chain.states(); ++x) {
      if (average.start()[x] > 0) {
        roots.push_back(static_cast<int>(x));
      }
    }
    const SearchTree tree = breadth_first(chain.rates(), std::move(roots));
    return live_classes(chain, [&](Index x) { return tree.depth[x] != SearchTree::unseen; });
  });
}

}  // namespace ergodic::detail
