#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <ergodic/chain/data.hpp>
#include <ergodic/core/random.hpp>
#include <ergodic/linalg/huge_pages.hpp>
#include <ergodic/sampling/alias_table.hpp>
#include <ergodic/sampling/steps.hpp>

namespace ergodic::detail {

/// The tables of a chain. Their memory is in proportion to its non-zero entries; a matrix-free
/// chain has none. The choice of table does not depend on the storage, so neither does a path.
template <Real Scalar>
class TransitionSampler {
 public:
  explicit TransitionSampler(const ChainData<Scalar>& chain) : chain_(chain) {
    const Index n = chain.states();
    const Operator<Scalar>& rates = chain.rates();
    if (!rates.stored() || n > Index{1} << SparseStep::state_bits) {
      return;
    }
    Index moves = 0;
    Index widest = 0;
    RowBuffer<Scalar> buffer;
    for (Index x = 0; x < n; ++x) {
      const std::span<const Scalar> row = rates.row(x, buffer).values;
      const Index width =
          std::ssize(row) - std::count(row.begin(), row.end(), Scalar(0)) + (stays(x) ? 1 : 0);
      moves += width;
      widest = std::max(widest, width);
    }
    if (n <= 64 || (n <= 65'536 && 3 * moves >= n * n)) {
      build_dense();
    } else if (const Index padded = n * widest; 4 * padded <= 5 * moves) {
      width_ = static_cast<std::uint32_t>(widest);
      build_sparse(padded, widest);
    } else {
      build_sparse(moves, widest);
    }
  }

  /// Returns `work(step)`, where `step(state, random)` is the next state. `buffer` is scratch.
  template <class Work>
  [[gnu::always_inline]] auto visit(const Work& work, RowBuffer<Scalar>& buffer) const {
    if (!dense_.empty()) {
      const DenseStep step{dense_.data(), remainders_.data(), log_width_};
      return work(step);
    }
    if (!sparse_.empty()) {
      const SparseStep step{sparse_.data(), remainders_.data(), starts_.data(), width_};
      return work(step);
    }
    const RowStep<Scalar> step{chain_, buffer};
    return work(step);
  }

  template <class Work>
  auto visit(const Work& work) const {
    RowBuffer<Scalar> buffer;
    return visit(work, buffer);
  }

  /// Fills `states` with the steps that follow `state`, and returns the last. A path does not
  /// depend on how it is cut into calls, as long as all but the last are of even length.
  [[gnu::flatten, gnu::hot, gnu::noinline]] Index walk(Index state, RandomStream& random,
                                                       std::span<int> states,
                                                       RowBuffer<Scalar>& buffer) const {
    RandomStream bits = random;  // A local copy stays in registers.
    const auto fill = [&]<class Step>(const Step& step) {
      std::size_t k = 0;
      if constexpr (std::same_as<Step, DenseStep>) {
        for (const std::size_t paired = is_large() ? 0 : states.size(); k + 1 < paired; k += 2) {
          const std::array<Index, 2> next = DoubleStep{step}(state, bits);
          state = next[1];
          states[k] = static_cast<int>(next[0]);
          states[k + 1] = static_cast<int>(next[1]);
        }
      }
      for (int& next : states.subspan(k)) {
        if constexpr (std::same_as<Step, DenseStep>) {
          // Most dense steps keep their column, so the cell after can be fetched without waiting.
          RandomStream ahead = bits;
          const auto guess = static_cast<Index>(step.column_of(ahead()));
          static_cast<void>(step.pick(guess, ahead));
        }
        state = step(state, bits);
        next = static_cast<int>(state);
      }
    };
    visit(fill, buffer);
    random = bits;
    return state;
  }

  [[nodiscard]] bool has_table() const { return !remainders_.empty(); }

  /// Whether the table is too large for the nearer caches, so that `step.pick` pays.
  [[nodiscard]] bool is_large() const { return remainders_.size() > 65'536; }

 private:
  [[nodiscard]] bool stays(Index x) const { return chain_.stay()[x] > 0 || chain_.exit()[x] == 0; }

  /// Calls `add(y, probability)` for each state y that can follow x.
  template <class Add>
  [[gnu::always_inline]] void list_moves(Index x, RowBuffer<Scalar>& buffer, const Add& add) const {
    const Scalar total = chain_.stay()[x] + chain_.exit()[x];
    if (stays(x)) {
      add(x, total == 0 ? 1.0 : static_cast<double>(chain_.stay()[x] / total));
    }
    for_each_entry(chain_.rates().row(x, buffer),
                   [&](Index y, const Scalar& rate) { add(y, static_cast<double>(rate / total)); });
  }

  /// Steps read a table at random, so with small pages most would also miss the address cache.
  template <class Cell>
  static void allocate(std::vector<Cell>& cells, std::size_t count) {
    cells.reserve(count);
    prefer_huge_pages(cells.data(), static_cast<std::ptrdiff_t>(count));
    cells.resize(count);
  }

  /// Returns the first 16 bits of a probability, and stores the rest for cell `place`.
  std::uint16_t split(double probability, std::size_t place) {
    const double scaled = std::min(probability, 1.0) * 0x1p16;
    const int first = std::min(static_cast<int>(scaled), 0xFFFF);
    remainders_[place] = scaled - first;
    return static_cast<std::uint16_t>(first);
  }

  void build_dense() {
    const auto n = static_cast<std::size_t>(chain_.states());
    const std::size_t width = std::bit_ceil(n);
    log_width_ = static_cast<std::uint32_t>(std::countr_zero(width));
    allocate(dense_, n * width);
    allocate(remainders_, n * width);
    AliasColumns columns;
    RowBuffer<Scalar> buffer;
    for (std::size_t x = 0; x < n; ++x) {
      columns.keep.assign(width, 0);
      list_moves(static_cast<Index>(x), buffer,
                 [&](Index y, double chance) { columns.keep[y] = chance; });
      columns.pair_up();
      for (std::size_t y = 0; y < width; ++y) {
        dense_[x * width + y] = {split(columns.keep[y], x * width + y),
                                 static_cast<std::uint16_t>(columns.alias[y])};
      }
    }
  }

  /// Rows shorter than `width_` are padded with moves of chance 0.
  void build_sparse(Index cells, Index widest) {
    allocate(sparse_, cells);
    allocate(remainders_, cells);
    starts_.assign(chain_.states() + 1, 0);
    AliasColumns columns;
    RowBuffer<Scalar> buffer;
    std::vector<std::uint32_t> targets(widest);
    std::vector<double> chances(widest);
    for (Index x = 0; x < chain_.states(); ++x) {
      std::uint32_t count = 0;
      const auto add = [&](Index y, double chance) {
        targets[count] = static_cast<std::uint32_t>(y);
        chances[count++] = chance;
      };
      list_moves(x, buffer, add);
      while (count < width_) {
        add(targets[0], 0);
      }
      columns.keep.assign(chances.begin(), chances.begin() + count);
      columns.pair_up();
      const std::size_t start = starts_[x];
      for (std::size_t k = 0; k < count; ++k) {
        const SparseStep::Cell both =
            (SparseStep::Cell{targets[columns.alias[k]]} << SparseStep::state_bits) | targets[k];
        sparse_[start + k] = (both << 16U) | split(columns.keep[k], start + k);
      }
      starts_[x + 1] = starts_[x] + count;
    }
  }

  const ChainData<Scalar>& chain_;
  std::vector<DenseStep::Cell> dense_;
  std::uint32_t log_width_ = 0;
  std::vector<SparseStep::Cell> sparse_;
  std::vector<std::uint32_t> starts_;
  std::uint32_t width_ = 0;
  std::vector<double> remainders_;
};

/// The chain's sampler, built on first use.
template <Real Scalar>
[[nodiscard]] const TransitionSampler<Scalar>& transition_sampler(const ChainData<Scalar>& chain) {
  return chain.memo().get([&] { return TransitionSampler<Scalar>(chain); });
}

}  // namespace ergodic::detail
