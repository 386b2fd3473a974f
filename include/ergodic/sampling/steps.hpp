#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <ergodic/chain/data.hpp>
#include <ergodic/core/random.hpp>
#include <ergodic/linalg/packs.hpp>
#include <ergodic/sampling/alias_table.hpp>

// One step of a chain, or of its jump chain in continuous time, where an absorbing state leads to
// itself. A table holds the first 16 bits of each alias probability, so that it stays in cache. The
// other bits lie in a second array, read only when the 16 random bits tie with the first.
//
// `step(state, random)` is the next state. It is also `step.follow(step.pick(state, random),
// random)`, with the same draws: `pick` starts to fetch a cell, and other work can hide the wait.
namespace ergodic::detail {

/// The cell that a step will read, and the bits to compare with it.
struct Pick {
  std::size_t place = 0;
  std::uint64_t bits = 0;
};

/// A step from a table with a column for every state, padded to a power of two.
struct DenseStep {
  struct Cell {
    std::uint16_t keep;
    std::uint16_t alias;
  };
  const Cell* cells;
  const double* remainders;
  std::uint32_t log_width;

  template <class Random>
  [[nodiscard, gnu::always_inline]] Index operator()(Index state, Random& random) const {
    return with_bits(state, random(), random);
  }

  [[nodiscard, gnu::always_inline]] Pick pick(Index state, RandomStream& random) const {
    const std::uint64_t bits = random();
    const std::size_t place = row_of(state) + column_of(bits);
    prefetch(cells + place);
    return {place, bits};
  }

  template <class Random>
  [[nodiscard, gnu::always_inline]] Index follow(const Pick& pick, Random& random) const {
    return choose(cells[pick.place], pick, random);
  }

  /// A step reads only the lower half of `bits`, and `random` only at a tie.
  template <class Random>
  [[nodiscard, gnu::always_inline]] Index with_bits(Index state, std::uint64_t bits,
                                                    Random& random) const {
    // The column is added first, since it does not wait for the state.
    const Cell& cell = (cells + column_of(bits))[row_of(state)];
    return choose(cell, {row_of(state) + column_of(bits), bits}, random);
  }

  template <class Random>
  [[nodiscard, gnu::always_inline]] Index choose(const Cell& cell, const Pick& pick,
                                                 Random& random) const {
    const std::uint64_t column = column_of(pick.bits);
    const std::uint64_t alias = cell.alias;
    const auto coin = static_cast<std::uint16_t>(pick.bits);
    if (coin == cell.keep) [[unlikely]] {
      return static_cast<Index>(bernoulli(remainders[pick.place], random) ? column : alias);
    }
    // A mask, since a branch here would be mispredicted every other step.
    const std::uint64_t kept = 0 - static_cast<std::uint64_t>(coin < cell.keep);
    return static_cast<Index>(alias ^ ((alias ^ column) & kept));
  }

  [[nodiscard]] std::size_t row_of(Index state) const {
    return static_cast<std::size_t>(state) << log_width;
  }
  [[nodiscard]] std::uint64_t column_of(std::uint64_t bits) const {
    return (bits >> 16U) & ((std::uint64_t{1} << log_width) - 1);
  }
};

/// Two steps from one draw, for a dense table so small that drawing is most of the work.
struct DoubleStep {
  DenseStep single;

  [[nodiscard, gnu::always_inline]] std::array<Index, 2> operator()(Index state,
                                                                    RandomStream& random) const {
    const std::uint64_t bits = random();
    const Index first = single.with_bits(state, bits, random);
    return {first, single.with_bits(first, bits >> 32U, random)};
  }
};

/// A step from a table with a column for each possible move.
struct SparseStep {
  /// From the top: the alias, the column's own state, and 16 bits of the chance to keep it.
  using Cell = std::uint64_t;
  static constexpr unsigned state_bits = 24;
  const Cell* cells;
  const double* remainders;
  const std::uint32_t* starts;
  /// The width of every row, which saves a wait for `starts`; 0 if the rows differ.
  std::uint32_t width;

  template <class Random>
  [[nodiscard, gnu::always_inline]] Index operator()(Index state, Random& random) const {
    return follow(locate(state, random), random);
  }

  [[nodiscard, gnu::always_inline]] Pick pick(Index state, RandomStream& random) const {
    const Pick found = locate(state, random);
    prefetch(cells + found.place);
    return found;
  }

  template <class Random>
  [[nodiscard, gnu::always_inline]] Index follow(const Pick& pick, Random& random) const {
    const Cell cell = cells[pick.place];
    const auto coin = static_cast<std::uint16_t>(pick.bits);
    const auto keep = static_cast<std::uint16_t>(cell);
    if (coin == keep) [[unlikely]] {
      return target(cell, bernoulli(remainders[pick.place], random));
    }
    return target(cell, coin < keep);
  }

  template <class Random>
  [[nodiscard, gnu::always_inline]] Pick locate(Index state, Random& random) const {
    const std::uint64_t bits = random();
    if (width > 0) {
      return {static_cast<std::size_t>(state) * width + uniform_below(width, bits, random), bits};
    }
    return {starts[state] + uniform_below(starts[state + 1] - starts[state], bits, random), bits};
  }

  [[nodiscard]] static Index target(Cell cell, bool kept) {
    const unsigned shift = 16 + state_bits - state_bits * static_cast<unsigned>(kept);
    return static_cast<Index>((cell >> shift) & ((Cell{1} << state_bits) - 1));
  }
};

/// A step with no table, by rejection from the state's row. A step that stays needs no row.
template <Real Scalar>
struct RowStep {
  const ChainData<Scalar>& chain;
  RowBuffer<Scalar>& buffer;

  template <class Random>
  [[nodiscard]] Index operator()(Index state, Random& random) const {
    const Scalar& stay = chain.stay()[state];
    const Scalar& exit = chain.exit()[state];
    // The smaller of the two chances is the one known to relative accuracy.
    if (stay < exit ? bernoulli(static_cast<double>(stay), random)
                    : !bernoulli(static_cast<double>(exit), random)) {
      return state;
    }
    const Row<Scalar> row = chain.rates().row(state, buffer);
    const Scalar largest = *std::max_element(row.values.begin(), row.values.end());
    while (true) {
      const std::uint32_t k =
          uniform_below(static_cast<std::uint32_t>(row.size()), random(), random);
      if (bernoulli(static_cast<double>(row.values[k] / largest), random)) {
        return row.columns[k];
      }
    }
  }

  [[nodiscard]] static Pick pick(Index state, RandomStream& /*random*/) {
    return {.place = static_cast<std::size_t>(state)};
  }
  [[nodiscard]] Index follow(const Pick& pick, RandomStream& random) const {
    return (*this)(static_cast<Index>(pick.place), random);
  }
};

}  // namespace ergodic::detail
