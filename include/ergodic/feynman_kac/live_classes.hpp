#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <ergodic/chain/products.hpp>
#include <ergodic/chain/structure.hpp>
#include <ergodic/linalg/perron/perron_matrix.hpp>

// The irreducible blocks of a chain from which some states are deleted.
namespace ergodic::detail {

template <Real Scalar>
[[nodiscard]] Vector<Scalar> entries_at(const Vector<Scalar>& values,
                                        const std::vector<Index>& states) {
  Vector<Scalar> part(static_cast<Index>(states.size()));
  for (Index i = 0; i < part.size(); ++i) {
    part[i] = values[states[i]];
  }
  return part;
}

/// The operator of `product(x, y, transposed)`, each entry of which sums at most `terms` terms.
template <Real Scalar, class Product>
[[nodiscard]] SharedOperator<Scalar> operator_of(Index size, Index terms, const Product& product) {
  const auto routine = [&](bool transposed) -> typename Products<Scalar>::Routine {
    return [=](const Vector<Scalar>& x, Vector<Scalar>& y) { product(x, y, transposed); };
  };
  return std::make_shared<ProductsOperator<Scalar>>(
      Products<Scalar>{.states = size,
                       .apply = routine(false),
                       .apply_transposed = routine(true),
                       .most_terms = terms},
      Scalar(0), Vector<Scalar>::Ones(size), Vector<Scalar>());
}

template <Real Scalar>
[[nodiscard]] Vector<Scalar> product_of(const Operator<Scalar>& matrix, const Vector<Scalar>& x,
                                        bool transposed) {
  Vector<Scalar> y;
  transposed ? matrix.apply_transposed(x, y) : matrix.apply(x, y);
  return y;
}

/// A chain that is killed on leaving a set of states. It borrows the chain.
template <Real Scalar>
class Subchain {
 public:
  /// All the states.
  Subchain(const ChainData<Scalar>& chain, Scalar entry_error)
      : chain_(&chain), entry_error_(std::move(entry_error)) {}

  /// `states` is increasing. `place` has -1 for every state, and is given back so.
  Subchain(const Subchain& whole, std::vector<Index> states, std::vector<int>& place)
      : states_(std::move(states)), entry_error_(whole.entry_error_) {
    const ChainData<Scalar>& chain = *whole.chain_;
    const auto n = static_cast<Index>(states_.size());
    for (Index i = 0; i < n; ++i) {
      place[states_[i]] = static_cast<int>(i);
    }
    typename ChainData<Scalar>::Parts parts{.time = chain.time(),
                                            .stay = entries_at(chain.stay(), states_),
                                            .monitor = chain.monitor()};
    if (chain.rates().lists_rows()) {
      parts.rates = submatrix(chain.rates(), states_, place);
      leak_ = sums_left_out(chain.rates(), states_, place);
    } else {
      const auto restricted = [this, &chain](const Vector<Scalar>& x, Vector<Scalar>& y,
                                             bool transposed) {
        Vector<Scalar> padded = Vector<Scalar>::Zero(chain.states());
        for (Index i = 0; i < x.size(); ++i) {
          padded[states_[i]] = x[i];
        }
        y = entries_at(product_of(chain.rates(), padded, transposed), states_);
      };
      parts.rates = operator_of<Scalar>(n, chain.rates().widest_row(), restricted);
      parts.exit = product_of<Scalar>(*parts.rates, Vector<Scalar>::Ones(n), false);
      Vector<Scalar> outside = Vector<Scalar>::Ones(chain.states());
      for (const Index x : states_) {
        outside[x] = 0;
      }
      leak_ = entries_at(product_of(chain.rates(), outside, false), states_);
    }
    for (const Index x : states_) {
      place[x] = -1;
    }
    owned_ = std::make_shared<const ChainData<Scalar>>(std::move(parts));
    chain_ = owned_.get();
  }
  Subchain(const Subchain&) = delete;
  Subchain& operator=(const Subchain&) = delete;
  ~Subchain() = default;

  [[nodiscard]] PerronMatrix<Scalar> matrix() const {
    return {chain_->time(), chain_->rates(), chain_->exit(),    chain_->stay(),
            leak_,          entry_error_,    chain_->monitor(), chain_->memo()};
  }
  /// Without the leak.
  [[nodiscard]] const ChainData<Scalar>& chain() const { return *chain_; }
  [[nodiscard]] Index size() const { return chain_->states(); }
  /// The number in the whole chain of the state numbered i here.
  [[nodiscard]] Index state(Index i) const { return owned_ ? states_[i] : i; }
  /// The entries for these states of a vector over the whole chain.
  [[nodiscard]] Vector<Scalar> part_of(const Vector<Scalar>& values) const {
    return owned_ ? entries_at(values, states_) : values;
  }

 private:
  const ChainData<Scalar>* chain_ = nullptr;
  SharedChain<Scalar> owned_;
  std::vector<Index> states_;
  Vector<Scalar> leak_;
  Scalar entry_error_;
};

/// The communicating classes among the live states. A move never leads to a later class. A chain
/// known only by products is taken as one class, which can widen an enclosure but not falsify it.
template <Real Scalar>
class LiveClasses {
 public:
  struct Class {
    Index first;  ///< Its least state, in the whole chain.
    /// Null for a single state with rows at hand, whose root has a closed form.
    std::shared_ptr<const Subchain<Scalar>> block{};
    bool closed = true;  ///< Whether no move leads to another live class.
  };

  /// `live` is increasing and not empty. The chain is borrowed.
  LiveClasses(const ChainData<Scalar>& chain, std::vector<Index> live, const Scalar& entry_error)
      : chain_(chain), live_(std::make_shared<Subchain<Scalar>>(chain, entry_error)) {
    const std::shared_ptr<const Subchain<Scalar>> whole = live_;
    const bool all_live = static_cast<Index>(live.size()) == chain.states();
    std::vector<int> place(all_live && structure(chain).irreducible() ? 0 : chain.states(), -1);
    if (!all_live) {
      live_ = std::make_shared<Subchain<Scalar>>(*whole, std::move(live), place);
    }
    if (place.empty() || !chain.rates().lists_rows()) {
      const bool single = chain.states() == 1 && chain.rates().lists_rows();
      classes_.push_back({live_->state(0), single ? nullptr : live_});
      return;
    }
    const Operator<Scalar>& rates = live_->matrix().rates;
    const Components components = strong_components(rates);
    std::vector<std::vector<Index>> members(components.count);
    for (Index i = 0; i < rates.size(); ++i) {
      members[components.of[i]].push_back(live_->state(i));
    }
    for (std::vector<Index>& states : members) {
      classes_.push_back({states.front()});
      if (states.size() > 1) {
        classes_.back().block = components.count == 1 ? live_
                                                      : std::make_shared<Subchain<Scalar>>(
                                                            *whole, std::move(states), place);
      }
    }
    for_each_entry(rates, [&](Index i, Index j, const Scalar& /*rate*/) {
      if (components.of[i] != components.of[j]) {
        classes_[components.of[i]].closed = false;
      }
    });
  }

  [[nodiscard]] const ChainData<Scalar>& chain() const { return chain_; }
  /// All live states together.
  [[nodiscard]] const Subchain<Scalar>& live() const { return *live_; }
  [[nodiscard]] const std::vector<Class>& classes() const { return classes_; }
  /// Whether the live states are one class with more than a closed form to it.
  [[nodiscard]] bool one_block() const { return classes_.size() == 1 && classes_[0].block; }

 private:
  const ChainData<Scalar>& chain_;
  std::shared_ptr<const Subchain<Scalar>> live_;
  std::vector<Class> classes_;
};

/// The classes among the states where `is_live(x)`, or null if there are none. Those of a whole
/// chain are found once, so a chain always comes with the same `entry_error`.
template <Real Scalar, class IsLive>
[[nodiscard]] std::shared_ptr<const LiveClasses<Scalar>> live_classes(
    const ChainData<Scalar>& chain, const IsLive& is_live, const Scalar& entry_error = Scalar(0)) {
  std::vector<Index> live;
  live.reserve(chain.states());
  for (Index x = 0; x < chain.states(); ++x) {
    if (is_live(x)) {
      live.push_back(x);
    }
  }
  const auto find = [&] {
    return std::make_shared<const LiveClasses<Scalar>>(chain, std::move(live), entry_error);
  };
  if (live.empty()) {
    return nullptr;
  }
  return static_cast<Index>(live.size()) == chain.states() ? chain.memo().get(find) : find();
}

}  // namespace ergodic::detail
