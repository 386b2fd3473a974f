#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <ergodic/chain/class_matrix.hpp>
#include <ergodic/linalg/eigenvalues/filtered_arnoldi.hpp>
#include <ergodic/linalg/eigenvalues/tree_spectrum.hpp>

namespace ergodic::detail {

/// The slowest modes of one class.
///
/// An eigensolver finds an offset to within rounding of the largest. The offsets that this leaves
/// unresolved are found again from the resolvent at a shift of their own size, and those that are
/// still too small at a smaller one, until each has its digits.
template <Real Scalar>
class ClassSpectrum {
 public:
  ClassSpectrum(const ChainData<Scalar>& chain, int index, Index count)
      : matrix_(chain, index),
        time_(chain.time()),
        count_(std::min(count, matrix_.size())),
        period_(structure(chain).classes[index].closed ? period(matrix_.inner()) : 0) {}

  [[nodiscard]] std::vector<Mode<Scalar>> slowest() {
    if (count_ > period_ && is_tree()) {
      bisect_tree();
    } else if (count_ > period_) {
      iterate();
    }
    place_lasting_modes();
    keep_slowest(modes_, count_);
    return modes_;
  }

 private:
  using Complex = std::complex<Scalar>;
  /// A resolvent resolves the offsets within this factor of its shift.
  [[nodiscard]] static Scalar window() {
    using std::pow;
    return pow(epsilon<Scalar>(), Scalar(0.2));
  }

  /// By Gershgorin's discs, no offset from the bottom is under twice the least chance of staying.
  [[nodiscard]] bool bottom_may_be_under(const Scalar& offset) const {
    return time_ == Time::discrete && 2 * matrix_.inner().stay().minCoeff() < offset;
  }

  [[nodiscard]] bool is_tree() const {
    Index edges = 0;
    if (matrix_.symmetric()) {
      for_each_entry(matrix_.inner().rates(), [&](Index, Index, const Scalar&) { ++edges; });
    }
    return edges == 2 * (matrix_.size() - 1);
  }

  /// On a tree, changing the sign of every other state turns I + P into the same form as L.
  void bisect_tree() {
    const auto add = [&](End end, const TreeSpectrum<Scalar>& tree, Index modes) {
      for (Index k = 0; k < std::min(modes, count_); ++k) {
        matrix_.inner().monitor().report("eigenvalues",
                                         static_cast<double>(k) / static_cast<double>(count_));
        const Scalar ceiling = end == End::top ? Scalar(3 * matrix_.scale()) : Scalar(3);
        modes_.push_back({time_, end, tree.eigenvalue(k, ceiling), tiniest<Scalar>()});
      }
    };
    const ChainData<Scalar>& inner = matrix_.inner();
    const TreeSpectrum<Scalar> top(inner.rates(), matrix_.leak());
    const Index upper = time_ == Time::discrete ? top.count_below(Scalar(1)) : matrix_.size();
    add(End::top, top, upper);
    if (upper < count_ || bottom_may_be_under(modes_.back().gap())) {
      add(End::bottom, TreeSpectrum<Scalar>(inner.rates(), 2 * inner.stay() + matrix_.leak()),
          matrix_.size() - upper);
    }
  }

  void iterate() {
    using std::sqrt;
    const Scalar scale = matrix_.scale();
    Scalar unresolved = window() * sqrt(window()) * scale;
    if (factors_are_cheap() && add_nearest(End::top, unresolved, count_)) {
      if (bottom_may_be_under(modes_.back().offset.real()) &&
          !add_nearest(End::bottom, unresolved, count_)) {
        fail<NotConverged>("eigenvalues: the factors that would find those near -1 do not fit in ",
                           "memory; lazy_chain(chain) has none there");
      }
      // An eigenvalue belongs to the nearer end.
      std::erase_if(modes_, [&](const Mode<Scalar>& mode) {
        const Scalar margin = mode.end == End::top ? mode.error : Scalar(-mode.error);
        return time_ == Time::discrete && mode.offset.real() > 1 + margin;
      });
      unresolved *= window();
    } else if (!add_from_filtered_steps(scale)) {
      add_from_steps();
    }
    // If every mode found is unresolved, as many again may hide at either end.
    keep_slowest(modes_, count_);
    const bool all_hidden = count_ < matrix_.size() && modes_.back().gap() < unresolved;
    refine(End::top, unresolved, all_hidden);
    if (bottom_may_be_under(unresolved)) {
      refine(End::bottom, unresolved, all_hidden);
    }
  }

  /// The spectrum of a reversible chain is real, so its slowest modes are those nearest the two
  /// ends, which resolvents find in few products however slowly the chain mixes.
  [[nodiscard]] bool factors_are_cheap() const {
    constexpr Index fewest_states = 500;
    const Operator<Scalar>& rates = matrix_.inner().rates();
    return matrix_.symmetric() && rates.size() >= fewest_states + 4 * count_ &&
           has_small_fronts(rates);
  }

  [[nodiscard]] Symmetry symmetry() const {
    return matrix_.symmetric() ? Symmetry::symmetric : Symmetry::general;
  }

  [[nodiscard]] std::vector<Complex> solve(Product<Scalar> product, Index count,
                                           std::function<Scalar(const Complex&)> rank,
                                           const Scalar& blur) const {
    return best_eigenvalues<Scalar>(
        {std::move(product), matrix_.size(), symmetry(), count, std::move(rank), blur},
        matrix_.inner().monitor());
  }

  [[nodiscard]] std::vector<Mode<Scalar>> from_steps(const WideVector<Scalar>& basis) const {
    const Scalar scale = matrix_.scale();
    const auto mode = [&](const Complex& value) {
      return Mode<Scalar>::of(time_, (Scalar(1) - value) * scale,
                              eigenvalue_tolerance<Scalar>() * scale);
    };
    const auto gap = [&](const Complex& value) { return mode(value).gap(); };
    std::vector<Mode<Scalar>> modes;
    for (const Complex& value : solve(matrix_.step(scale, basis), count_, gap, Scalar(0))) {
      modes.push_back(mode(value));
    }
    return modes;
  }

  /// Whether a chain that is not reversible has a drift, which shows as a steep law.
  [[nodiscard]] bool drifts() const {
    if (matrix_.symmetric()) {
      return false;
    }
    const Vector<Scalar>& law = stationary_law(matrix_.inner()).probabilities;
    return law.minCoeff() < law.maxCoeff() * Scalar(1e-12);
  }

  /// Whether rounding may move eigenvalues far: under a drift, or in a small or sparse matrix,
  /// which may be defective.
  [[nodiscard]] bool may_be_sensitive() const {
    const Operator<Scalar>& rates = matrix_.inner().rates();
    return !matrix_.symmetric() && rates.lists_rows() && rates.size() >= 3 &&
           (rates.size() <= (rates.dense() != nullptr ? 64 : most_dense_spectrum) || drifts());
  }

  /// A basis close to this one, in which products round otherwise.
  [[nodiscard]] static WideVector<Scalar> shaken(WideVector<Scalar> basis) {
    RandomStream random(1);
    for (Wide<Scalar>& weight : basis) {
      weight *= Scalar(1 + random.uniform() / 8);
    }
    return basis;
  }

  /// How far the gaps of two lists differ, over the scale.
  [[nodiscard]] Scalar difference(const std::vector<Mode<Scalar>>& modes,
                                  const std::vector<Mode<Scalar>>& again) const {
    using std::abs;
    Scalar moved = modes.size() == again.size() ? Scalar(0) : infinity<Scalar>();
    for (std::size_t k = 0; k < std::min(modes.size(), again.size()); ++k) {
      moved = std::max<Scalar>(moved, abs(modes[k].gap() - again[k].gap()));
    }
    return moved / matrix_.scale();
  }

  /// The root of the law does not quite undo the drift of a chain that is not reversible, such as a
  /// queue with batches. Where that shows, the equilibrated basis is tried.
  void add_from_steps() {
    using std::sqrt;
    const WideVector<Scalar> roots = matrix_.root_weights();
    modes_ = from_steps(roots);
    Scalar moved = may_be_sensitive() ? difference(modes_, from_steps(shaken(roots))) : Scalar(0);
    if (moved > 100 * eigenvalue_tolerance<Scalar>()) {
      const WideVector<Scalar> basis =
          equilibrated(matrix_.inner().rates(), roots, matrix_.inner().monitor());
      const std::vector<Mode<Scalar>> other = from_steps(basis);
      if (const Scalar less = difference(other, from_steps(shaken(basis))); less < moved) {
        moved = less;
        modes_ = other;
      }
    }
    if (moved > sqrt(sqrt(epsilon<Scalar>()))) {
      fail<NotConverged>("eigenvalues: rounding moves one of the leading ", count_, " by ",
                         Scalar(moved * matrix_.scale()), ", as the matrix is defective or nearly ",
                         "so; ask for fewer, or use spectral_gap or mixing_time");
    }
  }

  /// For a sparse closed class whose slowest modes have the largest moduli in one step: that
  /// of P, or on a real spectrum one so short that all are positive. False if it has added none.
  bool add_from_filtered_steps(const Scalar& scale) {
    const Operator<Scalar>& rates = matrix_.inner().rates();
    // Where P is near I, its own step would round the small moves away.
    const bool halved = time_ == Time::continuous || scale < Scalar(0.25);
    if (period_ == 0 || !rates.lists_rows() || rates.entries() > 64 * rates.size() ||
        (halved && !matrix_.symmetric()) || drifts()) {
      return false;
    }
    const Scalar divisor = halved ? Scalar(2 * scale) : Scalar(1);
    const Scalar error = eigenvalue_tolerance<Scalar>() * divisor;
    const auto find = [&](const WideVector<Scalar>& basis) {
      std::vector<Mode<Scalar>> modes;
      for (const Complex& value :
           largest_by_filter<Scalar>(matrix_.deflated_step(divisor, basis), rates.size(),
                                     symmetry(), count_ - 1, matrix_.inner().monitor())) {
        modes.push_back(Mode<Scalar>::of(time_, (Scalar(1) - value) * divisor, error));
      }
      keep_slowest(modes, count_ - 1);
      return modes;
    };
    const WideVector<Scalar> roots = matrix_.root_weights();
    modes_ = find(roots);
    if (modes_.empty() || (may_be_sensitive() && difference(modes_, find(shaken(roots))) >
                                                     100 * eigenvalue_tolerance<Scalar>())) {
      return false;
    }
    modes_.push_back({time_, End::top, {}, Scalar(0)});
    return true;
  }

  /// Adds the `count` modes nearest an end, nearest first, unless the factors do not fit.
  bool add_nearest(End end, const Scalar& shift, Index count) {
    using std::abs;
    Product<Scalar> resolvent = matrix_.resolvent(end, shift);
    if (!resolvent) {
      return false;
    }
    const auto smallness = [](const Complex& value) { return Scalar(-abs(value)); };
    for (Complex value : solve(std::move(resolvent), count, smallness, Scalar(window() / 2))) {
      if (abs(value) < epsilon<Scalar>()) {
        value = epsilon<Scalar>();
      }
      const Complex offset = shift * (Scalar(1) - value) / value;
      const bool blurred = abs(offset) < window() * shift / 2;
      const Scalar error =
          blurred ? window() : Scalar(eigenvalue_tolerance<Scalar>() / abs(value * value));
      modes_.push_back({time_, end, offset, Scalar(error * shift)});
    }
    return true;
  }

  /// Finds again the modes whose offsets from `end` are under `unresolved`.
  void refine(End end, Scalar unresolved, bool all_hidden) {
    using std::abs;
    const Index lasting = period_ > 0 && (end == End::top || period_ % 2 == 0) ? 1 : 0;
    for (; unresolved * epsilon<Scalar>() > tiniest<Scalar>(); unresolved *= window() * window()) {
      const auto hidden =
          std::partition(modes_.begin(), modes_.end(), [&](const Mode<Scalar>& mode) {
            return mode.end != end || abs(mode.offset) >= unresolved;
          });
      const Index first = hidden - modes_.begin();
      const Index found = modes_.end() - hidden;
      const Index wanted = all_hidden ? count_ : found;
      if (wanted <= lasting || !add_nearest(end, unresolved * window(), wanted)) {
        return;
      }
      modes_.erase(modes_.begin() + first, modes_.begin() + first + found);
      if (std::exchange(all_hidden, false)) {
        // More were asked for than may lie near this end; the others are not resolved from here.
        modes_.erase(std::remove_if(modes_.begin() + first, modes_.end(),
                                    [&](const Mode<Scalar>& mode) {
                                      return abs(mode.offset) > 2 * unresolved;
                                    }),
                     modes_.end());
      }
    }
  }

  /// A closed class of period d has the d-th roots of unity as eigenvalues, once each.
  void place_lasting_modes() {
    using std::abs;
    using std::cos;
    using std::sin;
    for (Index k = 0; k < std::min(period_, count_ + 1); ++k) {
      const Index turns = k % 2 == 0 ? -k / 2 : (k + 1) / 2;
      const Scalar angle = 2 * half_turn<Scalar>() * Scalar(turns) / Scalar(period_);
      const Complex root(cos(angle), 2 * turns == period_ ? Scalar(0) : Scalar(sin(angle)));
      Mode<Scalar> exact = Mode<Scalar>::of(time_, Scalar(1) - root, Scalar(0));
      exact.lasting = true;
      const auto distance = [&](const Mode<Scalar>& mode) -> Scalar {
        const Complex apart =
            mode.end == exact.end ? mode.offset - exact.offset : mode.eigenvalue() - root;
        return mode.lasting ? infinity<Scalar>() : Scalar(abs(apart));
      };
      const auto nearest = std::min_element(
          modes_.begin(), modes_.end(),
          [&](const Mode<Scalar>& a, const Mode<Scalar>& b) { return distance(a) < distance(b); });
      if (nearest != modes_.end() && (k == 0 || distance(*nearest) < window())) {
        *nearest = exact;
      } else {
        modes_.push_back(exact);
      }
    }
  }

  ClassMatrix<Scalar> matrix_;
  Time time_;
  Index count_;
  /// The period of a closed class; 0 for a transient one.
  Index period_;
  std::vector<Mode<Scalar>> modes_;
};

}  // namespace ergodic::detail
