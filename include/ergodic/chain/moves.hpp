#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include <ergodic/chain/chain.hpp>
#include <ergodic/chain/declared_weights.hpp>

namespace ergodic {
namespace detail {
template <Real Scalar>
class MoveLister;
}  // namespace detail

/// Takes the moves out of one state.
template <Real Scalar = double>
class MoveList {
 public:
  /// A move to the state `to`, with its probability or rate. Moves may come in any order, and
  /// those to the same state add up.
  void add(Index to, const Scalar& weight) {
    if (to < 0 || to >= states_ || size_ == room_) {
      check_and_grow(to);
    }
    if (unchecked_ && to == from_) {
      diagonal_ += weight;
    }
    // A move that is not kept is overwritten, which spares a branch that cannot be predicted.
    columns_[size_] = static_cast<int>(to);
    values_[size_] = weight;
    size_ += static_cast<Index>(to != from_) & static_cast<Index>(unchecked_ || weight > 0);
  }

 private:
  friend class detail::MoveLister<Scalar>;

  MoveList(Index states, detail::RowBuffer<Scalar>& buffer, bool unchecked)
      : states_(states), buffer_(buffer), unchecked_(unchecked) {}

  [[gnu::cold, gnu::noinline]] void check_and_grow(Index to) {
    if (to < 0 || to >= states_) {
      detail::fail("Moves: state ", from_, " moves to ", to, "; the states are numbered from 0 to ",
                   states_ - 1);
    }
    buffer_.columns.resize(2 * size_ + 32);
    buffer_.values.resize(2 * size_ + 32);
    columns_ = buffer_.columns.data();
    values_ = buffer_.values.data();
    room_ = 2 * size_ + 32;
  }

  Index states_;
  detail::RowBuffer<Scalar>& buffer_;
  bool unchecked_;
  int* columns_ = buffer_.columns.data();
  Scalar* values_ = buffer_.values.data();
  Index room_ = static_cast<Index>(buffer_.values.size());
  Index size_ = 0;
  Index from_ = 0;
  Scalar diagonal_{0};
};

/// A matrix-free chain, given by a routine that lists the moves out of a state. Pass it to `Chain`
/// or `ContinuousChain`, which keep a copy of the routines.
template <Real Number = double>
struct Moves {
  using Scalar = Number;  ///< The type of probabilities and rates.

  Index states = 0;  ///< The states are numbered from 0 to `states - 1`.
  /// Adds every move out of a state, the same each time. In discrete time that includes staying
  /// put. With OpenMP on, several threads call it at once.
  std::function<void(Index, MoveList<Scalar>&)> list{};
  /// Optional: the logarithm of the stationary law, up to a constant. It is checked for balance at
  /// every state, and spares a large chain that is not reversible the search for its law.
  std::function<Scalar(Index)> log_weight{};
  /// A chain with no more moves than this is stored, which is faster.
  Index most_stored = Index{1} << 24U;

  /// The checked chain, for the library's use.
  [[nodiscard]] detail::SharedChain<Scalar> checked(Time time, detail::Monitor monitor) const;
};

namespace detail {

template <Real Scalar>
class MoveLister {
 public:
  explicit MoveLister(Moves<Scalar> moves) : moves_(std::move(moves)) {}

  /// The moves to other states, at the start of the buffer, and the weight of staying.
  struct Listed {
    std::span<Scalar> values;
    Scalar diagonal;
  };

  /// Once the chain is checked, staying is dropped, with moves that are zero or were rounded under
  /// it.
  Listed list(Index x, RowBuffer<Scalar>& buffer, bool unchecked = false) const {
    MoveList<Scalar> moves(moves_.states, buffer, unchecked);
    moves.from_ = x;
    moves_.list(x, moves);
    return {{moves.values_, static_cast<std::size_t>(moves.size_)}, moves.diagonal_};
  }

  /// Calls `visit(x, row)` for x in [begin, end), with the moves in any order and some repeated.
  /// Listing many rows before any is used lets their scattered reads overlap.
  template <class Visit>
  void for_each_row(Index begin, Index end, const Visit& visit) const {
    constexpr Index batch = 64;
    RowBuffer<Scalar> buffer;
    MoveList<Scalar> moves(moves_.states, buffer, false);
    std::array<std::size_t, batch + 1> starts{};
    for (Index first = begin; first < end; first += batch) {
      const Index count = std::min(batch, end - first);
      moves.size_ = 0;
      for (Index k = 0; k < count; ++k) {
        moves.from_ = first + k;
        moves_.list(first + k, moves);
        starts[k + 1] = static_cast<std::size_t>(moves.size_);
      }
      for (Index k = 0; k < count; ++k) {
        const std::size_t size = starts[k + 1] - starts[k];
        visit(first + k,
              Row<Scalar>{{moves.columns_ + starts[k], size}, {moves.values_ + starts[k], size}});
      }
    }
  }

 private:
  Moves<Scalar> moves_;
};

/// The listed moves, with each row multiplied by what its check found.
template <Real Scalar>
class MovesOperator final : public Operator<Scalar> {
 public:
  MovesOperator(MoveLister<Scalar> lister, Vector<Scalar> scale, Index entries, Index widest_row)
      : Operator<Scalar>(scale.size(), entries, widest_row),
        lister_(std::move(lister)),
        scale_(std::move(scale)) {}

  void apply(const Vector<Scalar>& x, Vector<Scalar>& y) const override {
    y.resize(this->size());
    this->for_row_ranges([&](Index begin, Index end) {
      lister_.for_each_row(begin, end, [&](Index i, const Row<Scalar>& moves) {
        y[i] = scale_[i] * dot(moves, x.data());
      });
    });
  }

  void apply_transposed(const Vector<Scalar>& x, Vector<Scalar>& y) const override {
    y.setZero(this->size());
    lister_.for_each_row(0, this->size(), [&](Index i, const Row<Scalar>& moves) {
      scatter(moves, Scalar(scale_[i] * x[i]), y.data());
    });
  }

  void apply(const RowMatrix<Scalar>& x, RowMatrix<Scalar>& y) const override {
    y.resize(x.rows(), x.cols());
    this->for_row_ranges([&](Index begin, Index end) {
      RowBuffer<Scalar> buffer;
      for (Index i = begin; i < end; ++i) {
        combine_rows(row(i, buffer), x, y.data() + i * x.cols());
      }
    });
  }

  [[nodiscard]] Row<Scalar> row(Index i, RowBuffer<Scalar>& buffer) const override {
    const auto listed = static_cast<int>(lister_.list(i, buffer).values.size());
    const auto size =
        static_cast<std::size_t>(sort_row(buffer.columns.data(), buffer.values.data(), listed));
    for (std::size_t k = 0; k < size; ++k) {
      buffer.values[k] *= scale_[i];
    }
    return {{buffer.columns.data(), size}, {buffer.values.data(), size}};
  }

 private:
  MoveLister<Scalar> lister_;
  Vector<Scalar> scale_;
};

/// Passes every row to the builder's check.
template <Real Scalar>
[[nodiscard]] SharedOperator<Scalar> check_moves(const Moves<Scalar>& moves,
                                                 ChainBuilder<Scalar>& builder) {
  constexpr Index rows_a_report = 65'536;
  const typename ChainData<Scalar>::Parts& parts = builder.parts();
  MoveLister<Scalar> lister(moves);
  Vector<Scalar> scale = Vector<Scalar>::Ones(moves.states);
  RowBuffer<Scalar> buffer;
  Index entries = 0;
  Index widest = 0;
  for (Index x = 0; x < moves.states; ++x) {
    if ((x + 1) % rows_a_report == 0) {
      parts.monitor.report("checking the moves",
                           static_cast<double>(x) / static_cast<double>(moves.states));
    }
    typename MoveLister<Scalar>::Listed row = lister.list(x, buffer, true);
    const auto size = static_cast<Index>(row.values.size());
    if (parts.time == Time::continuous && row.diagonal == 0) {
      row.diagonal = -accurate_sum(row.values.data(), size);
    }
    const Scalar largest = size > 0 ? *std::max_element(row.values.begin(), row.values.end()) : 0;
    builder.check_row(x, buffer.columns.data(), row.values, row.diagonal);
    if (largest > 0) {
      scale[x] = *std::max_element(row.values.begin(), row.values.end()) / largest;
    }
    entries += size;
    widest = std::max(widest, size);
  }
  return std::make_shared<MovesOperator<Scalar>>(std::move(lister), std::move(scale), entries,
                                                 widest);
}

}  // namespace detail

template <Real Number>
detail::SharedChain<Number> Moves<Number>::checked(Time time, detail::Monitor monitor) const {
  detail::check_state_count(states, "Moves");
  if (!list) {
    detail::fail("Moves: .list is empty; it must be a routine that adds the moves out of a state");
  }
  detail::ChainBuilder<Scalar> builder(time, states, std::move(monitor), {});
  detail::SharedOperator<Scalar> rates = detail::check_moves(*this, builder);
  const bool stored = rates->entries() <= std::min(most_stored, detail::largest_size);
  if (stored) {
    rates = detail::stored_sparse(*rates, rates->entries());
  }
  Vector<Scalar> logs = detail::tabulate_log_weights(log_weight, states);
  detail::check_stationary(*rates, builder.parts().exit, logs);
  if (!stored) {
    builder.parts().declared_log_weights = std::move(logs);
  }
  return builder.finish(std::move(rates));
}

}  // namespace ergodic
